"""The policy in force on this server, kept in step with the file that all servers share."""

import asyncio
import hashlib
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..core.policy import Policy
from ..core.policy_document import Document, InvalidPolicy, default_document, policy_of
from ..core.policy_text import decode, parse_text
from .policy_file import read_bytes, unreadable

# A hung network file system must not hold up kernel starts.
_PATIENCE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class PolicyState:
    document: Document
    policy: Policy
    etag: str
    """Of the file's bytes, even when they are broken."""
    problem: InvalidPolicy | None = None


def etag_of(data: bytes) -> str:
    return f'"{hashlib.sha256(data).hexdigest()[:32]}"'


class PolicyStore:
    def __init__(self, path: str | Path, log: "logging.Logger | logging.LoggerAdapter[Any]"):
        self.path = Path(path).expanduser().absolute()
        self._log = log
        self._state = PolicyState(default_document(), Policy(), etag="")
        self._reading: asyncio.Future[None] | None = None
        self._give_up_at = 0.0

    async def current(self) -> Policy:
        """Never raises. Gives the same object until the file changes."""
        loop = asyncio.get_running_loop()
        if self._reading is None or self._reading.done():
            self._reading = loop.run_in_executor(None, self._read)
            self._give_up_at = loop.time() + _PATIENCE_SECONDS
        await asyncio.wait([self._reading], timeout=max(0, self._give_up_at - loop.time()))
        return self._state.policy

    def _read(self) -> None:
        try:
            data = read_bytes(self.path)
        except OSError as error:
            self._broken(etag_of(str(error).encode()), unreadable(error))
            return
        if (etag := etag_of(data)) == self._state.etag:
            return
        try:
            document = parse_text(decode(data))
        except InvalidPolicy as error:
            self._broken(etag, error)
        else:
            self._state = PolicyState(document, policy_of(document), etag)

    def _broken(self, etag: str, problem: InvalidPolicy) -> None:
        if etag != self._state.etag:
            self._log.error("%s: %s The last good policy stays in force.", self.path, problem)
            self._state = replace(self._state, etag=etag, problem=problem)
