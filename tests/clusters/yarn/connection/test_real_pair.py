"""A real standby pair behind TLS and Hadoop's own SPNEGO filter, with a real KDC."""

from dataclasses import replace

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.testing import DEFAULT_LAYOUT, HadoopCluster
from tests.support.hosts import failure
from tests.support.kerberos import SPNEGO, require_gssapi

KEYSTORE_PASSWORD = "test-only"


def tls_properties(authority, keystore):
    issued = authority.issue_cert("localhost", "127.0.0.1", key_type=trustme.KeyType.RSA)
    keystore.write_bytes(
        pkcs12.serialize_key_and_certificates(
            b"rm",
            serialization.load_pem_private_key(issued.private_key_pem.bytes(), None),
            x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes()),
            None,
            serialization.BestAvailableEncryption(KEYSTORE_PASSWORD.encode()),
        )
    )
    return {
        "yarn.http.policy": "HTTPS_ONLY",
        "ssl.server.keystore.type": "pkcs12",
        "ssl.server.keystore.location": str(keystore),
        "ssl.server.keystore.password": KEYSTORE_PASSWORD,
    }


@pytest.fixture
def pair(hadoop_available, authority, tmp_path):
    require_gssapi()
    properties = {**tls_properties(authority, tmp_path / "rm.p12"), **SPNEGO}
    layout = replace(DEFAULT_LAYOUT, workers=(), properties=properties)
    with HadoopCluster(layout, standby=True) as cluster:
        yield cluster


@pytest.mark.timeout(900)
def test_a_secured_pair_through_failover_and_restart(pair, authority, connect, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(pair.conf_dir))
    assert ConnectionSettings().resource_managers == pair.urls

    first, second = pair.urls
    ticket = pair.log_in("analyst")
    monkeypatch.setenv("KRB5_CONFIG", ticket["KRB5_CONFIG"])
    options = {"ca_bundle": authority.path, "deadline_seconds": 240}
    client = connect(second, first, **options)

    def host_that_serves_the_queues():
        assert "root.etl" in ClusterReader(client).read().queues
        return client.active_url

    assert failure(connect(first)).code == "tls_failed"
    assert "Run kinit" in failure(client).message
    monkeypatch.setenv("KRB5CCNAME", ticket["KRB5CCNAME"])
    assert host_that_serves_the_queues() == first
    assert client.conf()["hadoop.http.authentication.type"] == "kerberos"

    pair.activate(1)
    assert host_that_serves_the_queues() == second
    assert "Credentials go only to configured hosts" in failure(connect(first, **options)).message

    pair.activate(None)
    assert failure(client).code == "standby"
    pair.activate(0)
    assert host_that_serves_the_queues() == first

    pair.stop_resource_manager()
    with pytest.raises(ClusterError, match=f"{first} cannot be reached"):
        host_that_serves_the_queues()
    pair.start_resource_manager()
    assert host_that_serves_the_queues() == first  # Its hadoop.auth cookie is no longer valid.
