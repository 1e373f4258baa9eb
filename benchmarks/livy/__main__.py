"""python -m benchmarks.livy"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import requests

from benchmarks.livy.server import running_livy
from jupyter_capacity.testing import HadoopCluster
from jupyter_capacity.testing.spark import installed_pyspark, spark_variables
from tests.support.notebook import Notebook, until
from tests.support.server import running_server

PICK = {"queue": "etl", "executors": 1, "executor_memory": "1500m", "deploy_mode": "cluster"}
THEIRS = {"session_configs": {"queue": "default", "conf": {"spark.yarn.tags": "cost-centre=7"}}}
# What a %%configure cell gives, and the queue that must follow.
CONFIGURED = [
    (None, "root.etl"),
    ({"name": "x"}, "root.etl"),
    ({"queue": "sandbox"}, "root.sandbox"),
]
_JOB = "import time, pyspark.sql\npyspark.sql.SparkSession.builder.getOrCreate()\ntime.sleep(600)"
_BODY = """import json, sparkmagic.utils.configuration as conf
if {configured} is not None:
    conf.override(conf.session_configs.__name__, {configured})
print(json.dumps(conf.get_session_properties("python")))
"""


def main() -> int:
    pyspark = installed_pyspark()
    assert pyspark, "This needs PySpark: pip install --group cluster"
    with (
        tempfile.TemporaryDirectory() as folder,
        HadoopCluster(kerberos=False) as cluster,  # Livy would want a keytab of its own.
        running_server(cluster.url) as server,
        running_livy(spark_variables(cluster, pyspark, Path(folder), {}), Path(folder)) as livy,
    ):
        # Apart, because it pins packages that the tests use.
        packages = f"{folder}/packages"
        install = ["pip", "install", "--quiet", "--target", packages, "sparkmagic==0.23.*"]
        subprocess.run([sys.executable, "-m", *install], check=True)
        Path(folder, "config.json").write_text(json.dumps(THEIRS))
        Path(folder, "job.py").write_text(_JOB)
        server.add_kernelspec("magic", {"SPARKMAGIC_CONF_DIR": folder, "PYTHONPATH": packages})
        misses = 0
        with Notebook(server, "magic", PICK) as notebook:
            started = notebook.ask()
            for configured, queue in CONFIGURED:
                body = json.loads(notebook.run(_BODY.format(configured=configured)))
                del body["kind"]
                found = submit(cluster, livy, body | {"file": f"{folder}/job.py"}, started["tag"])
                seen = found["queue"], found["allocatedMB"], found["applicationTags"].split(",")
                expected = queue, started["verdict"]["footprint"]["memory_mib"]
                agrees = seen[:2] == expected and "cost-centre=7" in seen[2]
                print(f"%%configure {configured}: {'agrees' if agrees else 'DISAGREES'} {seen}")
                misses += not agrees
    return int(misses > 0)


def submit(cluster: HadoopCluster, livy: str, body: object, tag: str) -> Any:
    """The batch's application, as it was once it had its executor."""
    reply = requests.post(f"{livy}/batches", json=body, timeout=120)
    assert reply.ok, reply.text

    def running() -> list[Any]:
        query = {"applicationTags": tag, "states": "RUNNING", "user.name": "analyst"}
        listed = requests.get(f"{cluster.url}/ws/v1/cluster/apps", query, timeout=120).json()
        return list((listed["apps"] or {}).get("app", []))

    [found] = until(lambda: [each for each in running() if each["runningContainers"] == 2])
    requests.delete(f"{livy}/batches/{reply.json()['id']}", timeout=120)
    until(lambda: not running())
    return found


if __name__ == "__main__":
    sys.exit(main())
