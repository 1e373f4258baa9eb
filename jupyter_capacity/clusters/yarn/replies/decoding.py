"""Reads only the needed fields of a ResourceManager's JSON, in any of its dialects.

Skipping the rest is what keeps a large reply from holding the interpreter lock for long.
"""

import random
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Protocol, TypeVar, final

import msgspec
from msgspec import Meta, Raw, Struct, field

from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import ROOT

MAX_QUEUES = 50_000
MAX_DEPTH = 64
_MAX_OBJECTS = 6_000_000
# A smaller reply cannot decode to a harmful size, so it is spared the count.
_COUNTED_FROM_BYTES = 12 * 2**20
_SAMPLES = 1000
_SAMPLE_BYTES = 1024

GPU = "yarn.io/gpu"
_BARE_NON_NUMBER = re.compile(rb"(?<=:)\s*[-+]?(?:NaN|INF|Infinity)(?=\s*[,}])")

Whole = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
T = TypeVar("T")
Q = TypeVar("Q", bound="_Named")


class _Named(Protocol):
    @property
    def queue_name(self) -> str | None: ...


class Reply(Struct, rename="camel", gc=False, kw_only=True):
    """Part of a reply."""


@final
class ResourceJson(Reply):
    memory: Whole = 0
    v_cores: Whole = 0
    vendor_gpus: Whole = field(default=0, name="GPUs")
    resource_informations: Raw = Raw()


class _Information(Reply):
    name: str = ""
    value: Whole = 0


class _Informations(Reply):
    resource_information: list[_Information] | _Information | None = None


def decode(body: bytes, shape: type[T]) -> T:
    if len(body) > _COUNTED_FROM_BYTES and (
        _has_more_than(MAX_QUEUES, b'"queueName"', body) or _has_more_than(_MAX_OBJECTS, b"{", body)
    ):
        raise too_large(f"more than {MAX_QUEUES:,} queues or {_MAX_OBJECTS:,} JSON objects")
    try:
        try:
            return msgspec.json.decode(body, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            repaired = _BARE_NON_NUMBER.sub(b"null", body).removeprefix(b"\xef\xbb\xbf")
            return msgspec.json.decode(repaired, type=shape, strict=False)
    except RecursionError:
        raise too_large(f"more than {MAX_DEPTH} levels of queues") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ClusterError(
            "bad_reply",
            f"The ResourceManager's reply could not be read ({str(error)[:200]}). Check that the "
            "address is a ResourceManager's, and that no proxy alters its replies.",
        ) from None


def _has_more_than(limit: int, token: bytes, body: bytes) -> bool:
    """A full count costs nearly as much as decoding, so a sample first shows if one is needed.

    The sample is random, so that no layout of the reply can keep its objects out of it.
    """
    starts = random.choices(range(len(body)), k=_SAMPLES)
    sampled = sum(body.count(token, start, start + _SAMPLE_BYTES) for start in starts)
    estimate = sampled * len(body) / (_SAMPLES * _SAMPLE_BYTES)
    return estimate > limit / 2 and body.count(token) > limit


def too_large(what: str) -> ClusterError:
    return ClusterError(
        "reply_too_large", f"The ResourceManager's reply has {what}, more than can be checked."
    )


def queues_by_path(root: Q, children_of: Callable[[Q], list[Q]]) -> dict[str, Q]:
    """A scheduler's tree, parents first. Older versions give short names only."""
    queues: dict[str, Q] = {}
    stack = [(ROOT, root)]
    while stack:
        path, queue = stack.pop()
        if path in queues:
            continue
        queues[path] = queue
        if path.count(".") >= MAX_DEPTH:
            raise too_large(f"more than {MAX_DEPTH} levels of queues")
        if len(queues) > MAX_QUEUES:
            raise too_large(f"more than {MAX_QUEUES:,} queues")
        for child in reversed(children_of(queue)):
            stack.append((f"{path}.{(child.queue_name or '').rpartition('.')[2]}", child))
    return queues


def parent_of(path: str) -> str | None:
    return path.rpartition(".")[0] or None


def as_list(value: list[T] | T | None) -> list[T]:
    """Some versions write a list of one as the item itself, and an empty one as null."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def finite(value: float | None) -> float | None:
    return value if value is not None and -1e12 < value < 1e12 else None


ResourceReader = Callable[[ResourceJson | None], Resources]


def resource_reader(*samples: ResourceJson | None) -> ResourceReader:
    """Every resource of a reply lists the same types, so samples show if any lists GPUs."""
    lists_gpus = any(
        _listed_gpus(bytes(each.resource_informations)) is not None for each in samples if each
    )
    return read_resource if lists_gpus else _read_plain_fields


def read_resource(resource: ResourceJson | None) -> Resources:
    if resource is None or not resource.resource_informations:
        return _read_plain_fields(resource)
    gpus = _listed_gpus(bytes(resource.resource_informations))
    return _interned(resource.memory, resource.v_cores, gpus or 0)


def _read_plain_fields(resource: ResourceJson | None) -> Resources:
    if resource is None or not (resource.memory or resource.v_cores or resource.vendor_gpus):
        return NOTHING  # Most of a reply.
    return _interned(resource.memory, resource.v_cores, resource.vendor_gpus)


@lru_cache(maxsize=1024)
def _interned(memory_mib: int, vcores: int, gpus: int) -> Resources:
    return Resources(memory_mib, vcores, gpus).minus(NOTHING)


@lru_cache(maxsize=256)
def _listed_gpus(informations: bytes) -> int | None:
    entries = []
    if informations.startswith(b"["):
        entries = decode(informations, list[_Information])
    elif informations.startswith(b"{"):
        entries = as_list(decode(informations, _Informations).resource_information)
    return next((entry.value for entry in entries if entry.name == GPU), None)
