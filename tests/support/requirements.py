"""The one way for a test to skip."""

import os

import pytest


def require(condition, what, how_to_get):
    """Skips with advice on a developer's machine; in CI nothing may skip."""
    if condition:
        return
    message = f"needs {what}: {how_to_get}"
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(message, pytrace=False)
    pytest.skip(message, allow_module_level=True)
