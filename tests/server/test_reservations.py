"""An admitted start counts against its queue, once, until the cluster shows it."""

import asyncio
from collections import Counter

import pytest

from jupyter_capacity.testing import GIB, Resources
from tests.support.harness import eventually

# A 1 GiB driver and two 9 GiB executors: three fit in the sandbox's 60 GiB.
THIRD = {"queue": "sandbox", "executors": 2, "executor_memory": "8g"}
CONTAINERS = {"executor": Resources(9 * GIB, 1), "executors": 2}


async def used_gib(server):
    return 60 - (await server.row("root.sandbox"))["free"]["memory_mib"] // GIB


async def test_twenty_simultaneous_starts_admit_three_on_one_read(start_server, cluster):
    server = start_server(CapacityApp={"refresh_seconds": 600, "reservation_seconds": 600})
    replies = await asyncio.gather(
        *(server.start_kernel(THIRD) for _ in range(10)),
        *(server.start_session(THIRD, path=f"{number}.ipynb") for number in range(10)),
    )
    assert Counter(reply.status for reply in replies) == {201: 3, 409: 17}
    assert await used_gib(server) == 57
    assert not (await server.verdict(THIRD))["allowed"]

    await server.fetch("DELETE", f"api/kernels/{server.kernels.list_kernel_ids()[0]}")
    assert await used_gib(server) == 38
    for _ in range(3):
        assert (await server.verdict(THIRD))["outcome"] == "fits"
    assert cluster.requests["/scheduler"] == 1


async def test_a_tagged_application_takes_over_even_when_the_queue_does_not_grow(
    start_server, cluster
):
    server = start_server(CapacityApp={"reservation_seconds": 600})
    leaving = cluster.submit("sandbox", **CONTAINERS)
    tag = (await server.pick_of((await server.start_kernel(THIRD)).body["id"]))["tag"]
    assert await used_gib(server) == 38

    leaving.kill()
    cluster.submit("sandbox", tags=[tag], **CONTAINERS)
    assert await used_gib(server) == 19


async def test_executors_stay_reserved_while_only_the_driver_runs(start_server, cluster):
    server = start_server(CapacityApp={"reservation_seconds": 600})
    tag = (await server.pick_of((await server.start_kernel(THIRD)).body["id"]))["tag"]
    driver = cluster.submit("sandbox", tags=[tag])
    assert await used_gib(server) == 19
    driver.kill()
    assert await used_gib(server) == 0


async def test_growth_of_the_queue_releases_starts_whose_applications_cannot_be_listed(
    start_server, cluster
):
    server = start_server(CapacityApp={"reservation_seconds": 600})
    cluster.fail(404, path="/apps")
    for _ in range(2):
        await server.start_kernel(THIRD)
    for _ in range(2):
        cluster.submit("sandbox", **CONTAINERS)
        assert await used_gib(server) == 38
    cluster.drain()
    assert await used_gib(server) == 0


async def test_a_kernel_that_submits_nothing_stops_counting(start_server):
    server = start_server(CapacityApp={"reservation_seconds": 0.5})
    await server.start_kernel(THIRD)

    async def is_released():
        return await used_gib(server) == 0

    await eventually(is_released)
    assert len(server.kernels) == 1


@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize("argv", [["/no/such/program"], ["false"]], ids=["launch fails", "dies"])
async def test_a_kernel_that_fails_gives_its_room_back(start_server, pending, argv):
    server = start_server(
        CapacityApp={"reservation_seconds": 600},
        AsyncMappingKernelManager={"use_pending_kernels": pending},
        KernelRestarter={"time_to_dead": 0.05, "restart_limit": 1},
    )
    ended = []

    async def on_end(record):
        ended.append(record)

    server.app.kernels.on_end.append(on_end)
    server.add_kernelspec("broken", argv=argv)
    await server.start_session(THIRD, "broken")
    await eventually(lambda: ended)
    assert await used_gib(server) == 0
    assert [record.verdict.queue for record in ended] == ["root.sandbox"]
    assert not server.jupyter.session_manager._pending_sessions
