"""The containers that Spark asks YARN for, before YARN rounds them."""

from dataclasses import replace

from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.wording import listing
from jupyter_capacity.spark.request import UNREAD_OPTIONS, Request
from jupyter_capacity.spark.settings import FIELD_SETTINGS
from jupyter_capacity.spark.sizes import parse_mib

# Spark's defaults.
DEFAULT_EXECUTORS = 2
DEFAULT_HEAP = "1g"
DEFAULT_AM_HEAP = "512m"
_OVERHEAD_FACTOR = 0.10
_MIN_OVERHEAD_MIB = 384


def overhead_mib(
    heap_mib: int, explicit: str | None, factor: float | None, least_mib: int = _MIN_OVERHEAD_MIB
) -> int:
    if explicit is not None:
        return parse_mib(explicit)
    return max(int((factor or _OVERHEAD_FACTOR) * heap_mib), least_mib)


def executor_heap_mib(request: Request) -> int:
    return parse_mib(request.executor_memory or DEFAULT_HEAP)


def executor_overhead_mib(request: Request) -> int:
    return overhead_mib(
        executor_heap_mib(request),
        request.executor_memory_overhead,
        request.executor_memory_overhead_factor,
    )


def executor_container(request: Request) -> Resources:
    memory_mib = executor_heap_mib(request) + executor_overhead_mib(request)
    memory_mib += parse_mib(request.executor_offheap_memory or "0")
    memory_mib += parse_mib(request.executor_pyspark_memory or "0")
    return Resources(memory_mib, request.executor_cores or 1, request.executor_gpus or 0)


def master_container(request: Request) -> Resources:
    """The ApplicationMaster, which holds the driver only in cluster mode."""
    if request.deploy_mode == "cluster":
        heap_mib = parse_mib(request.driver_memory or DEFAULT_HEAP)
        extra_mib = overhead_mib(
            heap_mib, request.driver_memory_overhead, request.driver_memory_overhead_factor
        )
        return Resources(heap_mib + extra_mib, request.driver_cores or 1, request.driver_gpus or 0)
    if request.unmanaged_am:
        return NOTHING
    heap_mib = parse_mib(request.am_memory or DEFAULT_AM_HEAP)
    extra_mib = overhead_mib(heap_mib, request.am_memory_overhead, None)
    # Spark asks for the driver's GPUs here too, although the driver runs elsewhere.
    return Resources(heap_mib + extra_mib, request.am_cores or 1, request.driver_gpus or 0)


def initial_executors(request: Request) -> int:
    if request.dynamic_allocation:
        return max(request.executors or 0, request.min_executors or 0)
    return DEFAULT_EXECUTORS if request.executors is None else request.executors


def needed_executors(request: Request) -> int:
    """Dynamic allocation may start with none, but then the first job needs one."""
    return max(initial_executors(request), int(bool(request.dynamic_allocation)))


def demand_of(request: Request, user: str | None = None) -> Demand:
    place = Demand(request.queue, request.partition, user, driver_partition=request.am_partition)
    if not request.has_size:
        return place
    executors = needed_executors(request)
    return replace(
        place,
        driver=master_container(request),
        executor=executor_container(request) if executors else NOTHING,
        executors=executors,
        unread=_unread_sentence(request.unread) if request.unread else "",
    )


def _unread_sentence(unread: str) -> str:
    names = [
        "some of Spark's options" if name == UNREAD_OPTIONS else FIELD_SETTINGS.get(name, name)
        for name in unread.split(",")
    ]
    return f"It is not known whether this fits, because {listing(names)} could not be read."
