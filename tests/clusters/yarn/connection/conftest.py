import importlib.util
import os
import socket
from contextlib import ExitStack, closing

import pytest
import trustme

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from tests.support.requirements import require

from . import kdc
from .hosts import Host, active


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


@pytest.fixture
def connect(cleanup):
    def make(*hosts, deadline_seconds=60, **options):
        urls = [getattr(each, "url", each) for each in hosts]
        client = ResourceManagerClient(urls, deadline_seconds=deadline_seconds, **options)
        return cleanup.enter_context(closing(client))

    return make


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.path = str(tmp_path / "ca.pem")
    made.cert_pem.write_to_path(made.path)
    return made


@pytest.fixture(scope="session")
def running_realm(tmp_path_factory):
    require(kdc.IS_INSTALLED, "a Kerberos KDC", "apt install krb5-kdc krb5-admin-server krb5-user")
    require(importlib.util.find_spec("gssapi"), "gssapi", 'pip install -e ".[kerberos]"')
    with kdc.Realm(tmp_path_factory.mktemp("kdc")).running() as running:
        yield running


@pytest.fixture
def realm(running_realm, clean_environment, monkeypatch):
    for name, value in running_realm.environment.items():
        monkeypatch.setenv(name, value)
    return running_realm
