"""python -m benchmarks.spark_functions [--local PYSPARK] [--sets SET ...] [--only NAME ...]"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from jupyter_capacity.testing import HadoopCluster
from jupyter_capacity.testing.spark import installed_pyspark
from tests.support.notebook import Notebook
from tests.support.server import running_server
from tests.support.spark_functions.cases import read_cases
from tests.support.spark_functions.experiment import Result, run
from tests.support.spark_functions.sites import local_site, yarn_site

MEASURES = ["with a sample", "with a sample, without the cell", "without a sample", "Ray"]
TARGET = 0.98


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare function checks with real Spark jobs.")
    parser.add_argument("--local", type=Path, help="use this pyspark folder with a local master")
    parser.add_argument("--sets", nargs="+", default=["development", "held_out"])
    parser.add_argument("--only", nargs="+", help="run these cases alone")
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=MEASURES)
    args = parser.parse_args()
    results: dict[str, list[Result]] = {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if args.local:
            site = local_site(args.local.absolute(), folder)
        else:
            pyspark = installed_pyspark() or sys.exit("Install the `cluster` dependency group.")
            site = yarn_site(stack.enter_context(HadoopCluster()), pyspark, folder)
        server = stack.enter_context(running_server(None))
        server.add_kernelspec("pyspark", site)
        notebook = stack.enter_context(Notebook(server, "pyspark"))
        for name in args.sets:
            for case in (e for e in read_cases(name) if e.name in (args.only or [e.name])):
                results.setdefault(name, []).append(run(notebook, case, args.measures))
                print(describe(results[name][-1]), flush=True)
    met = [score(name, each) for name, each in results.items()]
    return int(not all(met))


def describe(result: Result) -> str:
    line = f"{result.case.name:40} {'works' if result.works else 'fails'}"
    if result.works == bool(result.case.culprits):
        line += f" AGAINST ITS LABEL {result.flaws}"
    for measure in (each for each in MEASURES[:2] if each in result.answers):
        answer = result.answers[measure]
        if answer.ok != result.works or not (result.works or result.names_the_culprits(measure)):
            line += f"\n    MISS {measure}, `{result.function}`: {answer} Spark: {result.flaws}"
    return line


def score(title: str, results: list[Result]) -> bool:
    failing = [each for each in results if not each.works]
    print(f"\n{title}: {len(results)} cells, of which Spark fails {len(failing)}")
    met = {}
    for measure in results[0].answers:
        same = sum(each.answers[measure].ok == each.works for each in results)
        alarms = sum(each.answers[measure].ok is False and each.works for each in results)
        unknown = sum(each.answers[measure].ok is None for each in results)
        named = sum(
            e.answers[measure].ok is False and e.names_the_culprits(measure) for e in failing
        )
        print(
            f"  {measure:32} same verdict {same:3}, false alarms {alarms}, no answer {unknown}, "
            f"culprits named in {named}"
        )
        met[measure] = same >= TARGET * len(results) and not alarms and named == len(failing)
    return met.get(MEASURES[0], True)


if __name__ == "__main__":
    sys.exit(main())
