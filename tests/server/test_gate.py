"""Starts through every route, and the environment that the kernel's process really gets."""

import asyncio
import json
import shlex
from dataclasses import replace

import pytest
from jupyter_client.provisioning import LocalProvisioner
from jupyter_client.provisioning.factory import KernelProvisionerFactory
from jupyter_server.services.kernels.kernelmanager import (
    AsyncMappingKernelManager,
    MappingKernelManager,
)
from tornado.web import HTTPError

from jupyter_capacity.testing import QueueSpec
from tests.support.harness import BASE_URL, TOKEN, eventually

FULL = {"queue": "sandbox"}
ROOMY = {"queue": "etl"}


class SiteKernelManager(AsyncMappingKernelManager):
    async def start_kernel(self, *, env=None, **kwargs):
        return await super().start_kernel(env={**env, "FROM_SITE": "yes"}, **kwargs)


class SiteProvisioner(LocalProvisioner):
    async def pre_launch(self, **kwargs):
        kwargs = await super().pre_launch(**kwargs)
        kwargs["env"]["FROM_SITE"] = "yes"
        return kwargs


@pytest.mark.parametrize(
    "sections",
    [
        {},
        {"AsyncMappingKernelManager": {"use_pending_kernels": True}},
        {"ServerApp": {"kernel_manager_class": MappingKernelManager}},
        {"ServerApp": {"kernel_manager_class": SiteKernelManager}},
    ],
    ids=["stock", "pending", "blocking", "site"],
)
async def test_every_route_refuses_a_full_queue_and_routes_a_roomy_one(
    start_server, cluster, sections
):
    server = start_server(**sections)
    server.add_kernelspec("probe", env={"KERNEL_QUEUE": "research"})
    cluster.fill("sandbox")

    for refusal in (await server.start_kernel(FULL), await server.start_session(FULL)):
        assert (refusal.status, refusal.body["code"]) == (409, "over_threshold")
        assert refusal.body["message"] == refusal.body["verdict"]["message"]
        assert "100% full" in refusal.body["message"]
        assert refusal.body["verdict"]["alternatives"]
        assert int(refusal.headers["Retry-After"]) > 0
    assert await server.leftovers() == []

    session = (await server.start_session(ROOMY)).body
    old_kernel, route = session["kernel"]["id"], f"api/sessions/{session['id']}"
    assert (await server.environment_of(old_kernel))["KERNEL_QUEUE"] == "root.etl"

    refusal = await server.fetch("PATCH", route, {"kernel": {"name": "probe", "capacity": FULL}})
    assert (refusal.status, refusal.body["code"]) == (409, "over_threshold")
    assert (await server.fetch("GET", route)).body["kernel"]["id"] == old_kernel
    assert server.kernels.list_kernel_ids() == [old_kernel]

    on_gpu = {"name": "probe", "capacity": {"queue": "adhoc", "partition": "gpu"}}
    new_kernel = (await server.fetch("PATCH", route, {"kernel": on_gpu})).body["kernel"]["id"]
    environment = await server.environment_of(new_kernel)
    assert environment["KERNEL_QUEUE"] == "root.analytics.adhoc"
    assert environment["KERNEL_NODE_LABEL"] == "gpu"
    assert environment["JPY_SESSION_NAME"].endswith("one.ipynb")
    await eventually(lambda: old_kernel not in server.kernels)


async def test_the_pick_is_merged_with_the_kernelspec_and_survives_a_restart(
    server, cluster, monkeypatch
):
    monkeypatch.setenv("KERNEL_EXTRA_SPARK_OPTS", "--conf from.server=1")
    server.add_kernelspec(
        "spark",
        env={
            "KERNEL_NODE_LABEL": "gpu",
            "KERNEL_EXTRA_SPARK_OPTS": "${KERNEL_EXTRA_SPARK_OPTS} --conf from.spec=1",
            "PYSPARK_SUBMIT_ARGS": "--master yarn --name on-${KERNEL_QUEUE} pyspark-shell",
            "SPARK_OPTS": "--deploy-mode cluster ${KERNEL_EXTRA_SPARK_OPTS}",
        },
    )
    pick = {"queue": "etl", "executors": 2, "executor_memory": "2 GiB"}
    session = (await server.start_session(pick, "spark")).body
    kernel_id = session["kernel"]["id"]
    first = await server.environment_of(kernel_id)

    assert "KERNEL_NODE_LABEL" not in first
    assert first["DASK_YARN__QUEUE"] == "root.etl"
    assert first["PYSPARK_SUBMIT_ARGS"].startswith("--master yarn --name on-root.etl ")
    assert first["PYSPARK_SUBMIT_ARGS"].endswith(" pyspark-shell")
    assert first["SPARK_OPTS"].startswith(
        "--deploy-mode cluster --conf from.server=1 --conf from.spec=1 "
    )
    tag = (await server.pick_of(kernel_id))["tag"]
    for name in ("PYSPARK_SUBMIT_ARGS", "SPARK_OPTS"):
        for setting in ("yarn.queue=root.etl", "executor.memory=2g", f"yarn.tags={tag}"):
            assert first[name].split().count(f"spark.{setting}") == 1

    cluster.fill("etl")
    await server.fetch("PATCH", f"api/sessions/{session['id']}", {"path": "renamed.ipynb"})
    assert (await server.fetch("POST", f"api/kernels/{kernel_id}/restart")).status == 200
    assert await server.environment_of(kernel_id) == first
    now = await server.pick_of(kernel_id)
    assert now["request"] == {"queue": "etl", "executors": 2, "executor_memory": "2g"}
    assert (now["verdict"]["allowed"], now["row"]["allowed"], now["tag"]) == (True, False, tag)

    cluster.drain()
    plain = await server.environment_of((await server.start_kernel(name="spark")).body["id"])
    assert plain["KERNEL_NODE_LABEL"] == "gpu"


async def test_a_site_provisioner_keeps_its_slot(server, monkeypatch):
    class EntryPoint:
        load = staticmethod(lambda: SiteProvisioner)

    monkeypatch.setitem(KernelProvisionerFactory.provisioners, "site", EntryPoint)
    server.add_kernelspec("site", metadata={"kernel_provisioner": {"provisioner_name": "site"}})
    environment = await server.environment_of((await server.start_kernel(ROOMY, "site")).body["id"])
    assert (environment["FROM_SITE"], environment["KERNEL_QUEUE"]) == ("yes", "root.etl")
    assert "PATH" in environment


async def test_without_a_pick_the_cluster_is_not_asked(server, cluster):
    kernel_id = (await server.start_session()).body["kernel"]["id"]
    assert not [name for name in await server.environment_of(kernel_id) if "QUEUE" in name]
    assert (await server.pick_of(kernel_id))["request"] is None
    assert (await server.start_session(ROOMY, "no-such-kernel", "two.ipynb")).status == 501
    assert not cluster.requests


async def test_with_the_gate_off_a_pick_is_routed_without_asking_the_cluster(server, cluster):
    cluster.fill("sandbox")
    server.set_policy('mode = "off"\nwhen_unknown = "refuse"\nrequire_pick = ["*"]')
    kernel_id = (await server.start_kernel(FULL)).body["id"]
    assert (await server.environment_of(kernel_id))["KERNEL_QUEUE"] == "sandbox"
    assert (await server.start_kernel()).status == 201
    assert not cluster.requests
    assert not (await server.pick_of(kernel_id))["verdict"]["warning"]

    server.set_policy('mode = "off"\n[[rules]]\nqueue = "root.sandbox"\nmode = "enforce"')
    assert (await server.start_kernel(FULL)).status == 409


async def test_without_a_cluster_nothing_is_wrapped(start_server):
    server = start_server(CapacityApp={"resource_managers": []})
    kernel_id = (await server.start_kernel(FULL)).body["id"]
    assert "KERNEL_QUEUE" not in await server.environment_of(kernel_id)
    assert "start_kernel" not in vars(server.kernels)
    queues = await server.queues()
    assert (queues["status"], queues["queues"]) == ("not_configured", [])
    assert "resource_managers" in queues["message"]
    assert not server.jupyter.web_app.settings["page_config_data"]["capacityConfigured"]
    server.set_policy('when_unknown = "refuse"')
    verdict = await server.verdict(FULL)
    assert (verdict["outcome"], verdict["allowed"]) == ("unknown", True)


async def test_what_waiting_cannot_cure_is_refused_at_once(server, cluster):
    server.set_policy('note = "Ask the platform team."', wait_seconds=100)
    for pick in (
        {"queue": "retired"},
        {"queue": "analytics"},
        {"queue": "gone"},
        {"queue": "etl", "partition": "gpu"},
    ):
        refusal = await server.start_kernel(pick)
        assert (refusal.status, refusal.body["verdict"]["outcome"]) == (409, "never")
        assert "Retry-After" not in refusal.headers
        assert refusal.body["message"].endswith("Ask the platform team.")
    assert cluster.requests["/scheduler"] == 4


@pytest.mark.parametrize(
    ("policy", "pick", "outcome"),
    [
        ("", {"queue": "etl", "unread": "executor_memory"}, "unknown"),
        ('mode = "warn"', FULL, "wait"),
    ],
)
async def test_a_start_that_goes_ahead_anyway_keeps_its_warning(
    server, cluster, policy, pick, outcome
):
    server.set_policy(policy)
    cluster.fill("sandbox")
    kernel_id = (await server.start_kernel(pick)).body["id"]
    verdict = (await server.pick_of(kernel_id))["verdict"]
    assert (verdict["outcome"], verdict["warning"]) == (outcome, True)
    assert (await server.environment_of(kernel_id))["KERNEL_QUEUE"].endswith(pick["queue"])


async def test_a_kernelspec_can_require_a_pick_and_every_decision_is_observed(server):
    server.set_policy('require_pick = ["pro*"]')
    decisions = []
    server.app.admissions.state.decisions.observers += [lambda _: 1 / 0, decisions.append]
    for name in ("probe", "PROBE"):
        refusal = await server.start_session(name=name)
        assert (refusal.status, refusal.body["code"]) == (409, "pick_required")
    assert (await server.start_session(ROOMY)).status == 201
    assert [each.result for each in decisions] == ["refused", "refused", "allowed"]
    assert (decisions[-1].kernel_name, decisions[-1].queue) == ("probe", "root.etl")


@pytest.mark.parametrize(
    "pick",
    [{"queue": "etl; true"}, {"queue": "etl", "executor_memory": "$(true)"}, {}, "etl", False],
)
async def test_a_bad_pick_is_400_on_every_route(server, pick):
    for reply in (await server.start_kernel(pick), await server.start_session(pick)):
        assert (reply.status, reply.body["code"]) == (400, "invalid_request")
    assert await server.leftovers() == []


@pytest.mark.parametrize(("path", "name"), [("root.r&d.ml", "ml"), ("root.r&d.a b", "a b")])
async def test_a_row_with_an_odd_name_can_be_started(server, cluster, path, name):
    parent = QueueSpec("r&d", 100, children=(QueueSpec("ml", 50), QueueSpec("a b", 50)))
    cluster.reset(replace(cluster.layout, queues=(parent,)))
    assert (await server.row(path))["status"] == "Starts now"
    kernel = (await server.start_kernel({"queue": path})).body["id"]
    environment = await server.environment_of(kernel)
    assert f"spark.yarn.queue={name}" in shlex.split(environment["PYSPARK_SUBMIT_ARGS"])


async def test_a_start_waits_for_room_while_others_are_served(server, cluster):
    server.add_kernelspec("patient", env={"KERNEL_LAUNCH_TIMEOUT": "500"})
    cluster.fill("sandbox")
    waiting = asyncio.ensure_future(server.start_kernel(FULL, "patient"))
    await eventually(lambda: cluster.requests["/scheduler"] >= 2)
    other = (await server.start_kernel(ROOMY, "patient")).body["id"]
    assert (await server.environment_of(other))["KERNEL_LAUNCH_TIMEOUT"] == "500"
    assert not waiting.done()

    cluster.drain()
    environment = await server.environment_of((await waiting).body["id"])
    assert 400 <= int(environment["KERNEL_LAUNCH_TIMEOUT"]) < 500


async def test_the_wait_ends_with_the_policy_or_when_the_client_goes(server, cluster):
    decisions = []
    server.app.admissions.state.decisions.observers.append(decisions.append)
    cluster.fill("sandbox")
    server.set_policy(wait_seconds=0.3)
    assert (await server.start_kernel(FULL)).status == 409
    assert decisions.pop().waited_seconds >= 0.3

    server.set_policy(wait_seconds=100)
    cluster.requests.clear()
    body = json.dumps({"name": "probe", "capacity": FULL})
    _, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(
        f"POST {BASE_URL}api/kernels?token={TOKEN} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    await eventually(lambda: cluster.requests["/scheduler"] >= 2)
    writer.close()
    await writer.wait_closed()
    cluster.drain()
    await eventually(lambda: decisions)
    assert await server.leftovers() == []


async def test_enterprise_gateways_variables(server, cluster, monkeypatch):
    cluster.fill("research", 60, partition="gpu")
    on_gpu = {"KERNEL_QUEUE": "research", "KERNEL_NODE_LABEL": "gpu"}

    async def start(pick=None, **env):
        server.add_kernelspec("site", env=env)
        return await server.start_kernel(pick, "site")

    tightened = await start(**on_gpu, YARN_PARTITION_THRESHOLD="50")
    assert (tightened.status, tightened.body["verdict"]["partition"]) == (409, "gpu")
    asked = await server.fetch(
        "POST", "capacity/v1/verdicts?kernel_name=site", {"queue": "research", "partition": "gpu"}
    )
    assert asked.body == tightened.body["verdict"]
    assert (await start(ROOMY, **on_gpu, YARN_PARTITION_THRESHOLD="50")).status == 201

    server.set_policy("threshold_percent = 50")
    assert (await start(**on_gpu, YARN_PARTITION_THRESHOLD="99")).status == 409
    assert (await start(KERNEL_QUEUE="${NOT_SET}")).status == 201
    for name, value in [("YARN_PARTITION_THRESHOLD", "nan"), ("KERNEL_NODE_LABEL", "a b")]:
        reply = await start(**on_gpu | {name: value})
        assert (reply.status, reply.body["field"]) == (400, name)

    for name, value in on_gpu.items():
        monkeypatch.setenv(name, value)
    assert (await server.start_session()).status == 409


async def test_other_extensions_are_gated_and_never_inherit_a_requests_pick(server, cluster):
    cluster.fill("sandbox")
    with pytest.raises(HTTPError, match="100% full") as refusal:
        await server.kernels.start_kernel(kernel_name="probe", env={"KERNEL_QUEUE": "sandbox"})
    assert refusal.value.status_code == 409

    spawned, answered = [], asyncio.Event()

    async def start_helper(after=None):
        if after:
            await after.wait()
        return await server.kernels.start_kernel(kernel_name="probe")

    server.app.admissions.state.decisions.observers.append(
        lambda _: spawned.extend(
            map(asyncio.ensure_future, [start_helper(), start_helper(answered)])
        )
    )
    assert (await server.start_kernel(ROOMY)).status == 201
    answered.set()
    assert len(spawned) == 2
    for helper in await asyncio.gather(*spawned):
        assert "KERNEL_QUEUE" not in await server.environment_of(helper)


async def test_published_access_lists_are_judged_for_hadoops_account(server, cluster, monkeypatch):
    layout = replace(cluster.layout, submit_acl=" ")
    for queue in ("etl", "sandbox"):
        layout = layout.with_queue(queue, submit_acl="analyst")
    cluster.reconfigure(layout)

    monkeypatch.setenv("JUPYTERHUB_USER", "someone@example.org")
    assert (await server.start_kernel(ROOMY)).status == 201
    assert not cluster.requests["/queues/root.etl/access"]

    refusal = await server.start_kernel({"queue": "research"})
    assert (refusal.status, refusal.body["verdict"]["outcome"]) == (409, "never")
    offered = {each["queue"] for each in refusal.body["verdict"]["alternatives"]}
    assert offered <= {"root.etl", "root.sandbox"}
    assert not (await server.row("root.research"))["allowed"]

    monkeypatch.setenv("HADOOP_USER_NAME", "visitor")
    assert (await server.start_kernel(ROOMY)).status == 409
