"""The cells of the benchmark. In the files, each starts with a line like one of these:

    # %% name: works
    # %% name: works, with nulls
    # %% name: fails, naming a culprit | another culprit

A cell's last statement is the Spark job, and the cursor is at its end or at `# checked`. The labels
are model-labelled, and only Spark's verdict is scored; the culprits are what a report must mention.
"""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

_WITH_NULLS = "works, with nulls"
_HEADER = re.compile(r"^# %% (\S+): (works|works, with nulls|fails, naming (.+))\n", re.M)


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    culprits: list[str]
    may_give_nulls: bool

    def split(self) -> tuple[str, str]:
        """The definitions, and the job."""
        start = ast.parse(self.source).body[-1].lineno - 1
        lines = self.source.splitlines(keepends=True)
        return "".join(lines[:start]), "".join(lines[start:])


def read_cases(name: str) -> list[Case]:
    parts = _HEADER.split(Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8"))[1:]
    return [
        Case(name, source.strip(), culprits.split(" | ") if culprits else [], label == _WITH_NULLS)
        for name, label, culprits, source in zip(*[iter(parts)] * 4, strict=True)
    ]
