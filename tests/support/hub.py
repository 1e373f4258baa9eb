"""A real JupyterHub with its proxy, the service and users' servers, each in its own process."""

import json
import os
import re
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import requests

from jupyter_capacity.hub.messages import PROTOCOL, PROTOCOL_HEADER
from jupyter_capacity.testing import wait_until
from tests.support.harness import PROBE, check_against_openapi
from tests.support.policy_files import write_policy

CONFIG = Path(__file__).with_name("jupyterhub_config.py")
SIX = [f"user{number}" for number in range(1, 7)]


def at_once(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def call(method, url, token, body=None, headers=None):
    headers = {"Authorization": f"token {token}", **(headers or {})}
    reply = requests.request(method, url, json=body, headers=headers, timeout=120)
    is_json = reply.content and "json" in reply.headers.get("Content-Type", "")
    parsed = reply.json() if is_json else None
    return SimpleNamespace(
        status=reply.status_code, headers=reply.headers, body=parsed, content=reply.content
    )


class Hub:
    def __init__(self, home, resource_manager, **choices):
        self.home, self.token = home, secrets.token_hex()
        self.policy_file = home / "capacity_policy.toml"
        choices |= {"resource_manager": resource_manager, "token": self.token}
        (home / "hub.json").write_text(json.dumps(choices))
        (home / "kernels" / "probe").mkdir(parents=True)
        spec = {"argv": PROBE, "display_name": "probe", "language": "none"}
        (home / "kernels" / "probe" / "kernel.json").write_text(json.dumps(spec))
        self.set_policy()
        self._children = set()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        for child in self._children:
            with suppress(psutil.NoSuchProcess):
                child.kill()

    @property
    def log(self):
        return (self.home / "log").read_text()

    def start(self):
        starts = self.log.count("now running at") if (self.home / "log").exists() else 0
        environment = {k: v for k, v in os.environ.items() if not re.match("JUPYTER|HADOOP_", k)}
        with (self.home / "log").open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "jupyterhub", "-f", CONFIG],
                cwd=self.home,
                env=environment,
                stdout=log,
                stderr=log,
            )

        def is_running():
            assert self.process.poll() is None, self.log
            return self.log.count("now running at") > starts

        wait_until(is_running, "the Hub to start")
        self.url, _, self.hub_url, self.own_service_url = json.loads(
            (self.home / "hub.json").read_text()
        )["urls"]
        self.service_url = f"{self.url}/services/capacity/"

    def stop(self):
        if self.process.poll() is None:
            self._children |= set(psutil.Process(self.process.pid).children(recursive=True))
            self.process.terminate()
            self.process.wait()

    def api(self, method, path, body=None):
        reply = call(method, f"{self.hub_url}/hub/api/{path}", self.token, body)
        assert reply.status < 400, reply
        return reply.body

    def token_of(self, name, *scopes):
        return self.api("POST", f"users/{name}/tokens", {"scopes": scopes} if scopes else {})[
            "token"
        ]

    def spawn(self, *names):
        at_once(lambda name: self.api("POST", f"users/{name}/server"), names)
        for name in names:
            wait_until(lambda n=name: self.api("GET", f"users/{n}")["server"], "a user's server")
        return [User(self, name) for name in names]

    def set_policy(self, text="", wait_seconds=0):
        write_policy(self.policy_file, f"wait_seconds = {wait_seconds}\n{text}")

    def service(self):
        """Its process, if it has one now."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if "jupyter_capacity" in child.cmdline():
                    return child
        return None

    def verb(self, token, name, body=None, **headers):
        """As a server calls the service."""
        headers = {PROTOCOL_HEADER: PROTOCOL, **headers}
        return call("POST", f"{self.service_url}admission/v1/{name}", token, body or {}, headers)


class User:
    """Calls a user's server, as its owner unless given another's token."""

    def __init__(self, hub, name, token=None):
        self.name, self.url = name, f"{hub.url}/user/{name}/"
        self.token = token or hub.token_of(name, f"access:servers!user={name}")
        self._hub = hub

    def fetch(self, method, path, body=None, **headers):
        reply = call(method, self.url + path, self.token, body, headers)
        check_against_openapi(method, path.partition("?")[0], reply)
        return reply

    def get(self, route):
        reply = self.fetch("GET", f"capacity/v1/{route}")
        assert reply.status == 200, reply
        return reply.body

    def verdict(self, pick):
        return self.fetch("POST", "capacity/v1/verdicts", pick).body

    def start(self, pick, name="probe"):
        return self.fetch("POST", "api/kernels", {"name": name, "capacity": pick})

    def join(self, pick):
        return self.fetch("POST", "capacity/v1/waits", pick).body

    def poll(self, wait):
        now = self.get(f"waits/{wait['id']}")
        return now["state"], now["position"]

    def leave(self, wait):
        assert self.fetch("DELETE", f"capacity/v1/waits/{wait['id']}").status == 204

    def save(self, policy):
        return self.fetch("PUT", "capacity/v1/policy", policy, **{"If-Match": "*"})

    def end_kernels(self):
        for kernel in self.fetch("GET", "api/kernels").body:
            self.fetch("DELETE", f"api/kernels/{kernel['id']}")

    def environment(self):
        """What the Hub gave the server, and so its terminals."""
        pid = self._hub.api("GET", f"users/{self.name}")["servers"][""]["state"]["pid"]
        return psutil.Process(pid).environ()

    def run(self, *words, **variables):
        return subprocess.run(
            [sys.executable, *words],
            env=self.environment() | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
