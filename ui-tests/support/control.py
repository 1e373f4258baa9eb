"""Hold a test cluster for the browser tests, until standard input closes.

Each line of input calls a method, of `Control` or else of the cluster, and gets a line of JSON.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

from jupyter_capacity import testing
from jupyter_capacity.testing.spark import installed_pyspark, spark_variables


class Control:
    """The calls whose arguments or results are not JSON on the cluster itself."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._applications = {}

    def __getattr__(self, name):
        return getattr(self._cluster, name)

    def generate_queues(self, count):
        self._cluster.reset(testing.generated_layout(count))

    def enable_preemption(self):
        self._cluster.reconfigure(replace(self._cluster.layout, preemption=True))

    def change_queue(self, name, **changes):
        self._cluster.reconfigure(self._cluster.layout.with_queue(name, **changes))

    def submit(self, queue, **options):
        if "executor" in options:
            options["executor"] = testing.Resources(*options["executor"])
        application = self._cluster.submit(queue, **options)
        self._applications[application.id] = application
        return application.id

    def spark_variables(self, directory, defaults):
        pyspark = installed_pyspark()
        return pyspark and spark_variables(self._cluster, pyspark, Path(directory), defaults)

    def preempt(self, application_id):
        self._cluster.preempt(self._applications[application_id])

    def crash(self, application_id, diagnostics):
        self._cluster.crash(self._applications[application_id], diagnostics)


def reply(**fields):
    print(json.dumps(fields), flush=True)


kind = {"simulated": "SimulatedCluster", "hadoop": "HadoopCluster"}[sys.argv[1]]
with getattr(testing, kind)() as cluster:
    control = Control(cluster)
    reply(result=cluster.url)
    for line in sys.stdin:
        method, arguments, keywords = json.loads(line)
        try:
            reply(result=getattr(control, method)(*arguments, **keywords))
        except Exception as error:
            reply(error=repr(error))
