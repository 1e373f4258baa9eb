from contextlib import closing

import pytest
import trustme

from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from tests.clusters.yarn.connection import kdc
from tests.support.connection import clean_environment, cleanup, dead_url, host
from tests.support.kerberos import require_gssapi
from tests.support.requirements import require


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
    require_gssapi()
    with kdc.Realm(tmp_path_factory.mktemp("kdc")).running() as running:
        yield running


@pytest.fixture
def realm(running_realm, clean_environment, monkeypatch):
    for name, value in running_realm.environment.items():
        monkeypatch.setenv(name, value)
    return running_realm
