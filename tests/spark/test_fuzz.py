"""Whatever comes in, only InvalidInput may come out, and what is accepted is safe to pass on."""

import json
import shlex
from dataclasses import replace

import jsonschema
import msgspec
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.commands.documents import LIVY_SETTINGS, SPARKMAGIC_KEYS
from jupyter_capacity.spark.containers import demand_of, initial_executors
from jupyter_capacity.spark.launch import launch_environment
from jupyter_capacity.spark.layers.reading import Files, Kernelspec, kernel_layers
from jupyter_capacity.spark.request import Request, parse_size
from jupyter_capacity.spark.settings import DEDICATED_FLAGS, FIELD_SETTINGS
from jupyter_capacity.spark.sizes import MAX_SIZE_MIB, parse_mib, spark_size
from tests.support.spark_commands import read, route

LEAST_VALID_SHARE = 0.7
SCHEMA = jsonschema.Draft202012Validator(msgspec.json.schema(Request))
FLAGS = {setting: flag for flag, setting in DEDICATED_FLAGS.items()}

seeded = settings(
    max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


def one_of(*choices):
    return st.sampled_from(choices)


def or_as_text(values):
    return values | values.map(str)


# What people mean to write. Some of it is still refused, such as more executors than the maximum.
names = one_of("etl", "root.research.vision", "gpu", "équipe-1", "a_b@c")
sizes = st.builds(
    "{}{}".format,
    st.integers(1, 4096) | one_of(0.5, 1.5, 1024),
    one_of("g", "G", "m", "mb", " GiB", "k", "t"),
) | or_as_text(st.integers(128, 10**6))
extra_sizes = sizes | one_of(0, "0", "0m")
counts = or_as_text(st.integers(0, 50) | one_of(1, 2, 8, 1_000_000))
cores = or_as_text(st.integers(1, 16))
factors = or_as_text(one_of(0.001, 0.1, 0.4, 1, 100))
switches = one_of(True, False, "true", "false", "TRUE")
VALUES = {
    **dict.fromkeys(["queue", "data_partitions_setting"], names),
    **dict.fromkeys(["partition", "am_partition"], names | one_of("")),
    **dict.fromkeys(["executors", "min_executors", "executor_gpus", "driver_gpus"], counts),
    **dict.fromkeys(["executor_cores", "driver_cores", "am_cores"], cores),
    "task_cores": or_as_text(one_of(1, 2, 0.5)),
    "max_executors": or_as_text(st.integers(40, 2**31)),
    "data_partitions": or_as_text(st.integers(1, 2**31)),
    **dict.fromkeys(["executor_memory", "driver_memory", "am_memory"], sizes),
    **{f"{role}_memory_overhead": extra_sizes for role in ("executor", "driver", "am")},
    **dict.fromkeys(["executor_pyspark_memory", "executor_offheap_memory"], extra_sizes),
    **{f"{role}_memory_overhead_factor": factors for role in ("executor", "driver")},
    **dict.fromkeys(["dynamic_allocation", "python", "unmanaged_am"], switches),
    "deploy_mode": one_of("client", "cluster", "Cluster"),
    "input_size": one_of("1m", "25g", "1.5 TB", "1024p"),
}
SETTINGS = {setting: VALUES[name] for name, setting in FIELD_SETTINGS.items()} | {
    "spark.submit.deployMode": VALUES["deploy_mode"],
    "spark.dynamicAllocation.initialExecutors": counts,
    "spark.executor.minMemoryOverhead": extra_sizes,
    "spark.memory.offHeap.enabled": switches,
    "spark.sql.shuffle.partitions": counts,
    "spark.yarn.am.nodeLabelExpression": names,
    "spark.yarn.tags": one_of("a", "a,b", "two words"),
}
requests = st.fixed_dictionaries({}, optional=VALUES)


@st.composite
def spark_options(draw):
    words = []
    for setting, value in draw(st.fixed_dictionaries({}, optional=SETTINGS)).items():
        spellings = [["--conf", f"{setting}={value}"], [f"--conf={setting}={value}"]]
        if setting in FLAGS:
            spellings += [[FLAGS[setting], str(value)], [f"{FLAGS[setting]}={value}"]]
        words += draw(st.sampled_from(spellings))
    return words


commands = st.builds(
    lambda launcher, options, application: [*launcher.split(), *options, *application.split()],
    one_of("spark-submit", "/opt/spark/bin/pyspark", "spark-shell", "A=1 env spark3-submit"),
    spark_options(),
    one_of("", "a.py", "a.jar --partitions 4", "--class A a.jar min.partitions=2000"),
)

shell_words = one_of(
    *("A=1", "A+=$A", "A=(", ")", "${A[@]}", '"${A:-$B}"', "eval", "f()", "{", "}", "if", "fi"),
    *("case", "x)", ";;", "esac", "&&", ";", "\n", "export", "source", "spark-submit", "$A", "''"),
    *("--steps", "Type=Spark,Args=[--queue,$A]", """'{"conf": 1}'""", "--num-executors"),
)
junk = st.text(st.characters(codec=None), max_size=12) | st.text("'\"\\$`(){}#;&|<>=- \r\n\0²a1")
odd_numbers = st.integers() | st.floats() | one_of(10**400)
odd_texts = junk | st.builds("{}{}".format, odd_numbers, one_of("", "b", "m", "p", "x"))
garbage = st.recursive(odd_numbers | odd_texts | st.booleans() | st.none(), st.lists, max_leaves=2)
garbled_lines = st.lists(
    st.one_of(
        st.builds("--conf {}={}".format, one_of(*SETTINGS), odd_texts),
        st.builds("{} {}".format, one_of(*DEDICATED_FLAGS, "--master", "--conf"), odd_texts),
        st.builds("a.py --partitions {}".format, odd_texts),
        junk,
    ),
    max_size=4,
).map(" ".join)


def accepted(parse, given_input):
    try:
        return parse(given_input)
    except InvalidInput as error:
        message = error.message
    assert message.isprintable()
    return None


def valid_share(inputs, check):
    """Runs `check`, which says whether its input was accepted, on many inputs."""
    outcomes = []

    @seeded
    @given(inputs)
    def run(each):
        outcomes.append(check(each))

    run()
    return sum(outcomes) / len(outcomes)


def launch(request, inherited):
    below = kernel_layers(inherited, Kernelspec(tuple(inherited)), Files(may_read=False))
    # A label is passed on only where it is not the queue's default.
    return launch_environment(route(request, below, default_partition="other", tag="t"), inherited)


def use(request):
    """Everything that the product does with an accepted request."""
    sent = json.loads(json.dumps(request.to_dict(), allow_nan=False))
    SCHEMA.validate(sent)
    assert parse_size(sent) == request
    assert min(*demand_of(request).executor, demand_of(request).executors) >= 0
    assert all(each.message.isprintable() for each in advise(request))
    words = shlex.split(launch(request, {})["KERNEL_EXTRA_SPARK_OPTS"])
    others = [word for word in words if not word.endswith(request.queue or "default")]
    assert all(shlex.quote(word) == word or not word.isascii() for word in others)
    assert f"spark.yarn.queue={request.queue or 'default'}" in words


def check_size(text):
    if (mib := accepted(parse_mib, text)) is not None:
        assert 0 <= mib <= MAX_SIZE_MIB
        assert parse_mib(spark_size(mib)) == mib
    return mib is not None


def check_request(data):
    if request := accepted(parse_size, data):
        use(request)
    return request is not None


def check_command(command):
    if submission := accepted(read, command):
        assert all(note.message.isprintable() for note in submission.notes)
        use(submission.request)
    return submission is not None


def test_sizes():
    assert valid_share(extra_sizes.map(str), check_size) >= LEAST_VALID_SHARE


def test_requests():
    assert {*VALUES, "unread"} == set(Request.__struct_fields__)
    assert valid_share(requests, check_request) >= LEAST_VALID_SHARE


def test_commands_read_alike_as_text_and_as_words():
    def check(words):
        text = " \\\n  ".join(map(shlex.quote, words))
        assert accepted(read, text) == accepted(read, words)
        return check_command(text)

    assert valid_share(commands, check) >= LEAST_VALID_SHARE


def test_a_pick_asks_spark_for_what_was_judged():
    def check(data):
        request = accepted(parse_size, {"queue": "etl", "executors": 3} | data)
        # Spark cannot be asked for no executors at all; the advice says so.
        if not (request and initial_executors(request)):
            return False
        arguments = launch(request, {})["PYSPARK_SUBMIT_ARGS"]
        command = f"pyspark --deploy-mode {request.deploy_mode or 'client'} {arguments}"
        asked, judged = demand_of(read(command).request), demand_of(request)
        assert replace(asked, driver_partition=None) == replace(judged, driver_partition=None)
        return True

    assert valid_share(requests, check) >= LEAST_VALID_SHARE


def test_a_pick_beats_whatever_the_kernel_inherits():
    pick = Request("root.etl", "gpu", executor_memory="3g", executor_cores=2)

    def check(options):
        environment = launch(pick, {"PYSPARK_SUBMIT_ARGS": shlex.join(options)})
        command = f"pyspark {environment['PYSPARK_SUBMIT_ARGS']}"
        if submission := accepted(read, command):
            assert pick.to_dict().items() <= submission.request.to_dict().items()
        return submission is not None

    assert valid_share(spark_options(), check) >= LEAST_VALID_SHARE


@seeded
@given(odd_texts)
def test_garbage_sizes(text):
    check_size(text)


@seeded
@given(st.dictionaries(one_of(*VALUES) | junk, garbage, max_size=3) | garbage)
def test_garbage_requests(data):
    check_request(data)


@seeded
@given(one_of("spark-submit", "pyspark", "spark-shell", "A=1 env", ""), garbled_lines)
def test_garbage_commands(launcher, line):
    check_command(f"{launcher} {line}")
    check_command([launcher, *line.split(" ")])


@seeded
@given(st.lists(shell_words, max_size=12))
def test_garbage_scripts(words):
    check_command(" ".join(words))


@seeded
@given(
    st.recursive(
        garbage,
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(
                one_of(
                    *LIVY_SETTINGS, *SPARKMAGIC_KEYS, "conf", "argv", "env", "Args", "Type", "args"
                ),
                inner,
                max_size=3,
            )
        ),
        max_leaves=6,
    )
)
def test_garbage_documents(document):
    check_command(json.dumps(document))


@seeded
@given(spark_options().map(shlex.join) | garbled_lines)
@example("[{[]}]")
@example("[" + "-" * 10_000 + "1]")
def test_inherited_variables(line):
    names = ("PYSPARK_SUBMIT_ARGS", "KERNEL_EXTRA_SPARK_OPTS", "SPARK_OPTS", "DASK_YARN__TAGS")
    environment = launch(Request("root.etl", ""), dict.fromkeys(names, line))
    assert environment["PYSPARK_SUBMIT_ARGS"].endswith(" pyspark-shell")
    assert environment["KERNEL_EXTRA_SPARK_OPTS"].endswith("--queue root.etl")
