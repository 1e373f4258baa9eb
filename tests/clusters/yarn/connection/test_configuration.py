import json
import socket
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_capacity.clusters.yarn.connection.address import parse_address
from jupyter_capacity.clusters.yarn.connection.hadoop_conf import HadoopConf
from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings
from jupyter_capacity.hub.configuration import load_settings
from jupyter_capacity.model.errors import ClusterError

RM = "yarn.resourcemanager"
XI = 'xmlns:xi="http://www.w3.org/2001/XInclude"'
HA = {f"{RM}.ha.enabled": "true", f"{RM}.ha.rm-ids": " rm1,\n rm2, "}
PAIR = HA | {f"{RM}.hostname.rm1": "one", f"{RM}.webapp.address.rm2": "\n  two:9000\n"}
PAIR_URLS = ["http://one:8088", "http://two:9000"]
HTTPS = {"yarn.http.policy": "HTTPS_ONLY"}


def site(settings, extra=""):
    properties = "".join(
        f"<property>\n<name> {name} </name>\n<value>{value}</value>\n</property>\n"
        for name, value in settings.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<?xml-stylesheet href="configuration.xsl"?>\n'
        f"<!-- café -->\n<configuration {XI}>\n{properties}{extra}</configuration>\n"
    )


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*args, **kwargs):
        pytest.fail("Reading the configuration used the network.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


@pytest.fixture
def client_from(tmp_path, monkeypatch):
    def make(content):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "yarn-site.xml").write_bytes(data)
        monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
        return ConnectionSettings().make_client()

    return make


def complaint(client):
    with pytest.raises(ClusterError) as raised:
        client.get("/scheduler")
    assert raised.value.code == "bad_configuration"
    return raised.value.message


@pytest.mark.parametrize(
    ("settings", "urls"),
    [
        ({f"{RM}.hostname": "rm"}, ["http://rm:8088"]),
        ({f"{RM}.address": "rm:8032"}, ["http://rm:8088"]),
        ({f"{RM}.webapp.address": "[fd00::1]:80"}, ["http://[fd00::1]:80"]),
        ({f"{RM}.hostname": "rm", f"{RM}.webapp.address": "0.0.0.0:80"}, ["http://rm:80"]),
        ({f"{RM}.webapp.address": f"${{{RM}.hostname}}:80"}, ["http://localhost:80"]),
        (HTTPS | {f"{RM}.webapp.address": "rm:8088"}, ["https://rm:8090"]),
        (HTTPS | {f"{RM}.webapp.https.address": "rm:443"}, ["https://rm:443"]),
        (HTTPS | PAIR, ["https://one:8090", "https://two:8090"]),
        (PAIR | {f"{RM}.hostname": "ignored"}, PAIR_URLS),
        (PAIR | {f"{RM}.ha.enabled": "False", f"{RM}.hostname": "rm"}, ["http://rm:8088"]),
        (
            PAIR | {f"{RM}.ha.rm-ids": "rm1,rm2,rm3", f"{RM}.address.rm3": "three:8032"},
            [*PAIR_URLS, "http://three:8088"],
        ),
        (
            {f"{RM}.hostname": "${a}.${env.SITE}${env.UNSET:-.org}", "a": "${${b}}", "b": "c"}
            | {"c": "rm", "unrelated": "${nothing}"},
            ["http://rm.example.org:8088"],
        ),
    ],
)
def test_addresses_come_from_yarn_site(client_from, monkeypatch, settings, urls):
    monkeypatch.setenv("SITE", "example")
    assert client_from(site(settings)).urls == urls


def saved(encoding, declared, word="café", start=""):
    text = start + site(PAIR | {"word": "café"}).replace("UTF-8", declared or "")
    return text.replace(' encoding=""', "").replace("café", word).encode(encoding)


# The two groups are those of the Configuration class in Hadoop 3.4.2.
READ_BY_HADOOP = {
    "UTF-8 with a mark": ("utf-8-sig", "UTF-8", "café"),
    "UTF-8 by another name": ("utf-8", "utf8", "café"),
    "UTF-16": ("utf-16", "UTF-16", "café"),
    "UTF-16 with only a mark": ("utf-16", None, "café"),
    "UTF-16 with no mark": ("utf-16-be", "UTF-16", "café"),
    "UTF-32": ("utf-32", "UTF-32", "café"),
    "UTF-32 with no mark": ("utf-32-be", "UTF-32BE", "café"),
    "Latin-1": ("latin-1", "ISO-8859-1", "café"),
    "Windows-1252": ("cp1252", "windows-1252", "café€"),
    "GBK": ("gbk", "GBK", "集群"),
    "Shift JIS": ("shift_jis", "Shift_JIS", "設定"),
}
REFUSED_BY_HADOOP = {
    "Windows-1252 declared as UTF-8": (saved("cp1252", "UTF-8"), "line 3", "that it declares"),
    "Windows-1252 undeclared": (saved("cp1252", None), "line 3", "UTF-8 if none"),
    "UTF-16 declared as UTF-8": (saved("utf-16", "UTF-8"), "is incorrect", "Save it as UTF-8"),
    "UTF-8 declared as UTF-16": (saved("utf-8", "UTF-16"), "is incorrect", "Save it as UTF-8"),
    "UTF-16 declared as GBK": (saved("utf-16", "GBK"), "its encoding", "Save it as UTF-8"),
    "unknown": (saved("utf-8", "klingon"), "unknown encoding: klingon", "Save it as UTF-8"),
    "blank line first": (saved("utf-8", "UTF-8", start="\n  "), "not at start", "blank lines"),
}


@pytest.mark.parametrize("saving", READ_BY_HADOOP)
def test_files_that_hadoop_reads_are_read_alike(client_from, tmp_path, saving):
    encoding, declared, word = READ_BY_HADOOP[saving]
    assert client_from(saved(encoding, declared, word)).urls == PAIR_URLS
    assert HadoopConf(tmp_path / "yarn-site.xml").get("word") == word


@pytest.mark.parametrize(
    "content",
    [
        site(PAIR).replace("\n", "\r\n"),
        "\n  " + site(PAIR).partition("\n")[2],
        saved("utf-8-sig", "GBK", "集群的"),
        saved("utf-8", "windows-1252", "Á"),
    ],
    ids=["CRLF", "blank line and no declaration", "UTF-8 as GBK", "UTF-8 as Windows-1252"],
)
def test_slips_that_hadoop_forgives_are_forgiven(client_from, content):
    assert client_from(content).urls == PAIR_URLS


@pytest.mark.parametrize("saving", REFUSED_BY_HADOOP)
def test_files_that_hadoop_refuses_get_the_cause_and_the_fix(client_from, saving):
    content, cause, fix = REFUSED_BY_HADOOP[saving]
    message = complaint(client_from(content))
    assert cause in message
    assert fix in message


def test_includes_core_site_and_final_values(client_from, tmp_path):
    (tmp_path / "core-site.xml").write_text(site({"first": "one"}), encoding="utf-8")
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/ha.xml").write_text(
        site(HA, '<xi:include href="rm1.xml"/>').replace("UTF-8", "UTF-16"), "utf-16"
    )
    (tmp_path / "parts/rm1.xml").write_text(
        f'<property name="{RM}.hostname.rm1" value="${{first}}" final="true"/>'
    )
    extra = f"""<xi:include href="{tmp_path.as_uri()}/parts/ha.xml"/>
        <xi:include href="absent.xml"><xi:fallback>
          <property><name>{RM}.webapp.address.rm2</name><value>two:9000</value></property>
        </xi:fallback></xi:include>
        <property><name>{RM}.hostname.rm1</name><value>overruled</value></property>
        <property><name>valueless</name></property><property/>"""
    assert client_from(site({f"{RM}.webapp.address.rm2": "replaced:1"}, extra)).urls == PAIR_URLS


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BROKEN = {
    "empty": ("", "not well-formed"),
    "cut short": (site(PAIR)[:-10], "line 24"),
    "binary": (bytes(range(256)), "not well-formed"),
    "entity bomb": (f'<!DOCTYPE c [<!ENTITY e0 "x">{ENTITIES}]><c>&e9;</c>', "XML entities"),
    "external entity": ('<!DOCTYPE c [<!ENTITY e SYSTEM "other.xml">]><c>&e;</c>', "XML entities"),
    "huge": (site({"a": "x" * 5_000_000}), "larger than 4 MiB"),
    "deep": ("<a>" * 5000 + "</a>" * 5000, "nested too deeply"),
    "includes itself": (site({}, '<xi:include href="yarn-site.xml"/>'), "includes itself"),
    "remote include": (site({}, '<xi:include href="http://rm.invalid/a"/>'), "not a local file"),
    "bad include": (site({}, '<xi:include href="file://[oops"/>'), "not a local file"),
    "circular": (site({f"{RM}.hostname": "${a}", "a": "${a}${a}"}), "circle"),
    "unset reference": (site({f"{RM}.hostname": "${master}"}), "${master}, which is not set"),
    "ids only": (site(HA), f"Set {RM}.hostname.rm1"),
    "template": (site({f"{RM}.hostname": "{{ master }}"}), "not a ResourceManager address"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_file_is_reported_when_the_cluster_is_asked(client_from, case):
    content, cause = BROKEN[case]
    assert cause in complaint(client_from(content))


def test_sources_in_order_of_precedence(client_from, monkeypatch, tmp_path):
    assert ConnectionSettings().make_client() is None
    assert client_from(site({})) is None
    client_from(site(PAIR))
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "absent"))
    monkeypatch.setenv("YARN_CONF_DIR", str(tmp_path))
    assert ConnectionSettings().resource_managers == PAIR_URLS

    for prefix in ("GP", "EG"):
        monkeypatch.setenv(f"{prefix}_YARN_ENDPOINT", f"http://{prefix}1:8088/ws/v1/cluster")
        monkeypatch.setenv(f"{prefix}_ALT_YARN_ENDPOINT", f"{prefix}2:8088")
        urls = [f"http://{prefix.lower()}{number}:8088" for number in (1, 2)]
        assert ConnectionSettings().make_client().urls == urls

    assert ConnectionSettings(resource_managers=["a", "http://a/"]).make_client().urls == [
        "http://a"
    ]
    assert ConnectionSettings(resource_managers=[]).make_client() is None


@pytest.mark.parametrize(
    ("setting", "content", "cause"),
    [
        ("ca_bundle", None, "No such file"),
        ("ca_bundle", "not a certificate", "Export it as PEM"),
        ("password_file", None, "No such file"),
        ("password_file", "", "the password alone"),
        ("password_file", "analyst\nsecret\n", "the password alone"),
    ],
)
def test_a_bad_file_setting_is_reported(tmp_path, setting, content, cause):
    if content is not None:
        (tmp_path / "file").write_text(content)
    settings = ConnectionSettings(resource_managers=["https://rm"], **{setting: f"{tmp_path}/file"})
    assert cause in complaint(settings.make_client())


@pytest.mark.parametrize(
    ("written", "api_url"),
    [
        (" RM:8088 ", "http://rm:8088/ws/v1/cluster"),
        ("HTTPS://rm/", "https://rm/ws/v1/cluster"),
        ("http://rm/ws/v1/cluster/", "http://rm/ws/v1/cluster"),
        ("http://rm/cluster/scheduler?openQueues=a", "http://rm/ws/v1/cluster"),
        ("http://rm/ui2/#/yarn-queues", "http://rm/ws/v1/cluster"),
        ("http://cluster", "http://cluster/ws/v1/cluster"),
        ("https://knox/gateway/prod/yarn", "https://knox/gateway/prod/yarn/ws/v1/cluster"),
        ("https://knox/g/p/resourcemanager/", "https://knox/g/p/resourcemanager/v1/cluster"),
        ("https://knox/g/p/resourcemanager/v1", "https://knox/g/p/resourcemanager/v1/cluster"),
        ("http://web/resourcemanager/ws/v1", "http://web/resourcemanager/ws/v1/cluster"),
    ],
)
def test_urls_as_people_write_them(written, api_url):
    assert parse_address(written).api_url == api_url


@pytest.mark.parametrize("written", ["", "ftp://rm", "rm:port", "rm:99999", "a:1,b:1", "http://[x"])
def test_a_bad_url_is_refused(written):
    with pytest.raises(ClusterError, match="is not a ResourceManager address"):
        parse_address(written)


@given(st.text(), st.text())
def test_no_url_crashes_or_shows_its_password(password, rest):
    try:
        shown = repr(parse_address(f"http://analyst:hidden{password}@{rest}"))
    except ClusterError as error:
        shown = error.message
    assert "analyst:hidden" not in shown


def test_the_command_line_reads_the_servers_configuration(tmp_path):
    directory = tmp_path / "jupyter"
    (directory / "jupyter_server_config.py").write_text(
        "c.CapacityApp.resource_managers.append('rm:8088')\nc.CapacityApp.deadline_seconds = 3\n"
    )
    (directory / "jupyter_lab_config.json").write_text(
        json.dumps({"CapacityApp": {"user": "analyst", "policy_file": "/etc/policy.toml"}})
    )
    settings = load_settings()
    assert settings.require_cluster().addresses == ["http://rm:8088"]
    assert (settings.user, settings.deadline_seconds) == ("analyst", 3)
    assert settings.policy_file == "/etc/policy.toml"
    assert load_settings(["a", "b"]).require_cluster().addresses == ["http://a", "http://b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "No cluster is configured"),
        ("c.CapacityApp.user = 'secret", "jupyter_server_config.py (SyntaxError"),
        ("c.CapacityApp.resource_managers = {'secret': 1}", "CapacityApp.resource_managers"),
        ("c.CapacityApp.deadline_seconds = -1", "CapacityApp.deadline_seconds"),
    ],
)
def test_the_command_line_reports_a_bad_configuration(tmp_path, line, cause):
    (tmp_path / "jupyter/jupyter_server_config.py").write_text(line)
    with pytest.raises(ClusterError) as raised:
        load_settings().require_cluster()
    assert cause in raised.value.message
    assert "secret" not in raised.value.message


def test_the_command_line_settings_load_no_server():
    code = "import sys, jupyter_capacity.hub.standalone; sys.exit('tornado' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
