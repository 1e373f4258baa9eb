"""A verdict as a notebook and a terminal show it."""

import html
from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from jupyter_capacity.judging.alternatives import only_some
from jupyter_capacity.model.verdict import Advice, Verdict
from jupyter_capacity.model.wording import count, memory, partition_name

_PREEMPTION = {
    "protected": "protected: this queue cannot be preempted",
    "guaranteed": "guaranteed: the request stays within the queue's guarantee",
    "borrowed": "borrowed: other queues may take this capacity back",
}


class JobVerdict(Verdict, frozen=True):
    """Whether a job would start. Its attributes are the fields of the HTTP API's verdict."""

    def to_dict(self) -> dict[str, Any]:
        shape: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return shape

    def __repr__(self) -> str:
        return "\n".join(f"{label:<12}{text}" for label, text in verdict_lines(self, 0))

    def _repr_html_(self) -> str:
        cell = 'style="text-align: left; vertical-align: top"'
        rows = (
            f"<tr><th {cell}>{label}</th><td {cell}>{html.escape(text)}</td></tr>"
            for label, text in verdict_lines(self, 0)
        )
        # MathJax would otherwise typeset a dollar sign in a message.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


class Refused(Exception):
    """The job was refused, and nothing was submitted. `verdict` says why."""

    def __init__(self, verdict: JobVerdict | dict[str, Any]) -> None:
        self.verdict = (
            msgspec.convert(verdict, JobVerdict) if isinstance(verdict, dict) else verdict
        )
        super().__init__(self.verdict)

    def __str__(self) -> str:
        return self.verdict.message

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the frames, which are no help."""
        return [f"Refused: {self}"]


def verdict_lines(
    verdict: Verdict,
    executors: int | None,
    notes: Collection[Advice] = (),
    *,
    is_simulated: bool = False,
) -> Iterator[tuple[str, str]]:
    """Labels and their text. `executors` is how many were asked for; None without a size."""
    yield "Allowed" if verdict.allowed else "Refused", verdict.message
    cause = "" if verdict.code == verdict.outcome else f" ({verdict.code})"
    if verdict.outcome == "unknown" and verdict.allowed:
        cause += ", which the policy allows"
    yield "Outcome", verdict.outcome + cause
    if is_simulated:
        yield "Cluster", "simulated"
    if executors is not None and verdict.code != "size_not_read":
        yield "Footprint", _footprint(verdict)
    if executors and verdict.outcome != "unknown":
        yield "Executors", f"{verdict.executors_now:,} of {executors:,} would start now"
    if verdict.preemption in _PREEMPTION:
        yield "Preemption", _PREEMPTION[verdict.preemption]
    for each in verdict.alternatives:
        free = "" if each.free_memory_mib is None else f" ({memory(each.free_memory_mib)} free)"
        yield "Instead", f"{each.queue} on {partition_name(each.partition)}{free}{only_some(each)}"
    if not verdict.allowed and (verdict.note or verdict.contact_url):
        yield "Contact", " ".join([*verdict.note.split(), verdict.contact_url])
    for setting in verdict.settings:
        if setting.source in ("kernelspec", "site"):
            yield "Counted", f"{setting.key}={setting.value}, from the {setting.source}"
    for advice in verdict.advice:
        yield "Note" if advice in notes else "Advice", advice.message


def _footprint(verdict: Verdict) -> str:
    memory_mib, vcores, gpus = msgspec.structs.astuple(verdict.footprint)
    text = f"{memory_mib:,} MiB ({memory_mib / 1024:,.1f} GiB), {count(vcores, 'core')}"
    return f"{text}, {count(gpus, 'GPU')}" if gpus else text
