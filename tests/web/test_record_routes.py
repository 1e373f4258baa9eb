"""A single server's record: decisions, their export, the charts' figures and the past week."""

import csv
import io
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from jupyter_capacity.records.decisions import DAY_SECONDS, Decision
from jupyter_capacity.web.routes import records
from tests.support.damage import damage_page

ROUTE = "capacity/v1/"


async def read(server, route):
    reply = await server.fetch("GET", ROUTE + route)
    assert reply.status == 200, reply
    return reply.body


def add(server, name, days_ago=0, **fields):
    plain = dict.fromkeys(("kernel_name", "partition", "message"), "") | {
        "user": "analyst",
        "queue": "root.etl",
        "result": "allowed",
        "outcome": "fits",
        "code": "fits",
        "waited_seconds": 0,
        "moment": "start",
        "account": None,
        "fullest_percent": None,
    }
    when = time.time() - days_ago * DAY_SECONDS
    server.app.admissions.state.decisions.add(Decision(when=when, id=name, **plain | fields))


async def test_a_decision_is_on_the_disk_before_its_answer(server, cluster):
    cluster.fill("sandbox")
    assert (await server.start_kernel({"queue": "sandbox"})).status == 409
    with closing(sqlite3.connect(server.app.state_file)) as file:
        stored = file.execute("SELECT queue, result, fullest_percent FROM decisions").fetchall()
    assert stored == [("root.sandbox", "refused", 100)]
    assert Path(server.app.state_file).stat().st_mode & 0o077 == 0  # noqa: ASYNC240


async def test_decisions_are_filtered(server):
    add(server, "old", days_ago=3)
    add(server, "other user", user="analyst2")
    add(server, "nested", queue="root.analytics.adhoc", result="refused", code="over_threshold")
    yesterday = time.time() - DAY_SECONDS
    for query, expected in {
        "": ["nested", "other user", "old"],
        "user=analyst": ["nested", "old"],
        "queue=adhoc": ["nested"],
        "queue=root.analytics.adhoc&code=": ["nested"],
        "queue=hoc": [],
        "queue=%25": [],
        "code=over_threshold": ["nested"],
        "result=allowed&user=analyst2": ["other user"],
        f"since={yesterday}": ["nested", "other user"],
        f"until={yesterday}": ["old"],
    }.items():
        found = await read(server, f"decisions?{query}")
        assert ([each["id"] for each in found["decisions"]], found["scope"]) == (expected, "server")
    for query in ("since=yesterday", "result=maybe", "until=-1"):
        reply = await server.fetch("GET", f"{ROUTE}decisions?{query}")
        assert (reply.status, query.partition("=")[0] in reply.body["message"]) == (400, True)


async def test_the_export_holds_every_match_as_text(server, monkeypatch):
    for number in range(2500):
        add(server, f"d{number}")
    add(server, "odd", user="=cmd|' /C calc'!A0", message='Zoë said "no",\nthen \ud800')
    body = (await server.download(f"{ROUTE}decisions/csv")).decode("utf-8-sig")
    odd, *others = csv.DictReader(io.StringIO(body))
    assert (odd["user"], odd["message"]) == ("'=cmd|' /C calc'!A0", 'Zoë said "no",\nthen ?')
    assert odd["when"].endswith("+00:00")
    assert len({row["id"] for row in others}) == len(others) == 2500

    monkeypatch.setattr(records, "MAX_EXPORTED", 2500)
    assert (await server.fetch("GET", f"{ROUTE}decisions/csv")).body["code"] == "too_large"


async def test_usage_has_the_queue_its_fullest_level_the_threshold_and_the_refusals(
    server, cluster
):
    server.set_policy('[[rules]]\nqueue = "adhoc"\nthreshold_percent = 62.5')
    cluster.fill("research", 75, partition="gpu")
    for _ in range(2):
        assert (await server.start_kernel({"queue": "adhoc", "partition": "gpu"})).status == 409
    for period, steps in (("day", 288), ("week", 336)):
        usage = await read(server, f"usage?queue=analytics.adhoc&partition=gpu&period={period}")
        assert usage["start"] + (steps - 1) * usage["step_seconds"] <= time.time()
        figures = (usage[f"{name}_percent"] for name in ("used", "fullest", "threshold"))
        assert {*zip(*figures, strict=True)} == {(None, None, None), (0, 75, 62.5)}
        assert (len(usage["refusals"]), sum(usage["refusals"][-2:])) == (steps, 2)
    assert set((await read(server, "usage?queue=nowhere"))["used_percent"]) == {None}
    assert (await server.fetch("GET", f"{ROUTE}usage")).status == 400


async def test_the_preview_replays_the_past_weeks_starts(server, cluster):
    for percent in (30, 60, 80, 100):
        cluster.fill("sandbox", percent)
        if (reply := await server.start_kernel({"queue": "sandbox"})).status == 201:
            await server.fetch("DELETE", f"api/kernels/{reply.body['id']}")
    add(server, "too old", days_ago=8, fullest_percent=99)
    add(server, "not a start", moment="session", fullest_percent=99)

    async def replayed(**draft):
        reply = await server.fetch("POST", f"{ROUTE}policy/preview", draft)
        return tuple(reply.body["past_week"].values())

    assert await replayed() == (4, 1, 1, 0)
    assert await replayed(threshold_percent=60) == (4, 1, 2, 1)
    assert await replayed(rules=[{"queue": "sandbox", "threshold_percent": 50}]) == (4, 1, 3, 2)
    assert await replayed(rules=[{"queue": "etl", "threshold_percent": 50}]) == (4, 1, 1, 0)
    assert await replayed(threshold_percent=50, mode="warn") == (4, 1, 0, 0)


async def test_activity_lists_waits_and_reservations(server, cluster):
    cluster.fill("sandbox")
    await server.start_kernel({"queue": "etl"})
    await server.fetch("POST", f"{ROUTE}waits", {"queue": "sandbox"})
    activity = await read(server, "activity")
    assert [(e["queue"], e["position"]) for e in activity["waits"]] == [("root.sandbox", 1)]
    assert [(e["queue"], e["memory_mib"]) for e in activity["reservations"]] == [("root.etl", 1024)]


@pytest.mark.parametrize("content", [b"not a database" * 100, None], ids=["damaged", "a folder"])
async def test_an_unusable_state_file_is_left_alone_reported_and_stops_nothing(
    start_server, tmp_path, content
):
    path = tmp_path / "state"
    path.write_bytes(content) if content else path.mkdir()
    server = start_server(CapacityApp={"state_file": str(path)})
    assert str(path) in (await read(server, "connection"))["state_problem"]
    assert b"jupyter_capacity_state_broken 1.0" in await server.download("metrics")
    for route in ("decisions", "decisions/csv"):
        reply = await server.fetch("GET", ROUTE + route)
        assert (reply.status, reply.body["code"]) == (503, "state_unreadable")
    assert (await server.start_kernel({"queue": "etl"})).status == 201
    assert len((await read(server, "decisions"))["decisions"]) == 1
    assert content is None or path.read_bytes() == content


async def test_damage_while_running_is_reported_and_hides_no_decision(server):
    assert (await server.start_kernel({"queue": "etl"})).status == 201
    assert (await read(server, "connection"))["state_problem"] is None
    assert b"jupyter_capacity_state_broken 0.0" in await server.download("metrics")
    damage_page(Path(server.app.state_file), "decisions_by_time")
    assert len((await read(server, "decisions"))["decisions"]) == 1
    assert "malformed" in (await read(server, "connection"))["state_problem"]
    assert b"jupyter_capacity_state_broken 1.0" in await server.download("metrics")


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
async def test_a_deleted_or_emptied_state_file_stays_reported_and_fails_no_search(server, lose):
    assert (await read(server, "connection"))["state_loss"] is None
    lose(Path(server.app.state_file))
    assert (await read(server, "decisions"))["decisions"] == []
    assert (await server.start_kernel({"queue": "etl"})).status == 201
    connection = await read(server, "connection")
    assert "found deleted or emptied at 20" in connection["state_loss"]
    assert connection["state_problem"] is None


async def test_the_export_has_decisions_from_before_the_clock_was_set_back(server):
    add(server, "ahead", days_ago=-1)
    assert b"ahead" in await server.download(f"{ROUTE}decisions/csv")
