"""Fixtures for the tests that connect to scripted hosts."""

import os
import socket
from contextlib import ExitStack

import pytest

from tests.support.hosts import Host, active


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """Keep the developer's own cluster and Jupyter configuration out of the tests."""
    for name in list(os.environ):
        if name.startswith(("HADOOP_CONF", "HADOOP_USER", "YARN_CONF", "EG_", "GP_", "KRB5")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KRB5_CONFIG", os.devnull)
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/no-tickets")
    monkeypatch.setenv("KRB5_CLIENT_KTNAME", f"FILE:{tmp_path}/no-keytab")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    monkeypatch.delenv("JUPYTER_CONFIG_PATH", raising=False)
    monkeypatch.delenv("JUPYTER_GATEWAY_URL", raising=False)
    monkeypatch.delenv("JUPYTER_NO_CONFIG", raising=False)
    (tmp_path / "jupyter").mkdir()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def host(cleanup):
    def start(behaviour=active, **options):
        started = Host(behaviour, **options)
        cleanup.callback(started.stop)
        return started

    return start


@pytest.fixture
def dead_url(cleanup):
    """A port that refuses connections, held so that nothing else takes it."""
    sock = cleanup.enter_context(socket.socket())
    sock.bind(("127.0.0.1", 0))
    return f"http://127.0.0.1:{sock.getsockname()[1]}"
