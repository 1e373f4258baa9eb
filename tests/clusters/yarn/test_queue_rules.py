"""The scheduler's own settings, read from a copy of its file, against recorded replies."""

import json
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from requests_mock import ANY

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.doctor import blind_spots
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.resources import Resources
from tests.support.snapshots import NO_THRESHOLD, judge, judgement, rows_of

HOST = "http://127.0.0.1:1"
RECORDED = Path(__file__).parents[2] / "fixtures" / "recorded"
# In capacity-absolute, default is full and etl has room.
TREE = {"root.queues": "default,etl"}
MANAGED = {
    "root.queues": "default,users",
    "root.users.auto-create-child-queue.enabled": "true",
    "queue-mappings": "u:%user:users.%user",
}


@pytest.fixture
def reader_of(requests_mock, tmp_path):
    def serve(scene, **settings):
        requests_mock.get(ANY, status_code=404)
        for path in (RECORDED / f"{scene}-3.4.2").glob("*.json"):
            requests_mock.get(f"{HOST}/ws/v1/cluster/{path.stem}", content=path.read_bytes())
        listed = [
            {"key": k, "value": v} for k, v in {"yarn.acl.enable": "true", **settings}.items()
        ]
        requests_mock.get(f"{HOST}/conf", json={"properties": listed})
        return ClusterReader(ResourceManagerClient([HOST]), [tmp_path])

    return serve


@pytest.fixture
def write(tmp_path):
    def write(settings, encoding="utf-8"):
        properties = "".join(
            f"<property><name>yarn.scheduler.capacity.{name}</name>\r\n"
            f"<value>{escape(value)}</value></property>"
            for name, value in settings.items()
        )
        text = f"<configuration>{properties}</configuration>"
        (tmp_path / "capacity-scheduler.xml").write_text(text, encoding)

    return write


def ask(reader, name, user="ana", **more):
    return judge(reader.read(), Demand(name, user=user, **more), NO_THRESHOLD)


def as_json(*rules):
    listed = [{"type": "user", "matches": "*", **rule} for rule in rules]
    return {"mapping-rule-format": "json", "mapping-rule-json": json.dumps({"rules": listed})}


@pytest.mark.parametrize(
    ("settings", "outcome", "queue"),
    [
        ({}, "wait", "root.default"),
        ({"queue-mappings": "u:bo:default,\n  u:ana:etl"}, "fits", "root.etl"),
        ({"queue-mappings": "u:bo:etl"}, "wait", "root.default"),
        ({"queue-mappings": "u:%user:%user"}, "wait", "root.default"),
        ({"queue-mappings": "u:ana:etl,g:staff:default"}, "fits", "root.etl"),
        ({"queue-mappings": "g:staff:etl"}, "unknown", "root.default"),
        ({"queue-mappings": "u:%user:%primary_group"}, "unknown", "root.default"),
        (as_json({"policy": "custom", "customPlacement": "root.etl"}), "fits", "root.etl"),
        (as_json({"policy": "user", "fallbackResult": "reject"}), "never", "default"),
        (as_json({"policy": "applicationName"}), "unknown", "root.default"),
        (
            as_json({"policy": "setDefaultQueue", "value": "etl"}, {"policy": "defaultQueue"}),
            "fits",
            "root.etl",
        ),
        ({"mapping-rule-format": "json", "mapping-rule-json": "{"}, "unknown", "root.default"),
    ],
)
def test_a_job_that_names_no_queue_follows_the_mappings(reader_of, write, settings, outcome, queue):
    write(TREE | settings, "utf-8-sig")
    verdict = ask(reader_of("capacity-absolute"), "default")
    assert (verdict.outcome, verdict.queue) == (outcome, queue)
    assert verdict.allowed == (outcome in ("fits", "unknown"))


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        (None, "Keep a copy of the cluster's capacity-scheduler.xml in HADOOP_CONF_DIR"),
        ({"root.queues": "default"}, "are not this cluster's"),
        (TREE | {"root.etl.capacity": "1"}, "are not this cluster's"),
        (TREE | {"queue-mappings": "${unset}"}, "which is not set"),
    ],
)
def test_mappings_that_cannot_be_read_refuse_nothing(reader_of, write, settings, remedy):
    if settings:
        write(settings)
    reader = reader_of("capacity-absolute")
    verdict = ask(reader, "default")
    assert (verdict.outcome, verdict.allowed, verdict.warning) == ("wait", True, True)
    assert verdict.message.endswith("queue mappings, which could not be read.")
    assert not ask(reader, "root.default").allowed
    assert not ask(reader, "default", is_pick=True).allowed
    assert ask(reader, "default", driver=Resources(2**20, 1)).outcome == "never"
    assert remedy in next(blind_spots(reader, reader.read(), "operator"))


def test_a_store_that_is_changed_over_http_is_read_there(reader_of, requests_mock, write):
    write(TREE)
    reader = reader_of("capacity-absolute", **{"yarn.scheduler.configuration.store.class": "zk"})
    mapping = {"name": "yarn.scheduler.capacity.queue-mappings", "value": "u:ana:etl"}
    requests_mock.get(f"{HOST}/ws/v1/cluster/scheduler-conf", json={"property": [mapping]})
    assert ask(reader, "default").queue == "root.etl"


def test_mappings_that_override_move_a_pick_and_close_the_other_rows(reader_of, write):
    write(TREE | {"queue-mappings": "u:ana:etl", "queue-mappings-override.enable": "TRUE"})
    reader = reader_of("capacity-absolute")
    verdict = ask(reader, "root.default", is_pick=True)
    assert (verdict.queue, verdict.code, verdict.warning) == ("root.etl", "placed_elsewhere", True)
    rows = rows_of(reader.read(), Demand("", user="ana"), NO_THRESHOLD)
    assert [row.status for row in rows] == ["Jobs go to another queue", "Starts now"]


def test_a_queue_made_for_a_mapping_is_reached_only_through_it(reader_of, write):
    reader = reader_of("capacity-auto-created")
    assert ask(reader, "root.users.analyst", "analyst").code == "placement_unknown"

    write(MANAGED)
    reader = reader_of("capacity-auto-created")
    assert ask(reader, "root.users.analyst", "analyst").code == "placement_rejected"
    pick = Demand("root.users.analyst", user="analyst", is_pick=True)
    own = judgement(reader.read(), pick, NO_THRESHOLD)
    assert (own.verdict.queue, own.submit_name) == ("root.users.analyst", "default")
    assert ask(reader, "root.users.analyst", is_pick=True).code == "placement_rejected"

    new = ask(reader, "default", "ana.b", driver=Resources(1024, 1))
    assert (new.outcome, new.queue) == ("fits", "root.users.ana_dot_b")
    assert [each.code for each in new.advice] == ["placed_elsewhere", "new_queue"]


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("root.users.ana", "fits"), ("root.users.a.b", "unknown"), ("root.ana", "never")],
)
def test_only_a_parent_with_a_template_makes_queues(reader_of, name, outcome):
    assert ask(reader_of("capacity-weights"), name).outcome == outcome


@pytest.mark.parametrize(("enabled", "outcome"), [("true", "never"), ("False", "fits")])
def test_access_lists_count_only_where_they_are_enforced(reader_of, enabled, outcome):
    reader = reader_of("capacity-absolute", **{"yarn.acl.enable": enabled})
    assert ask(reader, "etl", experience=Experience(frozenset(["root.etl"]))).outcome == outcome


def test_access_lists_that_may_be_off_refuse_nothing(reader_of, requests_mock):
    reader = reader_of("capacity-absolute")
    requests_mock.get(f"{HOST}/conf", status_code=403)
    verdict = ask(reader, "etl", experience=Experience(frozenset(["root.etl"])))
    assert (verdict.outcome, verdict.allowed, verdict.code) == ("unknown", True, "access_denied")
    assert "read /conf" in next(blind_spots(reader, reader.read(), "operator"))


def test_a_users_limit_on_running_applications_spans_the_queues(reader_of, write):
    write(TREE | {"user.max-parallel-apps": "1", "user.batch.max-parallel-apps": "2"})
    reader = reader_of("capacity-absolute")
    assert ask(reader, "etl", "analyst").code == "application_limit"
    assert ask(reader, "etl", "batch").code == "fits"


@pytest.mark.parametrize(
    ("rules", "outcome", "queue"),
    [
        (None, "unknown", "root.default"),
        ('<rule name="specified"/><rule name="reject"/>', "never", "default"),
        ('<rule name="specified"/><rule name="default" queue="etl"/>', "wait", "root.etl"),
        ('<rule name="user"/>', "fits", "root.ana"),
        ('<rule name="user" create="false"/><rule name="default"/>', "fits", "root.default"),
        ('<rule name="primaryGroup"/>', "unknown", "root.default"),
    ],
)
def test_fair_hands_a_job_without_a_queue_to_its_rules(reader_of, tmp_path, rules, outcome, queue):
    if rules:
        (tmp_path / "pools.xml").write_text(
            f'<allocations><queue name="etl"/><queuePlacementPolicy>{rules}'
            "</queuePlacementPolicy></allocations>"
        )
    reader = reader_of("fair", **{"yarn.scheduler.fair.allocation.file": "/etc/rm/pools.xml"})
    verdict = ask(reader, "default")
    assert (verdict.outcome, verdict.queue) == (outcome, queue)


@pytest.mark.parametrize(
    ("weight", "driver_gib", "outcome"), [(1, 2, "fits"), (0.1, 2, "wait"), (1, 11, "never")]
)
def test_an_idle_fair_queue_limits_drivers_by_the_share_that_it_will_get(
    reader_of, tmp_path, weight, driver_gib, outcome
):
    (tmp_path / "fair-scheduler.xml").write_text(
        f'<allocations><queue name="default"><weight>{weight}</weight>'
        "<maxAMShare>0.1</maxAMShare></queue></allocations>"
    )
    driver = Resources(driver_gib * 1024, 1)
    assert ask(reader_of("fair"), "root.default", driver=driver).outcome == outcome
