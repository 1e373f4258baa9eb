"""Tests share code through tests/support/, which is all of them that the benchmarks use."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("tests", r"(tests\b|\.).*\b(test_\w+|conftest)\b"),
        ("tests/support", r"tests\.(?!support\b)"),
        ("benchmarks", r"tests\.(?!support\b)"),
    ],
)
def test_a_folder_imports_only_what_is_meant_to_be_shared(folder, forbidden):
    found = [
        f"{file.relative_to(ROOT)}: {line}"
        for file in (ROOT / folder).rglob("*.py")
        for line in file.read_text(encoding="utf-8").splitlines()
        if re.match(rf"\s*(from|import) {forbidden}", line)
    ]
    assert found == []
