"""A kernel's applications, with faults and odd replies that only the simulated cluster can give."""

import asyncio
import json

from jupyter_capacity.spark.tags import detached_tag
from jupyter_capacity.testing import GIB, Resources
from tests.support.harness import eventually
from tests.support.tagged_kernel import Kernel, listen_for_notices

ID = "application_1700000000000_0007"


def list_only(cluster, kernel, **fields):
    entry = {"id": ID, "user": "analyst", "queue": "etl", "applicationTags": kernel.tag, **fields}
    cluster.reply_with(json.dumps({"apps": {"app": [entry]}}), path="/apps")


async def only_application(kernel):
    [application] = (await kernel.report())["applications"]
    return application


async def test_a_kernel_sees_its_own_applications_newest_first(server, cluster):
    kernel, other_kernel = await Kernel.start(server), await Kernel.start(server)
    first = cluster.submit("etl", tags=["mine", kernel.tag])
    second = cluster.submit("research", tags=[kernel.tag], name="moved")
    cluster.submit("etl", tags=[other_kernel.tag])
    cluster.submit("etl", tags=[kernel.tag], user="guest")
    cluster.crash(first, "Uncaught exception:\n\tno such file " + "x" * 10_000)

    moved, failed = (await kernel.report())["applications"]
    assert (moved["id"], moved["name"], moved["status"]) == (second.id, "moved", "Running")
    assert "in queue root.research, not root.etl" in await kernel.problem("other_queue")
    assert (failed["id"], failed["status"]) == (first.id, "Failed")
    message = await kernel.problem("failed")
    assert message.startswith("The application failed. YARN says: Uncaught exception: no such")
    assert len(message) < 400


async def test_without_a_pick_the_cluster_is_not_asked(server, cluster):
    kernel = Kernel(server, (await server.start_kernel()).body["id"], None)
    assert await kernel.report() == {"applications": [], "error": None}
    await kernel.shut_down()
    assert (await kernel.report())["code"] == "no_such_kernel"
    assert cluster.requests.total() == 0


async def test_many_tabs_share_one_read(start_server, cluster):
    kernel = await Kernel.start(start_server(CapacityApp={"refresh_seconds": 600}))
    cluster.requests.clear()
    await asyncio.gather(*(kernel.report() for _ in range(20)))
    await kernel.report()
    assert cluster.requests["/apps"] == 1


async def test_links_are_plain_web_addresses(server, cluster):
    kernel = await Kernel.start(server)
    page = f"{cluster.url}/cluster/app/{ID}"
    for tracking_url, link in {
        "https://user:secret@rm.example.com/proxy/1/?token=secret": "https://rm.example.com/proxy/1/",
        "javascript:alert(1)": page,
        "http://[": page,
        None: page,
    }.items():
        list_only(cluster, kernel, state="RUNNING", trackingUrl=tracking_url)
        assert (await only_application(kernel))["url"] == link


async def test_a_driver_on_its_way_is_not_called_stuck(server, cluster):
    kernel = await Kernel.start(server)
    for fields in ({"elapsedTime": 500}, {"elapsedTime": 60_000, "allocatedMB": 1024}):
        list_only(cluster, kernel, state="ACCEPTED", **fields)
        application = await only_application(kernel)
        assert (application["status"], application["problems"]) == ("Starting", [])
    list_only(cluster, kernel, state="ACCEPTED", elapsedTime=60_000)
    assert "in queue etl. YARN gives no reason." in await kernel.problem("waiting")


async def test_each_schedulers_reasons_for_waiting(server, cluster):
    kernel = await Kernel.start(server)
    inactive = "Application is added to the scheduler and is not yet activated. "
    active = "Application is Activated, waiting for resources to be assigned for AM. "
    fair = f"{inactive} (Resource request: <memory:8192, vCores:1> exceeds "
    # As Hadoop 3.4.2 words them.
    for diagnostics, said in {
        f"{inactive}User's AM resource limit exceeded. ": "your drivers have used your share",
        f"{active}User capacity has reached its maximum limit.": "you are at your limit",
        f"{fair}maximum AM resource allowed).": "the share that it keeps for drivers",
        f"{fair}current queue or its parents maximum resource allowed).": "is at its cap",
        f'{inactive}The queue "root.etl" has reached the maximum limit of runnable applications.': (
            "queue etl runs as many applications as it may"
        ),
        "Something new.": "YARN says: Something new.",
    }.items():
        list_only(cluster, kernel, state="ACCEPTED", diagnostics=diagnostics)
        assert said in await kernel.problem("waiting")


async def test_a_filter_that_is_ignored_kills_nothing(server, cluster):
    kernel = await Kernel.start(server)
    bystander = cluster.submit("etl")
    for tags in ("", f"{kernel.tag}0"):
        list_only(cluster, kernel, id=bystander.id, state="ACCEPTED", applicationTags=tags)
        assert (await kernel.report())["applications"] == []
    await kernel.shut_down()
    assert bystander.status().state == "RUNNING"


async def test_a_restart_and_a_server_that_stops_end_what_the_kernel_drives(server, cluster):
    kernel = await Kernel.start(server)
    cluster.fill("etl")
    before = cluster.submit("etl", tags=[kernel.tag])
    detached = cluster.submit("etl", tags=[kernel.tag, detached_tag(kernel.tag)])
    await server.fetch("POST", f"api/kernels/{kernel.id}/restart")
    await server.app.kernels.finish_hooks()
    after = cluster.submit("etl", tags=[kernel.tag])
    assert (before.status().state, after.status().state) == ("KILLED", "ACCEPTED")
    await server.app.stop_extension()
    assert (after.status().state, detached.status().state) == ("KILLED", "ACCEPTED")


async def test_a_kernel_that_spark_launched_drives_only_its_first_application(server, cluster):
    server.add_kernelspec("launched", env={"HADOOP_USER_NAME": "analyst", "SPARK_OPTS": ""})
    kernel = await Kernel.started(server, await server.start_kernel({"queue": "etl"}, "launched"))
    cluster.fill("etl")
    own, from_a_cell = (cluster.submit("etl", tags=[kernel.tag]) for _ in range(2))
    await kernel.shut_down()
    assert (own.status().state, from_a_cell.status().state) == ("KILLED", "ACCEPTED")


async def test_a_clean_up_outlasts_a_brief_outage(server, cluster):
    kernel = await Kernel.start(server)
    cluster.fill("etl")
    waiting = cluster.submit("etl", tags=[kernel.tag])
    cluster.fail(503)
    cluster.requests.clear()
    ending = asyncio.ensure_future(kernel.shut_down())
    await eventually(lambda: cluster.requests.total() > 1)
    cluster.heal()
    await ending
    assert waiting.status().state == "KILLED"


async def test_a_full_queue_has_room_for_the_replacement_of_the_kernel_that_fills_it(
    server, cluster
):
    server.add_kernelspec("probe", env={"HADOOP_USER_NAME": "analyst"})
    session = (await server.start_session({"queue": "sandbox"})).body
    kernel_id = session["kernel"]["id"]
    tags = [(await server.pick_of(kernel_id))["tag"]]
    cluster.submit("sandbox", tags=tags, executors=2, executor=Resources(29 * GIB, 1))
    smaller = {"queue": "sandbox", "executors": 2, "executor_memory": "20g"}
    assert (await server.start_kernel(smaller)).status == 409

    wait = await server.fetch("POST", f"capacity/v1/waits?replaces_kernel={kernel_id}", smaller)
    assert wait.body["state"] == "ready"
    await server.fetch("DELETE", f"capacity/v1/waits/{wait.body['id']}")
    change = {"kernel": {"name": "probe", "capacity": smaller}}
    assert (await server.fetch("PATCH", f"api/sessions/{session['id']}", change)).status == 200


async def test_a_failed_launch_takes_its_application_with_it(server, cluster, monkeypatch):
    submitted = []

    async def submit_then_time_out(provisioner, command, **options):
        tags = options["env"]["KERNEL_EXTRA_SPARK_OPTS"].split("spark.yarn.tags=")[1].split()[0]
        cluster.fill("etl")
        submitted.append(cluster.submit("etl", user=server.app.user, tags=tags.split(",")))
        raise TimeoutError("The application is still waiting.")

    launch = "jupyter_client.provisioning.LocalProvisioner.launch_kernel"
    monkeypatch.setattr(launch, submit_then_time_out)
    assert (await server.start_kernel({"queue": "etl"})).status == 500
    await eventually(lambda: submitted[0].status().state == "KILLED")


async def test_a_cluster_that_cannot_be_asked_is_reported(server, cluster):
    notices = listen_for_notices(server)
    kernel = await Kernel.start(server)
    cluster.reply_with('{"apps": {"app": [{"id": ', path="/apps")
    assert (await kernel.report())["error"]["code"] == "bad_reply"
    cluster.stop_resource_manager()
    await server.app.stop_extension()
    [notice] = await eventually(lambda: notices)
    assert notice.endswith(f"yarn application -list -appTags {kernel.tag}")
