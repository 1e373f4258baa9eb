import ast
import shlex
import subprocess

import pytest

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.spark.launch import launch_environment
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.spark.submit import parse_spark_submit

PATH = "root.analytics.adhoc"
LABELS = ("spark.yarn.executor.nodeLabelExpression", "spark.yarn.am.nodeLabelExpression")
SIZE = {
    "executors": 4,
    "executor_memory": "8g",
    "executor_cores": 2,
    "executor_gpus": 1,
    "executor_memory_overhead_factor": 0.2,
    "executor_offheap_memory": "1g",
    "driver_memory": "2g",
    "dynamic_allocation": True,
    "max_executors": 9,
}


def launch(pick, existing=None, *, path=PATH, found_partition="", **options):
    request = parse_request({"queue": "adhoc", **pick})
    partition = found_partition if request.partition is None else request.partition
    verdict = Verdict("fits", True, "fits", "", path, partition)
    return launch_environment(request, verdict, existing or {}, **options)


def through_a_kernelspec(environment):
    """The words that spark-submit gets from a gateway kernelspec's run.sh."""
    script = "eval \"printf '%s\\n' $SPARK_OPTS $KERNEL_EXTRA_SPARK_OPTS\""
    shell = subprocess.run(
        ["/bin/sh", "-c", script], env=environment, capture_output=True, text=True
    )
    assert shell.stderr == ""
    return shell.stdout.splitlines()


def test_the_pick_is_in_every_variable():
    environment = launch({"partition": "gpu"}, {"HOME": "/home/analyst"})
    confs = [f"spark.yarn.queue={PATH}", *(f"{label}=gpu" for label in LABELS)]
    options = " ".join(f"--conf {each}" for each in confs)
    assert environment == {
        "HOME": "/home/analyst",
        "KERNEL_QUEUE": PATH,
        "KERNEL_NODE_LABEL": "gpu",
        "KERNEL_EXTRA_SPARK_OPTS": f"{options} --queue {PATH}",
        "PYSPARK_SUBMIT_ARGS": f"{options} pyspark-shell",
        "DASK_YARN__QUEUE": PATH,
    }


def test_the_pick_wins_and_the_rest_is_kept():
    site = (
        "--queue old --executor-memory=1g --num-executors 50 --name 'two  words' --jars $JARS "
        '-c "spark.executor.memoryOverhead=9g" --conf spark.dynamicAllocation.initialExecutors=8'
    )
    existing = {
        "JARS": "a.jar",
        "SPARK_OPTS": "--queue older --executor-cores 16",
        "KERNEL_EXTRA_SPARK_OPTS": site,
        "PYSPARK_SUBMIT_ARGS": f'{site} "pyspark-shell"',
    }
    environment = launch({"partition": "gpu", **SIZE}, existing)
    *local, last = shlex.split(environment["PYSPARK_SUBMIT_ARGS"])
    remote = through_a_kernelspec(environment)
    assert (last, local.count("pyspark-shell")) == ("pyspark-shell", 0)
    assert "a.jar" in remote
    for words in (local, remote):
        assert "two  words" in words
        submitted = parse_spark_submit(["spark-submit", *words]).request
        assert submitted.to_dict() == {"queue": PATH, "partition": "gpu", **SIZE}


def test_the_default_partition_is_asked_for_by_name():
    words = shlex.split(launch({"partition": ""})["PYSPARK_SUBMIT_ARGS"])
    assert {f"{label}=" for label in LABELS} <= set(words)


def test_without_a_partition_the_job_goes_where_it_was_judged():
    stale = {"KERNEL_NODE_LABEL": "old", "PYSPARK_SUBMIT_ARGS": f"--conf {LABELS[0]}=old"}
    assert launch({}, stale) == launch({})
    assert "KERNEL_NODE_LABEL" not in launch({})
    assert launch({}, stale, found_partition="gpu") == launch({"partition": "gpu"})


def test_gateway_provisioners_get_the_label_as_conf_alone():
    environment = launch({"partition": "gpu"}, {"KERNEL_NODE_LABEL": "x"}, label_as_conf_only=True)
    assert "KERNEL_NODE_LABEL" not in environment
    assert f"{LABELS[0]}=gpu" in through_a_kernelspec(environment)


def test_nothing_is_passed_that_would_stop_a_pyspark_session():
    pick = {"deploy_mode": "cluster", "executors": 0, "input_size": "1t"}
    assert launch(pick) == launch({})


def test_no_gpus_is_stated():
    """Spark fails on a site's discovery script that is left without an amount."""
    words = shlex.split(launch({"executor_gpus": 0})["PYSPARK_SUBMIT_ARGS"])
    assert "spark.executor.resource.gpu.amount=0" in words


def test_an_old_scheduler_gets_the_short_name_that_it_needs():
    verdict = Verdict("fits", True, "fits", "", PATH, "")
    launched = launch_environment(parse_request({"queue": PATH}), verdict, {}, submit_name="adhoc")
    assert launched == launch({}, path="adhoc")


def test_a_name_from_the_cluster_is_not_trusted_either():
    with pytest.raises(InvalidInput, match="plain name"):
        launch({}, path="root.$(id).adhoc")


@pytest.mark.parametrize(("dask", "theirs"), [("['a', 'b']", ["a", "b"]), ("a", ["a"]), ("", [])])
def test_our_tag_joins_the_users_own(dask, theirs):
    existing = {
        "TEAM": "risk",
        "SPARK_OPTS": '--conf "spark.yarn.tags=site,$TEAM"',
        "PYSPARK_SUBMIT_ARGS": "--conf 'spark.yarn.tags=my job' pyspark-shell",
        "DASK_YARN__TAGS": dask,
    }
    environment = launch({}, existing, tag="ours")
    tags = [word for word in through_a_kernelspec(environment) if "yarn.tags" in word]
    assert tags[-1] == "spark.yarn.tags=site,risk,ours"
    assert "spark.yarn.tags=my job,ours" in shlex.split(environment["PYSPARK_SUBMIT_ARGS"])
    assert ast.literal_eval(environment["DASK_YARN__TAGS"]) == [*theirs, "ours"]
