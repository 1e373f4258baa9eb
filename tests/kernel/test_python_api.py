"""Outside a server's kernel, the Python API reads the command line's configuration."""

import pickle

import pytest

from jupyter_capacity import Refused, check_job, wait_for_room
from tests.support.command_line import policy_file  # noqa: F401
from tests.support.policy_files import write_policy
from tests.support.spark import require_pyspark

pytestmark = pytest.mark.usefixtures("policy_file")

SETTINGS = {"spark.yarn.queue": "etl", "spark.executor.instances": 3}


def test_a_builder_a_conf_a_mapping_and_a_command_are_one_job():
    require_pyspark()
    from pyspark import SparkConf
    from pyspark.sql import SparkSession

    for job in (
        SparkSession.Builder().config(map=SETTINGS),
        SparkConf(loadDefaults=False).setAll(SETTINGS.items()),
        SETTINGS,
        "spark-submit --queue etl --num-executors 3 job.py",
    ):
        verdict = check_job(job, executor_memory="2g")
        assert (verdict.queue, verdict.footprint.memory_mib) == ("root.etl", 10 * 1024), job
        setting = {"key": "spark.executor.instances", "value": "3", "source": "code"}
        assert setting in verdict.to_dict()["settings"]


def test_a_refusal_carries_its_verdict(policy_file, simulated_cluster):  # noqa: F811
    simulated_cluster.fill("etl", 50)
    assert wait_for_room(SETTINGS).allowed
    write_policy(policy_file, "threshold_percent = 40")
    with pytest.raises(Refused) as raised:
        wait_for_room(SETTINGS, timeout_seconds=0.1)
    refusal = pickle.loads(pickle.dumps(raised.value))
    assert (refusal.verdict.code, str(refusal)) == ("over_threshold", refusal.verdict.message)


@pytest.mark.parametrize(
    ("job", "fields", "said"),
    [
        (7, {}, "job must be"),
        ({"queue": "etl"}, {}, "as keywords"),
        (None, {"executor": 3}, "executor"),
        ({"spark.executor.memory": "lots"}, {}, "spark.executor.memory"),
    ],
)
def test_bad_input_names_its_cause(job, fields, said):
    with pytest.raises(ValueError, match=said):
        check_job(job, **fields)


@pytest.mark.parametrize("seconds", ["5", -1, float("nan")])
def test_a_bad_timeout_is_named(seconds):
    with pytest.raises(ValueError, match="timeout_seconds must be"):
        wait_for_room(queue="etl", timeout_seconds=seconds)
