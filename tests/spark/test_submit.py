import shlex

import pytest

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.layers.pasted import MAX_COMMAND_CHARACTERS
from jupyter_capacity.spark.request import parse_size
from tests.support.spark_commands import PHOTON, fields, notes, read

PLAIN = "spark-submit --queue etl --num-executors 4 --executor-memory 8g job.py"


@pytest.mark.parametrize(
    "command",
    [
        PLAIN,
        shlex.split(PLAIN),
        [PLAIN],
        "\ufeff" + PLAIN.replace(" --", " \\\r\n  --") + "\r\n",
        PLAIN.replace(" --", " \\  \n\t--"),
        PLAIN.replace(" --", " \\ --"),
        PLAIN.replace(" --", "\u00a0\u2013").replace("etl", "\u201cetl\u201d"),
        PLAIN.removeprefix("spark-submit "),
        "spark-submit --queue='etl' --num-executors=4 --executor-memory=\"8G\" job.py",
        "spark-submit -c spark.yarn.queue=etl --conf=spark.executor.instances=4 "
        "--conf 'spark.executor.memory=8192mb' --name 'a --queue b' --verbose job.py",
        f"#!/bin/sh\n# it's nightly\npip install pyspark; cd /jobs && {PLAIN} >log 2>&1 & # done",
        f"[analyst@edge ~]$ sudo -u etl nohup $SPARK_HOME/bin/{PLAIN} | tee log",
        f"!{PLAIN} \\",
        "pyspark --master yarn --queue etl --num-executors 4 --executor-memory 8g",
    ],
)
def test_one_command_however_it_is_written(command):
    expected = {"queue": "etl", "executors": 4, "executor_memory": "8g", "python": True}
    assert (fields(command), notes(command)) == (expected, {})


def test_the_shells_take_options_of_their_own():
    command = "spark-sql -e 'select 1; select 2' --hiveconf a=b --num-executors 3"
    assert fields(command) == {"executors": 3, "python": False}


def test_flags_beat_conf_which_beats_the_environment():
    variable = "export SPARK_EXECUTOR_CORES=3\nSPARK_EXECUTOR_MEMORY=1g spark-submit"
    conf = "--conf spark.executor.memory=9g --conf spark.executor.memory=2g"
    assert fields(f"{variable} a.jar")["executor_memory"] == "1g"
    assert fields(f"{variable} a.jar")["executor_cores"] == 3
    assert fields(f"{variable} {conf} a.jar")["executor_memory"] == "2g"
    assert fields(f"{variable} --executor-memory 3g {conf} a.jar")["executor_memory"] == "3g"


def test_everything_said_about_size_survives_the_flat_request():
    settings = """
        yarn.executor.nodeLabelExpression=gpu yarn.am.nodeLabelExpression=gpu
        executor.memory=10g executor.cores=4 executor.resource.gpu.amount=2 task.cpus=2
        yarn.executor.memoryOverhead=9000 executor.memoryOverhead=2048 executor.pyspark.memory=100
        memory.offHeap.enabled=TRUE memory.offHeap.size=1073741824
        driver.memory=4g driver.cores=2 driver.memoryOverheadFactor=0.25
        driver.minMemoryOverhead=2g yarn.driver.resource.yarn.io/gpu.amount=1
        yarn.am.memory=1024 yarn.am.cores=2 yarn.am.memoryOverhead=500
        dynamicAllocation.enabled=true dynamicAllocation.minExecutors=2 executor.instances=3
        dynamicAllocation.initialExecutors=6 dynamicAllocation.maxExecutors=2147483647
        sql.shuffle.partitions=64 default.parallelism=500
    """
    confs = " ".join(f"--conf spark.{each}" for each in settings.split())
    submission = read(f"spark-submit --master yarn-cluster {confs} job.py")
    assert submission.notes == ()
    assert submission.request.to_dict() == {
        "partition": "gpu",
        "executors": 6,
        "executor_memory": "10g",
        "executor_cores": 4,
        "executor_gpus": 2,
        "executor_memory_overhead": "2g",
        "executor_pyspark_memory": "100m",
        "executor_offheap_memory": "1g",
        "deploy_mode": "cluster",
        "driver_memory": "4g",
        "driver_cores": 2,
        "driver_gpus": 1,
        "driver_memory_overhead": "2g",
        "driver_memory_overhead_factor": 0.25,
        "am_memory": "1g",
        "am_memory_overhead": "500m",
        "am_cores": 2,
        "dynamic_allocation": True,
        "min_executors": 2,
        "max_executors": 2147483647,
        "task_cores": 2,
        "python": True,
        "data_partitions": 64,
        "data_partitions_setting": "spark.sql.shuffle.partitions",
    }
    assert parse_size(submission.request.to_dict()) == submission.request


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ("--num-partitions 8", (8, "num-partitions")),
        ("--parallelism=8 --partitions 90", (8, "parallelism")),
        ("""--options '{"numPartitions": 8}'""", (8, "numPartitions")),
        ("--partition 8 --partition-id 8 --output-partitions 1 --partitions 2024-01", (None, None)),
    ],
)
def test_partition_counts_in_the_applications_own_arguments(arguments, found):
    request = read(f"spark-submit a.jar {arguments}").request
    assert (request.data_partitions, request.data_partitions_setting) == found


def test_photon_is_told_which_argument_starves_it():
    command = PHOTON.replace("--master yarn", "--conf spark.default.parallelism=2500")
    advice = {
        a.code: a.message for a in advise(parse_size(fields(command) | {"input_size": "25g"}))
    }
    assert list(advice) == [
        "too_few_partitions",
        "partitions_too_large",
        "heap_too_large",
        "too_many_cores",
    ]
    assert "at most 4 of 343 task slots" in advice["too_few_partitions"]
    assert "Set min.partitions to at least 686" in advice["too_few_partitions"]


@pytest.mark.parametrize(
    ("options", "code", "named"),
    [
        ("a.py --executor-memory 8g", "option_after_application", "--executor-memory"),
        ("--conf spark.memory.offHeap.size=8g a.py", "setting_not_enabled", "offHeap.enabled"),
        ("--conf spark.dynamicAllocation.minExecutors=9 a.py", "setting_not_enabled", "minExec"),
        ("--master 'local[*]' a.py", "not_on_yarn", "local[*]"),
        ("a.py\nspark-submit --num-executors 9 b.py", "several_commands", "first of 2"),
        ("--verbose\n  a.py", "missing_backslash", "backslash"),
    ],
)
def test_it_says_what_it_left_out(options, code, named):
    command = f"spark-submit {options}"
    assert fields(command) == {"executors": 2, "python": True}
    assert list(notes(command)) == [code]
    assert named in notes(command)[code]


@pytest.mark.parametrize(
    ("options", "unread", "code", "named"),
    [
        ("--properties-file job.conf", "options", "properties_file_not_read", "job.conf"),
        ('--executor-memory "${MEM}"', "executor_memory", "unexpanded_variable", "${MEM}"),
        ("-c spark.executor.cores=$((2 * 2))", "executor_cores", "unexpanded_variable", "cores"),
        ("--conf spark.$ROLE.memory=8g", "options", "unexpanded_variable", "$ROLE"),
        ("$OPTIONS", "options", "unexpanded_variable", "$OPTIONS"),
        # In client mode the driver takes no room.
        ("--driver-memory $MEM", None, "unexpanded_variable", "--driver-memory"),
    ],
)
def test_it_says_which_size_it_could_not_read(options, unread, code, named):
    command = f"spark-submit {options} a.py"
    assert read(command).request.unread == unread
    assert list(notes(command)) == [code]
    assert named in notes(command)[code]


def test_a_label_of_the_application_masters_own_is_kept():
    command = "spark-submit --conf spark.yarn.am.nodeLabelExpression=core a.py"
    assert fields(command) == {"executors": 2, "python": True, "am_partition": "core"}
    assert list(notes(command)) == ["split_partitions"]


def test_a_task_may_take_part_of_a_core():
    assert fields("pyspark --conf spark.task.cpus=0.5")["task_cores"] == 0.5


@pytest.mark.parametrize(("typed", "write"), [("1.5g", "1536m"), ("4096", "4g")])
def test_a_size_that_spark_would_reject_is_pointed_out(typed, write):
    said = notes(f"spark-submit --executor-memory {typed} a.py")["size_not_in_spark_form"]
    assert said.endswith(f"Write {write}.")


def test_nothing_is_run(tmp_path):
    marker = tmp_path / "ran"
    submission = read(
        f"spark-submit --queue $(touch {marker}) --name `touch {marker}` a.py; touch {marker}"
    )
    assert submission.request.queue == ""
    assert not marker.exists()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (None, "must be text"),
        ("ls -l", "no spark-submit"),
        ("spark-submit \\\n --name 'a", "The ' on line 2 of the command is never closed"),
        ("spark-submit --executor-memroy 8g a.py", "Did you mean --executor-memory?"),
        ("spark-submit --queue --num-executors 2", "--queue needs a value"),
        ("spark-submit --conf spark.executor.memory 8g", "--conf takes key=value"),
        ("spark-submit --num-executors many", "--num-executors must be a whole number"),
        ("spark-submit -c spark.executor.memory=lots", "spark.executor.memory must be a size"),
        ("spark-submit --queue 'a\tb'", "--queue must be a queue's name"),
        pytest.param("x" * MAX_COMMAND_CHARACTERS + "x", "limit of 200,000", id="too long"),
    ],
)
def test_bad_commands_name_their_cause(command, said):
    with pytest.raises(InvalidInput) as raised:
        read(command)
    assert said in raised.value.message


def test_a_command_of_exactly_the_longest_length_is_read():
    assert (
        read("spark-submit --queue etl a.py ".ljust(MAX_COMMAND_CHARACTERS, "x")).request.queue
        == "etl"
    )
