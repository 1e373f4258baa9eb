"""Small snapshots, written in GiB, and the judge with YARN's rules."""

from jupyter_capacity.clusters.yarn.forecast.forecaster import YarnForecaster
from jupyter_capacity.clusters.yarn.forecast.rounding import DEFAULT_ROUNDING
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.judging import judge as judging
from jupyter_capacity.judging.rows import listed_places, rows_at
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Partition, Queue, Share
from jupyter_capacity.policy.rules import Policy, QueuePolicy

NO_THRESHOLD = Policy(QueuePolicy(threshold_percent=100))


def gib(memory, vcores=0, gpus=0):
    return Resources(int(memory * 1024), vcores, gpus)


def amount(value):
    return value if value is None or isinstance(value, Resources) else gib(value, 1000)


def share(used=0, cap=100, guarantee=None, **more):
    used = used if isinstance(used, Resources) else gib(used)
    cap = amount(cap)
    percent = round(100 * used.memory_mib / cap.memory_mib, 2) if cap and cap.memory_mib else None
    return Share(used, percent, cap, amount(guarantee), **more)


def queue(path, shares=None, *, is_leaf=True, **more):
    shares = shares if isinstance(shares, dict) else {"": shares or share()}
    return Queue(path, path.rpartition(".")[0], is_leaf, shares, **more)


def cluster(*queues, partitions=None, reclaimable=NOTHING, rounding=DEFAULT_ROUNDING, **more):
    """The root is added, with the use of its children."""
    partitions = partitions or {"": Partition(gib(100, 1000))}
    shares = {}
    for name, partition in partitions.items():
        used = NOTHING
        for child in queues:
            if child.parent == "root" and name in child.shares:
                used = used.plus(child.shares[name].used)
        shares[name] = share(used, partition.total, reclaimable=reclaimable)
    root = Queue("root", None, False, shares)
    by_path = {each.path: each for each in (root, *queues)}
    return YarnSnapshot(
        "capacity", by_path, partitions, rounding=rounding, exempts_first_driver=True, **more
    )


def job(name, executors=0, executor=2, driver=1, **more):
    sizes = [each if isinstance(each, Resources) else gib(each, 1) for each in (driver, executor)]
    return Demand(name, driver=sizes[0], executor=sizes[1], executors=executors, **more)


def judgement(snapshot, demand, policy):
    return judging.judge(YarnForecaster(snapshot, demand), policy)


def judge(snapshot, demand, policy):
    return judgement(snapshot, demand, policy).verdict


def rows_of(snapshot, demand, policy):
    return rows_at(YarnForecaster(snapshot, demand), policy, listed_places(snapshot, policy))
