"""A service that the Hub does not manage says what is wrong with its set-up."""

import asyncio
import os
import resource

import psutil
import pytest
from filelock import FileLock

from jupyter_capacity.testing import wait_until
from tests.support.external_service import CALLER, THIRD, Service
from tests.support.hub import SIX, call
from tests.support.policy_files import write_policy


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
