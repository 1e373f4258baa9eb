"""A snapshot as it travels to servers: small, and with an alias for each user's name.

Users control their own servers, so whatever reaches one reaches them.
"""

import zlib
from collections.abc import Callable
from dataclasses import replace

import msgspec
from msgspec import structs

from jupyter_capacity.model.snapshot import Queue, Snapshot

_Rename = Callable[[str], str]


def pack(snapshot: Snapshot, alias_of: _Rename) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(_renamed(snapshot, alias_of)))


def unpack(packed: bytes, alias: str, account: str) -> Snapshot:
    """With the reader's own name put back."""
    snapshot = msgspec.msgpack.decode(zlib.decompress(packed), type=Snapshot)
    return _renamed(snapshot, lambda name: account if name == alias else name)


def _renamed(snapshot: Snapshot, rename: _Rename) -> Snapshot:
    rules = snapshot.queue_rules
    if rules:
        renamed = (replace(rule, user=rule.user and rename(rule.user)) for rule in rules.rules)
        rules = replace(rules, rules=tuple(renamed))
    limits = snapshot.max_running_by_user
    return replace(
        snapshot,
        queues={path: _renamed_queue(queue, rename) for path, queue in snapshot.queues.items()},
        queue_rules=rules,
        max_running_by_user={name and rename(name): limit for name, limit in limits.items()},
    )


def _renamed_queue(queue: Queue, rename: _Rename) -> Queue:
    if not (queue.users or queue.submitters or queue.template):
        return queue
    return structs.replace(
        queue,
        users={rename(name): user for name, user in queue.users.items()},
        submitters=queue.submitters and frozenset(map(rename, queue.submitters)),
        template=queue.template and _renamed_queue(queue.template, rename),
    )
