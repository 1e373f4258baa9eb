"""How YARN rounds containers and limits."""

from jupyter_capacity.clusters.yarn.snapshot import Rounding
from jupyter_capacity.model.demand import Containers, Demand
from jupyter_capacity.model.resources import NOTHING, Resources

DEFAULT_ROUNDING = Rounding(minimum=Resources(1024, 1), step=Resources(1024, 1))


def rounded_containers(demand: Demand, rounding: Rounding) -> Containers:
    def granted(container: Resources) -> Resources:
        memory_mib, vcores, _ = map(max, container, rounding.minimum)
        return round_up(Resources(memory_mib, vcores, container.gpus), rounding)

    executor = granted(demand.executor) if demand.executors else NOTHING
    driver = NOTHING if demand.driver == NOTHING else granted(demand.driver or NOTHING)
    return Containers(driver, executor, demand.executors)


def round_up(resources: Resources, rounding: Rounding) -> Resources:
    """To whole steps of memory and cores."""
    memory_mib, vcores = (-(-resources[i] // rounding.step[i]) * rounding.step[i] for i in (0, 1))
    return Resources(memory_mib, vcores, resources.gpus)


def round_down(resources: Resources, rounding: Rounding) -> Resources:
    memory_mib, vcores = (resources[i] // rounding.step[i] * rounding.step[i] for i in (0, 1))
    return Resources(memory_mib, vcores, resources.gpus)
