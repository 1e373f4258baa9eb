"""What a worker of Ray or Dask does otherwise than a plain call, judged by a real one."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.timeout(300)

_RAY = """
import numpy as np, pandas as pd, ray
def start():
    ray.init(num_cpus=1, include_dashboard=False, object_store_memory=2**27,
             _node_ip_address="127.0.0.1")
wrap, run = ray.remote, lambda task, value: ray.get(task.remote(value))
def in_place(prices): prices -= 1
def in_a_dict(parts): parts["prices"][0] = 1
def on_a_copy(prices): return prices - 1
def on_objects(names): names[0] = "b"
def in_a_frame(frame): frame.loc[0, "a"] = 1.0
def new_column(frame): frame["b"] = frame.a + 1
CASES = [
    (in_place, np.ones(3)), (in_place, np.ones(10**5)), (in_place, np.ones(6)[::2]),
    (in_a_dict, {"prices": np.ones(3)}), (on_a_copy, np.ones(3)),
    (on_objects, np.array(["a"], object)), (in_a_frame, pd.DataFrame({"a": [0.5]})),
    (new_column, pd.DataFrame({"a": [0.5]})),
]
"""
_DASK = """
import concurrent.futures as futures, dask, distributed, multiprocessing, subprocess
def start():
    global client
    client = distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
                                worker_dashboard_address="127.0.0.1:0")
wrap, run = dask.delayed, lambda task, value: task(value).compute()
def pool(numbers):
    with multiprocessing.Pool(1) as pool: return pool.map(abs, numbers)
def processes(numbers):
    with futures.ProcessPoolExecutor(1) as pool: return list(pool.map(abs, numbers))
def threads(numbers):
    with futures.ThreadPoolExecutor(1) as pool: return list(pool.map(abs, numbers))
def command(numbers): subprocess.run(["true"], check=True)
CASES = [(each, [1]) for each in (pool, processes, threads, command)]
"""
_COMPARE = """
if __name__ == "__main__":
    import json
    from jupyter_capacity import check_function
    reports = [check_function(wrap(function), args=(value,)) for function, value in CASES]
    start()
    for (function, value), report in zip(CASES, reports):
        try:
            run(wrap(function), value)
            works = True
        except Exception:
            works = False
        print("case", json.dumps([function.__name__, works, report.ok, repr(report)]))
"""


@pytest.mark.parametrize(
    ("source", "advice"), [(_RAY, "Change a copy"), (_DASK, "daemons")], ids=["ray", "dask"]
)
def test_the_check_agrees_with_a_real_worker(tmp_path, source, advice):
    (script := tmp_path / "cases.py").write_text(source + _COMPARE)
    # Ray then keeps to the loopback interface, reports nothing, and leaves no token behind.
    quiet = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    variables = {**os.environ, **quiet, "HOME": str(tmp_path)}
    printed = subprocess.run(
        [sys.executable, script], env=variables, capture_output=True, text=True
    )
    assert printed.returncode == 0, printed.stderr
    cases = [json.loads(e[5:]) for e in printed.stdout.splitlines() if e.startswith("case ")]
    assert {works for _, works, _, _ in cases} == {True, False}
    for name, works, ok, report in cases:
        assert (ok, advice in report, "Warning" in report) == (works, not works, False), name
