"""A Kerberized NodeManager serves no log without Hadoop's native library, which Maven lacks.

While this runs, any account on the machine can have the cluster run a command. So it runs only by
name: `pytest tests/integration/sessions/without_kerberos.py`.
"""

import psutil
import pytest

from jupyter_capacity.testing import HadoopCluster
from tests.support.notebook import until
from tests.support.stuck.development import case
from tests.support.stuck.experiment import (
    LAYOUT,
    await_finding,
    build_session,
    problems,
    spark_server,
)

pytestmark = pytest.mark.timeout(900)


def test_a_heap_that_ran_out_is_told_from_an_executor_that_was_killed(
    hadoop_available, stack, open_notebook
):
    cluster = stack.enter_context(HadoopCluster(LAYOUT, kerberos=False))
    notebook = open_notebook(stack.enter_context(spark_server(cluster)), "pyspark")
    greedy = case("killed_for_memory")
    build_session(notebook, greedy)
    assert notebook.start(f"{greedy.before}\n{greedy.work}").finish().error
    problem = await_finding(notebook, "killed_for_memory")
    assert problem["message"].startswith("1 executor ran out of heap, which is 512 MiB")

    pid_file = notebook.server.directory / "pid"
    tell = f"open('{pid_file}', 'w').write(str(os.getpid())) and time.sleep(600)"
    cell = notebook.start(f"sc.parallelize([1], 1).foreach(lambda _: {tell})")
    worker = psutil.Process(int(until(lambda: pid_file.exists() and pid_file.read_text())))
    next(each for each in worker.parents() if each.name() == "java").terminate()
    assert "143" in cell.finish().error
    until(lambda: not problems(notebook))
    notebook.run("time.sleep(5)")
    assert problems(notebook) == []
