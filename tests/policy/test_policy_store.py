import asyncio
import json
import logging
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from filelock import FileLock

from jupyter_capacity.model.errors import Conflict, Outdated, Unavailable
from jupyter_capacity.policy import settings as policy_settings
from jupyter_capacity.policy import store as policy_store
from jupyter_capacity.policy.document import InvalidPolicy, check_document
from jupyter_capacity.policy.history import MAX_VERSIONS, history_path, read_history
from jupyter_capacity.policy.reader import PolicyReader
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.state import load_policy
from jupyter_capacity.policy.store import PolicyStore, Writer
from tests.support.policy_files import write_policy

OLD = "# Ours\nthreshold_percent = 90\n"
# Written by the first release. Every later one must read it; do not edit it.
HISTORY_VERSION_1 = Path(__file__).parents[1] / "fixtures/policy/version-1.history"
SAVED_IN_HISTORY = """# Ours
threshold_percent = 92.5
version = 1
note = "Écrivez à l'équipe. 联系我们"

[[rules]]
queue = "etl"
hidden = true
"""

OTHER_SERVER = """
import asyncio, logging, os, resource, signal, sys
from jupyter_capacity.model.errors import CapacityError, Outdated
from jupyter_capacity.policy.store import PolicyStore, Writer

store = PolicyStore(sys.argv[1], logging.getLogger())

async def add_rule(rule):
    while True:
        state = await store.state()
        document = state.document | {"rules": [*state.document["rules"], rule]}
        try:
            return await store.save(document, Writer("other", frozenset([state.etag])))
        except Outdated:
            continue
        except CapacityError as failure:
            sys.exit(f"{type(failure).__name__} {failure.message}")
"""


def other_server(path, script):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", OTHER_SERVER + script, path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "policy.toml"
    write_policy(path, OLD)
    return path


def open_store(path):
    return PolicyStore(path, logging.getLogger("policy"))


def save(path, **values):
    writer = Writer("admin", frozenset("*"))
    return asyncio.run(open_store(path).save(check_document(values), writer))


def threshold(store):
    return asyncio.run(store.current()).defaults.threshold_percent


def test_edits_apply_and_a_broken_file_leaves_the_last_good_policy(path, caplog):
    store = open_store(path)
    assert asyncio.run(store.current()) is asyncio.run(store.current())
    write_policy(path, "threshold_percent = 80")
    assert threshold(store) == 80
    write_policy(path, "\nthreshold = 70")
    assert [threshold(store), threshold(store)] == [80, 80]
    [logged] = caplog.messages
    assert f"{path}: Line 2: Unknown key" in logged
    write_policy(path, "threshold_percent = 70")
    assert threshold(store) == 70
    write_policy(path, "version = 1")
    assert threshold(store) == 95


CLEARINGS = [
    Path.unlink,
    lambda path: write_policy(path, ""),
    lambda path: write_policy(path, "\n"),
]


@pytest.mark.parametrize("clear", CLEARINGS)
def test_a_file_that_vanishes_keeps_its_limits_and_is_reported(path, caplog, clear):
    store = open_store(path)
    assert threshold(store) == 90
    clear(path)
    assert [threshold(store), threshold(store), threshold(open_store(path))] == [90, 90, 90]
    running, restarted = caplog.messages
    assert "missing or empty" in running
    assert running.endswith("The last good policy stays in force.")
    assert restarted.endswith("The last version in the history is in force.")
    with pytest.raises(InvalidPolicy, match="missing or empty"):
        load_policy(path)

    save(path, threshold_percent=90)
    assert path.read_text().startswith(OLD)
    assert asyncio.run(store.state()).problem is None


def test_the_empty_version_of_a_history_restores_the_defaults(tmp_path):
    path = tmp_path / "policy.toml"
    save(path, threshold_percent=60)
    empty, _ = read_history(path)
    asyncio.run(open_store(path).restore(empty, Writer("admin", frozenset("*"))))
    assert load_policy(path) == Policy()


def test_a_good_version_from_an_editor_outlasts_a_typo_and_a_restart(path):
    save(path, threshold_percent=80)
    servers = [open_store(path), open_store(path)]
    write_policy(path, "threshold_percent = 70")
    assert [threshold(store) for store in servers] == [70, 70]
    write_policy(path, "treshold_percent = 60")
    assert [threshold(servers[0]), threshold(open_store(path))] == [70, 70]
    assert [each.action for each in read_history(path)] == ["found", "saved", "found"]


def test_a_version_that_a_refused_save_saw_first_enters_the_history(path):
    store = open_store(path)
    assert threshold(store) == 90
    write_policy(path, "threshold_percent = 70")
    with pytest.raises(Outdated):
        asyncio.run(store.save(check_document({}), Writer("admin", frozenset([store.etag]))))
    assert threshold(store) == 70
    assert read_history(path)[-1].text == "threshold_percent = 70"


def test_a_read_that_began_before_a_change_is_not_the_answer_after_it(path, monkeypatch):
    store, loaded, changed = open_store(path), threading.Event(), threading.Event()
    monkeypatch.setattr(policy_store, "remember", lambda *_: (loaded.set(), changed.wait()))

    async def ask_twice():
        first = asyncio.create_task(store.current())
        await asyncio.to_thread(loaded.wait)
        write_policy(path, "threshold_percent = 70")
        asyncio.get_running_loop().call_soon(changed.set)
        second = await store.current()
        await first
        return second

    assert asyncio.run(ask_twice()).defaults.threshold_percent == 70


def test_a_server_that_may_not_write_the_history_still_follows_the_file(path):
    path.parent.chmod(0o555)
    assert threshold(open_store(path)) == 90
    assert list(path.parent.iterdir()) == [path]
    path.parent.chmod(0o755)


def test_a_server_that_starts_with_a_broken_file_uses_the_history_or_else_the_defaults(
    path, caplog
):
    write_policy(path, "version = 2")
    assert asyncio.run(open_store(path).current()) == Policy()
    assert "The default policy is in force" in caplog.text
    write_policy(path, OLD)
    save(path, threshold_percent=60)
    write_policy(path, "version = 2")
    assert threshold(open_store(path)) == 60
    assert "The last version in the history is in force" in caplog.text
    assert path.read_text() == "version = 2"


def test_a_hung_file_system_leaves_the_last_policy_in_force(path, monkeypatch):
    store, mounted = open_store(path), threading.Event()
    assert threshold(store) == 90
    monkeypatch.setattr(policy_store, "_PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(PolicyReader, "read", lambda *_: mounted.wait() and OLD.encode())

    async def ask_while_hung():
        try:
            return await store.current()
        finally:
            mounted.set()

    assert asyncio.run(ask_while_hung()).defaults.threshold_percent == 90


def test_a_save_keeps_the_symlink_owner_permissions_and_line_ends(path, tmp_path):
    write_policy(path, OLD.replace("\n", "\r\n").encode("utf-8-sig"))
    path.chmod(0o660)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    link = tmp_path / "link.toml"
    link.symlink_to(path)
    save(link, threshold_percent=80)
    assert link.is_symlink()
    assert path.read_bytes() == b"\xef\xbb\xbf# Ours\r\nthreshold_percent = 80\r\nversion = 1\r\n"
    for after in (path.stat(), history_path(link).stat()):
        assert (after.st_mode, after.st_uid) == (before.st_mode, before.st_uid)
        assert after.st_gid == before.st_gid


def test_a_new_policy_is_readable_by_every_user_whatever_the_umask(tmp_path):
    path = tmp_path / "policy.toml"
    umask = os.umask(0o077)
    try:
        save(path, mode="warn")
    finally:
        os.umask(umask)
    assert stat.S_IMODE(path.stat().st_mode) == 0o644


def test_servers_saving_at_once_lose_nothing(path):
    script = """
print(flush=True)
sys.stdin.read()
for number in range(10):
    asyncio.run(add_rule({"queue": f"q{os.getpid()}-{number}"}))
"""
    with other_server(path, script) as first, other_server(path, script) as second:
        for server in (first, second):
            server.stdout.readline()
        for server in (first, second):
            server.stdin.close()
        assert [first.stderr.read(), second.stderr.read()] == ["", ""]
    expected = [f"q{server.pid}-{number}" for server in (first, second) for number in range(10)]
    assert sorted(rule.queue for rule in load_policy(path).rules) == sorted(expected)
    assert [version.id for version in read_history(path)] == list(range(1, 22))


def test_a_full_disk_leaves_the_old_policy_whole(path):
    # The kernel fails a write past this limit part-way, as it does on a full disk.
    script = """
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
asyncio.run(add_rule({"note": "long " * 100}))
"""
    _, error = other_server(path, script).communicate()
    assert error.startswith("DiskFull The policy was not saved and is unchanged. There is no room")
    assert path.read_text() == OLD
    assert not list(path.parent.glob("*.new"))


@pytest.mark.parametrize("moment", ["fsync", "replace"])
def test_a_kill_during_the_write_leaves_the_old_policy_and_the_next_save_works(path, moment):
    script = f"""
os.{moment} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
asyncio.run(add_rule(dict(hidden=True)))
"""
    server = other_server(path, script)
    server.communicate()
    assert server.returncode == -signal.SIGKILL
    assert path.read_text() == OLD
    save(path, threshold_percent=80)
    assert load_policy(path).defaults.threshold_percent == 80
    assert not list(path.parent.glob("*.new"))


@pytest.mark.parametrize("protected", ["policy.toml", "."])
def test_a_read_only_file_or_folder_is_respected_even_by_root(path, protected):
    (path.parent / protected).chmod(0o555)
    with pytest.raises(Conflict, match="is read-only"):
        save(path, mode="off")
    assert path.read_text() == OLD
    path.parent.chmod(0o755)


def test_a_save_gives_up_on_a_lock_that_is_never_released(path, monkeypatch):
    monkeypatch.setattr(policy_store, "LOCK_TIMEOUT_SECONDS", 0.01)
    with FileLock(path.with_name(".policy.toml.lock")), pytest.raises(Unavailable, match="Another"):
        save(path, mode="off")


def test_a_policy_too_large_to_read_back_is_not_saved(path):
    with pytest.raises(InvalidPolicy, match="larger than the limit"):
        save(path, rules=[{"note": "x" * 2000}] * 150)
    assert path.read_text() == OLD


def test_the_history_is_bounded_and_survives_damage(path):
    history_path(path).write_bytes(b'\xff\n{"id": "torn\n')
    for value in range(MAX_VERSIONS + 2):
        save(path, wait_seconds=value + 10)
    versions = read_history(path)
    assert len(versions) == MAX_VERSIONS
    assert versions[-1].text == path.read_text()


def test_the_version_2_history_opens_whole(path):
    shutil.copy(HISTORY_VERSION_1.with_name("version-2.history"), history_path(path))
    assert [(each.id, each.rule_origins, each.save_id) for each in read_history(path)] == [
        (1, None, None),
        (2, [None, 0], "3f2a"),
    ]


def test_the_version_1_history_opens_whole(path):
    shutil.copy(HISTORY_VERSION_1, history_path(path))
    versions = read_history(path)
    assert [(each.id, each.user, each.action, each.text) for each in versions] == [
        (1, None, "found", OLD),
        (2, "zoë", "saved", SAVED_IN_HISTORY),
        (3, None, "found", 'mode = "warn\n'),
        (4, "admin", "restored", OLD),
    ]
    lines = HISTORY_VERSION_1.read_bytes().splitlines()
    assert [each.when for each in versions] == [json.loads(line)["when"] for line in lines]


def test_a_version_restores_from_the_version_1_history_unless_it_is_broken(path):
    shutil.copy(HISTORY_VERSION_1, history_path(path))
    store, writer, versions = open_store(path), Writer("admin", frozenset("*")), read_history(path)
    state = asyncio.run(store.restore(versions[1], writer))
    assert state.policy.for_queue("root.etl", "").hidden
    with pytest.raises(InvalidPolicy, match="Line 1: Not valid TOML"):
        asyncio.run(store.restore(versions[2], writer))
    assert path.read_text(encoding="utf-8") == SAVED_IN_HISTORY
    *earlier, latest = read_history(path)
    assert (earlier, latest.id, latest.action) == (versions, 5, "restored")


def test_the_default_file_is_the_sites_before_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr(policy_settings, "SYSTEM_CONFIG_PATH", [str(tmp_path)])
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "home"))
    monkeypatch.delenv("JUPYTERHUB_SERVICE_PREFIX", raising=False)
    site = tmp_path / "capacity_policy.toml"

    def default():
        return policy_settings.PolicySettings().policy_file

    assert default() == str(tmp_path / "home" / site.name)
    site.touch()
    assert default() == str(site)
    site.unlink()
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/analyst/")
    assert default() == str(site)
