"""`jupyter capacity demo --hub`: a JupyterHub on loopback with the service, and busy colleagues."""

import argparse
import asyncio
import json
import os
import random
import secrets
import shutil
import signal
import socket
import sys
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from jupyter_capacity.admission.interface import Caller, Inquiry, NotAdmitted, for_program
from jupyter_capacity.cli.demo_files import add_examples, kept_folder, say_where
from jupyter_capacity.cli.output import say
from jupyter_capacity.hub.client.admissions import RemoteAdmissions
from jupyter_capacity.hub.settings import SERVICE_URL_VARIABLE, CapacitySettings
from jupyter_capacity.hub.standalone import UNHEARD
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.records.state import State
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import GIB, Cluster, ControlError, Resources

COLLEAGUES_QUEUE = "sandbox"
_VISITORS = ("admin", "analyst", "scientist")
_COLLEAGUES = tuple(f"colleague{number}" for number in range(1, 6))
# Three of these fill the queue.
_JOB = Job(parse_request({"queue": COLLEAGUES_QUEUE, "executors": 2, "executor_memory": "8g"}))
_PREFIX = "/services/capacity/"
_PROXY = "configurable-http-proxy"
_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])


def check_installed() -> None:
    if not (find_spec("jupyterhub") and shutil.which(_PROXY, path=_PATH)):
        raise CapacityError("demo_failed", f"Run: pip install 'jupyter-capacity[hub]' {_PROXY}")


def serve(cluster: Cluster, scratch: Path, arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="jupyter capacity demo --hub", allow_abbrev=False)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--no-browser", action="store_true")
    args = parser.parse_args([word for word in arguments if word != "--"])
    url, password = f"http://127.0.0.1:{args.port}", secrets.token_hex(4)
    tokens = {name: secrets.token_hex() for name in _COLLEAGUES}
    homes, policy = kept_folder("homes"), kept_folder() / "policy.toml"
    for name in _VISITORS:
        add_examples(kept_folder("homes", name), ["demo.ipynb"])
    settings = {
        "resource_managers": [cluster.url],
        "policy_file": str(policy),
        "state_file": str(scratch / "state.sqlite"),
        "admin_groups": ["platform"],
        "yarn_users": {name: name for name in _VISITORS},  # They share one Unix account here.
    }
    (scratch / "capacity.json").write_text(json.dumps({"CapacityApp": settings}))
    (scratch / "hub.json").write_text(json.dumps(_hub_config(url, password, tokens, homes)))

    def welcome() -> None:
        say(f"The Hub is at {url}. Log in as {', '.join(_VISITORS)}; the password is {password}.")
        say(f"Five simulated colleagues take turns on the queue {COLLEAGUES_QUEUE}.")
        say("As admin, see them under Settings > Cluster Policy.")
        if not args.no_browser:
            webbrowser.open(url)

    with say_where(homes, policy):
        asyncio.run(_run(cluster, scratch, url + _PREFIX, tokens, welcome))


def _hub_config(url: str, password: str, tokens: dict[str, str], homes: Path) -> object:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        proxy_api, hub_api, service = (f"http://127.0.0.1:{e.getsockname()[1]}" for e in sockets)
    access = "access:services!service=capacity"
    command = [sys.executable, "-m", "jupyter_capacity", "service", "--config", "capacity.json"]
    hadoop = {name: os.environ[name] for name in ["HADOOP_CONF_DIR"] if name in os.environ}
    return {
        "JupyterHub": {
            "bind_url": url,
            "hub_bind_url": hub_api,
            "log_level": "WARN",
            "authenticator_class": "shared-password",
            "spawner_class": "simple",
            "api_tokens": {token: name for name, token in tokens.items()},
            "load_groups": {"platform": {"users": ["admin"]}},
            "load_roles": [{"name": "user", "scopes": ["self", access]}],
            "services": [
                {
                    "name": "capacity",
                    "url": service,
                    "command": command,
                    "environment": hadoop,
                    "display": False,
                }
            ],
        },
        "ConfigurableHTTPProxy": {"api_url": proxy_api, "log_level": "error"},
        "Authenticator": {"allowed_users": [*_VISITORS, *tokens]},
        "SharedPasswordAuthenticator": {"user_password": password},
        "SimpleLocalProcessSpawner": {"home_dir_template": str(homes / "{username}")},
        "Spawner": {
            "ip": "127.0.0.1",
            "cmd": [sys.executable, "-m", "jupyterhub.singleuser"],
            "args": ["--allow-root", "--log-level=WARN"],
            "server_token_scopes": ["users:activity!user", "access:servers!server", access],
            "environment": {SERVICE_URL_VARIABLE: url + _PREFIX, **hadoop},
        },
    }


async def _run(
    cluster: Cluster, scratch: Path, url: str, tokens: dict[str, str], welcome: Callable[[], None]
) -> None:
    """Until a signal to stop."""
    hub = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "jupyterhub", "-f", "hub.json"),
        cwd=scratch,
        env=os.environ | {"PATH": _PATH},
        start_new_session=True,  # Ctrl-C would stop its proxy before it could.
    )
    children: set[psutil.Process] = set()

    def stop() -> None:
        with suppress(ProcessLookupError, psutil.NoSuchProcess):
            children.update(psutil.Process(hub.pid).children(recursive=True))
            hub.terminate()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    colleagues = asyncio.create_task(_keep_busy(cluster, url, tokens, welcome))
    status = await hub.wait()
    colleagues.cancel()
    await asyncio.wait([colleagues])
    # A Hub that is stopped while it starts leaves its proxy and its services running.
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.terminate()
    if status > 0:
        raise CapacityError("demo_failed", "JupyterHub has stopped; its log is above.")


async def _keep_busy(
    cluster: Cluster, url: str, tokens: dict[str, str], welcome: Callable[[], None]
) -> None:
    settings = CapacitySettings(service_url=url, resource_managers=[], log=UNHEARD)
    colleagues = {
        name: RemoteAdmissions(settings.open_cluster(), State(None, 0, UNHEARD), settings, token)
        for name, token in tokens.items()
    }
    try:
        link = colleagues[_COLLEAGUES[0]].link
        while link.profile is None:  # The proxy gets its routes last.
            await asyncio.sleep(2)
            await link.probe()
        welcome()
        await asyncio.gather(*(_work(cluster, *each) for each in colleagues.items()))
    finally:
        await asyncio.gather(*(each.close() for each in colleagues.values()))


async def _work(cluster: Cluster, name: str, admissions: RemoteAdmissions) -> None:
    """Starts a job, or else waits in line for it, again and again."""
    caller, inquiry = Caller(name, name), Inquiry(_JOB, "python3", wait_seconds=0)
    while True:
        with suppress(CapacityError, ControlError):
            try:
                admission = await admissions.admit(caller, inquiry)
            except NotAdmitted:
                admission = await admissions.admit(caller, for_program(inquiry, None))
            await asyncio.sleep(random.uniform(5, 10))  # As Spark takes to submit.
            job = await asyncio.to_thread(
                cluster.submit,
                COLLEAGUES_QUEUE,
                user=name,
                executor=Resources(9 * GIB, 1),
                executors=2,
                tags=[admission.tag],
            )
            await asyncio.sleep(random.uniform(20, 40))
            await asyncio.to_thread(job.kill)
        await asyncio.sleep(random.uniform(3, 10))
