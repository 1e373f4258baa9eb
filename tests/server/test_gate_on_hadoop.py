"""The gate in front of a real ResourceManager."""

import asyncio

import pytest

from jupyter_capacity.admission import lines
from jupyter_capacity.testing import GIB, Resources

# A 1 GiB driver and two 9 GiB executors: three fit in the sandbox's 60 GiB.
THIRD = {"queue": "sandbox", "executors": 2, "executor_memory": "8g"}


@pytest.fixture
def cluster(hadoop_cluster):
    return hadoop_cluster


async def test_refusal_waiting_and_reservations(start_server, cluster):
    server = start_server(CapacityApp={"reservation_seconds": 600, "deadline_seconds": 120})
    cluster.fill("sandbox")
    refusal = await server.start_session(THIRD)
    assert (refusal.status, refusal.body["code"]) == (409, "over_threshold")
    assert not (await server.queues())["simulated"]

    server.set_policy(wait_seconds=100)
    waiting = asyncio.ensure_future(server.start_kernel(THIRD))
    await asyncio.to_thread(cluster.drain)
    assert (await waiting).status == 201

    server.set_policy()
    replies = await asyncio.gather(*(server.start_kernel(THIRD) for _ in range(5)))
    assert sorted(reply.status for reply in replies) == [201, 201, 409, 409, 409]

    for kernel_id in server.kernels.list_kernel_ids():
        environment = await server.environment_of(kernel_id)
        application = cluster.submit(
            environment["KERNEL_QUEUE"],
            executor=Resources(9 * GIB, 1),
            executors=2,
            tags=[(await server.pick_of(kernel_id))["tag"]],
        )
        application.wait_for(lambda status: status.executors == 2)
        assert (await server.row("root.sandbox"))["free"]["memory_mib"] == 3 * GIB
    cluster.drain()
    assert (await server.row("root.sandbox"))["used_percent"] == 0


async def test_a_wait_outlasts_every_worker_leaving(start_server, cluster, monkeypatch):
    monkeypatch.setattr(lines, "LEASE_SECONDS", 600)
    server = start_server(CapacityApp={"deadline_seconds": 120})
    cluster.fill("sandbox")
    wait = (await server.fetch("POST", "capacity/v1/waits", THIRD)).body

    async def state_after(change):
        for worker in cluster.layout.workers:
            change(worker.name)
        cluster.drain()
        now = (await server.fetch("GET", f"capacity/v1/waits/{wait['id']}")).body
        return now["state"], now["verdict"]["outcome"]

    assert await state_after(cluster.stop_worker) == ("waiting", "never")
    assert await state_after(cluster.start_worker) == ("ready", "fits")
