import pytest

pytest_plugins = ["jupyter_capacity.testing.fixtures"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """pytest-xdist crashes on a lone surrogate, which tests of bad input leave in the log."""
    report = yield
    report.sections = [
        (title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections
    ]
    return report
