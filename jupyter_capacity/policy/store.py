"""The policy in force, kept in step with its file, which several servers may share."""

import asyncio
import hashlib
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from jupyter_capacity.model.errors import CapacityError, Conflict, Outdated
from jupyter_capacity.model.log import Log
from jupyter_capacity.policy.document import Document, InvalidPolicy, Origins
from jupyter_capacity.policy.history import (
    Version,
    encode_history,
    history_path,
    history_with,
    remember,
)
from jupyter_capacity.policy.reader import PolicyReader, still_written
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.state import (
    DEFAULTS_TEXT,
    NoPolicy,
    PolicyState,
    last_in_history,
    state_of_file,
)
from jupyter_capacity.policy.text import decode, encode, read_bytes, unreadable
from jupyter_capacity.policy.writing import exclusive_access, staged

# A hung network file system must not hold up kernel starts.
_PATIENCE_SECONDS = 2
_FIRST_PATIENCE_SECONDS = 10
LOCK_TIMEOUT_SECONDS = 10

Action = Literal["saved", "restored", "reloaded", "rejected"]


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
    save_id: str | None = None


def _etag_of(data: bytes) -> str:
    return f'"{hashlib.sha256(data).hexdigest()[:32]}"'


class PolicyStore:
    def __init__(self, path: str | Path, log: Log):
        self.path = Path(path).expanduser().absolute()
        self.observers: list[Callable[[Change], None]] = []
        """Called on the event loop."""
        self._log = log
        self._state = PolicyState()
        self._reader = PolicyReader(self.path)
        self._data: bytes | None = None
        """What the file held when it was last complete."""
        self._remembered = self._state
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
        await self._wait_for_read()  # One that is under way may have missed a change.
        if self._reading is None or self._reading.done():
            self._reading = loop.run_in_executor(None, self._read)
            patience = _PATIENCE_SECONDS if self._state.etag else _FIRST_PATIENCE_SECONDS
            self._give_up_at = loop.time() + patience
        await self._wait_for_read()
        return self._state

    async def save(
        self, document: Document, writer: Writer, origins: Origins | None = None
    ) -> PolicyState:
        def edit(text: str) -> str:
            from jupyter_capacity.policy.editing import edit_text  # Few servers ever need tomlkit.

            return edit_text(text, document, origins)

        self._loop = asyncio.get_running_loop()
        return await asyncio.to_thread(self._write, edit, "saved", writer, origins)

    async def restore(self, version: Version, writer: Writer) -> PolicyState:
        self._loop = asyncio.get_running_loop()
        return await asyncio.to_thread(self._write, lambda _: version.text, "restored", writer)

    async def _wait_for_read(self) -> None:
        if self._reading and not self._reading.done():
            timeout = max(0, self._give_up_at - self._loop.time())
            await asyncio.wait([self._reading], timeout=timeout)

    def _read(self) -> None:
        with self._mutex:
            try:
                data = self._read_complete()
            except OSError as error:
                self._reject(_etag_of(str(error).encode()), unreadable(error))
                return
            if data is None:
                return
            self._load(data)
            state = self._state
        # A save that was refused may have been the first to load this version.
        if state is not self._remembered and state.text and not state.problem:
            self._remembered = state
            # Most users' servers may only read the folder.
            with suppress(CapacityError):
                remember(self.path, data)

    def _read_complete(self) -> bytes | None:
        """None while the file is being written and the last good policy stands in."""
        if (data := self._reader.read(self._data)) is not None or self._state.etag:
            return data
        if not (last := last_in_history(self.path)).text:
            return self._reader.wait()  # The defaults could be looser than the file.
        self._state = replace(last, etag=_etag_of(last.text.encode()))
        return None

    def _load(self, data: bytes) -> None:
        """Bring the state up to date with the file's `data`."""
        self._data = data
        if (etag := _etag_of(data)) == self._state.etag:
            return
        try:
            state = state_of_file(data, self._last_good, etag)
        except InvalidPolicy as error:
            self._reject(etag, error)
        else:
            if self._state.etag:
                self._adopt(state, "reloaded")
            else:
                self._state = state

    def _reject(self, etag: str, problem: InvalidPolicy) -> None:
        if etag == self._state.etag:
            return
        self._adopt(replace(self._last_good(), etag=etag, problem=problem), "rejected")
        self._log.error("%s: %s", self.path, self._state.problem_message)

    def _last_good(self) -> PolicyState:
        return self._state if self._state.etag else last_in_history(self.path)

    def _adopt(self, state: PolicyState, action: Action, user: str | None = None) -> None:
        change = Change(action, user, self._state, state)
        self._state = state
        for observer in self.observers:
            self._loop.call_soon_threadsafe(observer, change)

    def _write(
        self,
        edit: Callable[[str], str],
        action: Literal["saved", "restored"],
        writer: Writer,
        origins: Origins | None = None,
    ) -> PolicyState:
        # Before the locks, so that no read waits too. An error comes again below, and is worded.
        complete = self._data
        with suppress(OSError):
            complete = self._reader.wait(complete)
        with exclusive_access(self.path, LOCK_TIMEOUT_SECONDS) as target, self._mutex:
            if (old := self._reader.read(complete)) is None:
                raise still_written()
            self._load(old)
            self._check_preconditions(writer)
            text = edit(self._state.text)
            if text == self._state.text and not self._state.problem:
                return self._state
            text = text if text.strip() else DEFAULTS_TEXT
            new = encode(text, like=old)
            state = PolicyState.of(decode(new), "file", _etag_of(new))
            versions = history_with(target, old)
            last = versions[-1]
            # After a broken file, the version before is not the one that was edited.
            origins = origins if last.text == self._state.text else None
            versions.append(
                Version(
                    last.id + 1, time.time(), writer.user, action, text, origins, writer.save_id
                )
            )
            # Both are staged first, so that a full disk changes neither.
            with (
                staged(target, new, like=target) as policy,
                staged(history_path(target), encode_history(versions), like=target) as history,
            ):
                if read_bytes(target) != old:  # A text editor takes no lock.
                    raise _stale()
                os.replace(policy, target)
                self._data = new
                self._adopt(state, action, writer.user)
                try:
                    os.replace(history, history_path(target))
                except OSError as error:
                    self._log.warning("The policy was saved, but not its history: %s", error)
            return state

    def _check_preconditions(self, writer: Writer) -> None:
        if not writer.etags & {"*", self._state.etag}:
            raise _stale()
        problem = self._state.problem
        if problem and not (writer.overwrite_broken or isinstance(problem, NoPolicy)):
            message = (
                f"{self.path} is broken. {problem} "
                "Repair it in an editor, or save with overwrite=true to replace it."
            )
            raise Conflict("policy_file_broken", message)


def _stale() -> Outdated:
    return Outdated("policy_changed", "The policy has changed since you read it.")
