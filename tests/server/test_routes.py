"""The routes as a client sees them. The harness holds each reply against the OpenAPI file."""

import asyncio
import re
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jupyter_server.auth import Authorizer
from openapi_spec_validator import validate

from jupyter_capacity.spark.request import Request
from tests.support.harness import OPENAPI

OPERATIONS = [
    (method.upper(), re.sub(r"{\w+}", "0", path)[1:])
    for path, operations in OPENAPI["paths"].items()
    for method in operations
    if path.startswith("/capacity") and method != "parameters"
]


class Readers(Authorizer):
    may_read = True

    async def is_authorized(self, handler, user, action, resource):
        return self.may_read and (action, resource) == ("read", "capacity")


def test_the_openapi_file_is_valid_and_lists_every_route(server):
    validate(OPENAPI)
    served = {
        (method.upper(), re.sub(r"\(.+?\)", "0", pattern)[1:])
        for pattern, _, given in server.app.handlers
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(getattr(given["route"], method, None), "operation")
    }
    assert served == set(OPERATIONS)


async def test_every_route_needs_a_login_and_the_authorizers_consent(start_server, cluster):
    server = start_server(ServerApp={"authorizer_class": Readers})
    assert (await server.verdict({"queue": "etl"}))["allowed"]
    assert (await server.fetch("POST", "capacity/v1/waits", {"queue": "etl"})).status == 403

    cluster.requests.clear()
    for method, path in OPERATIONS:
        body = {} if method in ("POST", "PUT") else None
        server.jupyter.authorizer.may_read = True
        assert (await server.fetch(method, path, body, token="wrong")).status == 403, path
        server.jupyter.authorizer.may_read = False
        assert (await server.fetch(method, path, body)).status == 403, path
    assert not cluster.requests


async def test_queues_are_judged_with_the_size_in_the_query(server, cluster):
    server.set_policy('default_queue = "adhoc"\n[[rules]]\nqueue = "root.etl"\nhidden = true')
    cluster.fill("sandbox", 50)
    plain = await server.queues("1766664000000")
    assert (plain["status"], plain["simulated"], plain["scheduler"]) == ("fresh", True, "capacity")
    assert (plain["default_queue"], plain["footprint"]) == ("root.analytics.adhoc", None)
    assert "root.etl" not in {row["queue"] for row in plain["queues"]}
    hidden = (await server.start_kernel({"queue": "etl"})).body["id"]
    assert (await server.pick_of(hidden))["row"]["queue"] == "root.etl"

    size = {"executors": 4, "executor_memory": "8 GiB", "executor_cores": 8}
    query = "&".join(f"{name}={quote(str(value))}" for name, value in size.items())
    sized = await server.queues(query)
    assert sized["footprint"] == {"memory_mib": 37 * 1024, "vcores": 33, "gpus": 0}
    assert {row["outcome"] for row in sized["queues"]} == {"fits", "partial", "never"}
    for row in sized["queues"]:
        verdict = await server.verdict(
            {"queue": row["queue"], "partition": row["partition"]} | size
        )
        for name in ("outcome", "allowed", "warning", "code", "executors_now", "preemption"):
            assert row[name] == verdict[name]
        assert sized["advice"] == verdict["advice"] != []

    bad = await server.fetch("GET", "capacity/v1/queues?executors=many")
    assert (bad.status, bad.body["field"]) == (400, "executors")


async def test_an_unchanged_poll_is_a_304_that_still_gives_the_age(server, cluster):
    etag = (await server.fetch("GET", "capacity/v1/queues")).headers["ETag"]
    idle_since = server.jupyter.web_app.last_activity()
    again = await server.fetch("GET", "capacity/v1/queues", headers={"If-None-Match": etag})
    assert (again.status, cluster.requests["/scheduler"]) == (304, 2)
    assert float(again.headers["Capacity-Age"]) >= 0
    assert server.jupyter.web_app.last_activity() == idle_since

    cluster.fill("sandbox")
    changed = await server.fetch("GET", "capacity/v1/queues", headers={"If-None-Match": etag})
    assert changed.status == 200


async def test_twenty_tabs_share_one_read_and_nobody_causes_none(start_server, cluster):
    server = start_server(CapacityApp={"refresh_seconds": 600})
    await server.fetch("GET", "api/kernels")
    assert not cluster.requests
    await asyncio.gather(*(server.queues(f"executors={tab % 7}") for tab in range(20)))
    await server.verdict({"queue": "etl"})
    assert cluster.requests["/scheduler"] == 1


async def test_a_pasted_command_becomes_a_request(server):
    command = "spark-submit --queue etl \\\r\n --num-executors=3 --executor-memory 4G job.py"
    request = (await server.fetch("POST", "capacity/v1/spark-submit", {"command": command})).body[
        "request"
    ]
    assert (request["queue"], request["executors"], request["executor_memory"]) == ("etl", 3, "4g")
    assert (await server.verdict(request))["executors_now"] == 3


@pytest.mark.parametrize("route", ["verdicts", "spark-submit", "waits", "starts"])
async def test_a_bad_body_is_400_and_says_why(server, route):
    for body, reason in [
        (b"", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b'{"queue": "etl", "executors": NaN}', "NaN"),
        (b'{"executors": %s}' % (b"9" * 5000), "not valid JSON"),
        (b"[]", "JSON object"),
        (b"[" * 200_000, "nested too deeply"),
        (b" " * 2**21, "limit of 1,048,576 bytes"),
    ]:
        reply = await server.fetch("POST", f"capacity/v1/{route}", body)
        assert (reply.status, reason in reply.body["message"]) == (400, True), reply


async def test_an_unknown_method_or_kernel_is_an_error_of_the_usual_shape(server):
    assert (await server.fetch("DELETE", "capacity/v1/queues")).body["code"] == "method_not_allowed"
    assert (await server.fetch("GET", "capacity/v1/kernels/0")).body["code"] == "no_such_kernel"


_TEXT = st.text(st.characters(), max_size=12) | st.sampled_from(["etl", "gpu", "8g", "3", "\ud800"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(0, 9) | st.floats() | _TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_TEXT, inner, max_size=2),
    max_leaves=3,
)
_NAMES = st.sampled_from([*Request.__struct_fields__, "wait_id", "command"])


def test_no_input_gives_a_500(server, jp_asyncio_loop):
    server.set_policy('when_unknown = "refuse"')

    async def send(fields_, text):
        escaped = quote(text, errors="surrogatepass", safe="")
        query = "&".join(
            f"{name}={quote(str(value), errors='surrogatepass')}" for name, value in fields_.items()
        )
        replies = [
            await server.fetch("GET", f"capacity/v1/queues?{query}"),
            await server.fetch("GET", f"capacity/v1/kernels/x{escaped}"),
            await server.fetch("GET", f"capacity/v1/waits/x{escaped}?hold={escaped}"),
            await server.fetch(
                "POST", f"capacity/v1/verdicts?kernel_name={escaped}", {"queue": "etl"} | fields_
            ),
            await server.fetch("POST", "capacity/v1/waits", {"queue": "retired"} | fields_),
            await server.fetch("POST", "capacity/v1/spark-submit", {"command": text} | fields_),
            await server.fetch("POST", "capacity/v1/starts", {"name": text, "capacity": fields_}),
            await server.start_session(fields_ | {"queue": "retired"}),
        ]
        assert max(reply.status for reply in replies) < 500, replies

    @settings(
        max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
    )
    @given(st.dictionaries(_NAMES, _VALUES, max_size=2), _TEXT)
    def check(fields_, text):
        jp_asyncio_loop.run_until_complete(send(fields_, text))

    check()
