"""Reads only the needed fields of a ResourceManager's JSON, in any of its dialects.

Skipping the rest is what keeps a large reply from holding the interpreter lock for long.
"""

import re
from functools import lru_cache
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct, field

from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.resources import NOTHING, Resources

MAX_QUEUES = 50_000
MAX_DEPTH = 64
_MAX_OBJECTS = 6_000_000
# A smaller reply cannot decode to a harmful size, so it is spared the count.
_COUNTED_FROM_BYTES = 12 * 2**20

GPU = "yarn.io/gpu"
_BARE_NON_NUMBER = re.compile(rb"(?<=:)\s*[-+]?(?:NaN|INF|Infinity)(?=\s*[,}])")

Whole = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
T = TypeVar("T")


class Reply(Struct, rename="camel", gc=False, kw_only=True):
    """Part of a reply."""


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
        body.count(b'"queueName"') > MAX_QUEUES or body.count(b"{") > _MAX_OBJECTS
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
        raise unreadable(str(error)[:200]) from None


def unreadable(reason: str) -> ClusterError:
    return ClusterError(
        "bad_reply",
        f"The ResourceManager's reply could not be read ({reason}). Check that the address is a "
        "ResourceManager's, and that no proxy alters its replies.",
    )


def too_large(what: str) -> ClusterError:
    return ClusterError(
        "reply_too_large", f"The ResourceManager's reply has {what}, more than can be checked."
    )


def check_tree_size(depth: int, queues: int) -> None:
    if depth > MAX_DEPTH:
        raise too_large(f"more than {MAX_DEPTH} levels of queues")
    if queues > MAX_QUEUES:
        raise too_large(f"more than {MAX_QUEUES:,} queues")


def as_list(value: list[T] | T | None) -> list[T]:
    """Some versions write a list of one as the item itself, and an empty one as null."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def finite(value: float | None) -> float | None:
    return value if value is not None and -1e12 < value < 1e12 else None


class ResourceReader:
    """Turns the resources of one reply into `Resources`, sharing those that are equal."""

    def __init__(self, has_gpus: bool) -> None:
        self._has_gpus = has_gpus

    def __call__(self, resource: ResourceJson | None) -> Resources:
        if resource is None:
            return NOTHING
        gpus = resource.vendor_gpus
        if not (resource.memory or resource.v_cores or gpus or self._has_gpus):
            return NOTHING  # Most of a reply.
        if self._has_gpus and resource.resource_informations:
            gpus = _gpus(bytes(resource.resource_informations))
        return _shared(resource.memory, resource.v_cores, gpus)

    def optional(self, resource: ResourceJson | None) -> Resources | None:
        return None if resource is None else self(resource)


@lru_cache(maxsize=1024)
def _shared(memory_mib: int, vcores: int, gpus: int) -> Resources:
    return Resources(memory_mib, vcores, gpus).minus(NOTHING)


def lists_gpus(resource: ResourceJson | None) -> bool:
    """Every resource of a reply lists the same types, so any one of them tells."""
    return any(entry.name == GPU for entry in _informations(resource))


def _informations(resource: ResourceJson | None) -> list[_Information]:
    if resource is None or not resource.resource_informations:
        return []
    return _entries(bytes(resource.resource_informations))


def _entries(informations: bytes) -> list[_Information]:
    if informations.startswith(b"["):
        return decode(informations, list[_Information])
    if informations.startswith(b"{"):
        return as_list(decode(informations, _Informations).resource_information)
    return []


@lru_cache(maxsize=256)
def _gpus(informations: bytes) -> int:
    return next((entry.value for entry in _entries(informations) if entry.name == GPU), 0)
