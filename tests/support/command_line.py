"""Fixtures for what reads the operator's configuration without a server."""

import json
import shlex
from typing import NamedTuple

import pytest

from jupyter_capacity.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def policy_file(simulated_cluster, tmp_path, monkeypatch):
    """Configures the cluster and a policy file as a server's operator would."""
    path = tmp_path / "policy.toml"
    settings = {"resource_managers": [simulated_cluster.url], "policy_file": str(path)}
    (tmp_path / "jupyter_server_config.json").write_text(json.dumps({"CapacityApp": settings}))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(tmp_path))
    monkeypatch.setenv("HADOOP_USER_NAME", "analyst")
    return path


@pytest.fixture
def run(policy_file, capfd):
    def run(line):
        return Result(main(shlex.split(line)), *capfd.readouterr())

    return run
