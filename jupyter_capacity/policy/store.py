"""The policy in force, kept in step with its file, which several servers may share."""

import asyncio
import hashlib
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from jupyter_capacity.model.errors import Conflict, Outdated
from jupyter_capacity.model.log import Log
from jupyter_capacity.policy.document import (
    Document,
    InvalidPolicy,
    default_document,
    policy_of,
)
from jupyter_capacity.policy.editing import edit_text
from jupyter_capacity.policy.file import read_bytes, unreadable
from jupyter_capacity.policy.history import (
    Version,
    encode_history,
    history_path,
    read_history,
)
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.text import MAX_FILE_BYTES, decode, encode, parse_text
from jupyter_capacity.policy.writing import exclusive_access, staged

# A hung network file system must not hold up kernel starts.
_PATIENCE_SECONDS = 2
_FIRST_PATIENCE_SECONDS = 10
_REWRITE_SECONDS = 1

Action = Literal["saved", "restored", "reloaded", "rejected"]

_IN_FORCE = {
    "file": "The last good policy stays in force.",
    "history": "The last version in the history is in force.",
    "defaults": "The default policy is in force.",
}


@dataclass(frozen=True, slots=True)
class PolicyState:
    text: str = ""
    document: Document = field(default_factory=default_document)
    policy: Policy = field(default_factory=Policy)
    source: Literal["file", "history", "defaults"] = "defaults"
    etag: str = ""
    """Of the file as it is, even when it is broken."""
    problem: InvalidPolicy | None = None

    @classmethod
    def of(cls, text: str, source: Literal["file", "history"], etag: str = "") -> "PolicyState":
        document = parse_text(text)
        return cls(text, document, policy_of(document), source, etag)

    @property
    def problem_message(self) -> str | None:
        return f"{self.problem} {_IN_FORCE[self.source]}" if self.problem else None


@dataclass(frozen=True, slots=True)
class Change:
    action: Action
    user: str | None
    before: PolicyState
    after: PolicyState


@dataclass(frozen=True, slots=True)
class Writer:
    """Who is saving, and what they believe the file holds."""

    user: str
    etags: frozenset[str]
    overwrite_broken: bool = False


def _etag_of(data: bytes) -> str:
    return f'"{hashlib.sha256(data).hexdigest()[:32]}"'


class PolicyStore:
    def __init__(self, path: str | Path, log: Log):
        self.path = Path(path).expanduser().absolute()
        self.observers: list[Callable[[Change], None]] = []
        """Called on the event loop."""
        self._log = log
        self._state = PolicyState()
        self._mutex = threading.RLock()
        self._reading: asyncio.Future[None] | None = None
        self._give_up_at = 0.0

    @property
    def etag(self) -> str:
        """As of the last read or save."""
        return self._state.etag

    async def current(self) -> Policy:
        """Never raises. Gives the same object until the file changes."""
        return (await self.state()).policy

    async def state(self) -> PolicyState:
        self._loop = loop = asyncio.get_running_loop()
        if self._reading is None or self._reading.done():
            self._reading = loop.run_in_executor(None, self._read)
            patience = _PATIENCE_SECONDS if self._state.etag else _FIRST_PATIENCE_SECONDS
            self._give_up_at = loop.time() + patience
        await asyncio.wait([self._reading], timeout=max(0, self._give_up_at - loop.time()))
        return self._state

    async def save(self, document: Document, writer: Writer) -> PolicyState:
        self._loop = asyncio.get_running_loop()
        return await asyncio.to_thread(
            self._write, lambda text: edit_text(text, document), "saved", writer
        )

    async def restore(self, version: Version, writer: Writer) -> PolicyState:
        self._loop = asyncio.get_running_loop()
        return await asyncio.to_thread(self._write, lambda _: version.text, "restored", writer)

    def _read(self) -> None:
        with self._mutex:
            try:
                self._load(self._read_past_a_rewrite())
            except OSError as error:
                self._reject(_etag_of(str(error).encode()), unreadable(error))

    def _read_past_a_rewrite(self) -> bytes:
        """`cp` and many editors empty or move the file just before they write it."""
        give_up_at = time.monotonic() + (_REWRITE_SECONDS if self._state.text else 0)
        while not (data := read_bytes(self.path)) and time.monotonic() < give_up_at:
            time.sleep(0.02)
        return data

    def _load(self, data: bytes) -> None:
        if (etag := _etag_of(data)) == self._state.etag:
            return
        try:
            state = PolicyState.of(decode(data), "file", etag)
        except InvalidPolicy as error:
            self._reject(etag, error)
            return
        if self._state.etag:
            self._adopt(state, "reloaded")
        else:
            self._state = state

    def _reject(self, etag: str, problem: InvalidPolicy) -> None:
        if etag == self._state.etag:
            return
        good = self._state if self._state.etag else self._last_in_history()
        self._adopt(replace(good, etag=etag, problem=problem), "rejected")
        self._log.error("%s: %s", self.path, self._state.problem_message)

    def _last_in_history(self) -> PolicyState:
        with suppress(OSError):
            for version in reversed(read_history(self.path)):
                with suppress(InvalidPolicy):
                    return PolicyState.of(version.text, "history")
        return PolicyState()

    def _adopt(self, state: PolicyState, action: Action, user: str | None = None) -> None:
        change = Change(action, user, self._state, state)
        self._state = state
        for observer in self.observers:
            self._loop.call_soon_threadsafe(observer, change)

    def _write(
        self, edit: Callable[[str], str], action: Literal["saved", "restored"], writer: Writer
    ) -> PolicyState:
        with exclusive_access(self.path) as target, self._mutex:
            old = read_bytes(target)
            self._load(old)
            self._check_preconditions(writer)
            text = edit(self._state.text)
            if text == self._state.text and not self._state.problem:
                return self._state
            new = encode(text, like=old)
            state = PolicyState.of(decode(new), "file", _etag_of(new))
            versions = _history_with(target, old)
            versions.append(Version(versions[-1].id + 1, time.time(), writer.user, action, text))
            # Both are staged first, so that a full disk changes neither.
            with (
                staged(target, new, like=target) as policy,
                staged(history_path(target), encode_history(versions), like=target) as history,
            ):
                if read_bytes(target) != old:  # A text editor takes no lock.
                    raise _stale()
                os.replace(policy, target)
                self._adopt(state, action, writer.user)
                try:
                    os.replace(history, history_path(target))
                except OSError as error:
                    self._log.warning("The policy was saved, but not its history: %s", error)
            return state

    def _check_preconditions(self, writer: Writer) -> None:
        if not writer.etags & {"*", self._state.etag}:
            raise _stale()
        if self._state.problem and not writer.overwrite_broken:
            message = (
                f"{self.path} is broken. {self._state.problem} "
                "Repair it in an editor, or save with overwrite=true to replace it."
            )
            raise Conflict("policy_file_broken", message)


def _stale() -> Outdated:
    return Outdated("policy_changed", "The policy has changed since you read it.")


def _history_with(target: Path, data: bytes) -> list[Version]:
    """The history, ending with the file's present `data` even if no server wrote that."""
    versions = read_history(target)
    text = decode(data[:MAX_FILE_BYTES])
    if not versions or versions[-1].text != text:
        when = target.stat().st_mtime if data else time.time()
        versions.append(Version(versions[-1].id + 1 if versions else 1, when, None, "found", text))
    return versions
