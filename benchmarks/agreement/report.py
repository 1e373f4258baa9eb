"""The figures of a run, by version and pooled."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from jupyter_capacity.model.verdict import Verdict
from tests.support.agreement.experiment import Result

_OUTCOMES = ("fits", "partial", "wait", "never", "unknown")
_VERDICTS = {
    "Over HTTP alone": "verdict",
    "At the session": "verdict_at_session",
    "With the scheduler's file": "verdict_with_file",
}


def is_wrong_never(result: Result, verdict: Verdict) -> bool:
    """A job that started once the cluster was emptied ran, too."""
    return verdict.outcome == "never" and result.observed != "never"


def is_false_refusal(result: Result, verdict: Verdict) -> bool:
    return result.started and not verdict.allowed


def is_stuck_unwarned(result: Result, verdict: Verdict) -> bool:
    return verdict.allowed and not (verdict.warning or result.started)


_MEASURES: dict[str, Callable[[Result, Verdict], bool]] = {
    "Same outcome and queue": lambda result, verdict: result.agrees(verdict),
    "`unknown`": lambda _, verdict: verdict.outcome == "unknown",
    "False refusals": is_false_refusal,
    "`never` that ran": is_wrong_never,
    "Allowed without a warning, and stuck": is_stuck_unwarned,
    "... and with no reason under its cell": lambda result, verdict: (
        is_stuck_unwarned(result, verdict) and not result.is_explained
    ),
    "Allowed if and only if it started": lambda result, verdict: verdict.allowed == result.started,
}


def describe(version: str, seed: int, result: Result) -> str:
    verdict, status = result.verdict, result.status
    line = (
        f"{version:6} {seed} {result.scenario.number:4} {result.scenario.kind:22} "
        f"said {verdict.outcome:8}{verdict.executors_now:3} saw {result.observed:8}"
        f"{status.executors:3} {verdict.code}"
    )
    if not result.agrees(verdict):
        line += f" DISAGREES\n     {verdict.message}\n     YARN: {status.diagnostics[:400]}"
    for title, field in _VERDICTS.items():
        other = getattr(result, field)
        if is_false_refusal(result, other):
            line += f"\n     REFUSED ({title}): {other.message}"
        elif field != "verdict" and not result.agrees(other):
            line += f"\n     {title}: {other.outcome} {other.code} in {other.queue}"
    if not result.is_explained:
        line += "\n     UNEXPLAINED"
    return line


def summary(by_version: Mapping[str, Sequence[Result]]) -> str:
    pooled = [result for results in by_version.values() for result in results]
    columns = {**by_version, "all": pooled}

    def row(name: str, holds: Callable[[Result], bool]) -> str:
        return f"{name:42}" + "".join(f"{sum(map(holds, each)):8}" for each in columns.values())

    lines = ["", " " * 42 + "".join(f"{name:>8}" for name in columns)]
    lines.append(row("Scenarios", lambda _: True))
    lines.append(row("Started", lambda r: r.started))
    lines.append(row("Started, with the executors that we said", _same_count))
    lines.append(
        row("Enterprise Gateway's rule was right", lambda r: r.gateway_allows == r.started)
    )
    for title, field in _VERDICTS.items():
        lines += ["", title]
        for name, measure in _MEASURES.items():
            lines.append(row(name, lambda r, m=measure, f=field: m(r, getattr(r, f))))
    pairs = Counter((result.verdict.outcome, result.observed) for result in pooled)
    lines += ["", "said \\ saw" + "".join(f"{saw:>9}" for saw in _OUTCOMES[:4])]
    lines += [
        f"{said:10}" + "".join(f"{pairs[said, saw]:9}" for saw in _OUTCOMES[:4])
        for said in _OUTCOMES
    ]
    return "\n".join(lines)


def _same_count(result: Result) -> bool:
    return result.started and result.verdict.executors_now == result.status.executors
