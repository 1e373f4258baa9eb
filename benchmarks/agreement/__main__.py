"""python -m benchmarks.agreement [--hadoop VERSION] [--seed N] [--record FOLDER] [NUMBER ...]"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.agreement.report import describe, is_false_refusal, summary
from jupyter_capacity.testing import HadoopCluster
from tests.support.agreement.experiment import Result, run
from tests.support.agreement.recording import write_recordings
from tests.support.agreement.scenarios import SCENARIOS, scenario

SEED_BY_VERSION = {"2.10.2": 72102, "3.2.4": 73240, "3.3.6": 73360, "3.4.2": 73420}
TARGET = 0.97


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare verdicts with real Hadoop.")
    parser.add_argument("numbers", nargs="*", type=int, help="run these scenarios alone")
    parser.add_argument("--hadoop", action="append", help="a version; by default four at once")
    parser.add_argument("--seed", type=int, help="by default each version has its own")
    parser.add_argument(
        "--quiet-seconds", type=float, default=1, help="how long a request must stand still"
    )
    parser.add_argument("--record", type=Path, help="a folder to keep the cluster's replies in")
    args = parser.parse_args()
    versions = args.hadoop or list(SEED_BY_VERSION)
    with ThreadPoolExecutor() as pool:
        by_version = dict(zip(versions, pool.map(partial(run_on, args), versions), strict=True))
    print(summary(by_version))
    results = [result for each in by_version.values() for result in each]
    agreement = sum(result.agrees(result.verdict) for result in results) / len(results)
    is_harmed = any(is_false_refusal(e, e.verdict) or not e.is_explained for e in results)
    return int(agreement < TARGET or is_harmed)


def run_on(args: argparse.Namespace, version: str) -> list[Result]:
    seed = SEED_BY_VERSION.get(version, 1) if args.seed is None else args.seed
    scenarios = [scenario(seed, number, version) for number in args.numbers or range(SCENARIOS)]
    scenarios.sort(key=lambda each: each.kind)
    results: list[Result] = []
    try:
        with HadoopCluster(scenarios[0].layout, version=version) as cluster:
            for each in scenarios:
                results.append(run(cluster, each, args.quiet_seconds))
                print(describe(version, seed, results[-1]), flush=True)
    finally:
        if args.record:
            path = args.record / f"scenarios-{version}.jsonl.xz"
            write_recordings(path, ({"seed": seed, **result.recording} for result in results))
    return results


if __name__ == "__main__":
    sys.exit(main())
