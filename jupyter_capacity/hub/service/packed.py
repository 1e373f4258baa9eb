"""Packs each snapshot once, for all the servers that ask for it."""

import asyncio
import hashlib
import secrets
from typing import NamedTuple

from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.hub.packing import pack
from jupyter_capacity.model.snapshot import Snapshot

_KEPT = 4


class Packed(NamedTuple):
    id: str
    data: bytes


class PackedSnapshots:
    def __init__(self) -> None:
        self._secret = secrets.token_bytes(16)
        self._latest: list[tuple[Snapshot, asyncio.Task[Packed]]] = []

    def alias_of(self, name: str) -> str:
        """The secret keeps anyone from trying names until one matches."""
        encoded = name.encode(errors="replace")
        return hashlib.blake2b(encoded, key=self._secret, digest_size=8).hexdigest()

    async def of(self, snapshot: Snapshot) -> Packed:
        same = (each for each in self._latest if each[0] is snapshot)
        entry = next(same, None) or (snapshot, shared_task(asyncio.to_thread(self._pack, snapshot)))
        self._latest = [entry, *(each for each in self._latest if each is not entry)][:_KEPT]
        return await asyncio.shield(entry[1])

    def _pack(self, snapshot: Snapshot) -> Packed:
        data = pack(snapshot, self.alias_of)
        return Packed(hashlib.blake2b(data, digest_size=12).hexdigest(), data)
