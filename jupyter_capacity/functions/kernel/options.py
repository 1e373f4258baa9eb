"""What a user can ask of a check."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..constants import TIMEOUT_SECONDS


@dataclass(frozen=True)
class CheckOptions:
    python: str | os.PathLike[str] | None = None
    serializer: str | None = None
    run: bool = False
    provided: Iterable[str] = ()
    timeout_seconds: float = TIMEOUT_SECONDS
    environment: str | None = None
    """The configured name of `python`."""
    args: Any = None
    sample: Any = None
    by: str | None = None
    sample_text: str | None = None
    """The expression that gave `sample`."""
    source: str = ""
    """The text of the cell that the function was chosen in."""
    other_sources: Sequence[str] = ()

    @property
    def wants_a_call(self) -> bool:
        return self.run or self.args is not None or self.sample is not None
