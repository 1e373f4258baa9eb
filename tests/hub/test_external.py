"""A service that the Hub does not manage, and the product's client of it in this process."""

import asyncio
import codecs
import itertools
import json
import logging
import math
import os
import random
import resource
import secrets
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import psutil
import pytest
import requests
from filelock import FileLock

from jupyter_capacity.admission.interface import Caller, Inquiry, NotAdmitted
from jupyter_capacity.cli.doctor_service import service_findings
from jupyter_capacity.hub.client import fallback, link
from jupyter_capacity.hub.client.admissions import RemoteAdmissions
from jupyter_capacity.hub.messages import POLICY_HEADER
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import wait_until
from tests.support.harness import eventually
from tests.support.hub import SIX, call
from tests.support.policy_files import write_policy

CALLER = Caller("", "ignored")
THIRD = Inquiry(Job(parse_request({"queue": "sandbox", "executors": 2, "executor_memory": "8g"})))


class Service:
    def __init__(self, hub, cluster, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"http://127.0.0.1:{probe.getsockname()[1]}"
        self.url, self.hub, self.cluster = f"{address}/services/capacity/", hub, cluster
        self.folder, self.process = folder, None
        self._log_file = folder / f"{secrets.token_hex()}.log"
        self.variables = {
            "JUPYTERHUB_SERVICE_NAME": "capacity",
            "JUPYTERHUB_SERVICE_URL": address,
            "JUPYTERHUB_API_URL": f"{hub.hub_url}/hub/api",
        }

    def configure(self, policy="wait_seconds = 0", **settings):
        write_policy(self.folder / "capacity_policy.toml", policy)
        config = {"CapacityApp": {"resource_managers": [self.cluster.url], **settings}}
        (self.folder / "c.json").write_bytes(codecs.BOM_UTF8 + json.dumps(config).encode())

    def launch(self, config="c.json", *arguments):
        with self._log_file.open("w") as log:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "jupyter_capacity",
                    "service",
                    "--config",
                    config,
                    *arguments,
                ],
                cwd=self.folder,
                env=os.environ | self.variables,
                stderr=log,
            )

    def start(self, *arguments, **settings):
        self.configure(*arguments, **settings)
        self.launch()
        self.wait_until_serving()

    def wait_until_serving(self, is_serving=True):
        def answers():
            assert self.process.poll() is None, self.log
            with suppress(requests.ConnectionError):
                return requests.get(self.url, timeout=60).json()["serving"] == is_serving

        wait_until(answers, "the service")

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log_file.read_text()

    def get(self, name, route):
        return call("GET", f"{self.url}capacity/v1/{route}", self.hub.token_of(name)).body

    def metrics(self):
        return call("GET", f"{self.url}metrics", self.hub.token_of("admin")).content.decode()

    def doctor(self, name):
        """What it says that is not "ok"."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(link.TOKEN_VARIABLE, self.hub.token_of(name))
            findings = asyncio.run(service_findings(CapacitySettings(service_url=self.url)))
        return "\n".join(each.message for each in findings if each.status != "ok")

    def admits(self, *names):
        """Whether each of them may start."""

        async def start(name):
            async with self.server(name) as server:
                with suppress(NotAdmitted):
                    return (await server.admit(CALLER, THIRD)).verdict.code == "fits"
            return False

        return [asyncio.run(start(name)) for name in names]

    @asynccontextmanager
    async def server(self, name, reads_cluster=False):
        settings = CapacitySettings(
            service_url=self.url,
            state_file=str(self.folder / f"{name}.sqlite"),
            resource_managers=[self.cluster.url] * reads_cluster,
            refresh_seconds=0,
            log=logging.getLogger(name),
        )
        cluster, token = settings.open_cluster(), self.hub.token_of(name)
        admissions = RemoteAdmissions(cluster, settings.open_state(), settings, token)
        try:
            yield admissions
        finally:
            await admissions.close()


@pytest.fixture
def service(running_site, simulated_cluster, tmp_path):
    service = Service(running_site.hub, simulated_cluster, tmp_path)
    yield service
    service.kill()


def test_six_starts_admit_three_on_one_read(service, simulated_cluster):
    service.start(refresh_seconds=600, share_names=True)

    async def start(name):
        async with service.server(name) as server:
            await server.view(CALLER)
            with suppress(NotAdmitted):
                return await server.admit(CALLER, THIRD)

    async def scenario():
        return await asyncio.gather(*map(start, SIX))

    admitted = [name for name, each in zip(SIX, asyncio.run(scenario()), strict=True) if each]
    assert (len(admitted), simulated_cluster.requests["/scheduler"]) == (3, 1)
    shown = service.get("analyst", "activity")["reservations"]
    assert sorted(each["user"] for each in shown) == admitted
    service.process.terminate()
    assert (service.process.wait(), "Traceback" in service.log) == (0, False), service.log


def test_a_kill_at_any_moment_loses_no_decision_and_doubles_none(service):
    def start():
        service.start("mode = 'off'", user_requests_per_second=10_000)

    async def count_starts_until_an_outage(server):
        for count in itertools.count(1):
            await server.release(CALLER, (await server.admit(CALLER, THIRD)).tag)
            if server.link.outage:
                return count

    def count_recorded():
        export = call(
            "GET", f"{service.url}capacity/v1/decisions/csv", service.hub.token_of("admin")
        )
        return len(export.content.splitlines()) - 1

    async def scenario():
        answered = 0
        async with service.server("user1") as server:
            for _ in range(3):
                await asyncio.to_thread(start)
                await server.link.probe()
                starting = asyncio.create_task(count_starts_until_an_outage(server))
                await asyncio.sleep(random.uniform(0.1, 0.3))
                service.kill()
                answered += await starting
            await asyncio.to_thread(start)
            await server.link.probe()
            await eventually(lambda: count_recorded() == answered)

    asyncio.run(scenario())


def test_the_last_policy_outlasts_the_server_too(service):
    service.start('when_unknown = "refuse"\nnote = "Ask us."', yarn_users={"*": "shared"})

    async def scenario():
        async with service.server("user1") as server:
            assert (await server.verdict(CALLER, THIRD)).allowed
        service.kill()
        async with service.server("user1") as server:
            verdict = await server.verdict(CALLER, THIRD)
            assert (verdict.allowed, verdict.outcome, verdict.note) == (False, "unknown", "Ask us.")
            assert "capacity service cannot be reached" in verdict.message
            assert (await server.view(CALLER)).user == "shared"

    asyncio.run(scenario())


def test_only_a_long_outage_lets_a_waiter_go_by_its_servers_own_reading(
    service, simulated_cluster, monkeypatch
):
    service.start()
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1", True) as reading, service.server("user2") as plain:
            line = [
                (e, await e.join(CALLER, replace(THIRD, wait_seconds=math.inf)))
                for e in (reading, plain)
            ]

            async def states():
                return [(await each.poll(CALLER, wait.id)).state for each, wait in line]

            service.kill()
            simulated_cluster.drain()
            assert await states() == ["waiting", "waiting"]
            monkeypatch.setattr(fallback, "OUTAGE_WAITED_SECONDS", 0)
            assert await states() == ["ready", "waiting"]
            assert (await reading.admit(CALLER, THIRD, wait_id=line[0][1].id)).verdict.warning

    asyncio.run(scenario())


def test_a_start_that_waits_for_room_waits_out_an_outage(service, simulated_cluster):
    service.start("wait_seconds = 200")
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1") as server:
            starting = asyncio.create_task(server.admit(CALLER, THIRD))
            await eventually(lambda: service.get("admin", "activity")["waits"])
            await asyncio.sleep(0.5)
            service.kill()
            await eventually(lambda: server.link.outage)
            await asyncio.to_thread(service.start, "wait_seconds = 200")
            assert not starting.done()
            simulated_cluster.drain()
            assert (await starting).verdict.code == "fits"

    asyncio.run(scenario())
    [decision] = service.get("admin", "decisions")["decisions"]
    assert (decision["result"], decision["waited_seconds"] > 1) == ("allowed", True)


def test_a_start_whose_time_runs_out_in_an_outage_does_not_pass_the_line(
    service, simulated_cluster
):
    service.start("wait_seconds = 3")
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1") as server:
            cancelled = await server.join(CALLER, replace(THIRD, wait_seconds=math.inf))
            starting = asyncio.create_task(server.admit(CALLER, THIRD))
            await eventually(lambda: len(service.get("admin", "activity")["waits"]) == 2)
            await asyncio.sleep(0.5)
            service.kill()
            await server.leave(CALLER, cancelled.id)
            with pytest.raises(NotAdmitted, match=r"is 100% full.*service cannot be reached"):
                await starting
            await asyncio.to_thread(service.start)
            await server.link.probe()
            await eventually(lambda: service.get("admin", "decisions")["decisions"])
            waits = service.get("admin", "activity")["waits"]
            assert cancelled.id not in [each["id"] for each in waits]

    asyncio.run(scenario())
    [decision] = service.get("admin", "decisions")["decisions"]
    assert (decision["queue"], decision["waited_seconds"] >= 3) == ("root.sandbox", True)


def test_a_turn_that_is_used_in_an_outage_is_one_decision(service):
    service.start()

    async def scenario():
        async with service.server("user1") as server:
            wait = await server.join(CALLER, replace(THIRD, wait_seconds=math.inf))
            service.kill()
            await server.admit(CALLER, THIRD, wait_id=wait.id)
            await asyncio.to_thread(service.start)
            await server.link.probe()
            return await eventually(lambda: service.get("admin", "decisions")["decisions"])

    assert [each["result"] for each in asyncio.run(scenario())] == ["warned"]
    assert service.get("admin", "activity") == {"waits": [], "reservations": []}


def test_a_locked_policy_binds_admins_who_still_see_everyone(service):
    service.start(policy_locked=True, resource_manager="typo")
    assert "locks the policy" in service.get("admin", "policy/status")["read_only_reason"]
    assert service.get("admin", "decisions")["scope"] == "everyone"
    assert "Did you mean resource_managers?" in service.log


@pytest.fixture
def second(service):
    second = Service(service.hub, service.cluster, service.folder)
    yield second
    second.kill()


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"JUPYTERHUB_SERVICE_NAME": ""}, "Set JUPYTERHUB_SERVICE_NAME"),
        ({"JUPYTERHUB_SERVICE_URL": "127.0.0.1"}, "it needs a host and a port"),
    ],
)
def test_only_having_nowhere_to_listen_stops_the_service(service, variables, words):
    service.variables |= variables
    service.launch()
    assert (service.process.wait(), words in service.log) == (2, True), service.log


def test_a_bad_set_up_is_answered_with_its_cause_until_it_is_mended(service):
    def says(words):
        wait_until(lambda: words in service.get("admin", "policy")["message"], words)

    config, cluster = (
        service.folder / "c.py",
        f"c.CapacityApp.resource_managers = [{service.cluster.url!r}]\n",
    )
    service.launch("c.py")
    service.wait_until_serving(False)
    says("There is no file c.py")
    assert "jupyter_capacity_serving 0.0" in service.metrics()
    assert call("GET", f"{service.url}capacity/v1/policy", "a stranger").status == 403
    for text, words in {
        "raise SystemExit": "Cannot load c.py (SystemExit)",
        "c.CapacityApp.resource_managers = []": "No cluster is configured",
        "c.CapacityApp.user_claims = 'many'": "user_claims has an unusable value",
        cluster + "c.EventLogger.handlers = 1": "Its log has the cause",
    }.items():
        config.write_text(text)
        says(words)

    write_policy(service.folder / "capacity_policy.toml", "[broken")
    config.write_text(cluster)
    service.wait_until_serving()
    assert "Line 1" in service.get("admin", "policy/status")["problem"]
    assert "jupyter_capacity_serving 1.0" in service.metrics()


def test_doctor_names_the_services_typos_its_failing_function_and_its_lost_records(service):
    (service.folder / "c.py").write_text(
        f"c.CapacityApp.resource_managers = [{service.cluster.url!r}]\n"
        "c.CapacityApp.policy_flie = c.CapacityAp.policy_file = 'ours.toml'\n"
        "c.CapacityApp.yarn_users = lambda name: name if name == 'user1' else {}['secret']\n"
    )
    service.launch("c.py")
    service.wait_until_serving()
    (service.folder / "capacity_state.sqlite").unlink()
    wait_until(lambda: "are lost" in service.log, "it to notice without a request")
    said = service.doctor("user1")
    assert "policy_flie is not a setting. Did you mean policy_file?" in said
    assert "Nothing reads c.CapacityAp." in said
    assert f"no policy in {service.folder / 'capacity_policy.toml'}, so the defaults" in said
    assert "found deleted or emptied" in said

    said = service.doctor("user2")
    assert "yarn_users raised KeyError for user2" in said
    assert "c.py:3" in service.log
    assert "secret" not in said + service.log
    assert "left as it is" not in service.log


def test_a_request_that_a_proxy_gives_up_on_is_no_outage(service, monkeypatch):
    service.start()

    async def scenario():
        async with service.server("user1") as server:
            request = server.link._request

            async def through_proxy(method, path, *rest):
                if path.endswith(("capacity/v1/decisions", "/start")):
                    raise link.ServiceDown("service_unavailable", "HTTP 503")
                return await request(method, path, *rest)

            monkeypatch.setattr(server.link, "_request", through_proxy)
            with pytest.raises(link.ServiceDown):
                await server.link.send("GET", "capacity/v1/decisions", b"")
            assert server.link.outage is None
            assert (await server.verdict(CALLER, THIRD)).code == "fits"
            await server.admit(CALLER, THIRD)
            await eventually(lambda: service.get("admin", "decisions")["decisions"])

    asyncio.run(scenario())


def test_an_unknown_argument_is_answered_with_its_cause(service):
    service.launch("c.json", "--debug")
    service.wait_until_serving(False)
    assert "unknown argument: --debug" in service.get("admin", "policy")["message"]


def test_a_configuration_on_a_hung_disk_stops_neither_answers_nor_the_exit(service):
    os.mkfifo(service.folder / "hung")
    (service.folder / "c.py").write_text("open('hung')")
    service.launch("c.py")
    service.wait_until_serving(False)
    assert "a disk does not answer" in service.get("admin", "policy")["message"]
    service.process.terminate()
    assert service.process.wait() == 0


@pytest.mark.parametrize("port", ["another port", "the same port"])
def test_a_second_copy_serves_only_once_the_first_has_gone(service, second, port):
    service.start(reservation_seconds=600)
    assert service.admits(*SIX[:2]) == [True, True]
    if port == "the same port":
        second.url, second.variables = service.url, service.variables
        second.launch()
        wait_until(lambda: "Address already in use" in second.log, "it to find the port taken")
    else:
        (service.folder / "link").symlink_to("capacity_state.sqlite")
        second.configure(reservation_seconds=600, state_file="link")
        second.launch()
        second.wait_until_serving(False)

        async def ask():
            async with second.server("user3") as server:
                return await server.verdict(CALLER, THIRD)

        wait_until(lambda: "Another copy" in second.log, "it to find the lock taken")
        verdict = asyncio.run(ask())
        assert verdict.code == "service_unavailable"
        assert "cannot serve. Another copy is using" in verdict.message
    service.kill()
    second.wait_until_serving()
    assert second.admits(*SIX[2:4]) == [True, False]


def test_a_copy_without_its_lock_gives_way_to_one_that_has_it(service):
    lock = service.folder / "capacity_state.sqlite.lock"
    lock.mkdir()
    service.start()
    assert "cannot be locked out" in service.log
    process = psutil.Process(service.process.pid)
    for remove in (lock.rmdir, lock.unlink):
        process.suspend()
        remove()
        with FileLock(lock):
            process.resume()
            service.wait_until_serving(False)
        service.wait_until_serving()
    lock.unlink()
    wait_until(lock.exists, "it to lock again")


def test_a_full_disk_is_reported_and_loses_nothing_once_it_has_room(service):
    service.start(reservation_seconds=600)
    assert service.admits("user1") == [True]
    process, file = psutil.Process(service.process.pid), service.folder / "capacity_state.sqlite"
    before, (_, most) = file.read_bytes(), process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (0, most))
    assert service.admits(*SIX[1:4]) == [True, True, False]
    assert "Records are in memory" in service.get("admin", "connection")["state_problem"]
    assert "jupyter_capacity_state_broken 1.0" in service.metrics()
    assert len(service.get("admin", "decisions")["decisions"]) == 4
    assert file.read_bytes() == before

    process.rlimit(resource.RLIMIT_FSIZE, (most, most))
    wait_until(lambda: not service.get("admin", "connection")["state_problem"], "it to recover")
    assert "jupyter_capacity_state_broken 0.0" in service.metrics()
    service.kill()
    service.start(reservation_seconds=600)
    assert service.admits("user5") == [False]
    assert len(service.get("admin", "decisions")["decisions"]) == 5


def test_a_hung_service_is_not_waited_for_without_a_pick(service, monkeypatch):
    monkeypatch.setattr(link, "_PROBE_SECONDS", 100)
    service.start('require_pick = ["spark*"]')

    async def scenario():
        async with service.server("user1") as server:
            await server.link.probe()
            process = psutil.Process(service.process.pid)
            process.suspend()
            assert await server.admit_without_pick(CALLER, "python3") is None
            with pytest.raises(NotAdmitted, match="needs a cluster queue"):
                await server.admit_without_pick(CALLER, "spark3")
            assert server.link.outage is None  # Both were answered before any request timed out.
            process.resume()
            await eventually(lambda: service.get("admin", "decisions")["decisions"])

    asyncio.run(scenario())
    assert [each["code"] for each in service.get("admin", "decisions")["decisions"]] == [
        "pick_required"
    ]


def test_a_server_and_a_service_of_different_releases_say_so(service, monkeypatch):
    service.start()
    # A server of protocol 1 sends no header, and shows the message of a reply without the policy's.
    earlier = call("POST", f"{service.url}admission/v1/profile", service.hub.token_of("user1"), {})
    assert (earlier.body["code"], POLICY_HEADER in earlier.headers) == ("release_mismatch", False)
    assert "different releases of jupyter-capacity (protocols 1 and 2)" in earlier.body["message"]

    monkeypatch.setattr(link, "PROTOCOL", "3")
    assert "different releases of jupyter-capacity (protocols 3 and 2)" in service.doctor("user1")

    async def scenario():
        async with service.server("user1") as server:
            verdict = await server.verdict(CALLER, THIRD)
            assert (verdict.outcome, "different releases" in verdict.message) == ("unknown", True)

            # A service that does not check the header answers as if all were well.
            monkeypatch.setattr(link, "PROTOCOL_HEADER", "Capacity-Unknown")
            with pytest.raises(link.ServiceDown, match="protocols 3 and 1"):
                await server.link._request("GET", "capacity/v1/policy", b"", {})

    asyncio.run(scenario())


def test_a_start_that_begins_in_an_outage_waits_on_its_servers_own_reading(
    service, simulated_cluster
):
    service.start("wait_seconds = 200")
    simulated_cluster.fill("sandbox")

    async def scenario():
        async with service.server("user1", reads_cluster=True) as server:
            await server.link.probe()
            service.kill()
            reads = simulated_cluster.requests["/scheduler"]
            starting = asyncio.create_task(server.admit(CALLER, THIRD))
            await eventually(lambda: simulated_cluster.requests["/scheduler"] > reads + 1)
            assert not starting.done()
            simulated_cluster.drain()
            assert "judges alone" in (await starting).verdict.message
            await asyncio.to_thread(service.start)
            await server.link.probe()
            return await eventually(lambda: service.get("admin", "decisions")["decisions"])

    [decision] = asyncio.run(scenario())
    assert (decision["result"], decision["waited_seconds"] >= 1) == ("warned", True)
