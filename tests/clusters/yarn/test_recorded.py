"""Replies recorded from real Hadoop. The expected values follow from each scene in record.py."""

import copy
import json
import random
from pathlib import Path

import msgspec
import pytest

from jupyter_capacity.clusters.use import with_claims
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.policy.rules import Policy
from tests.clusters.yarn.replies import fullness, snapshot_of
from tests.support.snapshots import NO_THRESHOLD, judge, judgement, rows_of

HOST = "http://127.0.0.1:1"
RECORDED = Path(__file__).parents[2] / "fixtures" / "recorded"
ESSENTIAL = ("info", "scheduler")
OPTIONAL = ("nodes", "get-node-labels", "scheduler-overview")

# The rows in use, the count of all rows, and whether cores are enforced.
SCENES = {
    "capacity-absolute": ({("root.default", ""): 100, ("root.etl", ""): 25}, 2, False),
    "capacity-auto-created": ({("root.default", ""): 4, ("root.users.analyst", ""): 20}, 2, False),
    "capacity-gpus": (
        {("root.etl", ""): 51, ("root.sandbox", ""): 100, ("root.training", "gpu"): 100},
        11,
        True,
    ),
    "capacity-labels": (
        {
            ("root.analytics.adhoc", ""): 36.67,
            ("root.default", ""): 100,
            ("root.etl", ""): 10,
            ("root.research", "gpu"): 96.88,
        },
        9,
        False,
    ),
    "capacity-weights": ({("root.etl", ""): 62.5, ("root.users.analyst", ""): 10}, 4, False),
    "fair": ({("root.analytics.adhoc", ""): 100, ("root.etl", ""): 18}, 4, True),
    "fifo": ({("root.default", ""): 50}, 1, False),
}
FOLDERS = sorted(path.parent for path in RECORDED.glob("*/scheduler.json"))
VERSIONS = sorted({folder.name.rpartition("-")[2] for folder in FOLDERS})


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def read(version, requests_mock):
    def read(scene, endpoints=ESSENTIAL + OPTIONAL):
        requests_mock.get(f"{HOST}/conf", status_code=404)
        for name in ESSENTIAL + OPTIONAL:
            path = RECORDED / f"{scene}-{version}" / f"{name}.json"
            served = name in endpoints and path.exists()
            answer = {"content": path.read_bytes()} if served else {"status_code": 404}
            requests_mock.get(f"{HOST}/ws/v1/cluster/{name}", **answer)
        return ClusterReader(ResourceManagerClient([HOST])).read()

    return read


@pytest.mark.parametrize("endpoints", [ESSENTIAL, ESSENTIAL + OPTIONAL], ids=["essential", "all"])
@pytest.mark.parametrize(("scene", "version"), [each.name.rsplit("-", 1) for each in FOLDERS])
def test_fullness(read, scene, endpoints):
    snapshot = read(scene, endpoints)
    rows = fullness(snapshot)
    in_use = {place: percent for place, percent in rows.items() if percent != 0}
    assert (in_use, len(rows), snapshot.enforces_cores) == SCENES[scene]
    assert not snapshot.simulated


@pytest.mark.parametrize(
    ("scene", "demand", "code"),
    [
        ("capacity-labels", Demand("etl"), "driver_limit"),
        ("capacity-labels", Demand("adhoc", user="analyst"), "user_limit"),
        ("capacity-labels", Demand("adhoc", user="scientist"), "fits"),
        ("capacity-labels", Demand("retired"), "queue_stopped"),
        ("capacity-labels", Demand("analytics"), "parent_queue"),
        ("capacity-labels", Demand("etl", "gpu"), "partition_not_allowed"),
        ("capacity-labels", Demand("research", driver=Resources(4096, 1)), "queue_full"),
        ("capacity-gpus", Demand("research", "gpu", None, Resources(1024, 1, 1)), "partition_full"),
        ("capacity-gpus", Demand("research", "", None, Resources(1024, 1, 1)), "no_gpus"),
        ("fair", Demand("etl"), "application_limit"),
        ("fair", Demand("analytics.adhoc"), "queue_full"),
        ("fair", Demand("default", "gpu"), "unknown_partition"),
        ("fifo", Demand("any name"), "fits"),
    ],
)
def test_the_limit_that_binds(read, scene, demand, code):
    assert judge(read(scene), demand, NO_THRESHOLD).code == code


def test_the_surroundings(read):
    snapshot = read("capacity-labels")
    lending = {name: each.lends_idle_room for name, each in snapshot.partitions.items()}
    assert lending == {"": False, "gpu": False, "spot": True, "empty": False}
    assert snapshot.partitions["gpu"].node_rooms[0].memory_mib == 2048
    assert snapshot.queues["root.etl"].waiting_applications == 1
    assert snapshot.queues["root.analytics.reports"].preemptable is False


GARBAGE = [None, "", "NaN", "x", -1, 0, 1e308, -1e-300, 2**62, 10**30, True, [], {}, [None], [[]]]


def slots(value):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in list(children):
        yield value, key
        if isinstance(child, dict | list) and key not in ("resourceInformations", "health"):
            yield from slots(child)


@pytest.mark.parametrize("folder", [each for each in FOLDERS if each.name.endswith(VERSIONS[0])])
def test_a_damaged_reply_is_judged_or_refused_but_never_crashes(folder):
    reply = json.loads((folder / "scheduler.json").read_bytes())
    nodes = json.loads((folder / "nodes.json").read_bytes())["nodes"]["node"]
    everywhere = [*slots(reply), *slots(nodes)]
    rng, judged = random.Random(folder.name), 0
    for _ in range(150):
        damaged = [(*slot, slot[0][slot[1]]) for slot in rng.sample(everywhere, 3)]
        for container, key, _ in damaged:
            container[key] = copy.deepcopy(rng.choice(GARBAGE))
        try:
            snapshot = snapshot_of(reply, rng.choice([nodes, None]))
        except ClusterError:
            continue
        finally:
            for container, key, original in damaged:
                container[key] = original
        demand = Demand("default", None, "analyst", Resources(900, 1), Resources(3000, 2), 4)
        claim = judgement(snapshot, demand, Policy()).claim
        json.dumps(
            msgspec.to_builtins(
                rows_of(with_claims(snapshot, filter(None, [claim])), demand, Policy())
            ),
            allow_nan=False,
        )
        judged += 1
    assert judged
