import base64
import logging
import ssl
import traceback

import pytest

from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings
from tests.support import hosts
from tests.support.hosts import (
    SCHEDULER,
    answering,
    failure,
    read_scheduler,
    redirecting_to,
    standby,
)

PASSWORD = "s3cr/et#pä:ss@"
BASIC = "Basic " + base64.b64encode(f"analyst:{PASSWORD}".encode()).decode()
KNOX = "/gateway/default/resourcemanager"


def knox(exchange):
    if exchange.headers["Authorization"] != BASIC:
        exchange.reply(401, headers={"WWW-Authenticate": 'BASIC realm="application"'})
    elif exchange.seen.path.startswith(f"{KNOX}/v1/cluster/"):
        hosts.active(exchange)
    else:
        exchange.reply(404)


def certified(authority, name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    return context


def test_simple_authentication_names_the_user_and_needs_no_cookie(host, monkeypatch, cleanup):
    monkeypatch.setenv("HADOOP_USER_NAME", "data analyst")
    rm = host()
    client = ConnectionSettings(resource_managers=[rm.url]).make_client()
    cleanup.callback(client.close)
    read_scheduler(client)
    assert [seen.query for seen in rm.seen] == [{"user.name": "data analyst"}] * 2


def test_knox_over_tls_with_a_password_file(host, authority, tmp_path, cleanup):
    gateway = host(knox, tls=certified(authority))
    (tmp_path / "password").write_bytes(f"{PASSWORD}\r\n".encode("utf-8-sig"))
    client = ConnectionSettings(
        resource_managers=[gateway.url + KNOX],
        user="analyst",
        password_file=str(tmp_path / "password"),
        ca_bundle=authority.path,
    ).make_client()
    cleanup.callback(client.close)

    assert read_scheduler(client) == SCHEDULER
    assert client.conf() == {}
    assert [(seen.path, seen.query) for seen in gateway.seen] == [
        (f"{KNOX}/v1/cluster/info", {}),
        (f"{KNOX}/v1/cluster/scheduler", {}),
    ]


@pytest.mark.parametrize("written", [PASSWORD, "s3cr%2Fet%23p%C3%A4%3Ass%40"])
def test_a_password_in_a_url_goes_to_that_host_alone(host, connect, written):
    gateway, other = host(knox), host(answering(503))
    client = connect(other, gateway.url.replace("//", f"//analyst:{written}@") + KNOX)
    assert read_scheduler(client) == SCHEDULER
    assert client.active_url == gateway.url + KNOX
    assert other.seen[0].headers["Authorization"] is None


@pytest.mark.parametrize(
    ("password", "advice"), [("", "requires authentication"), ("x", "rejected")]
)
def test_a_missing_or_wrong_password_is_tried_once(host, connect, password, advice):
    gateway = host(knox)
    error = failure(connect(gateway.url + KNOX, user="analyst", password=password))
    assert error.code == "authentication_failed"
    assert advice in error.message
    assert len(gateway.seen) == 1


def test_tls_failures_say_what_to_fix(host, connect, authority):
    secure = host(tls=certified(authority))
    untrusted = failure(connect(secure))
    assert untrusted.code == "tls_failed"
    assert "CapacityApp.ca_bundle" in untrusted.message

    misnamed = host(tls=certified(authority, "other.invalid"))
    assert "mismatch" in failure(connect(misnamed, ca_bundle=authority.path)).message
    assert "https://" in failure(connect(secure.url.replace("https", "http"))).message
    assert secure.seen == misnamed.seen == []


def test_a_drip_over_tls_ends_at_the_deadline(host, connect, authority):
    secure = host(hosts.dripping(b"HTTP/1.1 200 OK\r\nX:"), tls=certified(authority))
    client = connect(secure, ca_bundle=authority.path, deadline_seconds=0.5)
    assert failure(client).code == "timed_out"
    hosts.eventually(lambda: not hosts.our_threads())


def test_the_gateways_bundle_outranks_that_of_requests(host, authority, monkeypatch, cleanup):
    monkeypatch.setenv("GP_YARN_ENDPOINT", host(tls=certified(authority)).url)
    monkeypatch.setenv("GP_YARN_CERT_BUNDLE", authority.path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "/no/such/file")
    client = ConnectionSettings().make_client()
    cleanup.callback(client.close)
    assert read_scheduler(client) == SCHEDULER


@pytest.mark.parametrize("password", ["", PASSWORD])
def test_a_redirect_to_an_unconfigured_host_carries_no_credentials(
    host, connect, password, tmp_path, monkeypatch
):
    (tmp_path / "netrc").write_text("default login analyst password from-netrc\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    stranger = host()
    cookie = {"Set-Cookie": "hadoop.auth=token; Path=/"}
    info = answering(200, {"clusterInfo": {"haState": "STANDBY"}}, cookie)
    resting = host(hosts.only_at("/info", info, redirecting_to(stranger.url)))
    client = connect(resting, user="analyst", password=password)

    assert read_scheduler(client) == SCHEDULER
    assert client.active_url == stranger.url
    assert resting.seen[-1].headers["Cookie"] == "hadoop.auth=token"

    stranger.behaviour = answering(401, headers={"WWW-Authenticate": "Negotiate"})
    assert "add it to CapacityApp.resource_managers" in failure(client).message
    for seen in stranger.seen:
        assert (seen.query, seen.headers["Authorization"], seen.headers["Cookie"]) == (
            {},
            None,
            None,
        )


def test_only_one_redirect_to_the_same_api_is_followed(host, connect, authority):
    target = host()
    middle = host(standby(redirecting_to(target.url)))
    chained = host(standby(redirecting_to(middle.url)))
    login = host(answering(302, headers={"Location": f"{target.url}/login"}))
    downgrading = host(standby(redirecting_to(target.url)), tls=certified(authority))

    assert failure(connect(chained)).code == "standby"
    assert failure(connect(login)).code == "login_page"
    assert failure(connect(downgrading, ca_bundle=authority.path)).code == "standby"
    assert target.seen == []


def test_credentials_appear_in_no_message_log_or_repr(host, connect, dead_url, caplog):
    def echo(status):
        return lambda exchange: exchange.reply(status, f"{exchange.headers} {PASSWORD}".encode())

    caplog.set_level(logging.DEBUG)
    shown = []
    for url in [dead_url, "http://bad host", *(host(echo(code)).url for code in (200, 401, 500))]:
        settings = ConnectionSettings(
            resource_managers=[url.replace("//", f"//analyst:{PASSWORD}@")]
        )
        client = settings.make_client()
        error = failure(client)
        shown += [repr(settings), repr(vars(client)), *traceback.format_exception(error)]
        shown += [repr(vars(endpoint)) for endpoint in client._endpoints]

    everything = "\n".join([*shown, caplog.text])
    assert dead_url in everything
    assert "s3cr" not in everything
    assert BASIC.split()[1] not in everything


def test_the_proxy_is_used_except_for_this_machine(host, connect, dead_url, monkeypatch):
    proxy, local = host(), host()
    monkeypatch.setenv("no_proxy", "unrelated.invalid")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert read_scheduler(connect(local)) == SCHEDULER
    assert proxy.seen == []

    assert read_scheduler(connect("rm.invalid:8088")) == SCHEDULER
    assert proxy.seen[0].headers["Host"] == "rm.invalid:8088"
    proxy.behaviour = hosts.dripping(b"HTTP/1.1 200 OK\r\nX:")
    assert failure(connect("rm.invalid:8088", deadline_seconds=0.3)).code == "timed_out"

    monkeypatch.setenv("http_proxy", dead_url)
    assert "Add rm.invalid to no_proxy" in failure(connect("rm.invalid:8088")).message
