"""Scenarios on clusters that are set up as real sites are."""

from collections.abc import Callable
from dataclasses import replace
from json import dumps
from random import Random
from typing import Any

from msgspec import structs

from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import GIB, Layout, QueueSpec, Resources, Worker
from jupyter_capacity.testing.application import Submission
from jupyter_capacity.testing.properties import CAPACITY
from tests.support.agreement.trees import (
    OPERATOR,
    PLAIN_WORKERS,
    USERS,
    Scenario,
    random_layout,
    random_scenario,
)

GROUP_SIZE = 10
DRIVER_LABEL = "yarn.resourcemanager.node-labels.am.default-node-label-expression"

_WORKERS = (*PLAIN_WORKERS, Worker("extra", 24 * GIB, 12))
_TEAMS: dict[str, Any] = {"default": {}, "etl": {}, "teams": {"adhoc": {}, "reports": {}}}
_NAMES = ("default", "default", "etl", "reports", "root.teams.adhoc", "teams.adhoc", "gpu")
_FAIR_POLICIES = (
    "",
    '<rule name="specified" create="false"/><rule name="reject"/>',
    '<rule name="specified" create="false"/><rule name="default" queue="etl"/>',
    '<rule name="specified"/><rule name="user" create="false"/><rule name="default"/>',
    '<rule name="specified" create="false"/>'
    '<rule name="nestedUserQueue"><rule name="default" queue="teams" create="false"/></rule>'
    '<rule name="default"/>',
)

Version = tuple[int, ...]
Kind = Callable[[Random, Random, Version], Scenario]
"""It gets the scenario's dice, and other dice for what a group shares to spare restarts."""


def site_scenario(seed: int, number: int, index: int, version: Version) -> Scenario:
    group = index // GROUP_SIZE
    kind = KINDS[group % len(KINDS)]
    made = kind(Random(f"{seed}/{number}"), Random(f"{seed}/site {group}"), version)
    return replace(made, number=number, kind=kind.__name__.replace("_", "-"))


def labelled_nodes_only(rng: Random, _group: Random, _version: Version) -> Scenario:
    """As on EMR without task nodes. Apache Hadoop obeys the label from 3.4."""
    return _with_driver_label(rng, tuple(replace(each, label="CORE") for each in _WORKERS))


def driver_label(rng: Random, _group: Random, _version: Version) -> Scenario:
    """As on EMR with task nodes."""
    return _with_driver_label(rng, (*PLAIN_WORKERS, Worker("extra", 12 * GIB, 12, label="CORE")))


def small_nodes(rng: Random, group: Random, _version: Version) -> Scenario:
    """The configured maximum is far above the nodes, whose size is no multiple of the step."""
    workers = tuple(replace(each, memory_mib=11776, vcores=4) for each in _WORKERS)
    scheduler = group.choice(["capacity", "capacity", "fair"])
    queues = (QueueSpec("default", 50), QueueSpec("etl", 50))
    layout = Layout(
        queues, workers, scheduler=scheduler, maximum_allocation=Resources(64 * GIB, 128)
    )
    fields = {
        "executors": rng.randint(1, 3),
        "executor_memory": rng.choice(["4g", "10g", "10500m", "10500m", "10700m", "11g"]),
        "executor_cores": rng.choice([1, 2, 4, 5]),
    }
    return Scenario(0, "", layout, (), "analyst", parse_request({"queue": "root.etl", **fields}))


def parallel_applications(rng: Random, _group: Random, _version: Version) -> Scenario:
    """A parent's limit, of which a sibling's held-back applications take nothing."""
    children = (
        QueueSpec("adhoc", 50, max_parallel_applications=rng.choice([None, None, 2])),
        QueueSpec("reports", 50, max_parallel_applications=rng.choice([1, 1, 2])),
    )
    parent = QueueSpec("teams", 80, children=children, max_parallel_applications=rng.randint(2, 4))
    layout = Layout((QueueSpec("default", 20), parent), _WORKERS)
    paths = ["root.teams.reports"] * rng.randint(1, 3) + ["root.teams.adhoc"] * rng.randint(0, 2)
    smallest = Resources(GIB, 1)
    loads = tuple(Submission(path, "batch", None, smallest, smallest, 0) for path in paths)
    queue = rng.choice(["root.teams.adhoc", "root.teams.adhoc", "root.teams.reports"])
    return Scenario(
        0, "", layout, loads, "analyst", parse_request({"queue": queue, "executors": 1})
    )


def access_lists_off(rng: Random, group: Random, _version: Version) -> Scenario:
    scheduler = group.choice(["capacity", "capacity", "fair"])
    made = _teams(rng, scheduler=scheduler, properties={"yarn.acl.enable": "false"})
    layout = made.layout.with_queue(made.request.queue, submit_acl=rng.choice(USERS))
    return replace(made, layout=layout)


def queue_names(rng: Random, _group: Random, _version: Version) -> Scenario:
    """Short, full, partial and unknown names, submitted as they are."""
    return _naming(_teams(rng), rng.choice(_NAMES))


def odd_names(rng: Random, group: Random, _version: Version) -> Scenario:
    shape = {"r&d": {"ml": {}, "a+b": {}}, "big data": {}, "équipe": {}}
    cluster = Layout((), _WORKERS, scheduler=group.choice(["capacity", "fair"]))
    return random_scenario(rng, 0, "", _understood(random_layout(rng, cluster, shape)))


def queue_mappings(rng: Random, group: Random, version: Version) -> Scenario:
    settings = {
        "queue-mappings": "u:analyst:etl,u:engineer:reports",
        "queue-mappings-override.enable": group.choice(["true", "false"]),
    }
    if version >= (3, 4) and group.random() < 0.5:
        rules = [
            {"type": "user", "matches": "analyst", "policy": "custom", "customPlacement": "etl"},
            {"type": "user", "matches": "*", "policy": "specified"},
            {"type": "user", "matches": "batch", "policy": "reject"},
        ]
        settings |= {"mapping-rule-format": "json", "mapping-rule-json": dumps({"rules": rules})}
    made = _teams(rng, properties={f"{CAPACITY}.{key}": text for key, text in settings.items()})
    return _naming(made, rng.choice(_NAMES))


def templates(rng: Random, group: Random, version: Version) -> Scenario:
    """A queue that YARN makes for the job: by a mapping from 3.1, and also by name from 3.4."""
    if version < (3, 1):
        return queue_mappings(rng, group, version)
    template = {
        "maximum-capacity": str(rng.choice([30, 50, 100])),
        "user-limit-factor": str(rng.choice([1, 2, 4])),
    }
    if version >= (3, 4) and group.random() < 0.6:
        own = {f"auto-queue-creation-v2.leaf-template.{k}": v for k, v in template.items()}
        own["auto-queue-creation-v2.enabled"] = "true"
        users = QueueSpec("users", "3w", rng.choice([60, 100]), properties=own)
        users = replace(users, children=(QueueSpec("shared", "1w"),))
        queues = (QueueSpec("default", "1w"), users)
    else:
        own = {f"leaf-queue-template.{k}": v for k, v in (template | {"capacity": "25"}).items()}
        own["auto-create-child-queue.enabled"] = "true"
        queues = (QueueSpec("default", 40), QueueSpec("users", 60, 80, properties=own))
    mapping = {f"{CAPACITY}.queue-mappings": "u:batch:default,u:%user:users.%user"}
    layout = Layout(queues, _WORKERS, admin_acl=OPERATOR, properties=mapping)
    made = random_scenario(rng, 0, "", layout)
    loads = tuple(replace(each, queue="default") for each in made.loads)
    names = ("default", "default", "default", "root.users.analyst", "engineer")
    return _naming(replace(made, loads=loads), rng.choice(names))


def fair_placement(rng: Random, _group: Random, _version: Version) -> Scenario:
    made = _teams(rng, scheduler="fair", fair_placement=rng.choice(_FAIR_POLICIES))
    return _naming(replace(made, layout=replace(made.layout, submit_acl="*")), rng.choice(_NAMES))


def closed_queues(rng: Random, group: Random, _version: Version) -> Scenario:
    """Lists name users and groups, on leaves and on their parent."""
    groups = {"hadoop.user.group.static.mapping.overrides": "analyst=science;engineer=data,science"}
    made = _teams(rng, scheduler=group.choice(["capacity", "capacity", "fair"]), properties=groups)
    layout, lists = made.layout, (" ", "batch", "analyst,engineer", " science", "batch data", "*")
    for path in list(layout.by_path)[1:]:
        layout = layout.with_queue(path, submit_acl=rng.choice(lists))
    return replace(made, layout=layout)


def user_weights(rng: Random, _group: Random, _version: Version) -> Scenario:
    made = _teams(rng)
    weights = {f"user-settings.{user}.weight": rng.choice(["0.5", "1", "2"]) for user in USERS}
    limits = {"user_limit_percent": rng.choice([25, 50]), "user_limit_factor": rng.choice([1, 2])}
    layout = made.layout
    for path, queue in made.layout.by_path.items():
        if not queue.children:
            layout = layout.with_queue(path, properties=weights, **limits)
    return replace(made, layout=layout)


def dynamic_allocation(rng: Random, _group: Random, _version: Version) -> Scenario:
    """Most start from no executor, and then run a job."""
    made = _teams(rng)
    counts = {"executors": None, "min_executors": rng.choice([0, 0, 0, 2])}
    return replace(made, request=structs.replace(made.request, dynamic_allocation=True, **counts))


KINDS: tuple[Kind, ...] = (
    labelled_nodes_only,
    driver_label,
    small_nodes,
    parallel_applications,
    access_lists_off,
    queue_names,
    odd_names,
    queue_mappings,
    templates,
    fair_placement,
    closed_queues,
    user_weights,
    dynamic_allocation,
)


def _with_driver_label(rng: Random, workers: tuple[Worker, ...]) -> Scenario:
    percent = rng.choice([10, 25, 50])
    queues = tuple(
        QueueSpec(name, {"": share, "CORE": share}, am_percent=percent)
        for name, share in (("default", 60), ("etl", 40))
    )
    layout = Layout(queues, workers, labels={"CORE": False}, properties={DRIVER_LABEL: "CORE"})
    made = random_scenario(rng, 0, "", layout)
    loads = tuple(replace(each, partition=None) for each in made.loads)
    return replace(made, loads=loads, request=structs.replace(made.request, partition=None))


def _teams(rng: Random, **fields: Any) -> Scenario:
    layout = random_layout(rng, Layout((), _WORKERS, **fields), _TEAMS)
    return random_scenario(rng, 0, "", _understood(layout))


def _understood(layout: Layout) -> Layout:
    """Without the factor of -1, with which an old version rejects a job before all else."""
    for path, queue in layout.by_path.items():
        if queue.user_limit_factor < 0:
            layout = layout.with_queue(path, user_limit_factor=4)
    return layout


def _naming(made: Scenario, name: str) -> Scenario:
    return replace(made, request=structs.replace(made.request, queue=name), is_pick=False)
