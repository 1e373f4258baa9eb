"""The state file when it is old, damaged, locked, read-only, someone else's or on a hung disk."""

import asyncio
import logging
import math
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from msgspec import Struct

from jupyter_capacity.admission.interface import Inquiry
from jupyter_capacity.hub.client.link import ServiceLink
from jupyter_capacity.model.errors import Unavailable
from jupyter_capacity.records import database, files, storage
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.decisions import DecisionFilter
from jupyter_capacity.records.files import SCHEMA_VERSION
from jupyter_capacity.records.rows import StoredRows
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request
from jupyter_capacity.testing import GIB
from tests.support.admissions import ONE, THREE, TWO, activity_in, asking, held
from tests.support.damage import (
    PAGE_BYTES,
    damage_page,
    execute,
    make_read_only,
    overwrite,
    truncate,
)
from tests.support.harness import eventually

FIXTURES = Path(__file__).parents[1] / "fixtures" / "state"
LOG = logging.getLogger()
TRIGGER = "CREATE TRIGGER no BEFORE INSERT ON decisions BEGIN SELECT RAISE(ABORT, 'no'); END"
PAGES = (
    *("decisions", "decisions_by_time", "decisions_by_user", "refusals_by_place"),
    *("places", "samples", "kept", "sqlite_autoindex_decisions_1", "sqlite_autoindex_kept_1"),
)
FAULTS = {
    **{name: partial(damage_page, name=name) for name in PAGES},
    "read-only": make_read_only,
    "a dropped table": partial(execute, script="DROP TABLE samples"),
    "the header": partial(overwrite, offset=0, data=b"not a database"),
    "the schema": lambda path: overwrite(path, path.read_bytes().index(b"TABLE samples"), b"\xe1"),
    "a later release": partial(execute, script=f"PRAGMA user_version = {SCHEMA_VERSION + 1}"),
    "a stored row": partial(execute, script="UPDATE kept SET body = '{' WHERE kind = 'wait'"),
}
UNREADABLE = ("the header", "a later release")


class Text(Struct):
    text: str


def stored_texts(file):
    found = []
    StoredRows(file, "text", Text, found.extend)
    return [each.text for each in found]


async def users_on_record(admissions):
    return [each.user for each in reversed(await admissions.decisions(DecisionFilter(), 10))]


def users_in_line(admissions):
    return [each.user for each in activity_in(admissions).waits]


@pytest.mark.parametrize("when", ["at start", "while running"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_reported_left_alone_and_loses_nothing_readable(
    hub_admissions, simulated_cluster, state_file, fault, when
):
    loses_holds = when == "at start" and fault in ("kept", *UNREADABLE)
    loses_wait = loses_holds or (when, fault) == ("at start", "a stored row")
    expected = (
        [19] if loses_holds else [19, 19],
        [] if loses_wait else ["three"],
        ["two"] if fault in ("decisions", *UNREADABLE) else ["one", "two"],
    )

    async def found(admissions):
        return held(admissions), users_in_line(admissions), await users_on_record(admissions)

    async def scenario():
        simulated_cluster.fill("research", partition="gpu")
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
            gpu = Inquiry(Job(Request("research", "gpu")), wait_seconds=math.inf)
            await admissions.join(THREE, gpu)
            await admissions.state.usage.finish()
            assert await admissions.state.database.check() is None
            if when == "while running":
                spoilt = FAULTS[fault](state_file)
                assert str(state_file) in await admissions.state.database.check()
        if when == "at start":
            spoilt = FAULTS[fault](state_file)
        async with hub_admissions() as admissions:
            assert str(state_file) in admissions.state.database.problem
            await admissions.admit(TWO, asking())
        async with hub_admissions() as admissions:
            assert await found(admissions) == expected
            assert state_file.read_bytes() == spoilt
            state_file.unlink()
            assert await admissions.state.database.check() is None
            assert bool(admissions.state.database.loss) == (loses_wait and not loses_holds)
        assert list(state_file.parent.glob("*.fallback")) == []
        async with hub_admissions() as admissions:
            assert await found(admissions) == expected

    asyncio.run(scenario())


@pytest.mark.parametrize(
    "spoil",
    [FAULTS["decisions_by_user"], make_read_only, truncate, partial(execute, script=TRIGGER)],
    ids=["an index", "read-only", "truncated", "a statement that the file refuses"],
)
def test_the_write_that_meets_a_fault_is_not_lost(hub_admissions, state_file, spoil):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
            await admissions.state.usage.finish()
            await admissions.state.database.flush()
            spoilt = spoil(state_file)
            await admissions.admit(TWO, asking())
            assert admissions.state.database.problem
            if b"TRIGGER" in spoilt:  # It passed for a whole backup, and got the reservations.
                spoilt = state_file.read_bytes()
        async with hub_admissions() as admissions:
            assert (held(admissions), await users_on_record(admissions)) == (
                [19, 19],
                ["one", "two"],
            )
        assert state_file.read_bytes() == spoilt

    asyncio.run(scenario())


@pytest.mark.parametrize("row", [0, 150, 299], ids=["first", "middle", "last"])
def test_a_damaged_page_costs_only_its_own_rows(state_file, row):
    async def write():
        file = Database(state_file, LOG)
        for number in range(300):
            StoredRows(file, "text", Text, list).put(str(number), Text(f"<{number}>" + " " * 300))
        file.write("UPDATE kept SET rowid = rowid + 1000000")
        await file.close()

    asyncio.run(write())
    data = state_file.read_bytes()
    start = data.rindex(b"<%d>" % row) // PAGE_BYTES * PAGE_BYTES
    overwrite(state_file, start, bytes(PAGE_BYTES))
    file = Database(state_file, LOG)
    left = [int(each.strip("<> ")) for each in stored_texts(file)]
    assert (bool(file.problem), row in left, left == sorted(left)) == (True, False, True)
    assert len(left) >= 300 - PAGE_BYTES // 300


def test_a_truncated_file_gives_what_is_left(hub_admissions, state_file):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
        truncate(state_file)
        async with hub_admissions() as admissions:
            assert "malformed" in admissions.state.database.problem
            assert (held(admissions), await users_on_record(admissions)) == ([19], ["one"])

    asyncio.run(scenario())


def test_samples_keep_their_queues_when_they_move_back(
    hub_admissions, simulated_cluster, state_file
):
    async def scenario():
        simulated_cluster.fill("sandbox", 50)
        state_file.mkdir()
        async with hub_admissions() as admissions:
            await admissions.view(ONE)
        state_file.rmdir()
        other = state_file.with_name("backup")
        await Database(other, LOG).close()
        execute(other, "INSERT INTO places VALUES (1, 'root.zoo', '')")
        other.rename(state_file)
        async with hub_admissions() as admissions:
            day = await admissions.state.usage.of(("root.sandbox", ""), "day")
            assert (set(day.used_percent), admissions.state.database.problem) == ({None, 50}, None)

    asyncio.run(scenario())


def test_a_statement_that_always_fails_holds_up_no_other(hub_admissions, caplog):
    async def scenario():
        async with hub_admissions() as admissions:
            admissions.state.database.write("INSERT INTO samples VALUES (?, '')", 2**70)
            admissions.state.database.write("INSERT INTO kept VALUES (NULL, NULL, NULL)")
            await admissions.admit(ONE, asking())
            assert admissions.state.database.problem is None
        async with hub_admissions() as admissions:
            assert (held(admissions), await users_on_record(admissions)) == ([19], ["one"])

    asyncio.run(scenario())
    assert caplog.text.count("A record cannot be stored") == 2


def test_an_unreachable_folder_is_used_once_it_is_there(tmp_path):
    async def scenario():
        (tmp_path / "folder").touch()
        file = Database(tmp_path / "folder" / "state", LOG)
        StoredRows(file, "text", Text, list).put("key", Text("value"))
        assert "Records are in memory" in await file.check()
        (tmp_path / "folder").unlink()
        await file.close()

    asyncio.run(scenario())
    assert stored_texts(Database(tmp_path / "folder" / "state", LOG)) == ["value"]


def test_a_hung_disk_is_reported_and_gets_the_records_afterwards(hub_admissions, monkeypatch):
    answers, open_file = threading.Event(), storage.open_file
    monkeypatch.setattr(storage, "open_file", lambda *a, **k: answers.wait() and open_file(*a, **k))
    monkeypatch.setattr(database, "_HUNG_SECONDS", 0.1)
    monkeypatch.setattr(database, "_PATIENCE_SECONDS", 0.1)

    async def scenario():
        async with hub_admissions() as admissions:
            assert (await admissions.admit(ONE, asking())).verdict.allowed
            assert "does not answer" in await admissions.state.database.check()
            with pytest.raises(Unavailable, match="the disk does not answer"):
                await users_on_record(admissions)
            answers.set()
            await eventually(lambda: admissions.state.database.problem is None)
            assert await users_on_record(admissions) == ["one"]

    asyncio.run(scenario())


def test_a_locked_file_loses_no_decision_and_is_waited_for_once(
    hub_admissions, state_file, monkeypatch
):
    monkeypatch.setattr(files, "_LOCK_SECONDS", 0.05)

    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
            await admissions.state.usage.finish()
            await admissions.state.database.flush()
            with closing(sqlite3.connect(state_file)) as other:
                other.execute("BEGIN EXCLUSIVE")
                assert (await admissions.admit(TWO, asking())).verdict.allowed
                await eventually(lambda: admissions.state.database.problem)
                monkeypatch.setattr(files, "_LOCK_SECONDS", 1000)
                assert "is locked" in await admissions.state.database.check()
                assert await users_on_record(admissions) == ["two"]
            assert await admissions.state.database.check() is None
            assert await users_on_record(admissions) == ["one", "two"]

    asyncio.run(scenario())


def test_what_a_file_held_that_was_locked_at_the_start_counts_once_it_is_free(
    hub_admissions, simulated_cluster, state_file, monkeypatch
):
    monkeypatch.setattr(files, "_LOCK_SECONDS", 0.05)
    simulated_cluster.fill("research", partition="gpu")
    gpu, both = (
        Inquiry(Job(Request("research", "gpu")), wait_seconds=math.inf),
        ([19, 19], ["three", "two"]),
    )

    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
            await admissions.join(THREE, gpu)
        with closing(sqlite3.connect(state_file)) as other:
            other.execute("BEGIN EXCLUSIVE")
            async with hub_admissions() as admissions:
                await admissions.admit(TWO, asking())
                await admissions.join(TWO, gpu)
            async with hub_admissions() as admissions:
                assert (held(admissions), users_in_line(admissions)) == ([19], ["two"])
                other.rollback()
                admissions.state.database.poll()
                await eventually(lambda: (held(admissions), users_in_line(admissions)) == both)
        async with hub_admissions() as admissions:
            assert (held(admissions), users_in_line(admissions)) == both

    asyncio.run(scenario())


@pytest.mark.parametrize("then", ["a poll", "a write"])
def test_a_backup_copied_over_the_file_gets_the_live_reservations(hub_admissions, state_file, then):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(THREE, asking(executors=1))
        backup = shutil.copy2(state_file, state_file.with_name("backup"))
        async with hub_admissions() as admissions:
            [over] = admissions.ledger.reservations.current()
            await admissions.release(THREE, over.tag)
            await admissions.admit(ONE, asking())
            await admissions.state.usage.finish()
            await admissions.state.database.flush()
            shutil.copy2(backup, state_file)
            if then == "a poll":
                admissions.state.database.poll()
            else:
                await admissions.admit(TWO, asking())
        async with hub_admissions() as admissions:
            assert held(admissions) == ([19] if then == "a poll" else [19, 19])

    asyncio.run(scenario())


def test_the_services_file_and_another_programs_are_not_a_servers_to_open(
    hub_admissions, state_file
):
    async def scenario():
        async with hub_admissions() as admissions:
            await admissions.admit(ONE, asking())
        file = Database(state_file, LOG)
        assert "it is the service's" in file.problem
        assert await file.read("SELECT * FROM decisions") == []
        await file.close()
        assert list(state_file.parent.glob("*.fallback")) == []

    asyncio.run(scenario())
    theirs = execute(other := state_file.with_name("hub.sqlite"), "CREATE TABLE users (name)")
    assert "does not have a state file's tables" in Database(other, LOG).problem
    assert other.read_bytes() == theirs


def test_version_1_of_the_state_file_opens_whole(hub_admissions, state_file, clock):
    with closing(sqlite3.connect(state_file)) as file:
        file.executescript((FIXTURES / "version-1.sql").read_text())
        [(written_at,)] = file.execute('SELECT max("when") FROM decisions')
    clock.ahead = written_at - time.time()

    async def scenario():
        async with hub_admissions() as admissions:
            assert admissions.state.database.problem is None
            found = await admissions.decisions(DecisionFilter(), 10)
            assert [(e.user, e.result, e.fullest_percent) for e in found] == [
                ("two", "refused", 96.67),
                ("one", "allowed", 65),
            ]
            activity = activity_in(admissions)
            assert [(each.user, each.memory_mib) for each in activity.reservations] == [
                ("one", 19 * GIB)
            ]
            assert [(e.user, e.position, e.seconds_left) for e in activity.waits] == [
                ("two", 1, None),
                ("three", 2, None),
            ]
            day = await admissions.state.usage.of(("root.sandbox", ""), "day")
            assert (set(day.used_percent), sum(day.refusals)) == ({None, 65}, 1)
            link = ServiceLink("", admissions.state.database, LOG)
            assert link.policy.defaults.when_unknown == "refuse"
            assert admissions.state.database.loss is None

    asyncio.run(scenario())


def test_a_row_that_cannot_be_read_is_reported_and_left_in_the_file(hub_admissions, state_file):
    async def scenario():
        async with hub_admissions() as admissions:
            for caller in (ONE, TWO):
                await admissions.admit(caller, asking())
        rename = (
            "UPDATE kept SET body = replace(body, 'executors', 'workers') WHERE key LIKE 'one/%'"
        )
        execute(state_file, rename)
        async with hub_admissions() as admissions:
            assert held(admissions) == [19]
            assert (
                "A reservation in the state file cannot be read" in admissions.state.database.loss
            )

    asyncio.run(scenario())
    assert b"workers" in state_file.read_bytes()
