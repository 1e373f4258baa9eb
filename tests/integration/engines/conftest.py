from tests.functions.conftest import bare_python, notebook, opened  # noqa: F401
