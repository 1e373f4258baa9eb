"""Keeps what `kernel/hook/cells.py` has told about one kernel's cells."""

from collections import deque
from contextlib import suppress

import msgspec

from jupyter_capacity.model.cells import Interruption, MemoryFailure

_MAX_INTERRUPTIONS = 10


class EndedCells:
    def __init__(self) -> None:
        self.interruptions: deque[Interruption] = deque(maxlen=_MAX_INTERRUPTIONS)
        self.failure: MemoryFailure | None = None
        """The latest."""

    async def take(self, _: str, body: object) -> None:
        with suppress(msgspec.ValidationError):
            told = msgspec.convert(body, Interruption | MemoryFailure)
            if isinstance(told, Interruption):
                self.interruptions.append(told)
            else:
                self.failure = told
