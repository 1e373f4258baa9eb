"""What a check answers, as data, text and HTML."""

from __future__ import annotations

import html
import re
import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any

from .constants import EXECUTORS, OWN_ENVIRONMENT, CallEnding, Stage

_HEADLINES = {
    "dump": "`{}` cannot be shipped.",
    "load": "`{}` ships, but does not load {}.",
    "call": "`{}` loads {}, but would fail when it is called.",
    "failed": "`{}` loads {}, but fails when it is called.",
    "unfit": "`{}` runs {}, but Spark cannot use its result.",
}


class CheckError(ValueError):
    """The check could not be made, which says nothing about the function."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


@dataclass(frozen=True)
class Finding:
    """A problem or a warning. Code in `message` and `fix` stands between backticks."""

    path: str
    message: str
    fix: str
    traceback: str | None = None


@dataclass(frozen=True, repr=False)
class Report:
    function: str
    stage: Stage
    problems: list[Finding]
    warnings: list[Finding]
    size_bytes: int
    serializer: str
    environment: str
    python: str | None = None
    python_version: str | None = None
    called: bool = False
    call_ending: CallEnding | None = None
    call_summary: str | None = None
    """How a sample was given to the function."""
    rows: int = 0
    """How many of the sample's rows the function got through."""
    is_stale: bool = False
    """Spark keeps an earlier version of the UDF."""

    @property
    def ok(self) -> bool:
        return self.stage == "ok"

    def __bool__(self) -> bool:
        return self.ok

    @property
    def summary(self) -> str:
        name = self.function
        where = "on Spark's executors" if self.environment == EXECUTORS else "in the target"
        if self.is_stale:
            return f"Spark would run an earlier version of `{name}`."
        if self.stage == "call" and self.call_ending in _HEADLINES:
            return _HEADLINES[str(self.call_ending)].format(name, where)
        if not self.ok:
            return _HEADLINES[self.stage].format(name, where)
        rows = f" on {self.rows:,} row{'s' * (self.rows != 1)}" if self.rows else ""
        if self.call_ending == "stopped":
            return f"`{name}` ships and loads {where}. It was called, but not to the end."
        if self.called:
            return f"`{name}` ships, loads and runs{rows} {where}."
        return f"`{name}` ships and loads {where}. It was not called."

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "summary": self.summary, **asdict(self)}

    @classmethod
    def _from_dict(cls, data: dict[str, Any]) -> Report:
        values = {each.name: data[each.name] for each in fields(cls)}
        for name in ("problems", "warnings"):
            values[name] = [Finding(**each) for each in data[name]]
        return cls(**values)

    def __repr__(self) -> str:
        lines = [self.summary]
        for label, finding in self._findings():
            lines += ["", f"{label}: {finding.message}", f"  Fix: {finding.fix}"]
            if finding.traceback:
                lines.append(textwrap.indent(finding.traceback, "  | ", lambda _: True))
        return "\n".join([*lines, "", self._footer()])

    def _repr_html_(self) -> str:
        parts = [_block("success" if self.ok else "error", f"<b>{_markup(self.summary)}</b>")]
        for label, finding in self._findings():
            body = f"<b>{label}:</b> {_markup(finding.message)}<br>{_markup(finding.fix)}"
            if finding.traceback:
                body += f"<pre>{html.escape(finding.traceback)}</pre>"
            parts.append(_block("error" if label == "Problem" else "warn", body))
        parts.append(f"<small>{_markup(self._footer())}</small>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _findings(self) -> list[tuple[str, Finding]]:
        problems = [("Problem", each) for each in self.problems]
        return problems + [("Warning", each) for each in self.warnings]

    def _footer(self) -> str:
        own = self.environment == OWN_ENVIRONMENT
        target = "the interpreter that defined it" if own else self.environment
        if self.python is None:
            return f"Serializer: {self.serializer}. Target, not reached: {target}."
        call = f"{self.call_summary} " if self.call_summary else ""
        return (
            f"{call}Serializer: {self.serializer}, {size_text(self.size_bytes)}. "
            f"Target: {target} (Python {self.python_version}, {self.python})."
        )


def _block(tone: str, body: str) -> str:
    style = f"border-left:3px solid var(--jp-{tone}-color1, gray);margin:6px 0;padding:0 8px"
    return f'<div style="{style}">{body}</div>'


def _markup(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))


def size_text(size_bytes: float) -> str:
    for unit, factor in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size_bytes >= factor:
            return f"{size_bytes / factor:,.1f} {unit}"
    return f"{size_bytes:.0f} bytes"


def shorten(text: str, limit: int) -> str:
    """Keeps both ends, which say the most in a path, a message or a traceback."""
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) + 1 :]}"


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text.split()), limit)


def code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def error_text(error: BaseException) -> str:
    try:
        detail = " ".join(str(error)[:2000].split())
    except Exception:
        detail = ""
    return shorten(f"{type(error).__name__}: {detail}", 400) if detail else type(error).__name__
