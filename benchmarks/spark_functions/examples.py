"""python -m benchmarks.spark_functions.examples [--seed N] [--only PATTERN]"""

import argparse
import ast
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from benchmarks.spark_functions.corpus import Document, documents, functions_of
from benchmarks.spark_functions.mutations import entry_of, mutate, run_first
from jupyter_capacity.testing import HadoopCluster
from jupyter_capacity.testing.spark import installed_pyspark
from tests.support.notebook import Notebook
from tests.support.server import running_server
from tests.support.spark_functions.experiment import Answer, check, post
from tests.support.spark_functions.sites import yarn_site

TARGET = 0.99
MEASURES = ("with a session", "without a session")
_SETTINGS = {
    "executor.cores": 2,
    "default.parallelism": 2,
    "python.worker.reuse": "true",
    "task.maxFailures": 1,
    "executor.maxNumFailures": 1000,  # Some examples overflow an executor's stack.
    "scheduler.barrier.maxConcurrentTasksCheck.maxFailures": 1,
    "scheduler.barrier.maxConcurrentTasksCheck.interval": "1s",
}
_IMPORTS = """
import importlib, os, pickle, sys, tempfile, threading, numpy
import numpy as np, pandas as pd
from pyspark.sql import Row, SparkSession, functions as sf
if {module!r}:
    module = importlib.import_module({module!r})
    globals().update({{k: v for k, v in vars(module).items() if k[0] != "_"}})
sys.argv, a_lock, os.environ["ONLY_HERE"] = ["example", *{arguments!r}], threading.Lock(), "1"
"""
_SESSION = """
spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext
sc.setLogLevel("OFF")
sc.parallelize([0], 1).count()  # A dead session would pass for examples that call no function.
"""
_MARK = """
def mark(number):
    import pyspark, sys
    if pyspark.TaskContext.get() and "pyspark" in sys._getframe(2).f_code.co_filename:
        open({folder!r} + f"/{{number}}", "w").close()
"""
_KEEP_ROWS = "open({file!r}, 'wb').write(pickle.dumps(({rows}).take(1000)))"
_SAVE = "sys.saved = dict(globals())"
_RESTORE = """
for name in globals().keys() - sys.saved.keys(): del globals()[name]
globals().update(sys.saved)
"""
_NULL = re.compile(r"NULL|=None")


@dataclass(frozen=True)
class Case:
    number: int
    """Of the function, among the document's."""
    statements: list[int]
    """From its definition to the first one in which a worker calls it."""


@dataclass(frozen=True)
class Result:
    fault: str | None
    errors: dict[int, str]
    """What Spark raised, by statement."""
    nulls: int
    answers: dict[str, Answer]
    error: str | None = None
    """Why the job counts as failed."""


class Experiment:
    def __init__(self, with_session: Notebook, without: Notebook, folder: Path) -> None:
        self._spark, self._plain, self._folder = with_session, without, folder

    def results(self, document: Document, seed: int) -> Iterator[tuple[str, Result]]:
        kept, cases = self._cases(document)
        self._reset(document)
        for index in kept:
            if index > max((each.statements[0] for each in cases), default=-1):
                break
            for case in (each for each in cases if each.statements[0] == index):
                name = f"{document.name}#{case.number}"
                self._in_both(_SAVE)
                written = self._run(document, case, None)
                yield name, replace(written, error=written.errors.get(case.statements[-1]))
                mutated = self._run(document, case, Random(f"{seed} {name}"))
                errors = [text for at, text in mutated.errors.items() if at not in written.errors]
                if mutated.nulls > written.nulls and "result" in str(mutated.fault):
                    errors.append("Spark gave nulls in place of the results")
                yield name, replace(mutated, error=next(iter(errors), None))
            self._in_both(document.statements[index])

    def _cases(self, document: Document) -> tuple[list[int], list[Case]]:
        """Runs the document once, and keeps the statements that work and that others may need."""
        marks = Path(tempfile.mkdtemp(dir=self._folder))
        tree = ast.parse("\n".join(document.statements))
        defined_at = [
            at for at, e in enumerate(tree.body) for _ in functions_of(ast.Module([e], []))
        ]
        for number, function in enumerate(functions_of(tree)):
            run_first(entry_of(function), f"mark({number})")
        self._reset(document)
        self._spark.run(_MARK.format(folder=str(marks)))
        kept, seen, cases = [], set(), []
        for index, statement in enumerate(tree.body):
            if len(seen) == len(defined_at):
                break
            source = ast.unparse(statement)
            failed = self._spark.start(source).finish().error
            called = {int(each.name) for each in marks.iterdir()} - seen
            seen |= called
            if failed:
                continue
            for number in sorted(called):
                earlier = [at for at in kept if at >= defined_at[number]]
                cases.append(Case(number, [*earlier, index]))
            kept.append(index)
        return kept, cases

    def _run(self, document: Document, case: Case, random: Random | None) -> Result:
        tree = ast.parse("\n".join(document.statements))
        function = functions_of(tree)[case.number]
        fault = mutate(function, random) if random else None
        *definitions, job = statements = [tree.body[index] for index in case.statements]
        cell = "\n".join(map(ast.unparse, statements))
        errors = [self._in_both(ast.unparse(each)) for each in definitions]
        answers = self._answers(self._expression(function, statements, cell), cell)
        shown = "print({})" if isinstance(job, ast.Expr) else "{}"
        ran = self._spark.start(shown.format(ast.unparse(job))).finish()
        self._in_both(_RESTORE)
        by_statement = zip(case.statements, [*errors, ran.error], strict=True)
        nulls = len(_NULL.findall(ran.printed))
        return Result(fault, {at: each for at, each in by_statement if each}, nulls, answers)

    def _in_both(self, source: str) -> str | None:
        """The error in the kernel that has a session."""
        cell = self._spark.start(source)
        self._plain.start(source).finish()
        return cell.finish().error

    def _reset(self, document: Document) -> None:
        imports = _IMPORTS.format(module=document.module, arguments=document.arguments)
        self._spark.run(f"%reset -f\n{imports}{_SESSION}")
        self._plain.run(f"%reset -f\n{imports}")

    def _expression(self, function: ast.AST, statements: list[ast.stmt], cell: str) -> str:
        """What a user picks in the panel: the UDF that is made of the function, or the function."""
        own = getattr(function, "name", None) or ast.unparse(function)
        offered = post(self._spark, "cell-functions", source=cell)["functions"]
        for each in statements:
            if isinstance(each, ast.Assign) and (name := ast.unparse(each.targets[0])) in offered:
                given = each.value.args if isinstance(each.value, ast.Call) else [each.value]
                if own in map(ast.unparse, given):
                    return name
        body = own.partition(":")[2]
        return own if own in offered or not body else next((e for e in offered if body in e), own)

    def _answers(self, expression: str, cell: str) -> dict[str, Answer]:
        rows = post(self._spark, "sample-choices", expression=expression, sources=[cell])
        asked = {"source": cell, "run": True}
        there = check(self._spark, expression, {**asked, "sample": rows["suggested"]})
        file = str(self._folder / "rows")
        keep = _KEEP_ROWS.format(file=file, rows=rows["suggested"])
        if rows["suggested"] and not self._spark.start(keep).finish().error:
            asked["sample"] = f"pickle.loads(open({file!r}, 'rb').read())"
        alone = check(self._plain, expression, {**asked, "serializer": "pyspark"})
        return dict(zip(MEASURES, (there, alone), strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the functions in PySpark's own examples.")
    parser.add_argument("--seed", type=int, default=3101)
    parser.add_argument("--only", default="", help="a pattern for the documents' names")
    args = parser.parse_args()
    pyspark = installed_pyspark() or sys.exit("Install the `cluster` dependency group.")
    results: list[Result] = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = yarn_site(stack.enter_context(HadoopCluster()), pyspark, folder, _SETTINGS)
        server = stack.enter_context(running_server(None))
        server.add_kernelspec("pyspark", site | {"TMPDIR": str(folder)})
        # Without Java, no example can start a session there.
        server.add_kernelspec("plain", {"TMPDIR": str(folder), "JAVA_HOME": str(folder)})
        kernels = [stack.enter_context(Notebook(server, name)) for name in ("pyspark", "plain")]
        experiment = Experiment(*kernels, folder)
        for document in (e for e in documents(pyspark) if re.search(args.only, e.name)):
            for name, result in experiment.results(document, args.seed):
                results.append(result)
                print(describe(name, result), flush=True)
    return int(not score(results))


def describe(name: str, result: Result) -> str:
    line = f"{name} ({result.fault or 'as written'}): {'fails' if result.error else 'works'}"
    for measure, answer in result.answers.items():
        if answer.ok != (not result.error):
            spark = json.dumps((result.error or "").split("\n\tat ")[0][-200:])
            line += f"\n    MISS {measure}: {answer.ok} {answer.text[:400]!r}. Spark: {spark}"
    return line


def score(results: list[Result]) -> bool:
    met = []
    for title, is_mutated in (("As written", False), ("With a fault", True)):
        part = [each for each in results if bool(each.fault) == is_mutated]
        print(f"\n{title}: {len(part)}, of which Spark fails {sum(bool(e.error) for e in part)}")
        for measure in MEASURES:
            counts = Counter(_grade(each, measure) for each in part)
            print(f"  {measure}: {dict(counts)}")
            met.append(counts if measure == MEASURES[0] else Counter())
    total = sum(met, Counter())
    return total["same"] >= TARGET * len(results) and not total["false alarm"] + total["no answer"]


def _grade(result: Result, measure: str) -> str:
    ok = result.answers[measure].ok
    if ok is None:
        return "no answer"
    return "same" if ok == (not result.error) else "false ok" if ok else "false alarm"


if __name__ == "__main__":
    sys.exit(main())
