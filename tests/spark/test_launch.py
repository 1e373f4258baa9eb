import ast
import shlex
import subprocess
from string import Template

import pytest

from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.spark.request import parse_request
from tests.support.spark_commands import read, route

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


def launch(pick, variables=None, *, provisioner="", **options):
    """The environment of a kernel whose kernelspec has these variables."""
    variables = variables or {}
    spec = {"env": variables, "metadata": {"kernel_provisioner": {"provisioner_name": provisioner}}}
    start = Start.of("spark", {}, spec)
    request = parse_request({"queue": "adhoc", **pick})
    changes = start.routed(route(request, start.layers(), **{"path": PATH, **options}))
    return {name: text for name, text in (variables | changes).items() if text is not None}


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
    tags = "--conf spark.yarn.tags=ours"
    assert environment == {
        "HOME": "/home/analyst",
        "KERNEL_QUEUE": PATH,
        "KERNEL_NODE_LABEL": "gpu",
        "KERNEL_EXTRA_SPARK_OPTS": f"{options} {tags},ours-detached --queue {PATH}",
        "PYSPARK_SUBMIT_ARGS": f"{options} {tags} pyspark-shell",
        "DASK_YARN__QUEUE": PATH,
        "DASK_YARN__TAGS": "['ours']",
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
        submitted = read(["spark-submit", *words]).request
        # An inherited overhead would beat the factor, so it may have been worked out and stated.
        assert submitted.executor_memory_overhead in (None, "1638m")
        picked = {**submitted.to_dict(), "executor_memory_overhead": None}
        assert parse_request(picked).to_dict() == {"queue": PATH, "partition": "gpu", **SIZE}


def test_a_label_is_passed_on_only_where_the_queue_would_not_give_it():
    def labels(pick, variables=None, **options):
        words = shlex.split(launch(pick, variables, **options)["PYSPARK_SUBMIT_ARGS"])
        return [word.partition("=")[2] for word in words if word.startswith(LABELS)]

    assert labels({"partition": ""}, default_partition="gpu") == ["", ""]
    # Or it would follow the job to a queue that the code names.
    assert labels({"partition": "gpu"}, default_partition="gpu") == []
    assert labels({}, default_partition="gpu") == labels({"partition": ""}) == []

    site = {"PYSPARK_SUBMIT_ARGS": f"--conf {LABELS[0]}=old --conf {LABELS[1]}=old"}
    assert labels({}, site) == ["old", "old"]
    assert labels({"partition": ""}, site) == ["", ""]
    masters_apart = {"PYSPARK_SUBMIT_ARGS": f"--conf {LABELS[1]}=core"}
    assert labels({"partition": "gpu"}, masters_apart) == ["core", "gpu"]
    assert "KERNEL_NODE_LABEL" not in launch({}, {"KERNEL_NODE_LABEL": "old"})


def test_gateway_provisioners_get_the_label_as_conf_alone():
    environment = launch({"partition": "gpu"}, {"KERNEL_NODE_LABEL": "x"}, provisioner="yarn")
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
    assert launch({"queue": PATH}, submit_name="adhoc") == launch({}, path="adhoc")


ODD_NAMES = [
    "r&d",
    "a+b",
    "big data",
    "x --conf a=b",
    "it's",
    '"$(id)"',
    "`id`;*",
    "${HOME}",
    "é\\",
]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_that_yarn_allows_reaches_spark_as_one_word(name):
    path = f"root.{name}"
    environment = launch({}, path=path)
    assert through_a_kernelspec(environment)[-2:] == ["--queue", path]
    assert f"spark.yarn.queue={path}" in shlex.split(environment["PYSPARK_SUBMIT_ARGS"])
    assert ast.literal_eval(environment["DASK_YARN__QUEUE"]) == path
    # Neither Jupyter's substitution nor a launcher without eval finds anything to act on.
    options = environment["KERNEL_EXTRA_SPARK_OPTS"]
    assert Template(options).safe_substitute(HOME="'") == options
    assert options.split().count("--conf") == 2


@pytest.mark.parametrize("quote", ["", "'", '"'])
@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_kernelspec_may_paste_any_name_into_its_command(name, quote):
    environment = launch({}, path=f"root.{name}")
    script = f"printf '%s\\n' {quote}{environment['KERNEL_QUEUE']}{quote}"
    [word] = subprocess.check_output(["bash", "-c", script], text=True).splitlines()
    assert "uid=" not in word
    assert quote or word == f"root.{name}"


def test_a_name_of_several_lines_is_not_passed_on():
    with pytest.raises(InvalidInput, match="one line"):
        launch({}, path="root.a\nb")


@pytest.mark.parametrize(("dask", "theirs"), [("['a', 'b']", ["a", "b"]), ("a", ["a"]), ("", [])])
def test_our_tag_joins_the_users_own(dask, theirs):
    existing = {
        "TEAM": "risk",
        "SPARK_OPTS": '--conf "spark.yarn.tags=site,$TEAM"',
        "PYSPARK_SUBMIT_ARGS": "--conf 'spark.yarn.tags=my job' pyspark-shell",
        "DASK_YARN__TAGS": dask,
    }
    environment = launch({}, existing)
    tags = [word for word in through_a_kernelspec(environment) if "yarn.tags" in word]
    assert tags[-1] == "spark.yarn.tags=site,risk,ours"
    assert "spark.yarn.tags=my job,ours" in shlex.split(environment["PYSPARK_SUBMIT_ARGS"])
    assert ast.literal_eval(environment["DASK_YARN__TAGS"]) == [*theirs, "ours"]


@pytest.mark.parametrize("variable", ["SPARK_OPTS", "__TOREE_SPARK_OPTS__"])
def test_a_launcher_that_ignores_the_extra_options_gets_the_pick_in_its_own(variable):
    options = launch({"executors": 3}, {variable: "--num-executors 9 --queue old"})[variable]
    submitted = read(f"spark-submit {options}").request
    assert (submitted.queue, submitted.executors) == (PATH, 3)


def test_yarns_limit_on_tags_is_not_passed():
    theirs = "--conf spark.yarn.tags=" + ",".join("abcdefghi")
    environment = launch({}, {"PYSPARK_SUBMIT_ARGS": theirs})
    assert f"{theirs},ours pyspark-shell" in environment["PYSPARK_SUBMIT_ARGS"]
    # Without room for the mark that spares it, a job from a cell is not tagged at all.
    assert f"{theirs} --queue" in environment["KERNEL_EXTRA_SPARK_OPTS"]
