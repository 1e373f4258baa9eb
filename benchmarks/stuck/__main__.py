"""python -m benchmarks.stuck [--half development|held-out] [--spark 3.1|3.5] [NAME ...]"""

import argparse
import statistics
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from benchmarks.stuck.held_out import HELD_OUT
from jupyter_capacity.testing import HadoopCluster
from tests.support.spark import Installation, require_oldest_spark, require_pyspark_3
from tests.support.stuck.cases import DRIVER, LEFT, MEMORY, Case
from tests.support.stuck.development import DEVELOPMENT
from tests.support.stuck.experiment import LAYOUT, Lane, Result, spark_server

HALVES = {"development": DEVELOPMENT, "held-out": HELD_OUT}
SPARKS = {"3.1": require_oldest_spark, "3.5": lambda: Installation(require_pyspark_3())}
NAMED_TARGET, MENDED_TARGET = 0.95, 0.9
WITHIN_SECONDS = 30
_SLEEPING_LANES = 4


def main() -> int:
    parser = argparse.ArgumentParser(description="Plant causes in real Spark jobs on real YARN.")
    parser.add_argument("names", nargs="*", help="run only the cases with this in name or cause")
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--spark", choices=SPARKS, help="in place of the newest")
    args = parser.parse_args()
    halves = [args.half] if args.half else list(HALVES)
    cases = [
        each
        for half in halves
        for each in HALVES[half]
        if any(name in f"{each.name} {each.cause}" for name in args.names or [""])
    ]
    results: list[Result] = []
    # With Kerberos, these NodeManagers serve no logs.
    with HadoopCluster(LAYOUT, kerberos=False) as cluster:
        run = partial(run_lane, cluster, SPARKS[args.spark]() if args.spark else None)
        for lanes in rounds(cases):
            with ThreadPoolExecutor(len(lanes)) as pool:
                results += chain.from_iterable(pool.map(run, lanes))
    met = [score(half, [each for each in results if each.case in HALVES[half]]) for half in halves]
    return int(not all(met))


def rounds(cases: Sequence[Case]) -> list[list[Iterable[Case]]]:
    """Cases that sleep run side by side. Those whose time is the processor's run alone."""
    starving = [each for each in cases if each.free_gib]
    failing = [each for each in cases if each.cause in (MEMORY, DRIVER)]
    busy = [each for each in cases if each.cause in ("garbage_collection", "spill")]
    sleeping = [each for each in cases if each not in starving + failing + busy]
    sleeping.sort(key=lambda each: str(each.static_settings), reverse=True)
    shared = iter(sleeping)
    lanes: list[Iterable[Case]] = [shared] * _SLEEPING_LANES
    return [[*lanes, chain(starving, shared)], [iter(failing)] * 2, [busy]]


def run_lane(
    cluster: HadoopCluster, spark: Installation | None, cases: Iterable[Case]
) -> list[Result]:
    results = []
    with spark_server(cluster, spark) as server, Lane(cluster, server) as lane:
        for case in cases:
            try:
                results.append(lane.run(case))
            except Exception as error:  # It counts as a miss, and the other cases go on.
                lane.close()
                broken = [{"code": "", "message": f"The case broke: {error!r:.500}"}]
                results.append(Result(case, others=broken, is_planted=True))
            print(describe(results[-1]), flush=True)
    return results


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
            lines += [result.finding["message"], *result.finding["fix"].splitlines()]
        outcome += "" if result.is_planted else ", NOT PLANTED"
    else:
        outcome = "FALSE ALARM" if result.others else "silent"
    lines += {each["code"]: f"Also: {each['message']}" for each in result.others}.values()
    return "\n     ".join([f"{case.name}: {outcome}", *filter(None, lines)])


def score(half: str, results: Sequence[Result]) -> bool:
    """A note without code counts as a fix that does not work."""
    meant = [each for each in results if each.case.cause]
    planted = [each for each in meant if each.is_planted]
    healthy = [each for each in results if not each.case.cause]
    found = [each for each in planted if each.finding]
    left = [each for each in found if each.case.cause == LEFT]
    fixes = [each for each in found if each.case.cause != LEFT]
    named, mended = sum(map(is_named, planted)), sum(each.is_mended for each in fixes)
    cancelled = sum(each.is_mended for each in left)
    alarms, seconds = sum(bool(e.others) for e in healthy), [e.seconds or 0 for e in found] or [0]
    print(
        f"\n{half}: Spark confirms {len(planted)} of {len(meant)} causes; "
        f"{named} named within {WITHIN_SECONDS} s "
        f"(median {statistics.median(seconds):.0f} s, slowest {max(seconds):.0f} s); "
        f"{mended} of {len(fixes)} fixes worked as pasted; "
        f"{cancelled} of {len(left)} jobs left running were cancelled; "
        f"{alarms} of {len(healthy)} healthy jobs raised an alarm"
    )
    is_enough = named >= NAMED_TARGET * len(planted) and mended >= MENDED_TARGET * len(fixes)
    return is_enough and cancelled == len(left) and not alarms


if __name__ == "__main__":
    sys.exit(main())
