"""python -m benchmarks.agreement [--seed N] [NUMBER ...]"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Sequence

from benchmarks.agreement.experiment import STARTS, Result, run
from benchmarks.agreement.scenarios import scenario
from jupyter_capacity.testing import HadoopCluster

SCENARIOS = 240
OUTCOMES = ("fits", "partial", "wait", "never", "unknown")


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare verdicts with real Hadoop.")
    parser.add_argument("numbers", nargs="*", type=int, help="run these scenarios alone")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument(
        "--quiet-seconds", type=float, default=1, help="how long a request must stand still"
    )
    args = parser.parse_args()
    scenarios = [scenario(args.seed, number) for number in args.numbers or range(SCENARIOS)]
    scenarios.sort(key=lambda each: each.cluster)
    results = []
    with HadoopCluster(scenarios[0].layout) as cluster:
        for each in scenarios:
            results.append(run(cluster, each, args.quiet_seconds))
            print(describe(results[-1]), flush=True)
    print(summary(results))
    agreement = sum(result.agrees for result in results) / len(results)
    return int(agreement < 0.98 or any(map(_never_that_ran, results)))


def describe(result: Result) -> str:
    verdict, status = result.verdict, result.status
    line = (
        f"{result.scenario.number:4} {result.scenario.cluster:22} "
        f"said {verdict.outcome:8}{verdict.executors_now:3} saw {result.observed:8}"
        f"{status.executors:3} {verdict.code}"
    )
    if result.agrees:
        return line
    return f"{line} DISAGREES\n     {verdict.message}\n     YARN: {status.diagnostics[:400]}"


def summary(results: Sequence[Result]) -> str:
    def rate(holds: Callable[[Result], bool], among: Sequence[Result] = results) -> str:
        hits = sum(map(holds, among))
        return f"{hits} of {len(among)} ({hits / max(len(among), 1):.1%})"

    started = [result for result in results if result.observed in STARTS]
    pairs = Counter((result.verdict.outcome, result.observed) for result in results)
    lines = ["", "said \\ saw" + "".join(f"{saw:>9}" for saw in OUTCOMES[:4])]
    lines += [
        f"{said:10}" + "".join(f"{pairs[said, saw]:9}" for saw in OUTCOMES[:4]) for said in OUTCOMES
    ]
    lines += [
        "",
        f"Same outcome: {rate(lambda r: r.agrees)}",
        f"Same executor count, of those that started: {rate(_same_count, started)}",
        f"`never` that ran: {sum(map(_never_that_ran, results))}",
        f"Right to allow or refuse: {rate(lambda r: r.verdict.allowed == (r.observed in STARTS))}",
        f"Enterprise Gateway's rule: {rate(lambda r: r.gateway_allows == (r.observed in STARTS))}",
    ]
    return "\n".join(lines)


def _same_count(result: Result) -> bool:
    return result.verdict.executors_now == result.status.executors


def _never_that_ran(result: Result) -> bool:
    return result.verdict.outcome == "never" and result.observed != "never"


if __name__ == "__main__":
    sys.exit(main())
