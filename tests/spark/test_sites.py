"""What vendors, older versions and sites' own habits do to a job's containers."""

import pytest

from jupyter_capacity.model.accounts import unix_account
from jupyter_capacity.model.resources import NOTHING
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.layers.job import job_of
from jupyter_capacity.spark.layers.pasted import pasted_layers
from jupyter_capacity.spark.layers.reading import Files
from jupyter_capacity.spark.request import Request
from tests.support.spark_commands import read

EMR_FACTOR = "spark.executor.memory 8g\nspark.yarn.executor.memoryOverheadFactor 0.25\n"


@pytest.fixture
def site(tmp_path):
    def write(defaults="", script="", version="", **variables):
        (tmp_path / "spark-defaults.conf").write_text(defaults)
        (tmp_path / "spark-env.sh").write_text(script)
        (tmp_path / "jars").mkdir(exist_ok=True)
        if version:
            (tmp_path / "jars" / f"spark-core_2.12-{version}.jar").touch()
        return {"SPARK_CONF_DIR": str(tmp_path), "SPARK_HOME": str(tmp_path), **variables}

    return write


def executor_mib(environment, options=""):
    return demand_of(read(f"spark-submit {options} a.py", environment).request).executor.memory_mib


@pytest.mark.parametrize(
    ("mark", "overhead_mib"),
    [
        ("", 819),
        ("spark.emr.default.executor.cores 4", 2048),
        ("spark.driver.extraClassPath /usr/share/aws/emr/emrfs/conf", 2048),
        ("spark.emr.x 1\nspark.executor.memoryOverhead 1g", 1024),
    ],
)
def test_emrs_factor_counts_only_on_emr(site, mark, overhead_mib):
    assert executor_mib(site(EMR_FACTOR + mark)) == 8192 + overhead_mib


def test_an_unmanaged_master_takes_no_container_in_client_mode(site):
    environment = site("spark.yarn.unmanagedAM.enabled=true")
    assert demand_of(read("spark-submit a.py", environment).request).driver == NOTHING
    in_cluster = read("spark-submit --deploy-mode cluster a.py", environment)
    assert demand_of(in_cluster.request).driver.memory_mib == 1408


def test_references_are_filled_in_as_spark_does(site):
    defaults = """
    spark.yarn.queue ${env:TEAM}.${system:user.name}
    spark.driver.memory 3g
    spark.executor.memoryOverhead ${spark.driver.memory}
    spark.yarn.am.memory ${env:MASTER_HEAP}
    spark.yarn.am.cores ${env:UNSET}
    spark.executor.pyspark.memory ${env:MASTER_HEAP}
    """
    environment = site(defaults, "MASTER_HEAP=2g", TEAM="risk", MASTER_HEAP="1g")
    request = read("spark-submit a.py", environment).request
    assert (request.queue, request.unread) == (
        f"risk.{unix_account()}",
        "executor_pyspark_memory,am_cores",
    )
    assert (request.executor_memory_overhead, request.am_memory) == ("3g", "2g")

    job = read("spark-submit a.py", site("spark.executor.memory ${env:HEAP}", HEAP="2g"))
    assert job.contradiction.endswith("spark-submit takes only a plain value there.")


def test_a_paste_cannot_read_the_servers_variables():
    command = "spark-submit --queue '${env:TOKEN}' a.py"
    job = job_of(pasted_layers(command, {"TOKEN": "hunter2"}, Files(may_read=False)))
    assert "hunter2" not in repr(job)


@pytest.mark.parametrize(
    ("line", "heap"),
    [
        ('source "$SPARK_CONF_DIR/absent.sh"', "14g"),
        ('[ -f "$SPARK_CONF_DIR/proxy.sh" ] && . "$SPARK_CONF_DIR/proxy.sh"', "14g"),
        ('. "${SPARK_HOME}/larger.sh"', "20g"),
        ('. "$(dirname "${BASH_SOURCE[0]}")/larger.sh"', "20g"),
        ('. "$SPARK_CONF_DIR/guarded.sh"', None),
        ('if true; then . "$SPARK_CONF_DIR/larger.sh"; fi', None),
        ('. "$(dirname "$0")/larger.sh"', None),
    ],
)
def test_a_sourced_file_is_followed_or_makes_the_size_unknown(site, tmp_path, line, heap):
    (tmp_path / "proxy.sh").write_text("export http_proxy=http://proxy:3128")
    (tmp_path / "larger.sh").write_text("export SPARK_EXECUTOR_MEMORY=20g")
    (tmp_path / "guarded.sh").write_text('[ -z "$X" ] && return\nexport SPARK_EXECUTOR_MEMORY=2g')
    environment = site(script=f"export SPARK_EXECUTOR_MEMORY=14g\n{line}")
    request = read("spark-submit a.py", environment).request
    assert (request.executor_memory, request.unread) == (heap, None if heap else "executor_memory")


def test_a_file_that_sources_itself_is_not_read(site):
    job = read("spark-submit a.py", site(script='. "$SPARK_CONF_DIR/spark-env.sh"'))
    assert [note.code for note in job.notes] == ["site_defaults_not_read"]


def test_a_setting_that_the_version_lacks_does_not_count_and_a_pick_gets_round_it(site):
    environment = site("spark.executor.memoryOverheadFactor 0.5", version="3.2.4")
    assert executor_mib(environment, "--executor-memory 8g") == 8192 + 819
    layers = pasted_layers("spark-submit --executor-memory 8g a.py", environment, Files())
    picked = job_of(layers, Request(executor_memory_overhead_factor=0.5))
    assert (picked.request.executor_memory_overhead, picked.notes) == ("4g", ())


@pytest.mark.parametrize("version", ["2.4.8", "3.0.3", "5.0.0-preview1"])
def test_a_version_outside_the_range_is_named(site, version):
    [note] = read("spark-submit a.py", site(version=version)).notes
    assert note.message.startswith(f"This is Spark {version[:3]}, and the capacity checks know 3.1")
