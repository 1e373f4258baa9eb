import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from jupyter_capacity.cli.main import main
from tests.support import hosts
from tests.support.hosts import answering, only_at, standby
from tests.support.policy_files import write_policy


@pytest.fixture
def configure(tmp_path):
    def write(**settings):
        settings.setdefault("policy_file", str(tmp_path / "policy.toml"))
        config = {"CapacityApp": {"deadline_seconds": 60, **settings}}
        (tmp_path / "jupyter/jupyter_server_config.json").write_text(json.dumps(config))

    write()
    return write


@pytest.fixture
def doctor(configure, capsys):
    """The findings that are not ok, as {(check, status): message}."""

    def run(*urls):
        status = main(["doctor", "--json", *(f"--url={url}" for url in urls)])
        report = json.loads(capsys.readouterr().out)
        found = {(each["check"], each["status"]): each["message"] for each in report["findings"]}
        assert report["ok"] == all(state != "failed" for _, state in found)
        assert status == (0 if report["ok"] else 1)
        return {key: message for key, message in found.items() if key[1] != "ok"}

    return run


def test_a_healthy_set_up(simulated_cluster, host, configure, tmp_path):
    resting = host(standby(answering(307)))
    configure(resource_managers=[resting.url, simulated_cluster.url])
    write_policy(tmp_path / "policy.toml", "threshold_percent = 80\n")
    command = [Path(sys.executable).with_name("jupyter"), "capacity", "doctor"]
    lines = subprocess.check_output(command, text=True).splitlines()

    assert {line.split()[0] for line in lines[:-2]} == {"ok"}
    assert [line.split()[:2] for line in lines[-2:]] == [
        ["skipped", "applications"],
        ["skipped", "drivers"],
    ]
    assert [line.split()[1] for line in lines[:6]] == [
        *("configuration", "reachability", "reachability"),
        *("authentication", "scheduler", "policy"),
    ]
    assert lines[1].endswith(f"{resting.url} is on standby.")
    assert "capacity scheduler of a simulated cluster" in lines[4]
    assert "threshold 80%" in lines[5]


def test_configuration_and_policy_faults_are_all_reported(doctor, configure, tmp_path):
    configure(resource_manager=["rm:8088"])
    write_policy(tmp_path / "policy.toml", "\ntreshold_percent = 80\n")
    found = doctor()
    assert "Did you mean resource_managers?" in found["configuration", "warning"]
    assert "HADOOP_CONF_DIR and YARN_CONF_DIR are not set" in found["configuration", "failed"]
    assert ("scheduler", "skipped") in found
    assert "Line 2" in found["policy", "failed"]

    assert "not a ResourceManager address" in doctor("ftp://rm")["configuration", "failed"]
    (tmp_path / "jupyter/jupyter_server_config.json").write_text("{")
    assert "jupyter_server_config.json" in doctor()["configuration", "failed"]


@pytest.mark.parametrize(
    ("behaviour", "check", "advice"),
    [
        (hosts.reset, "reachability", "https://"),
        (answering(401), "authentication", "CapacityApp.password_file"),
        (answering(200, b"<html>Sign in"), "authentication", "single sign-on"),
        (only_at("/scheduler", answering(403)), "authentication", "give this account access"),
        (only_at("/scheduler", answering(500)), "scheduler", "HTTP 500"),
        (standby(answering(307)), "scheduler", "every ResourceManager is configured"),
    ],
)
def test_a_failure_is_put_at_its_step(doctor, host, behaviour, check, advice):
    found = doctor(host(behaviour).url)
    assert [key for key in found if key[1] == "failed"] == [(check, "failed")]
    assert advice in found[check, "failed"]


def test_what_works_but_should_be_fixed_is_a_warning(doctor, host, dead_url):
    working = host()
    found = doctor(dead_url, working.url.replace("//", "//analyst:secret@"))
    assert {status for _, status in found} == {"warning"}
    assert "unencrypted" in found["configuration", "warning"]
    assert dead_url in found["reachability", "warning"]
    assert "/nodes" in found["scheduler", "warning"]
    assert "secret" not in str(found)

    found = doctor(host(standby(hosts.redirecting_to(working.url))).url)
    assert f"redirects to {working.url}" in found["reachability", "warning"]


def test_target_environments_are_started(doctor, configure, tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    paths = {"bare": str(tmp_path / "bare"), "gone": str(tmp_path / "gone"), "own": sys.executable}
    configure(target_environments=paths)
    found = doctor()
    assert found["environments", "warning"].startswith("bare: Python 3.")
    assert "cloudpickle" in found["environments", "warning"]
    assert found["environments", "failed"].startswith("gone: ")

    monkeypatch.setenv("JUPYTER_GATEWAY_URL", "http://gateway.invalid")
    assert [status for check, status in doctor() if check == "environments"] == ["skipped"]

    configure(target_environments={"kernel": sys.executable})
    assert "Choose another" in doctor()["environments", "failed"]
