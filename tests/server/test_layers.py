"""A start is judged, and routed, over the site's defaults and its kernelspec."""

import json
import os
import shlex
from pathlib import Path

import pytest

from jupyter_capacity.testing import GIB
from tests.support.harness import PROBE

ETL = {"queue": "etl"}


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "conf").mkdir()
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    return lambda text: (tmp_path / "conf" / "spark-defaults.conf").write_bytes(text.encode())


async def verdict_for(server, pick, **env):
    server.add_kernelspec("spark", env=env)
    return (await server.fetch("POST", "capacity/v1/verdicts?kernel_name=spark", pick)).body


def settings_of(verdict):
    return {each["key"]: (each["value"], each["source"]) for each in verdict["settings"]}


async def told_to_pyspark(server, pick):
    reply = await server.start_kernel(pick)
    assert reply.status == 201, reply
    words = shlex.split((await server.environment_of(reply.body["id"]))["PYSPARK_SUBMIT_ARGS"])
    return dict(word.split("=", 1) for word in words if "=" in word)


@pytest.mark.parametrize(
    "text",
    [
        "spark.executor.memoryOverhead 4g",
        "\ufeff# Sizes\r\nspark.executor.memoryOverhead = 4G \r\n",
        "! Sizes\nspark.executor.memoryOverhead 1g\nspark.executor.memory\\\n  Overhead:4096",
        "spark.yarn.executor.memoryOverhead\t4096",
    ],
)
async def test_a_sites_overhead_counts(server, cluster, site, text):
    site(text)
    cluster.fill("sandbox", 100 * 49 / 60)
    verdict = await server.verdict({"queue": "sandbox", "executors": 1, "executor_memory": "8g"})
    assert (verdict["outcome"], verdict["footprint"]["memory_mib"]) == ("wait", 13 * GIB)


async def test_a_byte_order_mark_hides_a_setting_from_spark_too(server, site):
    site("\ufeffspark.executor.memory 64g")
    verdict = await server.verdict(ETL)
    assert verdict["outcome"] == "fits"
    assert "Spark ignores spark.executor.memory" in verdict["advice"][0]["message"]


async def test_each_layer_beats_those_below(server, site):
    site("spark.executor.memory 1g\nspark.executor.cores 1\nspark.executor.instances 1")
    options = "--executor-cores 2 --conf spark.executor.cores=4 --num-executors 2 pyspark-shell"
    verdict = await verdict_for(server, ETL | {"executors": 3}, PYSPARK_SUBMIT_ARGS=options)
    assert (
        settings_of(verdict).items()
        >= {
            "spark.executor.memory": ("1g", "site"),
            "spark.executor.cores": ("2", "kernelspec"),
            "spark.executor.instances": ("3", "pick"),
            "spark.yarn.am.memory": ("512m", "default"),
        }.items()
    )


async def test_a_properties_file_replaces_the_sites(server, site, tmp_path):
    site("spark.executor.cores 3")
    (tmp_path / "team.conf").write_text("spark.executor.memory 5g")
    options = f"--properties-file {tmp_path}/team.conf pyspark-shell"
    settings = settings_of(await verdict_for(server, ETL, PYSPARK_SUBMIT_ARGS=options))
    assert settings["spark.executor.memory"] == ("5g", "kernelspec")
    assert settings["spark.executor.cores"] == ("1", "default")


@pytest.mark.parametrize("variable", ["PYSPARK_SUBMIT_ARGS", "SPARK_OPTS", "__TOREE_SPARK_OPTS__"])
async def test_a_kernelspec_that_can_never_run_is_refused(server, variable):
    server.add_kernelspec("spark", env={variable: "--master yarn --executor-memory 64g"})
    reply = await server.start_kernel(ETL, "spark")
    assert (reply.status, reply.body["verdict"]["outcome"]) == (409, "never")
    assert (await server.start_kernel(ETL | {"executor_memory": "2g"}, "spark")).status == 201


async def test_a_kernel_that_is_the_driver_needs_room_for_itself(server):
    pick = ETL | {"driver_memory": "100g"}
    options = "--master yarn --deploy-mode {} --name ${{KERNEL_ID:-x}} ${{KERNEL_EXTRA_SPARK_OPTS}}"
    for mode, outcome in {"cluster": "never", "client": "fits"}.items():
        verdict = await verdict_for(server, pick, SPARK_OPTS=options.format(mode))
        assert verdict["outcome"] == outcome


@pytest.mark.parametrize(
    ("bounds", "told"),
    [
        ("initialExecutors 50", {"initialExecutors": "2"}),
        ("minExecutors 50", {"minExecutors": "2"}),
        ("maxExecutors 1", {"maxExecutors": "2"}),
    ],
)
async def test_a_picked_count_beats_the_sites_bounds(server, site, bounds, told):
    site(f"spark.dynamicAllocation.enabled true\nspark.dynamicAllocation.{bounds}")
    pick = ETL | {"executors": 2}
    assert (await server.verdict(pick))["footprint"]["memory_mib"] == 5 * GIB
    settings = await told_to_pyspark(server, pick)
    assert {key: settings[f"spark.dynamicAllocation.{key}"] for key in told} == told


async def test_settings_that_spark_rejects_can_never_run(server, site):
    site("spark.dynamicAllocation.enabled true\nspark.dynamicAllocation.maxExecutors 1")
    verdict = await verdict_for(server, ETL, PYSPARK_SUBMIT_ARGS="--num-executors 2 pyspark-shell")
    assert (verdict["outcome"], verdict["code"]) == ("never", "settings_conflict")


async def test_the_sites_tags_are_kept(server, site):
    site("spark.yarn.tags team=risk, nightly run")
    tags = (await told_to_pyspark(server, ETL))["spark.yarn.tags"]
    assert tags.startswith("team=risk, nightly run,jupyter-")


async def test_the_drivers_gpus_count_in_client_mode(server, site):
    site("spark.driver.resource.gpu.amount 1\nspark.executor.instances 1")
    assert (await server.verdict({"queue": "training"}))["footprint"]["gpus"] == 1


async def test_a_size_that_was_not_read_never_fits(server, cluster, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for env in (
        {"SPARK_CONF_DIR": "/on/another/machine"},
        {"PYSPARK_SUBMIT_ARGS": f"--properties-file {tmp_path}/pipe pyspark-shell"},
        {"SPARK_OPTS": "--executor-memory $(cat heap)"},
    ):
        verdict = await verdict_for(server, ETL, **env)
        assert (verdict["outcome"], verdict["code"]) == ("unknown", "size_not_read"), env
    cluster.fill("etl")
    assert not (await verdict_for(server, ETL, **env))["allowed"]


def sparkmagics_file(environment):
    return Path(environment["SPARKMAGIC_CONF_DIR"], environment["SPARKMAGIC_CONF_FILE"])


async def test_sparkmagic_gets_the_pick_in_a_copy_of_its_configuration(server, tmp_path):
    theirs = {
        "kernel_python_credentials": {"url": "http://livy.example.org"},
        "session_configs": {"queue": "old", "numExecutors": 4, "conf": {"spark.yarn.tags": "a"}},
    }
    (tmp_path / "config.json").write_text(json.dumps(theirs))
    argv = [*PROBE, "sparkmagic.kernels.pysparkkernel"]
    server.add_kernelspec("livy", argv=argv, env={"SPARKMAGIC_CONF_DIR": str(tmp_path)})
    kernel_id = (await server.start_kernel(ETL | {"executor_memory": "2g"}, "livy")).body["id"]
    started = await server.pick_of(kernel_id)
    assert started["verdict"]["executors_now"] == 4

    copy = sparkmagics_file(await server.environment_of(kernel_id))
    ours = json.loads(copy.read_text())
    assert ours["kernel_python_credentials"] == theirs["kernel_python_credentials"]
    defaults = ours["session_configs_defaults"]
    assert ours["session_configs"] == {"numExecutors": 4, **defaults}  # All that 0.20 reads.
    assert (defaults["queue"], defaults["conf"]["spark.executor.memory"]) == ("root.etl", "2g")
    assert defaults["conf"]["spark.yarn.tags"].split(",")[:2] == ["a", started["tag"]]
    assert copy.stat().st_mode & 0o077 == 0

    await server.fetch("DELETE", f"api/kernels/{kernel_id}")
    await server.app.kernels.finish_hooks()
    assert not copy.exists()
    assert json.loads((tmp_path / "config.json").read_text()) == theirs
