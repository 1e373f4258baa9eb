"""python -m benchmarks.sessions [--seed N] [NUMBER ...]"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jupyter_capacity.testing import HadoopCluster
from tests.support.server import running_server
from tests.support.sessions.experiment import SERVER_SETTINGS, Result, run
from tests.support.sessions.mixes import LAYOUT, mix

MIXES = 80
TARGET = 0.98


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare verdicts with what PySpark submits.")
    parser.add_argument("numbers", nargs="*", type=int, help="run these mixes alone")
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()
    results = []
    mixes = [mix(args.seed, number) for number in args.numbers or range(MIXES)]
    for kerberos in (True, False):  # An unmanaged ApplicationMaster hangs under Kerberos.
        with (
            HadoopCluster(LAYOUT, kerberos=kerberos) as cluster,
            running_server(cluster.url, **SERVER_SETTINGS) as server,
        ):
            for each in mixes:
                if (each.habit != "dataproc") == kerberos:
                    with tempfile.TemporaryDirectory() as folder:
                        results.append(run(cluster, server, each, Path(folder)))
                    print(describe(results[-1]), flush=True)
    print(f"\nYARN: {dict(Counter(result.seen.outcome for result in results))}")
    at_session = [(each, each.at_session) for each in results if each.at_session]
    at_start = [
        (each, each.at_start) for each in results if each.at_start and each.mix.is_known_at_start
    ]
    met = [score("At the session", at_session), score("At the start, without code", at_start)]
    lost = sum(not result.kept_tags for result in results)
    print(f"Applications that lost a tag of their own: {lost}")
    return int(not all(met) or lost > 0)


def describe(result: Result) -> str:
    verdicts = {
        "session": result.at_session,
        "start": result.mix.is_known_at_start and result.at_start,
    }
    asked = result.mix
    line = f"{asked.number:3} {asked.deploy_mode:8}{asked.habit:14} saw {result.seen.outcome:8}"
    for moment, verdict in verdicts.items():
        if verdict:
            line += f" {moment} {verdict['outcome']} ({verdict['code']})"
        if verdict and not result.agrees(verdict):
            line += f" DISAGREES\n    {verdict['message']}\n    {verdict['footprint']}"
            line += f", YARN: {result.seen}\n    {result.mix}\n   "
    return line


def score(title: str, pairs: Sequence[tuple[Result, Any]]) -> bool:
    hits = sum(result.agrees(verdict) for result, verdict in pairs)
    ran = sum(v["outcome"] == "never" and result.seen.outcome != "never" for result, v in pairs)
    print(f"{title}: {hits} of {len(pairs)} agree in outcome and footprint; {ran} `never` ran")
    return hits >= TARGET * len(pairs) and not ran


if __name__ == "__main__":
    sys.exit(main())
