"""A service that the Hub does not manage, and the product's client of it in this process."""

import asyncio
import codecs
import json
import logging
import os
import secrets
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import pytest
import requests

from jupyter_capacity.admission.interface import Caller, Inquiry, NotAdmitted
from jupyter_capacity.cli.doctor_service import service_findings
from jupyter_capacity.hub.client import link
from jupyter_capacity.hub.client.admissions import RemoteAdmissions
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import wait_until
from tests.support.hub import call
from tests.support.policy_files import write_policy

CALLER = Caller("", "ignored")
THIRD = Inquiry(Job(parse_request({"queue": "sandbox", "executors": 2, "executor_memory": "8g"})))


class Service:
    def __init__(self, hub, cluster, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"http://127.0.0.1:{probe.getsockname()[1]}"
        self.url, self.hub, self.cluster = f"{address}/services/capacity/", hub, cluster
        self.folder, self.process = folder, None
        self._log_file = folder / f"{secrets.token_hex()}.log"
        self.variables = {
            "JUPYTERHUB_SERVICE_NAME": "capacity",
            "JUPYTERHUB_SERVICE_URL": address,
            "JUPYTERHUB_API_URL": f"{hub.hub_url}/hub/api",
        }

    def configure(self, policy="wait_seconds = 0", **settings):
        write_policy(self.folder / "capacity_policy.toml", policy)
        config = {"CapacityApp": {"resource_managers": [self.cluster.url], **settings}}
        (self.folder / "c.json").write_bytes(codecs.BOM_UTF8 + json.dumps(config).encode())

    def launch(self, config="c.json", *arguments):
        with self._log_file.open("w") as log:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "jupyter_capacity",
                    "service",
                    "--config",
                    config,
                    *arguments,
                ],
                cwd=self.folder,
                env=os.environ | self.variables,
                stderr=log,
            )

    def start(self, *arguments, **settings):
        self.configure(*arguments, **settings)
        self.launch()
        self.wait_until_serving()

    def wait_until_serving(self, is_serving=True):
        def answers():
            assert self.process.poll() is None, self.log
            with suppress(requests.ConnectionError):
                return requests.get(self.url, timeout=60).json()["serving"] == is_serving

        wait_until(answers, "the service")

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log_file.read_text()

    def get(self, name, route):
        return call("GET", f"{self.url}capacity/v1/{route}", self.hub.token_of(name)).body

    def metrics(self):
        return call("GET", f"{self.url}metrics", self.hub.token_of("admin")).content.decode()

    def doctor(self, name):
        """What it says that is not "ok"."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(link.TOKEN_VARIABLE, self.hub.token_of(name))
            findings = asyncio.run(service_findings(CapacitySettings(service_url=self.url)))
        return "\n".join(each.message for each in findings if each.status != "ok")

    def admits(self, *names):
        """Whether each of them may start."""

        async def start(name):
            async with self.server(name) as server:
                with suppress(NotAdmitted):
                    return (await server.admit(CALLER, THIRD)).verdict.code == "fits"
            return False

        return [asyncio.run(start(name)) for name in names]

    @asynccontextmanager
    async def server(self, name, reads_cluster=False):
        settings = CapacitySettings(
            service_url=self.url,
            state_file=str(self.folder / f"{name}.sqlite"),
            resource_managers=[self.cluster.url] * reads_cluster,
            refresh_seconds=0,
            log=logging.getLogger(name),
        )
        cluster, token = settings.open_cluster(), self.hub.token_of(name)
        admissions = RemoteAdmissions(cluster, settings.open_state(), settings, token)
        try:
            yield admissions
        finally:
            await admissions.close()
