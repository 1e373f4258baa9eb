"""Kernels that start somewhere else: behind Enterprise Gateway, or through its provisioners."""

import importlib.util
import json
import os

import pytest

from jupyter_capacity.spark.tags import detached_tag
from tests.support.gateway import enterprise_gateway, gateway_url  # noqa: F401
from tests.support.harness import eventually
from tests.support.requirements import require


async def test_kernels_behind_enterprise_gateway_are_gated_and_routed(
    start_server,
    cluster,
    gateway_url,  # noqa: F811
    enterprise_gateway,  # noqa: F811
):
    server = start_server(GatewayClient={"url": gateway_url, "allowed_envs": "PYSPARK_SUBMIT_ARGS"})
    decisions, ended = [], []
    server.app.admissions.state.decisions.observers.append(decisions.append)

    async def on_end(record):
        ended.append(record.tag)

    server.app.kernels.on_end.append(on_end)
    cluster.fill("sandbox")
    # When this fails, Jupyter has been mended and `_kernelspec` needs no case for gateways.
    assert "spec" not in await server.kernels.kernel_spec_manager.get_kernel_spec("remote")

    for refusal in (
        await server.start_session({"queue": "sandbox"}, "remote"),
        await server.start_kernel(name="on-sandbox"),
    ):
        assert (refusal.status, refusal.body.get("code")) == (409, "over_threshold"), refusal
    # The gateway client's own default launch timeout does not replace the policy's wait.
    assert [(each.user, each.waited_seconds) for each in decisions] == [("analyst", 0)] * 2
    assert enterprise_gateway.kernel_ids() == await server.leftovers() == []

    session = (await server.start_session({"queue": "etl", "executors": 2}, "spark")).body
    kernel_id = session["kernel"]["id"]
    assert enterprise_gateway.kernel_ids() == [kernel_id]
    printed = await server.execute(kernel_id, "import json, os; print(json.dumps({**os.environ}))")
    environment, tag = json.loads(printed), (await server.pick_of(kernel_id))["tag"]
    assert (environment["KERNEL_QUEUE"], environment["KERNEL_NODE_LABEL"]) == ("root.etl", "")
    options = environment["SPARK_OPTS"].split()
    tags = f"spark.yarn.tags={tag},{detached_tag(tag)}"
    for setting in ("from.spec=1", "spark.yarn.queue=root.etl", tags):
        assert setting in options
    assert "spark.yarn.queue=root.etl" in environment["PYSPARK_SUBMIT_ARGS"].split()

    change = {"kernel": {"name": "remote", "capacity": {"queue": "sandbox"}}}
    assert (await server.fetch("PATCH", f"api/sessions/{session['id']}", change)).status == 409
    cluster.drain()
    cluster.fill("etl")
    assert (await server.fetch("POST", f"api/kernels/{kernel_id}/restart")).status == 200
    assert (enterprise_gateway.kernel_ids(), ended) == ([kernel_id], [])

    await server.fetch("DELETE", f"api/sessions/{session['id']}")
    assert await eventually(lambda: ended) == [tag]


async def test_a_gateway_provisioners_kernelspec_gets_past_its_own_check(
    start_server, cluster, monkeypatch, tmp_path
):
    require(
        importlib.util.find_spec("gateway_provisioners"),
        "gateway-provisioners",
        "pip install gateway-provisioners",
    )
    variables = {"GP_RESPONSE_IP": "127.0.0.1", "GP_RESPONSE_PORT": "0", "GP_POLL_INTERVAL": "0.1"}
    for name, value in {**variables, "KERNEL_USERNAME": "analyst"}.items():
        monkeypatch.setenv(name, value)
    # The provisioner's own client logs in at this page.
    cluster.reply_with("", path="/cluster", headers={"Set-Cookie": "hadoop.auth=analyst"})
    server = start_server()
    submitted = tmp_path / "submitted"
    # In place of spark-submit, this notes what it was given and fails.
    server.add_kernelspec(
        "yarn",
        argv=["sh", "-c", f'echo "${{KERNEL_NODE_LABEL-unset}} $SPARK_OPTS" > {submitted}; exit 1'],
        env={
            "KERNEL_QUEUE": "research",
            "KERNEL_NODE_LABEL": "gpu",
            "SPARK_OPTS": "--master yarn ${KERNEL_EXTRA_SPARK_OPTS}",
        },
        metadata={
            "kernel_provisioner": {
                "provisioner_name": "yarn-provisioner",
                "config": {"yarn_endpoint": cluster.url},
            }
        },
    )

    ungated = type(server.kernels).start_kernel
    with pytest.raises(Exception, match="launch_timeout"):
        await ungated(server.kernels, kernel_name="yarn", env=dict(os.environ))
    assert not submitted.exists()

    await server.start_kernel(name="yarn")
    label, *options = submitted.read_text().split()
    assert label == "unset"
    assert "spark.yarn.queue=root.research" in options
    assert "spark.yarn.executor.nodeLabelExpression=gpu" in options
