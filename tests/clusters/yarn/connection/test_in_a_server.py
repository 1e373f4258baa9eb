"""What a user and an operator see of the connection, through a real Jupyter server."""

import json
import subprocess
import sys

import pytest
import requests

from jupyter_capacity.hub.configuration import load_settings
from tests.support.hosts import active, answering, eventually, is_listening, standby


@pytest.fixture
def serve(tmp_path, monkeypatch, cleanup):
    """Starts a server that logs to server.log, and returns a function that asks for a verdict."""
    runtime = tmp_path / "runtime"
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(runtime))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def start(**settings):
        config = {
            "ServerApp": {"ip": "127.0.0.1", "port": 0, "allow_root": True},
            "CapacityApp": {"refresh_seconds": 0, "deadline_seconds": 60, **settings},
        }
        (tmp_path / "jupyter/jupyter_server_config.json").write_text(json.dumps(config))
        log = cleanup.enter_context((tmp_path / "server.log").open("w"))
        command = [sys.executable, "-m", "jupyter_server", "--debug"]
        server = cleanup.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=log))
        cleanup.callback(server.kill)
        info_file = runtime / f"jpserver-{server.pid}.json"
        eventually(lambda: info_file.exists() and info_file.read_text().endswith("}"))
        info = json.loads(info_file.read_text())
        eventually(lambda: is_listening(info["port"]))
        return lambda: requests.post(
            f"{info['url']}capacity/v1/verdicts",
            json={"queue": "default"},
            headers={"Authorization": f"token {info['token']}"},
        ).json()

    return start


def test_a_broken_yarn_site_is_shown_and_stops_nothing(serve, tmp_path, monkeypatch):
    (tmp_path / "yarn-site.xml").write_text("<configuration><property>")
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    verdict = serve()()
    assert (verdict["outcome"], verdict["allowed"]) == ("unknown", True)
    assert verdict["code"] == "bad_configuration"
    assert "yarn-site.xml: it is not well-formed XML" in verdict["message"]
    assert "not well-formed XML" in (tmp_path / "server.log").read_text()


def test_failover_and_failure_show_no_password(serve, host, tmp_path):
    first, second = host(), host()
    ask = serve(resource_managers=[h.url.replace("//", "//me:s3cret@") for h in (first, second)])
    assert first.seen == second.seen == []
    assert ask()["outcome"] == "fits"

    first.behaviour, second.behaviour = standby(answering(307)), active
    assert ask()["outcome"] == "fits"
    assert "/scheduler" in second.paths

    second.behaviour = answering(401)
    verdict = ask()
    assert (verdict["outcome"], verdict["code"]) == ("unknown", "authentication_failed")
    log = (tmp_path / "server.log").read_text()
    assert second.url in log
    assert "s3cret" not in json.dumps(verdict) + log


def test_jupyter_lab_and_the_command_line_merge_the_files_alike(tmp_path):
    """Each file sets one setting fewer than the one that it should override."""
    files = ["lab_config", "capacity_config", "config", "server_config"]
    names = ["user", "password_file", "ca_bundle", "policy_file"]
    for rank, file in enumerate(files):
        section = dict.fromkeys(names[rank:], file)
        (tmp_path / f"jupyter/jupyter_{file}.json").write_text(json.dumps({"CapacityApp": section}))
    code = f"""
from jupyterlab.labapp import LabApp
server = LabApp.initialize_server(argv=["--ip=127.0.0.1", "--port=0"])
[app] = server.extension_manager.extension_apps["jupyter_capacity"]
print(*(getattr(app, name) for name in {names}))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    settings = load_settings()
    assert printed.split() == [getattr(settings, name) for name in names] == files
