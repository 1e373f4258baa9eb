"""Generated files say what their sources say. `jlpm lint` checks the TypeScript types."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("script", "file"),
    [
        ("generate_settings.py", "docs/reference/settings.md"),
        ("generate_openapi.py", "jupyter_capacity/server/openapi.yaml"),
    ],
)
def test_it_is_current(script, file):
    generated = subprocess.check_output([sys.executable, ROOT / "scripts" / script], text=True)
    assert (ROOT / file).read_text(encoding="utf-8") == generated, "Run `make generate`."
