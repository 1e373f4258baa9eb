"""Pasted scripts and documents."""

import json

import pytest

from jupyter_capacity.model.errors import InvalidInput
from tests.support.spark_commands import fields, notes, read

SUBMIT = "spark-submit --queue etl --executor-memory $HEAP job.py"


@pytest.mark.parametrize(
    "script",
    [
        f"HEAP=28g\n{SUBMIT}",
        f"\ufeff#!/bin/bash\r\nexport HEAP='28g'\r\n{SUBMIT}\r\n",
        f"HEAP=1g; readonly HEAP=28g; {SUBMIT}",
        f'GIB=28\nHEAP="${{GIB}}g"\n{SUBMIT}',
        f"HEAP=28\nHEAP+=g\n{SUBMIT}",
        f"HEAP=28g\nif [ -n x ]; then\n  {SUBMIT}\nfi",
        f"HEAP=28g\nmain() {{\n  {SUBMIT}\n}}\nmain",
        'OPTS="--queue etl --executor-memory 28g"\nspark-submit $OPTS job.py',
        'OPTS=(--queue etl)\nOPTS+=(--executor-memory 28g)\nspark-submit "${OPTS[@]}" job.py',
        'CMD="spark-submit --queue etl --executor-memory 28g job.py"\neval "$CMD"',
        f"HEAP=28g\nCMD='{SUBMIT}'\neval $CMD",
    ],
)
def test_literal_assignments_are_followed(script):
    request = read(script).request
    assert (request.queue, request.executor_memory, request.unread) == ("etl", "28g", None)


@pytest.mark.parametrize(
    "above",
    [
        "",
        "HEAP=$(cat heap)",
        "HEAP=`cat heap`",
        "HEAP=$1",
        "HEAP=${HEAP:-28g}",
        "HEAP=$((4 * 7))g",
        "HEAP=1g\nif [ -n x ]; then HEAP=28g; fi",
        "HEAP=1g\n[ -n x ] && HEAP=28g",
        "case $1 in big) HEAP=28g;; *) HEAP=1g;; esac",
        "HEAP=1g\nsource sizes.sh",
        "HEAP=1g\nread HEAP",
        "HEAP=1g\ngrow() { HEAP=28g; }\ngrow",
    ],
)
def test_what_only_running_would_tell_is_unread(above):
    request = read(f"{above}\n{SUBMIT}").request
    assert (request.executor_memory, request.unread) == (None, "executor_memory")


@pytest.mark.parametrize(
    ("options", "unread"),
    [
        (
            "--num-executors $N -c spark.dynamicAllocation.enabled=true "
            "-c spark.dynamicAllocation.initialExecutors=1",
            "executors",
        ),
        (
            "-c spark.executor.memoryOverhead=$N -c spark.executor.minMemoryOverhead=1g",
            "executor_memory_overhead",
        ),
    ],
)
def test_a_lower_bound_does_not_stand_in_for_what_was_not_read(options, unread):
    assert read(f"spark-submit {options} job.py").request.unread == unread


def test_options_that_were_not_read_may_set_anything():
    assert read("spark-submit --queue etl $OPTS job.py").request.unread == "options"


@pytest.mark.parametrize(
    "script",
    [
        "A=xxxxxxxxxx\n" + "A=$A$A$A$A\n" * 30 + SUBMIT,
        "E='eval $E'\neval $E",
        "if true; then\n" * 30 + SUBMIT,
    ],
)
def test_a_script_past_a_limit_is_refused(script):
    with pytest.raises(InvalidInput) as refusal:
        read(script)
    assert refusal.value.code == "too_large"


LIVY = {"queue": "etl", "numExecutors": 3, "conf": {"spark.executor.memory": "6g"}}
ARGUMENTS = ["--queue", "etl", "--num-executors", "3", "--executor-memory", "6g", "job.py"]
OPTIONS = " ".join(ARGUMENTS[:-1])


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(LIVY),
        f"%%configure -f\r\n{json.dumps(LIVY, indent=2)}",
        f"curl -X POST -d '{json.dumps(LIVY)}' http://livy.example.org/batches",
        json.dumps({"session_configs": LIVY}),
        json.dumps([{"Type": "Spark", "Args": ARGUMENTS}]),
        json.dumps({"Steps": [{"HadoopJarStep": {"Args": ["spark-submit", *ARGUMENTS]}}]}),
        f"aws emr add-steps --steps Type=Spark,Name=job,Args=[{','.join(ARGUMENTS)}]",
        json.dumps(
            {"argv": ["python"], "env": {"PYSPARK_SUBMIT_ARGS": f"{OPTIONS} pyspark-shell"}}
        ),
        json.dumps({"argv": ["run.sh"], "env": {"__TOREE_SPARK_OPTS__": OPTIONS}}),
        json.dumps({"argv": ["run.sh"], "env": {"SPARK_OPTS": OPTIONS}}),
    ],
)
def test_one_job_in_every_kind_of_document(text):
    assert fields(text).items() >= {"queue": "etl", "executors": 3, "executor_memory": "6g"}.items()


def test_livy_has_defaults_of_its_own_that_cannot_be_read():
    body = json.dumps({"queue": "etl", "executorMemory": "6g"})
    assert fields(body)["unread"] == "executors"
    assert {"site_defaults_not_read", "deploy_mode_assumed"} <= notes(body).keys()


def test_broken_json_says_where():
    with pytest.raises(InvalidInput, match=r"not valid JSON.*line 1"):
        read('%%configure\n{"executorMemory": "6g",}')
