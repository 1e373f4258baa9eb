import getpass

import pytest
from jupyter_server.auth import Authorizer, IdentityProvider, User
from prometheus_client import REGISTRY

from jupyter_capacity.policy import reader
from jupyter_capacity.records.monitoring import DECISION_EVENT, POLICY_EVENT
from tests.support.harness import eventually
from tests.support.policy_files import write_policy

POLICY = "capacity/v1/policy"
GPU = {"queue": "research", "partition": "gpu"}


async def put(server, policy, etag="*", query=""):
    return await server.fetch("PUT", POLICY + query, policy, headers={"If-Match": etag})


async def read(server, route):
    reply = await server.fetch("GET", f"capacity/v1/{route}")
    assert reply.status == 200
    return reply.body


async def test_what_get_returns_can_be_put_back_but_only_once(server):
    first = await server.fetch("GET", POLICY)
    assert first.body == {
        "version": 1,
        "mode": "enforce",
        "threshold_percent": 95,
        "wait_seconds": 0,
        "when_unknown": "allow",
        "when_borrowed": "warn",
        "at_session": "warn",
        "hidden": False,
        "idle_minutes": 30,
        "when_idle": "if_needed",
        "note": "",
        "contact_url": "",
        "default_queue": "",
        "require_pick": [],
        "rules": [],
    }
    etag = first.headers["ETag"]
    assert (await put(server, first.body, etag)).headers["ETag"] == etag

    changed = first.body | {"rules": [{"partition": "gpu", "threshold_percent": 50}]}
    assert (await server.fetch("PUT", POLICY, changed)).status == 428
    saved = await put(server, changed, f"W/{etag}")
    second = await server.fetch("GET", POLICY)
    assert saved.body == second.body == changed
    assert saved.headers["ETag"] == second.headers["ETag"] != etag
    stale = await put(server, first.body, etag)
    assert (stale.status, stale.body["code"]) == (412, "policy_changed")
    assert (await server.row("root.research", "gpu"))["threshold_percent"] == 50


async def test_every_fault_is_named_and_settings_cannot_be_smuggled_in(server):
    before = server.policy_file.read_text()
    draft = {"resource_managers": [], "rules": [{}, {"wait_seconds": -1}]}
    for reply in (await put(server, draft), await server.fetch("POST", f"{POLICY}/preview", draft)):
        assert (reply.status, reply.body["code"]) == (400, "invalid_policy")
        assert list(reply.body["faults"]) == ["resource_managers", "rules.1.wait_seconds"]
    assert server.policy_file.read_text() == before


async def test_a_broken_file_is_reported_and_replaced_only_when_asked(server):
    good = await read(server, "policy")
    write_policy(server.policy_file, "mode = warn")
    reply = await server.fetch("GET", POLICY)
    assert reply.body == good
    assert (await read(server, "policy/status"))["problem"].startswith("Line 1: Not valid TOML")
    assert REGISTRY.get_sample_value("jupyter_capacity_policy_broken") == 1

    refused = await put(server, good, reply.headers["ETag"])
    assert (refused.status, refused.body["code"]) == (409, "policy_file_broken")
    assert server.policy_file.read_text() == "mode = warn"
    assert (await put(server, good, reply.headers["ETag"], "?overwrite=true")).status == 200
    assert (await read(server, "policy/status"))["problem"] is None
    assert REGISTRY.get_sample_value("jupyter_capacity_policy_broken") == 0
    _, broken, _ = (await read(server, "policy/history"))["versions"]
    assert (broken["text"], broken["policy"]) == ("mode = warn", None)


async def test_a_version_written_in_an_editor_can_be_restored(server):
    server.set_policy("# Edited\nmode = 'warn'\n")
    edited = server.policy_file.read_text()
    await put(server, {"mode": "off"})
    found = (await read(server, "policy/history"))["versions"][1]["id"]

    def restore(version, etag="*"):
        route = f"{POLICY}/history/{version}/restore"
        return server.fetch("POST", route, headers={"If-Match": etag})

    assert (await restore(7)).status == 404
    assert (await restore(found, '"old"')).status == 412
    assert (await restore(found)).body["mode"] == "warn"
    assert server.policy_file.read_text() == edited
    versions = (await read(server, "policy/history"))["versions"]
    assert [(each["action"], each["policy"]["mode"]) for each in versions[:3]] == [
        ("restored", "warn"),
        ("saved", "off"),
        ("found", "warn"),
    ]


async def test_a_save_says_which_rule_is_which_and_the_history_keeps_that(server):
    server.set_policy('\n# Nightly\n[[rules]]\nqueue = "etl"\nthreshold_percent = 50\n')
    rules = [{"queue": "etl", "threshold_percent": 50}, {"queue": "sandbox", "mode": "off"}]
    for origins in ([0], [0, 0], [1, None], [-1, 0], ["0", None], 0):
        reply = await put(server, {"rules": rules, "rule_origins": origins})
        assert (reply.status, reply.body["field"]) == (400, "rule_origins")
    assert (await put(server, {}, query="?save_id=" + "a" * 101)).body["field"] == "save_id"

    saved = await put(server, {"rules": rules, "rule_origins": [None, 0]}, query="?save_id=a")
    assert saved.body["rules"] == rules
    assert '# Nightly\n[[rules]]\nqueue = "sandbox"' in server.policy_file.read_text()
    await put(server, {"rules": rules[1:]})
    assert '# Nightly\n[[rules]]\nqueue = "sandbox"' in server.policy_file.read_text()
    without, with_origins, *_ = (await read(server, "policy/history"))["versions"]
    assert (with_origins["rule_origins"], with_origins["save_id"]) == ([None, 0], "a")
    assert without["rule_origins"] is None


async def test_the_gate_stays_shut_while_the_file_is_half_written(server, cluster, monkeypatch):
    monkeypatch.setattr(reader, "REST_SECONDS", 600)
    cluster.fill("research", 70, partition="gpu")
    server.set_policy("threshold_percent = 50")
    assert (await server.start_kernel(GPU)).status == 409
    with server.policy_file.open("w") as file:
        print("wait_seconds = 0", file=file, flush=True)
        assert (await server.start_kernel(GPU)).status == 409
        print("threshold_percent = 60", file=file)
    monkeypatch.setattr(reader, "REST_SECONDS", 0)
    assert "the limit is 60%" in (await server.start_kernel(GPU)).body["message"]
    versions = (await read(server, "policy/history"))["versions"]
    assert [each["policy"]["threshold_percent"] for each in versions[:2]] == [60, 50]


@pytest.mark.parametrize(("encoding", "note"), [("cp1251", "Спросите Ивана"), ("gbk", "联系我们")])
async def test_a_note_in_a_legacy_encoding_is_shown_and_saved_as_it_was_meant(
    server, encoding, note
):
    rules = '[[rules]]\nqueue = "root.research.*"\nmode = "warn"\n' * 20
    write_policy(server.policy_file, f'note = "{note}"\n{rules}'.encode(encoding))
    policy = await read(server, "policy")
    assert policy["note"] == note
    await put(server, policy | {"mode": "off"})
    assert note in server.policy_file.read_text(encoding="utf-8")


async def test_a_read_only_file_is_announced_before_a_save_fails(server):
    server.policy_file.chmod(0o444)
    assert "is read-only" in (await read(server, "policy/status"))["read_only_reason"]
    reply = await put(server, {"mode": "off"})
    assert (reply.status, reply.body["code"]) == (409, "policy_read_only")


async def test_the_preview_agrees_with_the_saved_policy_and_shows_hidden_queues(server, cluster):
    cluster.fill("research", 70, partition="gpu")
    rules = [{"partition": "gpu", "threshold_percent": 50, "hidden": True}, {"queue": "gone"}]
    draft = {"rules": rules, "default_queue": "reserch"}
    preview = (await server.fetch("POST", f"{POLICY}/preview", draft)).body
    assert preview["unmatched_rules"] == [1]
    assert "research" in preview["default_queue_problem"]
    assert {row["draft"]["hidden"] for row in preview["rows"] if row["partition"]} == {True}
    assert any(row["today"]["result"] != row["draft"]["result"] for row in preview["rows"])
    for side in ("today", "draft"):
        for row in preview["rows"]:
            verdict = await server.verdict({"queue": row["queue"], "partition": row["partition"]})
            assert verdict["allowed"] is (row[side]["result"] != "refused")
        await put(server, draft)


@pytest.mark.parametrize("when_unknown", ["allow", "refuse"])
async def test_the_preview_of_an_outage_is_what_the_gate_does(server, cluster, when_unknown):
    server.set_policy(f"when_unknown = '{when_unknown}'")
    cluster.fill("sandbox")
    await server.queues()
    cluster.fail()
    draft = {"when_unknown": "refuse", "rules": [{"queue": "etl", "when_unknown": "allow"}]}
    rows = (await server.fetch("POST", f"{POLICY}/preview", draft)).body["rows"]
    in_force = {"allow": "warned", "refuse": "refused"}[when_unknown]
    assert {row["today"]["result"] for row in rows} == {in_force}
    assert {row["queue"] for row in rows if row["draft"]["result"] != "refused"} == {"root.etl"}


async def test_the_preview_warns_of_a_useless_default_queue_and_unmatched_kernels(server, cluster):
    async def preview(**draft):
        return (await server.fetch("POST", f"{POLICY}/preview", draft)).body

    cluster.reconfigure(cluster.layout.with_queue("etl", state="STOPPED"))
    cluster.fill("sandbox")
    assert "stopped" in (await preview(default_queue="etl"))["default_queue_problem"]
    assert "parent queue" in (await preview(default_queue="analytics"))["default_queue_problem"]
    assert (await preview(default_queue="sandbox"))["default_queue_problem"] is None
    assert (await preview(require_pick=["PRO*", "sprak*"]))["unmatched_kernels"] == ["sprak*"]


async def test_under_warn_a_kernel_that_needs_a_queue_starts_with_one_warning(server):
    server.set_policy("mode = 'warn'\nrequire_pick = ['Probe']")
    assert (await server.fetch("POST", "capacity/v1/starts", {"name": "probe"})).status == 204
    pick = await server.pick_of((await server.start_kernel()).body["id"])
    assert "needs a cluster queue" in pick["warning"]
    [decision] = (await read(server, "decisions"))["decisions"]
    assert (decision["result"], decision["code"]) == ("warned", "pick_required")


async def test_the_connection_shows_the_last_read_and_the_last_error(server, cluster):
    healthy = await read(server, "connection")
    assert healthy["resource_manager"] == cluster.url
    assert (healthy["status"], healthy["scheduler"]) == ("fresh", "capacity")
    assert healthy["last_error"] is None
    cluster.stop_resource_manager()
    failing = await read(server, "connection")
    assert (failing["status"], failing["last_read_at"]) == ("stale", healthy["last_read_at"])
    assert "127.0.0.1" in failing["last_error"]
    assert failing["last_error_code"] == "unreachable"


async def test_decisions_and_changes_are_listed_emitted_and_counted(server, cluster):
    events = []

    async def listen(logger, schema_id, data):
        events.append(data)

    def counts():
        labels = {"result": "refused", "code": "over_threshold"}
        return [
            REGISTRY.get_sample_value(f"jupyter_capacity_{name}_total", labels) or 0
            for name, labels in [("decisions", labels), ("policy_changes", {"action": "saved"})]
        ]

    await read(server, "policy")
    for schema_id in (DECISION_EVENT, POLICY_EVENT):
        server.jupyter.event_logger.add_listener(schema_id=schema_id, listener=listen)
    before = counts()
    cluster.fill("research", 70, partition="gpu")
    await put(server, {"threshold_percent": 50, "wait_seconds": 0})
    assert (await server.start_kernel(GPU)).status == 409
    server.set_policy()
    await read(server, "policy")

    await eventually(lambda: len(events) == 3)
    saved, decided, reloaded = events
    assert (saved["action"], saved["changed_keys"]) == ("saved", ["threshold_percent"])
    assert saved["user"] == getpass.getuser()
    assert (decided["queue"], decided["code"]) == ("root.research", "over_threshold")
    assert (reloaded["action"], reloaded["user"]) == ("reloaded", None)
    [listed] = (await read(server, "decisions"))["decisions"]
    assert listed == decided | {"when": listed["when"]}
    assert counts() == [count + 1 for count in before]


class SiteAuthorizer(Authorizer):
    async def is_authorized(self, handler, user, action, resource):
        return (action, resource) != ("write", "capacity_policy")


class HubAdminIdentity(IdentityProvider):
    def get_user(self, handler):
        user = User("admin")
        user.hub_user = {"name": "admin", "admin": True, "groups": [], "scopes": []}
        return user


@pytest.mark.parametrize("identity", [IdentityProvider, HubAdminIdentity])
@pytest.mark.parametrize(
    ("authorizer", "locked", "reason"),
    [({}, True, "locks the policy"), ({"authorizer_class": SiteAuthorizer}, False, "authorized")],
)
async def test_a_lock_or_a_sites_authorizer_binds_owners_and_hub_admins(
    start_server, identity, authorizer, locked, reason
):
    server = start_server(
        ServerApp={"identity_provider_class": identity, **authorizer},
        CapacityApp={"policy_locked": locked},
    )
    status = await read(server, "policy/status")
    assert not status["may_change"]
    assert reason in status["read_only_reason"]
    assert (await put(server, {"mode": "off"})).status == 403
    assert (await server.fetch("POST", f"{POLICY}/history/1/restore")).status == 403
    assert (await read(server, "policy"))["mode"] == "enforce"


async def test_under_a_hub_that_does_not_identify_users_nobody_is_an_admin(server, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/analyst/")
    assert (await put(server, {"mode": "off"})).status == 403
