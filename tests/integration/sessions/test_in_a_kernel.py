"""The session check and the Python API in real kernels, before the simulated cluster."""

import json
import signal

import pytest

from jupyter_capacity.spark.tags import detached_tag
from tests.support.notebook import Notebook, until
from tests.support.server import running_server

IMPORT = "import json; from jupyter_capacity import Refused, check_job, wait_for_room"


@pytest.fixture
def server(start_server, simulated_cluster):
    return start_server(simulated_cluster)


def evaluate(notebook, expression):
    return json.loads(notebook.run(f"{IMPORT}; print(json.dumps({expression}))"))


def test_the_check_leaves_no_trace_in_the_notebook(server, open_notebook):
    look = "print(sorted(globals()), len(In), [m for m in __import__('sys').modules if {}])"
    foreign = look.format("m.startswith(('pyspark', 'py4j', 'jupyter_capacity'))")
    checked = open_notebook(server, "python3")
    with running_server(None) as stock, Notebook(stock, "python3") as unchecked:
        assert checked.run(foreign) == unchecked.run(foreign)
        assert unchecked.run(look.format("'capacity_hook' in m")).endswith("[]")
    assert "capacity_hook" in checked.run(look.format("'capacity_hook' in m"))


def test_only_what_a_kernel_submits_itself_is_tagged_to_end_with_it(server, open_notebook):
    notebook = open_notebook(server, "python3", {"queue": "etl"})
    detached = detached_tag(notebook.ask()["tag"])
    for name in ("KERNEL_EXTRA_SPARK_OPTS", "PYSPARK_SUBMIT_ARGS", "DASK_YARN__TAGS"):
        assert detached in notebook.run(f"!printenv {name}"), name
    own = notebook.run("import os; print(os.environ['DASK_YARN__TAGS'])")
    assert own == repr([notebook.ask()["tag"]])


def test_a_kernel_says_whether_it_is_at_work(server, open_notebook):
    notebook = open_notebook(server, "python3")
    notebook.run("import time")
    assert notebook.ask("/activity") == {"busy": False, "jobs": []}
    cell = notebook.start("print('begun', flush=True); time.sleep(600)")
    until(lambda: cell.printed)
    assert notebook.ask("/activity")["busy"]
    notebook.interrupt()
    until(lambda: not notebook.ask("/activity")["busy"])


def test_check_job_counts_the_pick_and_asks_the_server(server, open_notebook, simulated_cluster):
    notebook = open_notebook(server, "python3", {"queue": "sandbox", "executor_memory": "3g"})
    for job in (
        "{'spark.executor.instances': 5}",
        "'spark-submit --num-executors 5 job.py'",
        "None, executors=5",
    ):
        verdict = evaluate(notebook, f"check_job({job}).to_dict()")
        assert (verdict["queue"], verdict["executors_now"]) == ("root.sandbox", 5), job
        memory = {"key": "spark.executor.memory", "value": "3g", "source": "pick"}
        assert memory in verdict["settings"], job

    server.set_policy('threshold_percent = 10\nnote = "<b>Ask us.</b>"')
    simulated_cluster.fill("sandbox", 50)
    assert evaluate(notebook, "check_job().code") == "over_threshold"
    assert "&lt;b&gt;Ask us." in evaluate(notebook, "check_job()._repr_html_()")
    failed = notebook.start("check_job(executors='many')").finish()
    assert failed.error.startswith("ValueError: executors must be")


def test_wait_for_room_returns_when_there_is_some(server, open_notebook, simulated_cluster):
    simulated_cluster.fill("sandbox")
    notebook = open_notebook(server, "python3")
    notebook.run(IMPORT)
    late = notebook.start("wait_for_room(queue='sandbox', timeout_seconds=1)").finish()
    assert late.error.startswith("Refused: Queue root.sandbox is 100% full")
    hopeless = notebook.start("wait_for_room(queue='sandbox', executor_memory='90g')").finish()
    assert hopeless.error.startswith("Refused: ")

    def is_anyone_in_line():
        body = server.call("POST", "capacity/v1/waits", {"queue": "sandbox"}, expect=201)
        server.call("DELETE", f"capacity/v1/waits/{body['id']}", expect=204)
        return body["position"] > 1

    interrupted = notebook.start("wait_for_room(queue='sandbox')")
    until(is_anyone_in_line)
    notebook.interrupt()
    assert interrupted.finish().error.startswith("KeyboardInterrupt")
    notebook.run("check_job(queue='sandbox')")  # The server hears of the interrupt before this.
    assert not is_anyone_in_line()

    cell = notebook.start("print(wait_for_room(queue='sandbox').outcome)")
    until(is_anyone_in_line)
    simulated_cluster.drain()
    assert cell.finish().printed.strip() == "fits"


def test_a_forked_worker_asks_the_cluster_itself(server, open_notebook, simulated_cluster):
    notebook = open_notebook(server, "python3")
    notebook.run(f"{IMPORT}\ndef outcome(queue): return check_job(queue=queue).outcome")
    notebook.run(f"import os; os.environ['GP_YARN_ENDPOINT'] = {simulated_cluster.url!r}")
    forked = "with __import__('multiprocessing').get_context('fork').Pool(1) as pool:"
    assert notebook.run(f"{forked} print(pool.apply(outcome, ['etl']))") == "fits"


def test_a_closed_terminal_cleans_up_and_the_log_has_the_tag(
    start_server, stack, simulated_cluster
):
    # The tests may run under nohup, which the server would inherit.
    stack.callback(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL))
    server = start_server(simulated_cluster)
    started = server.call("POST", "api/kernels", {"capacity": {"queue": "etl"}}, expect=201)
    tag = server.call("GET", f"capacity/v1/kernels/{started['id']}")["tag"]
    assert tag in server.log
    simulated_cluster.fill("etl")
    waiting = simulated_cluster.submit("etl", tags=[tag])
    server.process.send_signal(signal.SIGHUP)
    server.process.wait(120)
    assert waiting.status().state == "KILLED"
