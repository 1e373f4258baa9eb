"""The part of the queues that a picker asks for, and what a row and a refusal offer."""

import asyncio

import pytest

from jupyter_capacity.server.routes import queues
from tests.support.harness import BASE_URL, TOKEN, eventually

SIZE = "executors=30&executor_memory=8g"


def places(reply):
    return [(row["queue"], row["partition"]) for row in reply["queues"]]


async def test_the_windows_add_up_to_the_whole_table(server, cluster):
    server.set_policy("[[rules]]\nqueue = 'default'\nhidden = true")
    cluster.fill("sandbox")
    whole = await server.queues(SIZE)
    rows = whole.pop("queues")
    for offset in range(len(rows) + 3):
        part = await server.queues(f"{SIZE}&limit=3&offset={offset}")
        window, first = part.pop("window"), min(offset, len(rows) - 3)
        assert (window["total"], window["offset"]) == (len(rows), first)
        assert part.pop("queues") == rows[first : first + 3]
        assert part | {"age_seconds": 0} == whole | {"age_seconds": 0}


async def test_the_picked_row_comes_whatever_the_filter(server):
    everything = places(await server.queues())
    reply = await server.queues("limit=1&picked_queue=research&picked_partition=gpu")
    assert everything[reply["window"]["picked_index"]] == ("root.research", "gpu")

    reply = await server.queues("limit=9&filter=+GPU+resear&picked_queue=etl")
    assert places(reply) == [("root.research", "gpu")]
    picked, index = reply["window"]["picked"], reply["window"]["picked_index"]
    assert (picked["queue"], picked["partition"], index) == ("root.etl", "", None)

    server.set_policy("[[rules]]\nqueue = 'etl'\nhidden = true")
    for name in ("etl", "analytics", "nowhere"):
        assert (await server.queues(f"limit=1&picked_queue={name}"))["window"]["picked"] is None


@pytest.mark.parametrize("query", ["0", "201", "x", "1&offset=-1", "1&filter=" + "x" * 513])
async def test_a_window_out_of_bounds_is_refused(server, query):
    assert (await server.fetch("GET", f"capacity/v1/queues?limit={query}")).status == 400


async def test_a_table_is_not_built_for_a_client_that_has_gone(server, cluster, monkeypatch):
    built, describe = [], queues.describe_window
    monkeypatch.setattr(
        queues, "describe_window", lambda *given: built.append(given[1]) or describe(*given)
    )
    cluster.hang()
    _, writer = await asyncio.open_connection("127.0.0.1", server.port)
    route = f"{BASE_URL}capacity/v1/queues?executors=7&token={TOKEN}"
    writer.write(f"GET {route} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
    await eventually(lambda: cluster.requests)
    writer.close()
    await writer.wait_closed()
    await server.fetch("GET", "api/kernels")
    cluster.heal()
    await server.queues("executors=2")
    assert [job.request.executors for job in built] == [2]


async def test_a_row_names_the_level_above_that_blocks_it(server, cluster):
    cluster.fill("etl", 100)
    assert (await server.row("root.etl"))["above"] is None
    server.set_policy("threshold_percent = 10")
    row = await server.row("root.sandbox")
    assert (row["used_percent"], row["above"]["level"]) == (0, "partition")
    assert row["above"]["used_percent"] > 10


async def test_a_suggested_queue_is_offered_first_and_other_partitions_last(server, cluster):
    for typed, meant in [("etll", "root.etl"), ("sandbx", "root.sandbox")]:
        verdict = await server.verdict({"queue": typed})
        assert f"Did you mean {meant}?" in verdict["message"]
        assert verdict["alternatives"][0]["queue"] == meant

    server.set_policy("[[rules]]\nqueue = 'research'\npartition = 'gpu'\nthreshold_percent = 0")
    cluster.fill("research", 40, partition="gpu")
    verdict = await server.verdict({"queue": "research", "partition": "gpu"})
    stays = [each["partition"] == "gpu" for each in verdict["alternatives"]]
    assert stays == sorted(stays, reverse=True)
    assert set(stays) == {True, False}


async def test_a_queues_name_reaches_the_log_as_one_plain_line(server, cluster, caplog):
    cluster.reply_with(b'{"RemoteException": {"message": "a\\nforged \\u001b[31m"}}', status=500)
    await server.start_kernel({"queue": "etl"})
    assert "cannot be read" in caplog.text
    assert all(message.isprintable() for message in caplog.messages)
