"""python -m benchmarks.lines: how long starts of mixed sizes wait, by who may pass a line."""

import asyncio
from statistics import median
from unittest.mock import patch

from jupyter_capacity.admission import lines
from tests.support.churn import LARGE, Start, churn

SEEDS, MINUTES = range(3), 60
RULES = {"Ours": lines.closed_seconds, "Nobody passes": lambda _: 1, "Anyone passes": lambda _: 0}
LOADS = {"Light": {}, "Busy": {"every_seconds": 20}, "20 GiB are never freed": {"held_gib": 20}}


def describe(starts: list[Start]) -> str:
    minutes = [each.waited_seconds / 60 for each in starts]
    started = sum(each.has_started for each in starts)
    return f"{started} of {len(starts)} | {median(minutes):.1f}, {max(minutes):.1f}"


def main() -> None:
    waits = "Median and longest wait, min"
    print(f"| Load | Rule | Large: started | {waits} | Others: started | {waits} |")
    print("| --- " * 6 + "|")
    for load, given in LOADS.items():
        for name, rule in RULES.items():
            with patch.object(lines, "closed_seconds", rule):
                runs = [asyncio.run(churn(seed, MINUTES, **given)) for seed in SEEDS]
            large = [each for run in runs for each in run if each.size == LARGE]
            others = [each for run in runs for each in run if each.size != LARGE]
            print(f"| {load} | {name} | {describe(large)} | {describe(others)} |", flush=True)


if __name__ == "__main__":
    main()
