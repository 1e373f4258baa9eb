"""Hold a test cluster for the browser tests, until standard input closes.

Each line of input calls one of the cluster's methods, and gets one line of JSON back.
"""

import json
import sys

from jupyter_capacity import testing


def reply(**fields):
    print(json.dumps(fields, default=str), flush=True)


kind = {"simulated": "SimulatedCluster", "hadoop": "HadoopCluster"}[sys.argv[1]]
with getattr(testing, kind)() as cluster:
    reply(result=cluster.url)
    for line in sys.stdin:
        method, arguments, keywords = json.loads(line)
        try:
            reply(result=getattr(cluster, method)(*arguments, **keywords))
        except Exception as error:
            reply(error=repr(error))
