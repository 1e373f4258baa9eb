"""A snapshot as it travels to servers: small, and with an alias for each user's name.

Users control their own servers, so whatever reaches one reaches them.
"""

import zlib
from collections.abc import Callable

import msgspec

from jupyter_capacity.model.snapshot import Snapshot


def pack(snapshot: Snapshot, alias_of: Callable[[str], str]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(snapshot.with_users_renamed(alias_of)))


def unpack(packed: bytes, alias: str, account: str, shape: type[Snapshot]) -> Snapshot:
    """With the reader's own name put back."""
    snapshot = msgspec.msgpack.decode(zlib.decompress(packed), type=shape)
    return snapshot.with_users_renamed(lambda name: account if name == alias else name)
