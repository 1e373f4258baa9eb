"""The policy in force, and what stands in when its file is broken or has gone."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from jupyter_capacity.policy.document import (
    VERSION,
    Document,
    Fault,
    InvalidPolicy,
    default_document,
    policy_of,
)
from jupyter_capacity.policy.history import read_history
from jupyter_capacity.policy.reader import PolicyReader
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.text import decode, parse_text, unreadable

DEFAULTS_TEXT = f"version = {VERSION}\n"

_IN_FORCE = {
    "file": "The last good policy stays in force.",
    "history": "The last version in the history is in force.",
    "defaults": "The default policy is in force.",
}


class NoPolicy(InvalidPolicy):
    """More often an accident than a wish to drop every limit."""

    def __init__(self) -> None:
        advice = f"Put it back, or write `{DEFAULTS_TEXT.strip()}` in it for the defaults."
        super().__init__(Fault((), f"The file is missing or empty. {advice}"))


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


def last_in_history(path: Path) -> PolicyState:
    with suppress(OSError):
        for version in reversed(read_history(path)):
            with suppress(InvalidPolicy):
                return PolicyState.of(version.text, "history")
    return PolicyState()


def state_of_file(data: bytes, last_good: Callable[[], PolicyState], etag: str = "") -> PolicyState:
    """Raises `InvalidPolicy`, also for an empty file in place of one that had limits."""
    if not (text := decode(data)).strip() and last_good().policy != Policy():
        raise NoPolicy
    return PolicyState.of(text, "file", etag)


def current_policy(path: str | Path) -> Policy:
    """As `load_policy`, but the last good version stands in while the file is being written."""
    file = Path(path).expanduser()
    with suppress(OSError):
        if PolicyReader(file).read() is None and (last := last_in_history(file)).text:
            return last.policy
    return load_policy(path)


def load_policy(path: str | Path) -> Policy:
    """Waits for a writer. Raises `InvalidInput` with the file's name, the line and the key."""
    file = Path(path).expanduser()
    try:
        data = PolicyReader(file).wait()
        return state_of_file(data, lambda: last_in_history(file)).policy
    except OSError as error:
        raise InvalidPolicy(*unreadable(error).faults, source=str(path)) from None
    except InvalidPolicy as error:
        raise InvalidPolicy(*error.faults, source=str(path)) from None
