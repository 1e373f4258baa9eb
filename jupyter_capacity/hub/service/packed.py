"""Packs each snapshot once, for all the servers that ask for it."""

import asyncio
import hashlib
import secrets
from typing import NamedTuple

from async_lru import alru_cache

from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.hub.packing import pack

_SNAPSHOTS_CACHED = 4


class Packed(NamedTuple):
    id: str
    data: bytes


class PackedSnapshots:
    def __init__(self) -> None:
        self._secret = secrets.token_bytes(16)
        self.of = alru_cache(_SNAPSHOTS_CACHED)(self._pack)

    def alias_of(self, name: str) -> str:
        """The secret keeps anyone from trying names until one matches."""
        encoded = name.encode(errors="replace")
        return hashlib.blake2b(encoded, key=self._secret, digest_size=8).hexdigest()

    async def _pack(self, index: SnapshotIndex) -> Packed:
        data = await asyncio.to_thread(pack, index.snapshot, self.alias_of)
        return Packed(hashlib.blake2b(data, digest_size=12).hexdigest(), data)
