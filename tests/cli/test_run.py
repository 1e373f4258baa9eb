import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import IPYKERNEL

STORED_PICK = Path(__file__).parents[2] / "ui-tests" / "fixtures" / "pick-version-1.ipynb"


def test_the_command_gets_the_pick_and_gives_the_status(run):
    result = run("run --queue etl --executors 3 -- sh -c 'echo $PYSPARK_SUBMIT_ARGS; exit 7'")
    assert result.status == 7
    assert "spark.yarn.queue=root.etl --conf spark.executor.instances=3" in result.out
    assert "This starts now" in result.err


def test_a_refused_command_is_not_run(run, simulated_cluster):
    simulated_cluster.fill("sandbox")
    result = run("run --wait 1 --queue sandbox -- echo ran")
    assert (result.status, result.out) == (1, "")
    assert "Refused. Queue root.sandbox is 100% full" in result.err


def test_it_waits_for_room(policy_file, simulated_cluster):
    simulated_cluster.fill("sandbox")
    line = [sys.executable, "-m", "jupyter", "capacity", "run", "--wait", "inf"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*line, "--queue", "sandbox", "--", "echo", "ran"], **pipes) as process:
        assert "Waiting for room" in process.stderr.readline()
        simulated_cluster.drain()
        assert (process.communicate(timeout=120)[0], process.returncode) == ("ran\n", 0)


def test_nbconvert_runs_a_notebook_on_its_stored_pick(run, tmp_path, monkeypatch):
    env = {"PYSPARK_SUBMIT_ARGS": "--queue default --executor-cores 2 pyspark-shell"}
    spec = {"argv": [sys.executable, *IPYKERNEL], "display_name": "Spark", "env": env}
    (folder := tmp_path / "kernels" / "spark").mkdir(parents=True)
    (folder / "kernel.json").write_text(json.dumps({**spec, "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    notebook = json.loads(STORED_PICK.read_text())
    notebook["metadata"]["kernelspec"] = {"name": "spark", "display_name": "Spark"}
    notebook["cells"][1]["source"] = (
        "from jupyter_capacity import check_job\n"
        "print(os.environ['PYSPARK_SUBMIT_ARGS'], check_job().footprint)"
    )
    (path := tmp_path / "report.ipynb").write_text(json.dumps(notebook), encoding="utf-8")

    convert = f"{sys.executable} -m nbconvert --to notebook --execute --inplace {path}"
    result = run(f"run --notebook {path} --executors 1 -- {convert}")
    assert result.status == 0, result.err
    [printed] = json.loads(path.read_text())["cells"][1]["outputs"][0]["text"]
    assert printed.startswith("--executor-cores 2 --conf spark.yarn.queue=root.sandbox")
    assert "spark.executor.memory=2g" in printed
    assert "memory_mib=4096, vcores=3" in printed


def test_spark_submit_is_judged_and_routed_by_its_options(run, tmp_path):
    (program := tmp_path / "spark-submit").write_text('#!/bin/sh\necho "$@"')
    program.chmod(0o755)
    assert run(f"run --queue etl -- {program} --executor-memory 90g job.py").status == 1
    words = run(f"run --queue etl -- {program} --queue default job.py --day 3").out.split()
    assert words[-5:] == ["--queue", "root.etl", "job.py", "--day", "3"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--queue etl", "Give the command"),
        ("--queue etl -- no-such-program", "no command"),
        ("-- true", "Pass --queue"),
        ("--queue etl --wait -1 -- true", "--wait must be"),
        ("--notebook missing.ipynb -- true", "cannot be read"),
        (f"--notebook {__file__} -- true", "not a notebook"),
    ],
)
def test_bad_input_names_its_cause(run, line, said):
    result = run(f"run {line}")
    assert result.status == 2
    assert said in result.err


def test_no_copy_of_sparkmagics_password_outlasts_the_next_run(run, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"kernel_python_credentials": {"password": "secret"}}')
    monkeypatch.setenv("SPARKMAGIC_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(runtime := tmp_path / "runtime"))
    line = [sys.executable, "-m", "jupyter_capacity", "run", "--queue", "etl", "--"]
    subprocess.run([*line, "sh", "-c", "kill -9 $PPID"], timeout=120)
    [abandoned] = runtime.glob("*/config.json")
    assert "secret" in abandoned.read_text()
    assert "secret" in run("run --queue etl -- sh -c 'cat $SPARKMAGIC_CONF_DIR/config.json'").out
    assert list(runtime.iterdir()) == []
