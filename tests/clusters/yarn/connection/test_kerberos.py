"""SPNEGO with a real KDC; the service is a simulated host that checks real tickets."""

import base64
import logging
import signal
import sys
import time

from jupyter_capacity.clusters.yarn.connection.client import Deadline
from tests.support import hosts
from tests.support.hosts import SCHEDULER, answering, eventually, failure, read_scheduler, standby

challenge = answering(401, headers={"WWW-Authenticate": "Negotiate"})


def kerberized(behaviour, principals):
    def check(exchange):
        import gssapi

        scheme, _, token = exchange.headers.get("Authorization", "").partition(" ")
        if scheme != "Negotiate":
            return challenge(exchange)
        context = gssapi.SecurityContext(usage="accept")
        context.step(base64.b64decode(token))
        principals.append(str(context.initiator_name))
        return behaviour(exchange)

    return check


def test_each_host_gets_its_own_token_and_no_token_is_logged(realm, host, connect, caplog):
    caplog.set_level(logging.DEBUG)
    realm.kinit()
    principals = []
    first = host(kerberized(standby(answering(307)), principals), name="localhost")
    second = host(kerberized(hosts.active, principals), name="localhost")

    assert read_scheduler(connect(first, second)) == SCHEDULER
    assert principals == ["analyst@CAPACITY.TEST"] * 3
    tokens = {seen.headers["Authorization"] for seen in first.seen + second.seen} - {None}
    assert len(tokens) == 3
    assert not any(token.split()[1] in caplog.text for token in tokens)


def test_a_missing_or_expired_ticket_asks_for_kinit_and_needs_no_restart(realm, host, connect):
    client = connect(host(kerberized(hosts.active, []), name="localhost"))
    missing = failure(client)
    assert missing.code == "authentication_failed"
    assert "Run kinit" in missing.message

    realm.kinit(lifetime="2s")
    expiry = int(time.time()) + 2
    eventually(lambda: int(time.time()) > expiry)
    expired = failure(client)
    assert expired.code == "authentication_failed"
    assert "expired" in expired.message
    assert "Run kinit" in expired.message

    realm.kinit()
    assert read_scheduler(client) == SCHEDULER


def test_a_client_keytab_needs_no_kinit(realm, host, connect, monkeypatch):
    monkeypatch.setenv("KRB5_CLIENT_KTNAME", str(realm.keytab))
    client = connect(host(kerberized(hosts.active, []), name="localhost"))
    assert read_scheduler(client) == SCHEDULER


def test_a_wrong_host_name_and_a_rejected_ticket_are_told_apart(realm, host, connect):
    realm.kinit()
    by_address = failure(connect(host(challenge)))
    assert "HTTP/127.0.0.1" in by_address.message
    assert "host name" in by_address.message

    rejecting = host(challenge, name="localhost")
    assert "rejected the Kerberos ticket" in failure(connect(rejecting)).message
    assert len(rejecting.seen) == 2


def test_a_hung_kdc_ends_at_the_deadline(realm, host, connect):
    realm.kinit()
    client = connect(host(kerberized(hosts.active, []), name="localhost"))
    realm.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: "KDC did not answer" in failure(client, deadline=Deadline(0.5)).message)
    finally:
        realm.process.send_signal(signal.SIGCONT)
    assert read_scheduler(client) == SCHEDULER


def test_without_the_extra_the_error_says_how_to_install_it(host, connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "gssapi", None)
    assert "jupyter-capacity[kerberos]" in failure(connect(host(challenge))).message
