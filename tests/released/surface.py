"""Prints the public surface of the product, found as a user's program would find it."""

import ast
import asyncio
import inspect
import json
import logging
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import threading
from pathlib import Path

import requests
import yaml
from jupyter_server.serverapp import ServerApp
from prometheus_client.parser import text_string_to_metric_families
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

import jupyter_capacity
from jupyter_capacity import testing
from scripts.generate_settings import has_fixed_default, own_settings
from tests.released.facts import to_text
from tests.released.schemas import Document

PACKAGE = Path(jupyter_capacity.__file__).parent
COMMAND = Path(sysconfig.get_path("scripts"), "jupyter-capacity")
PROTOCOL_METHODS = {"__enter__", "__exit__", "__bool__", "_repr_html_"}
REQUEST_VALUES = [None, True, 2, "2", 0.5, "8g", "client"]


def output_of(*command):
    return subprocess.check_output(command, text=True)


def literal(value):
    """To a caller, 30.0 is 30."""
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def signature(subject, function):
    parameters = inspect.signature(function).parameters.values()
    yield subject, ["callable"]
    for position, each in enumerate((each for each in parameters if each.name != "self"), 1):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield subject, [f"takes {each.kind.description} arguments"]
            continue
        name = f"argument {position if each.kind is each.POSITIONAL_ONLY else each.name}"
        facts = [] if each.kind is each.POSITIONAL_ONLY else ["by keyword"]
        if each.kind is not each.KEYWORD_ONLY:
            facts.append(f"at position {position}")
        if each.default is each.empty:
            yield subject, [f"needs {name}"]
        elif isinstance(each.default, str | int | float | tuple | None):
            facts.append(f"defaults to {literal(each.default)}")
        yield f"{subject} > {name}", facts


def members(subject, cls):
    names = set()
    for owner in cls.__mro__:
        if owner.__module__.startswith("jupyter_capacity."):
            names |= {*vars(owner), *inspect.get_annotations(owner)}
            # Some attributes exist only on an instance, and some only once a cluster has started.
            for node in ast.walk(ast.parse(inspect.getsource(owner))):
                match node:
                    case ast.Attribute(ast.Name("self"), name, ast.Store()):
                        names.add(name)
    for name in names:
        if name in PROTOCOL_METHODS or not name.startswith("_"):
            yield f"{subject} > {name}", []
            if inspect.isfunction(method := getattr(cls, name, None)):
                yield from signature(f"{subject} > {name}", method)


def exports(module):
    for name in module.__all__:
        subject, value = f"python {module.__name__}.{name}", getattr(module, name)
        if inspect.isclass(value):
            for base in value.__mro__[1:-1]:
                if base.__module__ == "builtins" or base.__name__ in module.__all__:
                    yield subject, [f"extends {base.__name__}"]
            yield subject, []
            yield from members(subject, value)
            if not (inspect.isabstract(value) or issubclass(value, Exception)):
                yield from signature(subject, value)
        elif callable(value):
            yield from signature(subject, value)
        else:
            yield subject, [f"is {value if isinstance(value, int) else type(value).__name__}"]


def function_report():
    lock = threading.Lock()
    report = jupyter_capacity.check_function(lambda: lock)
    data = report.to_dict()
    for subject, value, keys in [
        ("python report", report, data),
        ("python report's problem", report.problems[0], data["problems"][0]),
    ]:
        yield from members(subject, type(value))
        yield from ((f"{subject} > key {key}", []) for key in keys)


def fixtures():
    plugin = "jupyter_capacity.testing.fixtures"
    listing = output_of(sys.executable, "-m", "pytest", "--fixtures", "-p", plugin)
    for name, scope in re.findall(r"(?m)^(\w+)(?: \[(.+)\])? -- .*jupyter_capacity/test", listing):
        yield f"fixture {name}", [f"has {scope or 'function scope'}"]


def flags(subject, help_text):
    yield subject, []
    for spellings in re.findall(r"(?m)^  (-\S+(?: \S+)*)", help_text):
        has_value = not spellings.split()[-1].startswith("-")
        for flag in re.findall(r"(?<!\S)-[\w-]+", spellings):
            yield f"{subject} > {flag}", ["takes a value" if has_value else "takes no value"]


def magic():
    code = "print(get_ipython().find_line_magic('check_function').__doc__)"
    help_text = output_of(sys.executable, "-m", "IPython", "--ext=jupyter_capacity", "-c", code)
    yield from flags("magic %check_function", help_text)


def command_line():
    overview = output_of(COMMAND, "--help")
    yield from flags("command", overview)
    for name in re.findall(r"(?m)^    ([a-z-]+)(?:  |$)", overview):
        yield from flags(f"command > {name}", output_of(COMMAND, name, "--help"))


def settings():
    for name, trait in own_settings().items():
        yield f"setting {name}", [f"is {type(trait).__name__}"]
        if has_fixed_default(name):
            yield f"setting {name}", [f"defaults to {literal(trait.default())}"]


def frontend():
    for file in (PACKAGE.parent / "src").rglob("*.ts*"):
        if "__tests__" not in file.parts:
            # The names of polls have the same prefix as the ids of plugins and commands.
            ids = re.findall(r"(?<!name: )'(jupyter-capacity:[a-z-]+)'", file.read_text("utf-8"))
            yield from ((f"frontend id {each}", []) for each in ids)


def replies(url):
    """What only a running server shows: policy defaults, accepted request fields and metrics."""
    with requests.Session() as http:
        http.trust_env = False
        http.headers["Authorization"] = "token secret"
        for key, value in http.get(f"{url}/capacity/v1/policy").json().items():
            yield f"policy key {key}", [f"defaults to {literal(value)}"]

        # Every field has a flag of the same name.
        for flag in set(re.findall(r"--([a-z-]+)", output_of(COMMAND, "check", "--help"))):
            field = flag.replace("-", "_")
            for value in REQUEST_VALUES:
                if http.post(f"{url}/capacity/v1/verdicts", json={"queue": "etl", field: value}).ok:
                    yield f"request field {field}", [f"takes {json.dumps(value)}"]

        # A metric shows its labels once it has counted something: here a save and a refusal.
        http.put(f"{url}/capacity/v1/policy", json={"note": "New"}, headers={"If-Match": "*"})
        http.post(f"{url}/api/kernels", json={"capacity": {"queue": "retired"}})
        for family in text_string_to_metric_families(http.get(f"{url}/metrics").text):
            for name, labels, *_ in family.samples:
                if name.startswith("jupyter_capacity_") and not name.endswith("_created"):
                    yield f"metric {name}", [f"is a {family.type}"]
                    yield f"metric {name}", [f"has label {label}" for label in labels]


async def running_server(cluster):
    server = ServerApp.instance(jpserver_extensions={"jupyter_capacity": True})
    server.config.IdentityProvider.token = "secret"
    server.config.CapacityApp.resource_managers = [cluster.url]
    server.config.CapacityApp.policy_file = "policy.toml"
    server.initialize([], find_extensions=False, new_httpserver=False)
    [socket] = bind_sockets(0, "127.0.0.1")
    HTTPServer(server.web_app).add_socket(socket)
    found = await asyncio.to_thread(list, replies(f"http://127.0.0.1:{socket.getsockname()[1]}"))
    events = server.event_logger.schemas
    for event in events.schema_ids:
        if "/jupyter_capacity/" in event:
            schema = json.loads(repr(events.get(event)))
            found += Document(schema).fields(f"event {event}", schema, is_reply=True)
    return found


def surface():
    yield from exports(jupyter_capacity)
    yield from exports(testing)
    for part in (function_report, fixtures, magic, command_line, settings, frontend):
        yield from part()
    yield from Document(yaml.safe_load((PACKAGE / "server/openapi.yaml").read_bytes())).routes()
    with testing.SimulatedCluster() as cluster:
        yield from asyncio.run(running_server(cluster))


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # The server would log each value that it rejects.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        # The account's own configuration must not change what is found.
        os.environ.update(JUPYTER_NO_CONFIG="1", JUPYTER_RUNTIME_DIR=scratch, IPYTHONDIR=scratch)
        os.environ.update(NO_COLOR="1", COLUMNS="100", PYTEST_ADDOPTS="")
        print(to_text(surface()), end="")
