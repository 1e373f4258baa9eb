"""Other programs write the file: in place, slowly, or by rename."""

import asyncio
import logging
import os
import sys
import time
from contextlib import contextmanager

import pytest

from jupyter_capacity.model.errors import Conflict, Outdated
from jupyter_capacity.policy import reader
from jupyter_capacity.policy.document import InvalidPolicy, check_document
from jupyter_capacity.policy.history import read_history
from jupyter_capacity.policy.state import current_policy, load_policy
from jupyter_capacity.policy.store import PolicyStore, Writer
from tests.support.policy_files import write_policy
from tests.support.requirements import require

OLD = "threshold_percent = 90\n"
HALF, REST = "# Stricter\nwait_seconds = 1\n", "threshold_percent = 80\n"


class Clock:
    """The reader's `time`, which moves only when it is told to."""

    def __init__(self):
        self.started, self.elapsed = time.time(), 0
        self.on_sleep = lambda: pytest.fail("The reader slept.")

    def time(self):
        return self.started + self.elapsed

    def monotonic(self):
        return self.elapsed

    def sleep(self, seconds):
        self.elapsed += seconds
        self.on_sleep()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(reader, "time", Clock())
    return reader.time


@pytest.fixture
def path(tmp_path):
    write_policy(tmp_path / "policy.toml", OLD)
    return tmp_path / "policy.toml"


def open_store(path):
    return PolicyStore(path, logging.getLogger("policy"))


def threshold(store):
    return asyncio.run(store.current()).defaults.threshold_percent


@pytest.fixture
def running(path):
    store = open_store(path)
    assert threshold(store) == 90
    os.utime(path.parent, (time.time() - 30,) * 2)  # The history was written a while ago.
    return store


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@contextmanager
def in_place(path):
    with path.open("w") as file:
        print(HALF, end="", file=file, flush=True)
        yield
        file.write(REST)


@contextmanager
def line_by_line(path):
    path.write_text(HALF)
    yield
    append(path, REST)


@contextmanager
def emptied_first(path):
    path.write_text("")
    yield
    append(path, HALF + REST)


@contextmanager
def cut_in_a_line(path):
    path.write_text(HALF + REST[:5])
    yield
    append(path, REST[5:])


def after_a_backup(path, write=in_place):
    path.rename(path.with_name("policy.toml~"))
    return write(path)


def after_removal(path):
    path.unlink()
    return in_place(path)


@pytest.mark.parametrize(
    "writer", [in_place, line_by_line, emptied_first, cut_in_a_line, after_a_backup, after_removal]
)
def test_half_a_file_is_never_applied_or_remembered(path, running, clock, caplog, writer):
    with writer(path):
        stores = [running, open_store(path)]
        for clock.elapsed in (0, 2, 3.5):
            assert [threshold(store) for store in stores] == [90, 90]
            assert current_policy(path).defaults.threshold_percent == 90
    clock.elapsed = 60
    assert [threshold(store) for store in stores] == [80, 80]
    assert [version.text for version in read_history(path)] == [OLD, HALF + REST]
    assert not caplog.messages


def test_a_writer_that_keeps_the_file_open_may_pause_for_longer(path, running, clock):
    require(sys.platform == "linux", "Linux", "only it tells whether a file is open for writing")
    with in_place(path):
        clock.elapsed = 50
        assert threshold(running) == 90
    assert threshold(running) == 80


def test_a_save_just_after_a_rename_finds_no_writer(path, running):
    require(sys.platform == "linux", "Linux", "only it tells whether a file is open for writing")
    for value in range(50, 60):
        path.with_name("copy").write_text(f"threshold_percent = {value}")
        path.with_name("copy").replace(path)
        asyncio.run(running.save(check_document({}), Writer("admin", frozenset("*"))))
        assert threshold(running) == 95


def test_a_script_that_keeps_a_backup_is_not_taken_for_a_rename(path, running):
    with after_a_backup(path, line_by_line):
        assert threshold(running) == 90


def test_a_rename_applies_at_once(path, running):
    require(sys.platform == "linux", "Linux", "only it tells whether a file is open for writing")
    # The second may get the inode number of the file that was last read.
    for values in ([70], [60, 50]):
        for value in values:
            path.with_name("copy").write_text(f"threshold_percent = {value}")
            path.with_name("copy").replace(path)
        assert current_policy(path).defaults.threshold_percent == value
        assert [threshold(running), threshold(open_store(path))] == [value, value]


def test_a_save_applies_at_once_on_a_server_that_cannot_tell_a_rename(path, running, monkeypatch):
    monkeypatch.setattr(reader.PolicyReader, "_was_renamed", lambda *_: False)
    document = check_document({"threshold_percent": 70})
    asyncio.run(open_store(path).save(document, Writer("admin", frozenset("*"))))
    assert threshold(running) == 70


def test_a_file_from_a_clock_that_is_ahead_still_comes_to_rest(path, running, clock):
    clock.started -= 3600
    path.write_text(REST)
    assert threshold(running) == 90
    clock.elapsed = reader.REST_SECONDS
    assert threshold(running) == 80


@contextmanager
def finishing_while_the_reader_sleeps(path, clock):
    with path.open("w") as file:
        print(HALF, end="", file=file, flush=True)
        clock.on_sleep = lambda: file.closed or (file.write(REST), file.close())
        yield


@pytest.mark.parametrize(
    "read", [load_policy, current_policy, lambda path: asyncio.run(open_store(path).current())]
)
def test_with_no_last_good_policy_the_reader_waits_for_the_whole_file(path, clock, read):
    with finishing_while_the_reader_sleeps(path, clock):
        assert read(path).defaults.threshold_percent == 80


def test_a_save_waits_for_the_writer_and_does_not_replace_its_work(path, running, clock):
    writer = Writer("admin", frozenset([running.etag]))
    with finishing_while_the_reader_sleeps(path, clock), pytest.raises(Outdated):
        asyncio.run(running.save(check_document({}), writer))
    assert path.read_text() == HALF + REST


def test_a_writer_that_never_ends_is_named(path, running, clock, monkeypatch):
    clock.on_sleep = lambda: append(path, "#")
    monkeypatch.setattr(reader, "REST_SECONDS", 600)
    with in_place(path):
        with pytest.raises(InvalidPolicy, match="Another program is still writing it"):
            load_policy(path)
        with pytest.raises(Conflict, match=r"not saved.*still writing it"):
            asyncio.run(running.save(check_document({}), Writer("admin", frozenset("*"))))
    assert [version.text for version in read_history(path)] == [OLD]
