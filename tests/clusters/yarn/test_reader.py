import pytest
import requests

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.forecast.rounding import round_up
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import Resources
from tests.clusters.yarn.replies import capacity, fullness, old_leaf

HOST = "http://127.0.0.1:1"
API = f"{HOST}/ws/v1/cluster"
OPTIONAL = (f"{API}/nodes", f"{API}/scheduler-overview", f"{API}/get-node-labels", f"{HOST}/conf")


@pytest.fixture
def reader(requests_mock):
    info = {"haState": "ACTIVE", "state": "STARTED", "hadoopVersion": "2.10.2"}
    requests_mock.get(f"{API}/info", json={"clusterInfo": info})
    requests_mock.get(f"{API}/scheduler", json=capacity(old_leaf("a", used=40)))
    for url in OPTIONAL:
        requests_mock.get(url, status_code=404)
    return ClusterReader(ResourceManagerClient([HOST]))


@pytest.mark.parametrize(
    "answer",
    [
        {"status_code": 404},
        {"status_code": 403},
        {"status_code": 500},
        {"text": "<html>"},
        {"json": {"nodes": 7, "nodeLabelInfo": 7, "scheduler": 7}},
        {"exc": requests.ConnectionError},
    ],
)
def test_only_the_scheduler_and_info_are_essential(reader, requests_mock, answer):
    for url in OPTIONAL:
        requests_mock.get(url, **answer)
    snapshot = reader.read()
    assert fullness(snapshot) == {("root.a", ""): 40}
    assert (snapshot.version, snapshot.takes_full_paths) == ("2.10.2", False)

    requests_mock.reset_mock()
    assert reader.read() is snapshot
    assert [request.url for request in requests_mock.request_history] == [f"{API}/scheduler"]


def test_allocation_bounds_come_from_the_settings_without_an_overview(reader, requests_mock):
    bounds = {"minimum": "512", "maximum": "4096"}
    listed = [{"key": f"yarn.scheduler.{k}-allocation-mb", "value": v} for k, v in bounds.items()]
    requests_mock.get(f"{HOST}/conf", json={"properties": listed})
    snapshot = reader.read()
    assert round_up(Resources(1025, 1), snapshot.rounding) == Resources(1536, 1)
    assert snapshot.queues["root.a"].max_container.memory_mib == 4096


def test_an_unreadable_scheduler_is_an_error(reader, requests_mock):
    requests_mock.get(f"{API}/scheduler", text='{"scheduler": {')
    with pytest.raises(ClusterError, match="could not be read"):
        reader.read()


@pytest.mark.parametrize(
    ("submit", "administer", "expected"),
    [
        ({"json": {"allowed": "true"}}, {}, True),
        ({"json": {"allowed": False}}, {"json": {"allowed": True}}, True),
        ({"json": {"allowed": "false"}}, {"json": {"allowed": "false"}}, False),
        ({"json": {"allowed": "false"}}, {"status_code": 403}, None),
        ({"json": {}}, {}, None),
        ({"text": "<rmQueueAclInfo><allowed>true</allowed></rmQueueAclInfo>"}, {}, True),
        ({"text": "<html>Sign in</html>"}, {}, None),
    ],
)
def test_access(reader, requests_mock, submit, administer, expected):
    url = f"{API}/queues/root.a/access?user=analyst&queue-acl-type="
    requests_mock.get(f"{url}SUBMIT_APPLICATIONS", **submit)
    requests_mock.get(f"{url}ADMINISTER_QUEUE", **administer)
    assert reader.may_submit("root.a", "analyst") is expected


def test_an_older_scheduler_is_asked_about_access_by_short_name(reader, requests_mock):
    requests_mock.get(f"{API}/queues/root.a/access", json={"allowed": False})
    requests_mock.get(f"{API}/queues/a/access", json={"allowed": True})
    reader.read()
    assert reader.may_submit("root.a", "analyst") is True


def test_access_to_a_queue_that_is_yet_to_be_made_is_that_to_its_parent(reader, requests_mock):
    requests_mock.get(f"{API}/queues/new/access", json={"allowed": False})
    requests_mock.get(f"{API}/queues/root/access", json={"allowed": True})
    reader.read()
    assert reader.may_submit("root.new", "analyst") is True
