"""python -m benchmarks.stuck [--half development|held-out] [--oldest-spark] [NUMBER ...]"""

import argparse
import statistics
import sys
from collections.abc import Sequence

from benchmarks.stuck.held_out import HELD_OUT
from jupyter_capacity.testing import HadoopCluster
from tests.support.spark import require_oldest_spark
from tests.support.stuck.development import DEVELOPMENT
from tests.support.stuck.experiment import LAYOUT, Result, run, spark_server

HALVES = {"development": DEVELOPMENT, "held-out": HELD_OUT}
TARGET = 0.95
WITHIN_SECONDS = 30


def main() -> int:
    parser = argparse.ArgumentParser(description="Plant causes in real Spark jobs on real YARN.")
    parser.add_argument("numbers", nargs="*", type=int, help="run these cases of a half alone")
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--oldest-spark", action="store_true", help="in place of the newest")
    args = parser.parse_args()
    spark = require_oldest_spark() if args.oldest_spark else None
    met = []
    # With Kerberos, these NodeManagers serve no logs.
    with HadoopCluster(LAYOUT, kerberos=False) as cluster, spark_server(cluster, spark) as server:
        for half in [args.half] if args.half else HALVES:
            results = []
            for number in args.numbers or range(len(HALVES[half])):
                results.append(run(cluster, server, HALVES[half][number]))
                print(f"{number:2} {describe(results[-1])}", flush=True)
            met.append(score(half, results))
    return int(not all(met))


def is_named(result: Result) -> bool:
    is_in_time = result.seconds is not None and result.seconds <= WITHIN_SECONDS
    return is_in_time and result.case.says in result.finding["message"]


def describe(result: Result) -> str:
    case, lines = result.case, [result.remark]
    if case.cause:
        outcome = "named" if is_named(result) else "MISSED"
        if result.finding:
            mended = "mended" if result.is_mended else "NOT MENDED"
            outcome += f" at {result.seconds:.0f} s, {mended}"
            lines.append(result.finding["message"])
    else:
        outcome = "FALSE ALARM" if result.others else "silent"
    lines += {each["code"]: f"Also: {each['message']}" for each in result.others}.values()
    return "\n     ".join([f"{case.name}: {outcome}", *filter(None, lines)])


def score(half: str, results: Sequence[Result]) -> bool:
    planted = [each for each in results if each.case.cause]
    healthy = [each for each in results if not each.case.cause]
    found = [each for each in planted if each.finding]
    named, mended = sum(map(is_named, planted)), sum(each.is_mended for each in found)
    alarms, seconds = sum(bool(e.others) for e in healthy), [e.seconds or 0 for e in found] or [0]
    print(
        f"\n{half}: {named} of {len(planted)} causes named within {WITHIN_SECONDS} s "
        f"(median {statistics.median(seconds):.0f} s, slowest {max(seconds):.0f} s); "
        f"{mended} of {len(found)} fixes cleared their finding; "
        f"{alarms} of {len(healthy)} healthy jobs raised an alarm\n"
    )
    return named >= TARGET * len(planted) and mended == len(found) and not alarms


if __name__ == "__main__":
    sys.exit(main())
