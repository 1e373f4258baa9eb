"""The names that the manual of release 0.1.0 shows. Add a later release's; never remove one."""

import inspect
import re
import subprocess
import sys
import threading
from operator import attrgetter
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

import jupyter_capacity
from jupyter_capacity import testing
from jupyter_capacity.cli.main import main
from jupyter_capacity.server.app import CapacityApp
from jupyter_capacity.testing import fixtures
from tests.support.command_line import policy_file  # noqa: F401
from tests.support.hub import Hub, call
from tests.support.server import running_server

REQUEST_FIELDS = """
    queue partition am_partition executors executor_memory executor_cores executor_gpus
    executor_memory_overhead executor_memory_overhead_factor executor_pyspark_memory
    executor_offheap_memory deploy_mode driver_memory driver_cores driver_gpus
    driver_memory_overhead driver_memory_overhead_factor am_memory am_memory_overhead am_cores
    dynamic_allocation min_executors max_executors task_cores python input_size data_partitions
    data_partitions_setting
"""
REQUEST_OPTIONS = REQUEST_FIELDS.replace("_", "-")
FUNCTION_OPTIONS = "python serializer run args sample by provided timeout"
COMMANDS = {
    "queues": "url user json executors executor-memory",
    "check": f"url user json {REQUEST_OPTIONS}",
    "run": f"url user wait notebook {REQUEST_OPTIONS}",
    "function": f"json {FUNCTION_OPTIONS}",
    "doctor": "url json",
    "service": "config",
    "demo": "hadoop hub",
}
# Parameters before the star may also be passed by position.
FUNCTIONS = {
    "check_job": "job *",
    "wait_for_room": "job * timeout_seconds",
    "check_function": "fn * args sample run python serializer by provided timeout_seconds",
    "dumps": "fn * provided serializer",
    "loads": "data * provided",
}
TESTING = {
    "Resources": "memory_mib vcores *",
    "generated_layout": "queues *",
    "Worker": "name memory_mib vcores gpus label *",
    "QueueSpec": """name capacity * maximum children labels default_label state am_percent
        user_limit_percent user_limit_factor max_applications max_parallel_applications
        max_container preemptable submit_acl admin_acl properties""",
    "Layout": """queues workers * labels scheduler calculator minimum_allocation maximum_allocation
        preemption intra_queue_preemption submit_acl admin_acl properties fair_placement""",
    "Layout.with_queue": "self name *",
    "HadoopCluster": "* standby java_options version",
    "HadoopCluster.activate": "self index *",
    "Cluster.fill": "self queue percent * partition",
    "Cluster.drain": "self queue * partition",
    "Cluster.submit": "self queue * user partition driver executor executors tags",
    "Cluster.reconfigure": "self layout *",
    "Cluster.reset": "self layout *",
    "Cluster.stop_resource_manager": "self *",
    "Cluster.start_resource_manager": "self * recover",
    "Cluster.restart_resource_manager": "self * recover",
    "Cluster.add_worker": "self worker *",
    "Cluster.stop_worker": "self name *",
    "Cluster.start_worker": "self name *",
    "Cluster.restart_worker": "self name *",
    "Application.status": "self *",
    "Application.wait_for": "self condition *",
    "Application.settle": "self *",
    "Application.kill": "self *",
    "SimulatedCluster.hang": "self *",
    "SimulatedCluster.fail": "self status * path",
    "SimulatedCluster.reply_with": "self body * path",
    "SimulatedCluster.stand_by": "self active_url *",
    "SimulatedCluster.heal": "self *",
    "SimulatedCluster.preempt": "self application *",
    "SimulatedCluster.crash": "self application diagnostics *",
}
REPORT = """
    ok stage summary problems warnings size_bytes function serializer environment python
    python_version called call_ending call_summary rows
"""
SETTINGS = """
    ca_bundle policy_file resource_managers service_url state_file user admin_groups admin_scope
    deadline_seconds function_timeout_seconds password_file policy_locked refresh_seconds
    reservation_seconds retention_days share_names target_environments user_claims
    user_requests_per_second user_reserved_percent user_waits yarn_users
"""
SETTING_DEFAULTS = {
    "admin_scope": "custom:capacity:admin",
    "policy_locked": False,
    "share_names": None,
    "deadline_seconds": 10,
    "function_timeout_seconds": 30,
    "refresh_seconds": 3,
    "reservation_seconds": 30,
    "retention_days": 30,
    "user_claims": 10,
    "user_waits": 10,
    "user_requests_per_second": 20,
    "user_reserved_percent": 50,
}
POLICY_DEFAULTS = {
    "version": 1,
    "mode": "enforce",
    "threshold_percent": 95,
    "wait_seconds": 6,
    "when_unknown": "allow",
    "when_borrowed": "warn",
    "at_session": "warn",
    "hidden": False,
    "idle_minutes": 30,
    "when_idle": "if_needed",
    "require_pick": [],
}
EVENTS = {
    "decision/v1": """user kernel_name queue partition result outcome code message waited_seconds
        moment account fullest_percent id""",
    "policy/v1": "action user changed_keys policy problem",
    "application_left_behind/v1": "message",
}
SERVER_METRICS = {
    "decisions_total": "result code",
    "policy_changes_total": "action",
    "policy_broken": "",
}
SERVICE_METRICS = {
    **dict.fromkeys(["waits", "reservations", "reserved_bytes", "cluster_up"], ""),
    "cluster_reads_total": "result",
    "request_seconds_bucket": "route status",
}


def missing(names, present):
    return [name for name in names.split() if name not in present]


def options_in(help_text):
    return re.findall(r"--([\w-]+)", help_text)


@pytest.mark.parametrize(("module", "calls"), [(jupyter_capacity, FUNCTIONS), (testing, TESTING)])
def test_functions_take_their_arguments(module, calls):
    for name, parameters in calls.items():
        by_position, by_keyword = map(str.split, parameters.split("*"))
        signature = inspect.signature(attrgetter(name)(module))
        bound = signature.bind(*by_position, **{each: each for each in by_keyword}).arguments
        assert bound == {each: each for each in (*by_position, *by_keyword)}, name


def test_a_function_report():
    lock = threading.Lock()
    report = jupyter_capacity.check_function(lambda: lock)
    assert missing(REPORT, dir(report)) == missing(REPORT, report.to_dict()) == []
    for problem in (dir(report.problems[0]), report.to_dict()["problems"][0]):
        assert missing("path message fix traceback", problem) == []


@pytest.mark.usefixtures("policy_file")
def test_a_refusal_has_the_fields_of_the_http_verdict():
    record = Path(__file__).with_name("0.1.0.txt").read_text()
    [words] = re.findall(r"POST /capacity/v1/verdicts 200:(.*)", record)
    fields = " ".join(re.findall(r" \.(\w+)(?!\S)", words))
    with pytest.raises(jupyter_capacity.Refused) as raised:
        jupyter_capacity.wait_for_room(queue="retired")
    for verdict in (raised.value.verdict, jupyter_capacity.check_job(queue="etl")):
        assert missing(fields, dir(verdict)) == missing(fields, verdict.to_dict()) == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert missing(COMMANDS[command], options_in(capsys.readouterr().out)) == []


def test_the_magics_options(tmp_path):
    code = "print(get_ipython().find_line_magic('check_function').__doc__)"
    ipython = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}"]
    printed = subprocess.check_output([*ipython, "--ext=jupyter_capacity", "-c", code], text=True)
    assert missing(FUNCTION_OPTIONS, options_in(printed)) == []


def test_settings():
    traits = CapacityApp.class_traits(config=True)
    assert missing(SETTINGS, traits) == []
    assert {name: traits[name].default() for name in SETTING_DEFAULTS} == SETTING_DEFAULTS


def test_events():
    files = Path(jupyter_capacity.__file__).parent.rglob("event_schemas/*.yaml")
    schemas = [yaml.safe_load(each.read_text()) for each in files]
    by_id = {schema["$id"]: schema["properties"] for schema in schemas}
    for name, fields in EVENTS.items():
        assert missing(fields, by_id[f"https://events.jupyter.org/jupyter_capacity/{name}"]) == []


def assert_metrics(expected, page):
    families = text_string_to_metric_families(page.decode())
    labels = {sample.name: sample.labels for family in families for sample in family.samples}
    for name, names in expected.items():
        assert missing(names, labels[f"jupyter_capacity_{name}"]) == []


def test_a_servers_policy_and_metrics(simulated_cluster):
    with running_server(simulated_cluster.url) as server:
        # A metric shows its labels once it has counted something: here a save and a refusal.
        policy = server.call("PUT", "capacity/v1/policy", {"note": "New"})
        assert {key: policy[key] for key in POLICY_DEFAULTS} == POLICY_DEFAULTS
        server.call("POST", "api/kernels", {"capacity": {"queue": "retired"}}, expect=409)
        assert_metrics(SERVER_METRICS, server.send("GET", "metrics").body)


@pytest.mark.hub
def test_the_services_metrics(simulated_cluster, tmp_path):
    with Hub(tmp_path, simulated_cluster.url) as hub:
        token = hub.token_of("admin")
        testing.wait_until(
            lambda: call("GET", f"{hub.service_url}capacity/v1/connection", token).status == 200,
            "the service",
        )
        assert_metrics(SERVICE_METRICS, call("GET", f"{hub.service_url}metrics", token).content)


def test_the_test_clusters_attributes_and_fixtures(simulated_cluster):
    application = simulated_cluster.submit("etl")
    names = "simulated_cluster hadoop_cluster shared_hadoop_cluster cluster hadoop_available"
    for value, attributes in [
        (fixtures, names),
        (testing, "GIB DEFAULT_LAYOUT ControlError"),
        (testing.HadoopCluster(), "url urls conf_dir java_options"),
        (simulated_cluster, "url requests"),
        (application, "id"),
        (application.status(), "state diagnostics rejected executors preempted"),
    ]:
        assert missing(attributes, dir(value)) == []
