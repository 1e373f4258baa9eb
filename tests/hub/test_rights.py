"""Whom the service takes a caller for, and what it shows them."""

import base64
import csv
import io
import json
import time
import zlib
from dataclasses import replace

import pytest

from jupyter_capacity.records.decisions import Decision
from jupyter_capacity.testing import GIB, Resources, wait_until
from tests.support.hub import User, call

ACCESS = "access:services!service=capacity"
FULL = {"queue": "sandbox"}
DECISION = dict.fromkeys(Decision.__struct_fields__, "forged") | {
    "when": 1e12,
    "result": "allowed",
    "outcome": "fits",
    "moment": "start",
    "waited_seconds": 0,
    "fullest_percent": None,
}


def fill(site):
    site.cluster.fill("sandbox", user="secret-name")
    wait_until(lambda: not site.admin.verdict(FULL)["allowed"], "the service to see it")


def test_an_admin_saves_the_policy_for_everyone_and_others_cannot(site):
    user = site.users[0]
    assert site.admin.save({"wait_seconds": 0, "require_pick": ["probe"]}).status == 200
    assert "probe" in site.hub.policy_file.read_text()
    assert user.start(None).body["code"] == "pick_required"
    assert user.get("queues")["require_pick"] == ["probe"]

    assert user.save({"mode": "off"}).status == 403
    assert user.fetch("POST", "capacity/v1/policy/history/1/restore").status == 403
    assert not user.get("policy/status")["may_change"]
    assert site.admin.get("policy/history")["versions"][0]["user"] == "admin"
    assert user.get("policy/history")["versions"][0]["user"] == "an administrator"
    stale = site.admin.fetch("PUT", "capacity/v1/policy", {}, **{"If-Match": '"old"'})
    assert (stale.status, stale.body["code"]) == (412, "policy_changed")
    assert site.admin.save({"mode": "of"}).body["field"] == "mode"


@pytest.mark.parametrize("name", ["operator", "steward"], ids=["a group", "the custom scope"])
def test_other_ways_of_being_an_administrator(site, name):
    [user] = site.hub.spawn(name)
    assert user.save({"note": name}).status == 200
    assert user.get("decisions")["scope"] == "everyone"
    if name == "operator":
        site.hub.api("DELETE", "groups/platform/users", {"users": [name]})
        assert user.save({"note": "again"}).status == 403
    site.hub.api("DELETE", f"users/{name}/server")


def test_a_visit_gives_nobody_an_admins_rights(site):
    host = site.users[0]
    left_behind = site.hub.token_of("admin", f"access:servers!server={host.name}/")
    even_with_access = site.hub.token_of("admin", f"access:servers!server={host.name}/", ACCESS)
    visitor = User(site.hub, host.name, left_behind)
    assert visitor.save({"mode": "off"}).status == 403
    assert visitor.get("decisions")["scope"] == "own"
    for token, code in ((left_behind, "missing_scope"), (even_with_access, "visitors_token")):
        reply = call("GET", f"{site.hub.service_url}capacity/v1/decisions", token)
        assert (reply.status, reply.body["code"]) == (403, code)

    # Nor does a guest on an admin's server get its owner's.
    guest = User(site.hub, "admin", site.hub.token)
    assert guest.save({"mode": "off"}).status == 403
    assert guest.get("decisions")["scope"] == "own"
    assert site.admin.get("policy")["mode"] == "enforce"


def test_only_a_users_token_with_the_scope_gets_in(site):
    for token, code in (
        ("", "unknown_token"),
        ("wrong", "unknown_token"),
        (site.hub.token, "not_a_user"),
        (site.users[0].token, "missing_scope"),
    ):
        reply = site.hub.verb(token, "profile")
        assert (reply.status, reply.body["code"]) == (403, code)
    assert call("GET", f"{site.hub.service_url}metrics", "wrong").status == 403
    assert site.users[0].environment()["JUPYTERHUB_API_TOKEN"] not in site.hub.log


def test_others_names_reach_only_an_admin(site):
    fill(site)
    began, (one, other) = time.time(), site.users[:2]
    waits = [(user, user.join(FULL)) for user in (one, other)]
    for user in (one, other):
        assert user.start(FULL).status == 409

    assert [each["user"] for each in other.get("activity")["waits"]] == [None, other.name]
    assert {each["user"] for each in other.get("decisions")["decisions"]} == {other.name}
    assert other.get(f"decisions?user={one.name}")["decisions"] == []
    assert one.name.encode() not in other.fetch("GET", "capacity/v1/decisions/csv").content
    assert other.fetch("POST", "capacity/v1/policy/preview", {}).body["past_week"] is None
    request = {"check_access": False, "own": {}, "known": []}
    reply = site.hub.verb(other.environment()["JUPYTERHUB_API_TOKEN"], "view", request).body
    snapshot = zlib.decompress(base64.b64decode(reply["packed_snapshot"]))
    assert b"root.sandbox" in snapshot
    assert b"secret-name" not in snapshot

    export = site.admin.fetch("GET", f"capacity/v1/decisions/csv?since={began}&queue=sandbox")
    assert export.headers["Content-Type"].startswith("text/csv")
    rows = csv.DictReader(io.StringIO(export.content.decode("utf-8-sig")))
    assert [row["user"] for row in rows] == [other.name, one.name]
    assert site.admin.fetch("POST", "capacity/v1/policy/preview", {}).body["past_week"]["refused"]
    assert other.get("usage?queue=sandbox")["refusals"][-2:] != [0, 0]
    for user, wait in waits:
        user.leave(wait)


def test_rows_and_verdicts_are_for_the_mapped_user_whatever_the_request_says(site):
    site.cluster.reconfigure(site.cluster.layout.with_queue("etl", user_limit_factor=0.25))
    site.cluster.submit("etl", user="etl-robot", executor=Resources(8 * GIB, 1), executors=20)
    robot, other = site.users[5], site.users[0]
    pick = {"queue": "etl", "executors": 1}
    wait_until(lambda: not robot.verdict(pick)["allowed"], "the service to see it")

    def row_of(user):
        rows = user.get("queues?executors=1")["queues"]
        return next(row for row in rows if (row["queue"], row["partition"]) == ("root.etl", ""))

    assert (row_of(robot)["code"], row_of(other)["code"]) == (robot.verdict(pick)["code"], "fits")
    asked = robot.run("-m", "jupyter_capacity", "check", "--json", "--queue=etl", "--user=other")
    verdict = json.loads(asked.stdout)
    assert not verdict["allowed"]
    assert "other_user" in [each["code"] for each in verdict["advice"]]
    robot.start(pick)
    decision = robot.get("decisions")["decisions"][0]
    assert (decision["user"], decision["account"]) == ("user6", "etl-robot")


def test_doctor_checks_the_service_and_names_a_missing_scope(site):
    user = site.users[5]
    healthy = user.run("-m", "jupyter_capacity", "doctor")
    assert healthy.returncode == 0, healthy
    assert "user6, who is etl-robot in YARN and not an administrator" in healthy.stdout
    assert f"The service reads {site.hub.policy_file}." in healthy.stdout
    for variables, words in (
        ({"JUPYTERHUB_API_TOKEN": user.token}, f"lacks the scope {ACCESS}"),
        ({"JUPYTERHUB_API_TOKEN": ""}, "JUPYTERHUB_API_TOKEN"),
        ({"JUPYTER_CAPACITY_SERVICE_URL": f"{site.hub.url}/services/typo"}, "is not answering"),
        ({"JUPYTER_CAPACITY_SERVICE_URL": "services/capacity"}, "no usable address"),
    ):
        failing = user.run("-m", "jupyter_capacity", "doctor", **variables)
        assert (failing.returncode, words in failing.stdout) == (1, True), failing


@pytest.mark.parametrize(
    ("verb", "body", "code"),
    [
        ("start", {"inquiry": 1}, "invalid_request"),
        ("verdict", {"inquiry": {"job": {"request": {"executors": -1}}}}, "invalid_request"),
        ("join", {"inquiry": {"kernel_name": "x" * 70_000}}, "too_large"),
        ("applications", {"tag": "a,b"}, "invalid_request"),
        ("view", {"check_access": False, "known": [], "own": {"tag": "a,b"}}, "invalid_request"),
        ("decisions", {"decisions": [DECISION | {"when": -1e300}]}, "invalid_request"),
        ("explode", {}, "no_such_verb"),
    ],
)
def test_bad_input_gets_a_clear_error(site, verb, body, code):
    token = site.users[0].environment()["JUPYTERHUB_API_TOKEN"]
    assert site.hub.verb(token, verb, {"submits_as": None, **body}).body["code"] == code


def test_a_server_hands_decisions_over_only_as_its_own(site):
    victim, forger = site.users[:2]
    victim.start({"queue": "etl"})
    real = victim.get("decisions")["decisions"][0]
    forged = [DECISION | {"user": victim.name}, DECISION | {"user": victim.name, "id": real["id"]}]
    token = forger.environment()["JUPYTERHUB_API_TOKEN"]
    assert site.hub.verb(token, "decisions", {"decisions": forged}).status == 200
    assert victim.get("decisions")["decisions"][0] == real
    [stored] = site.admin.get("decisions?code=forged")["decisions"]
    assert (stored["user"], stored["when"] <= time.time()) == (forger.name, True)
    assert b"forged" not in call("GET", f"{site.hub.service_url}metrics", token).content


def test_the_metrics_count_for_the_whole_hub(site):
    for user in site.users[:2]:
        user.start({"queue": "etl"})
    text = call("GET", f"{site.hub.service_url}metrics", site.hub.token).content.decode()
    assert "jupyter_capacity_reservations 2.0" in text
    assert 'jupyter_capacity_decisions_total{code="fits",result="allowed"}' in text
    assert 'jupyter_capacity_request_seconds_count{route="start",status="200"}' in text
    assert "user1" not in text


def test_a_servers_word_on_the_account_is_taken_unless_it_is_a_colleagues(site):
    user, colleague = site.users[:2]
    closed = replace(site.cluster.layout, submit_acl=" ").with_queue("etl", submit_acl="jovyan")
    site.cluster.reconfigure(closed)
    wait_until(lambda: not colleague.verdict({"queue": "etl"})["allowed"], "the service to see it")

    def said(account):
        check = ["-m", "jupyter_capacity", "check", "--json", "--queue=etl", f"--user={account}"]
        verdict = json.loads(user.run(*check).stdout)
        return verdict["code"], [each["code"] for each in verdict["advice"]]

    assert said("jovyan") == ("fits", [])
    assert said(user.name) == ("access_denied", [])
    assert said(colleague.name) == ("fits", ["other_user"])
