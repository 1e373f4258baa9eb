"""Whatever comes in, only InvalidInput may come out, and what is accepted is safe to pass on."""

import json
import shlex
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jupyter_capacity.admission.assess import demand_of
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.launch import launch_environment
from jupyter_capacity.spark.request import Request, parse_size
from jupyter_capacity.spark.settings import DEDICATED_FLAGS, FIELD_SETTINGS
from jupyter_capacity.spark.sizes import MAX_SIZE_MIB, parse_mib, spark_size
from jupyter_capacity.spark.submit import parse_spark_submit

seeded = settings(
    max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)

numbers = st.integers(0, 9) | st.integers() | st.floats()
sizes = st.builds("{}{}".format, numbers, st.sampled_from(["", "b", "m", "G", " GiB", "p", "x"]))
junk = st.text(st.characters(codec=None), max_size=12) | st.text("'\"\\$`(){}#;&|<>=- \r\n\0²a1")
texts = sizes | junk | st.sampled_from(["true", "false", "cluster", "etl", "yarn-client"])
values = st.recursive(numbers | texts | st.booleans() | st.none(), st.lists, max_leaves=2)
field_names = st.sampled_from(Request.__struct_fields__)

other_settings = [
    "spark.dynamicAllocation.initialExecutors",
    "spark.executor.minMemoryOverhead",
    "spark.memory.offHeap.enabled",
    "spark.sql.shuffle.partitions",
    "spark.yarn.tags",
]
conf = st.sampled_from([*FIELD_SETTINGS.values(), *other_settings])
options = st.one_of(
    st.builds("--conf {}={}".format, conf, texts),
    st.builds("{} {}".format, st.sampled_from([*DEDICATED_FLAGS, "--master", "--conf"]), texts),
    st.builds("a.py --partitions {}".format, texts),
    junk,
)
option_lines = st.lists(options, max_size=4).map(" ".join)


def use(request):
    """Everything that the product does with an accepted request."""
    assert parse_size(json.loads(json.dumps(request.to_dict(), allow_nan=False))) == request
    assert min(*demand_of(request).executor, demand_of(request).executors) >= 0
    assert all(each.message.isprintable() for each in advise(request))
    verdict = Verdict("fits", True, "fits", "", request.queue or "default", request.partition)
    words = launch_environment(request, verdict, {})["KERNEL_EXTRA_SPARK_OPTS"].split(" ")
    assert all(shlex.quote(word) == word or not word.isascii() for word in words)


def accepted(parse, given_input):
    try:
        return parse(given_input)
    except InvalidInput as error:
        message = error.message
    assert message.isprintable()
    return None


@seeded
@given(texts)
def test_sizes(text):
    with suppress(InvalidInput):
        mib = parse_mib(text)
        assert 0 <= mib <= MAX_SIZE_MIB
        assert accepted(parse_mib, spark_size(mib)) == mib


@seeded
@given(st.dictionaries(field_names | junk, values, max_size=3) | values)
def test_requests(data):
    if request := accepted(parse_size, data):
        use(request)


@seeded
@given(st.sampled_from(["spark-submit", "pyspark", "spark-shell", "A=1 env", ""]), option_lines)
def test_commands(launcher, line):
    for command in (f"{launcher} {line}", [launcher, *line.split(" ")]):
        if submission := accepted(parse_spark_submit, command):
            assert all(note.message.isprintable() for note in submission.notes)
            use(submission.request)


@seeded
@given(option_lines)
def test_inherited_variables(line):
    names = ("PYSPARK_SUBMIT_ARGS", "KERNEL_EXTRA_SPARK_OPTS", "SPARK_OPTS", "DASK_YARN__TAGS")
    verdict = Verdict("fits", True, "fits", "", "root.etl", "")
    environment = launch_environment(Request("etl"), verdict, dict.fromkeys(names, line), tag="t")
    assert environment["PYSPARK_SUBMIT_ARGS"].endswith("t pyspark-shell")
    assert environment["KERNEL_EXTRA_SPARK_OPTS"].endswith("--queue root.etl")
