"""Reservations and lines that span a real Hub's users."""

import json
import time
from collections import Counter

from jupyter_capacity.testing import GIB, Resources, wait_until
from tests.support.hub import at_once

# A 1 GiB driver and two 9 GiB executors: three fit in the sandbox's 60 GiB.
THIRD = {"queue": "sandbox", "executors": 2, "executor_memory": "8g"}
CONTAINERS = {"executor": Resources(9 * GIB, 1), "executors": 2}
SMALL = {"queue": "etl"}


def free_gib(user, queue="root.sandbox"):
    [row] = [e for e in user.get("queues")["queues"] if (e["queue"], e["partition"]) == (queue, "")]
    return row["free"]["memory_mib"] // GIB


def fill(site, percent=100):
    site.cluster.fill("sandbox", percent)
    wait_until(lambda: free_gib(site.admin) == 60 - 60 * percent // 100, "the service to see it")


def test_six_starts_admit_three_and_the_others_start_in_order_as_room_appears(site):
    began = time.time()
    replies = at_once(lambda user: user.start(THIRD), site.users)
    assert Counter(reply.status for reply in replies) == {201: 3, 409: 3}
    assert free_gib(site.admin) == 3

    by_status = sorted(zip(site.users, replies, strict=True), key=lambda pair: pair[1].status)
    started, refused = by_status[:3], [user for user, _ in by_status[3:]]
    jobs = [
        site.cluster.submit("sandbox", user=user.name, tags=[tag], **CONTAINERS)
        for user, reply in started
        for tag in [user.get(f"kernels/{reply.body['id']}")["tag"]]
    ]
    line = [(user, user.join(THIRD)) for user in refused]
    wait_until(lambda: not site.admin.get("activity")["reservations"], "YARN to take over")
    waits = site.admin.get("activity")["waits"]
    assert [(each["user"], each["position"]) for each in waits] == [
        (user.name, place) for place, user in enumerate(refused, 1)
    ]

    for job in jobs:
        job.kill()
        (user, wait), *line = line
        behind = [("waiting", place) for place in range(1, len(line) + 1)]
        wait_until(
            # The last in line asks first, and must not get the room.
            lambda: (
                [other.poll(its) for other, its in reversed(line)] == behind[::-1]  # noqa: B023
                and user.poll(wait) == ("ready", 0)  # noqa: B023
            ),
            "the line to move up by one",
        )
        assert site.admin.verdict(THIRD)["allowed"] is False
        assert user.start(THIRD | {"wait_id": wait["id"]}).status == 201

    seen = site.admin.get(f"decisions?since={began}")
    assert seen["scope"] == "everyone"
    assert Counter((each["user"], each["result"]) for each in seen["decisions"]) == Counter(
        [*((user.name, "allowed") for user in site.users), *((e.name, "refused") for e in refused)]
    )


def test_starts_that_wait_for_the_policys_time_get_the_room_in_order(site):
    fill(site)
    site.hub.set_policy(wait_seconds=100)

    def start(number):
        wait_until(lambda: len(site.admin.get("activity")["waits"]) >= number, "its turn to ask")
        return site.users[number].start(THIRD).status

    def free_room(_):
        wait_until(lambda: len(site.admin.get("activity")["waits"]) == 3, "three waits")
        for percent, admitted in ((65, 1), (30, 2), (0, 3)):
            site.cluster.fill("sandbox", percent)
            wait_until(lambda n=admitted: len(held()) == n, "another start")
            assert sorted(held()) == [user.name for user in site.users[:admitted]]

    def held():
        return [each["user"] for each in site.admin.get("activity")["reservations"]]

    jobs = [(start, 0), (start, 1), (start, 2), (free_room, None)]
    assert at_once(lambda job: job[0](job[1]), jobs)[:3] == [201] * 3


def test_a_start_whose_time_runs_out_is_one_refusal(site):
    fill(site)
    site.hub.set_policy(wait_seconds=1.5)
    began, user = time.time(), site.users[0]
    reply = user.start(THIRD)
    assert (reply.status, reply.body["code"]) == (409, "over_threshold")
    [decision] = user.get(f"decisions?since={began}")["decisions"]
    assert (decision["result"], decision["waited_seconds"] >= 1.5) == ("refused", True)


def test_a_strangers_job_is_not_credited_to_a_reservation(site):
    assert site.users[0].start(THIRD).status == 201
    for _ in range(2):
        site.cluster.submit("sandbox", user="stranger", **CONTAINERS)
    wait_until(lambda: free_gib(site.admin) == 3, "the stranger's jobs to count too")
    assert site.users[1].start(THIRD).status == 409


def test_nobody_can_touch_anothers_wait_or_claim(site):
    owner, other = site.users[:2]
    tag = owner.get(f"kernels/{owner.start(THIRD).body['id']}")["tag"]
    wait = owner.join(THIRD | {"executors": 1})
    token = other.environment()["JUPYTERHUB_API_TOKEN"]

    assert other.fetch("GET", f"capacity/v1/waits/{wait['id']}").status == 404
    other.leave(wait)
    assert site.hub.verb(token, "release", {"tag": tag}).status == 200
    same_tag = {"job": {"request": SMALL}, "tag": tag, "own": {"claim": tag}}
    asking = {"inquiry": same_tag, "submits_as": owner.name, "wait_id": wait["id"]}
    assert site.hub.verb(token, "start", asking).status == 200

    held = [(e["user"], e["queue"]) for e in site.admin.get("activity")["reservations"]]
    assert sorted(held) == [*[(owner.name, "root.sandbox")] * 2, (other.name, "root.etl")]
    assert owner.poll(wait) == ("ready", 0)
    owner.leave(wait)
    site.hub.verb(token, "release", {"tag": tag})


def test_one_user_cannot_reserve_the_cluster(site):
    greedy, other = site.users[:2]
    assert [greedy.start(SMALL).status for _ in range(5)] == [201] * 4 + [409]
    refusal = greedy.verdict(SMALL)
    assert refusal["code"] == "too_many_claims"
    assert "may reserve for 4 starts" in refusal["message"]
    # Held up by their own limit alone, they hold up nobody else.
    waits = [greedy.join(SMALL) for _ in range(4)]
    assert [each.get("state") or each["code"] for each in waits] == [
        *["waiting"] * 3,
        "too_many_waiting",
    ]
    assert other.start(SMALL).status == 201
    for wait in waits[:3]:
        greedy.leave(wait)

    greedy.end_kernels()
    most = SMALL | {"executors": 10, "executor_memory": "6g"}
    wait_until(lambda: greedy.verdict(most)["allowed"], "the claims to end")
    assert greedy.start(most).status == 201
    assert "50% of the default partition" in greedy.start(most | {"queue": "adhoc"}).body["message"]
    assert other.start({"queue": "adhoc"}).status == 201


def test_a_flood_of_requests_is_refused_to_its_user_alone(site):
    flooder, other = site.users[4], site.users[0]
    token = flooder.environment()["JUPYTERHUB_API_TOKEN"]
    wait_until(lambda: flooder.fetch("GET", "capacity/v1/decisions/csv").status == 429, "a 429")
    replies = [site.hub.verb(token, "profile") for _ in range(3)]
    assert other.verdict(SMALL)["allowed"]
    assert {reply.body.get("code") for reply in replies} <= {None, "too_many_requests"}
    wait_until(lambda: flooder.verdict(SMALL).get("allowed"), "the limit to lift")


def test_the_command_line_and_python_share_the_hubs_reservations(site, tmp_path):
    (first, second), over = site.users[:2], tmp_path / "over"
    size = ["--queue", "sandbox", "--executors", "2", "--executor-memory", "8g"]
    for user in site.users[2:4]:
        assert user.start(THIRD).status == 201
    command = [
        "run",
        *size,
        "--",
        "sh",
        "-c",
        f"echo $KERNEL_QUEUE; until [ -e {over} ]; do sleep 0.1; done",
    ]

    def meanwhile():
        try:
            wait_until(lambda: free_gib(site.admin) == 3, "the command's reservation")
            checked = second.run("-m", "jupyter_capacity", "check", "--json", *size)
            assert (checked.returncode, json.loads(checked.stdout)["allowed"]) == (1, False)
            script = f"import jupyter_capacity as c; print(c.check_job(**{THIRD}).allowed)"
            assert second.run("-W", "error", "-c", script).stdout.strip() == "False"
            table = json.loads(second.run("-m", "jupyter_capacity", "queues", "--json").stdout)
            assert 95 in [row["used_percent"] for row in table["queues"]]
        finally:
            over.touch()

    ran, _ = at_once(
        lambda do: do(), [lambda: first.run("-m", "jupyter_capacity", *command), meanwhile]
    )
    assert (ran.returncode, ran.stdout.strip()) == (0, "root.sandbox"), ran.stderr
    assert first.get("decisions")["decisions"][0]["moment"] == "wait"
    assert free_gib(site.admin) == 22


def test_a_server_without_a_cluster_lists_and_ends_its_kernels_applications(site):
    user = site.users[5]
    site.cluster.reconfigure(site.cluster.layout.with_queue("etl", admin_acl=user.name))
    kernel = user.start(SMALL).body["id"]
    tag = user.get(f"kernels/{kernel}")["tag"]
    own = site.cluster.submit("etl", user="etl-robot", tags=[tag])
    copy = site.cluster.submit("etl", user="stranger", tags=[tag])
    listed = user.get(f"kernels/{kernel}/applications")["applications"]
    assert [each["id"] for each in listed] == [own.id]
    user.end_kernels()
    wait_until(lambda: own.status().state == "KILLED", "the server to end it")
    assert copy.status().state == "RUNNING"


def test_a_reservation_is_listed_with_the_holders_and_only_an_admin_can_end_it(site):
    owner, other = site.users[:2]
    assert owner.start(THIRD).status == 201
    wait = other.join(THIRD | {"executors": 1, "executor_memory": "40g"})
    for user, name in ((owner, owner.name), (other, None), (site.admin, owner.name)):
        holders = user.get("holders?queue=sandbox")
        [listed] = holders["reservations"]
        assert (listed["user"], listed["memory_mib"], listed["id"]) == (name, 19 * GIB, None)
        assert (holders["used_mib"], 0 < listed["seconds_left"] <= 600) == (19 * GIB, True)

    assert [each["id"] for each in other.get("activity")["reservations"]] == [None]
    [reservation] = site.admin.get("activity")["reservations"]
    route = f"capacity/v1/activity/{reservation['id']}"
    assert [each.fetch("DELETE", route).status for each in (other, site.admin, site.admin)] == [
        403,
        204,
        404,
    ]
    assert other.poll(wait) == ("ready", 0)

    [turn] = site.admin.get("activity")["reservations"]
    assert site.admin.fetch("DELETE", f"capacity/v1/activity/{turn['id']}").status == 204
    assert other.get(f"waits/{wait['id']}")["verdict"]["code"] == "wait_ended"
    assert site.admin.get("activity") == {"waits": [], "reservations": []}
