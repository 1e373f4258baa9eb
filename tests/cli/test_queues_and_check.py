import io
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from jupyter_capacity.testing import DEFAULT_LAYOUT, QueueSpec
from tests.support.policy_files import write_policy
from tests.support.spark_commands import PHOTON

COMMAND = [sys.executable, "-m", "jupyter", "capacity"]


def test_queues_prints_the_pickers_rows(run, simulated_cluster):
    simulated_cluster.fill("sandbox", 50)
    result = run("queues --executors 4 --executor-memory '8 GiB'")
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in result.out.splitlines() if line}
    assert result.status == 0
    assert "This cluster is simulated." in result.out
    assert rows["root.sandbox"] == "(default) 50.0% 95% 30.0 GiB 26 0 0 3 of 4 executors"
    assert "a request of 37 GiB" in result.out

    body = run("queues --json").json
    assert body["status"] == "fresh"
    assert [row["used_percent"] for row in body["queues"] if "sandbox" in row["queue"]] == [50]


def test_check_follows_the_cluster_and_the_servers_policy(run, simulated_cluster, policy_file):
    simulated_cluster.fill("adhoc", 97, partition="gpu")
    assert run("check --queue adhoc").status == 0
    refused = run("check --queue adhoc --partition gpu")
    assert refused.status == 1
    assert refused.out.startswith("Refused     Queue root.analytics.adhoc is 97% full")
    assert "Instead     root.etl on the default partition (200 GiB free)" in refused.out

    write_policy(policy_file, "threshold_percent = 99")
    allowed = run("check --json --queue adhoc --partition gpu")
    assert (allowed.status, allowed.json["outcome"], allowed.json["allowed"]) == (0, "fits", True)

    write_policy(policy_file, "threshold_percent = 'high'")
    broken = run("check --queue adhoc")
    assert (broken.status, broken.out) == (2, "")
    assert "policy.toml" in broken.err


def test_check_judges_the_user_who_will_submit(run, simulated_cluster):
    closed = replace(DEFAULT_LAYOUT, submit_acl=" ", admin_acl="analyst")
    simulated_cluster.reconfigure(closed.with_queue("etl", submit_acl="loader"))
    assert run("check --queue etl --user loader").status == 0
    assert run("check --json --queue etl --user guest").json["code"] == "access_denied"
    assert run("check -- spark-submit --queue etl --proxy-user guest a.py").status == 1


@pytest.mark.parametrize("has_default_queue", [True, False])
def test_photon(run, simulated_cluster, has_default_queue):
    if not has_default_queue:
        simulated_cluster.reconfigure(replace(DEFAULT_LAYOUT, queues=(QueueSpec("ml", 100),)))
    command = PHOTON.replace("\\\n", "")
    verdict = run(f"check --json --input-size 25g -- {command}").json
    advice = {each["code"]: each["message"] for each in verdict["advice"]}
    assert verdict["footprint"] == {"memory_mib": 1_957_888, "vcores": 344, "gpus": 0}
    assert "Set min.partitions to at least 686" in advice["too_few_partitions"]
    assert {"partitions_too_large", "no_queue"} <= advice.keys()
    assert "1,957,888 MiB (1,912.0 GiB), 344 cores" in run(f"check -- {command}").out
    assert "1,996,800 MiB" in run(f"check --deploy-mode cluster -- {command}").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_on_standard_input(run, monkeypatch, encoding):
    script = io.BytesIO(PHOTON.replace("\n", "\r\n").encode(encoding))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(script))
    assert run("check --json --queue etl -").json["footprint"]["memory_mib"] == 1_957_888


def test_a_cluster_that_cannot_be_read(run, simulated_cluster, policy_file):
    simulated_cluster.stop_resource_manager()
    unknown = run("check --json --queue etl")
    assert (unknown.status, unknown.json["outcome"]) == (0, "unknown")
    write_policy(policy_file, "when_unknown = 'refuse'")
    assert run("check --queue etl").status == 1
    failed = run("queues --json")
    assert (failed.status, failed.json["code"]) == (2, "unreachable")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("check", "Pass --queue"),
        ("check --queue etl --executor-memory lots", "--executor-memory must be a size"),
        ("check --queue 'a;b'", "or a queue that the cluster lists"),
        ("check --queue=-x", "--queue must be a queue's name"),
        ("check --queue etl --executer 4", "See 'jupyter capacity check --help'"),
        ("check --queue etl --url ftp://127.0.0.1", "not a ResourceManager address"),
        ("check -- spark-submit --queue '$QUEUE' a.py", "takes its queue from a variable"),
        ("check -- ls", "no spark-submit"),
        ("queus", "invalid choice"),
    ],
)
def test_bad_input_is_status_2_and_one_line(run, line, said):
    result = run(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert said in result.err
    subcommand, _, rest = line.partition(" ")
    assert said in run(f"{subcommand} --json {rest}").json["message"]


def test_queues_and_check_agree_on_who_may_submit(run, simulated_cluster, monkeypatch):
    # YARN answers only a queue's administrators.
    monkeypatch.setenv("HADOOP_USER_NAME", "operator")
    queues = tuple(
        QueueSpec(f"team{n}", 5, submit_acl="analyst" if n % 2 else "student") for n in range(20)
    )
    layout = replace(DEFAULT_LAYOUT, queues=queues, submit_acl=" ", admin_acl="operator")
    simulated_cluster.reconfigure(layout)
    rows = run("queues --json --user analyst").json["queues"]
    denied = {row["queue"] for row in rows if row["code"] == "access_denied"}
    assert denied == {f"root.team{n}" for n in range(0, 20, 2)}
    for row in rows[:2]:
        verdict = run(f"check --json --user analyst --queue {row['queue']}").json
        assert (verdict["allowed"], verdict["code"]) == (row["allowed"], row["code"])


def test_text_from_the_cluster_cannot_drive_the_terminal(run, simulated_cluster):
    name = "etl\x1b[2J\x9b\u202e\r"
    simulated_cluster.reconfigure(replace(DEFAULT_LAYOUT, queues=(QueueSpec(name, 100),)))
    for line in ("queues", "queues --json", "check --queue etl"):
        out = run(line).out
        assert "[2J" in out
        assert out.replace("\n", "").isprintable()


def test_it_loads_neither_the_server_nor_other_subcommands(policy_file):
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    script = "from jupyter_capacity.cli.main import main; raise SystemExit(main(['queues']))"
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "jupyter_capacity.clusters.yarn.reader" in loaded
    assert not loaded & {"tornado", "jupyter_server", "jupyter_capacity.testing"}


def test_a_closed_pipe_ends_it_quietly(policy_file):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*COMMAND, "queues"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")
