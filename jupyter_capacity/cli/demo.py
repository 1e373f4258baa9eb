"""`jupyter capacity demo`: JupyterLab on a test cluster."""

import argparse
import os
import random
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jupyterlab.labapp import LabApp

from jupyter_capacity.cli import demo_hub
from jupyter_capacity.cli.demo_files import add_examples, kept_folder, say_where
from jupyter_capacity.cli.output import say
from jupyter_capacity.model.accounts import unix_account
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.testing import (
    GIB,
    Cluster,
    ControlError,
    HadoopCluster,
    Resources,
    SimulatedCluster,
)
from jupyter_capacity.testing.spark import installed_pyspark, spark_variables

# Percent of each queue's cap. Together they never fill the default partition.
_LOAD_RANGES = {"etl": (15, 30), "adhoc": (5, 15), "reports": (2, 8), "sandbox": (30, 70)}
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--hadoop",
        action="store_true",
        help="run real Hadoop instead of the simulated cluster; needs a JDK and Maven",
    )
    parser.add_argument(
        "--hub", action="store_true", help="run a JupyterHub with the service and several users"
    )
    parser.epilog = (
        "Other arguments, such as --port=8899 or --no-browser, go to JupyterLab. "
        "With --hub, only those two are taken."
    )
    parser.set_defaults(other_arguments=[])


def run(args: argparse.Namespace) -> int:
    queues, serve = list(_LOAD_RANGES), _serve
    if args.hub:
        demo_hub.check_installed()
        queues.remove(demo_hub.COLLEAGUES_QUEUE)
        serve = demo_hub.serve
    _on_stop_signals(signal.default_int_handler)
    cluster = HadoopCluster(progress=say) if args.hadoop else SimulatedCluster()
    try:
        with cluster, tempfile.TemporaryDirectory(prefix="jupyter-capacity-demo-") as scratch:
            if isinstance(cluster, HadoopCluster):
                os.environ.update(_site_variables(cluster, Path(scratch)))
            with _moving_load(cluster, queues, step_seconds=10 if args.hadoop else 2):
                kind = "Real Hadoop" if args.hadoop else "A simulated cluster"
                say(f"{kind} is at {cluster.url}, and its gpu partition is full.")
                serve(cluster, Path(scratch), args.other_arguments)
    except ControlError as error:
        raise CapacityError("demo_failed", str(error)) from None
    finally:
        # Jupyter Server can hang at exit, and nothing is left to clean up by now.
        _on_stop_signals(signal.SIG_DFL)
    return 0


def _site_variables(cluster: HadoopCluster, scratch: Path) -> dict[str, str]:
    user = unix_account() or "analyst"
    if not (pyspark := installed_pyspark()):
        return {"HADOOP_CONF_DIR": str(cluster.conf_dir), **cluster.log_in(user)}
    (folder := scratch / "spark").mkdir()
    defaults = {
        "ui.enabled": "true",
        "ui.showConsoleProgress": "false",
        "dynamicAllocation.enabled": "false",
    }
    return spark_variables(cluster, pyspark, folder, defaults, user)


def _on_stop_signals(handler: "signal._HANDLER") -> None:
    for name in _STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


@contextmanager
def _moving_load(cluster: Cluster, queues: list[str], step_seconds: float) -> Iterator[None]:
    cluster.submit(
        "adhoc",
        partition="gpu",
        user="colleague",
        name="Forgotten training run",
        executor=Resources(20 * GIB, 1),
        executors=2,
    ).wait_for(lambda status: status.executors == 2)
    cluster.fill("adhoc", 97, partition="gpu")
    for user in ("scientist", "student"):
        cluster.submit("research", user=user, partition="gpu", driver=Resources(8 * GIB, 1))
    for queue in queues:
        cluster.fill(queue, sum(_LOAD_RANGES[queue]) / 2)
    ending = threading.Event()

    def move() -> None:
        while not ending.wait(step_seconds):
            queue = random.choice(queues)
            with suppress(ControlError):  # The user's own job may have taken the room.
                cluster.fill(queue, random.uniform(*_LOAD_RANGES[queue]))

    mover = threading.Thread(target=move, daemon=True)
    mover.start()
    try:
        yield
    finally:
        ending.set()
        mover.join()


def _serve(cluster: Cluster, scratch: Path, arguments: list[str]) -> None:
    notebooks, policy = kept_folder("notebooks"), kept_folder() / "policy.toml"
    # Given as arguments, these also override a configuration that names a production cluster.
    settings = {
        ("ServerApp.ip", "ip"): "127.0.0.1",
        ("ServerApp.allow_root", "allow-root"): True,
        ("ServerApp.root_dir", "notebook-dir"): notebooks,
        ("LabApp.workspaces_dir",): scratch / "workspaces",
        ("CapacityApp.resource_managers",): cluster.url,
        ("CapacityApp.password_file",): "",
        ("CapacityApp.policy_file",): policy,
        ("CapacityApp.state_file",): scratch / "state.sqlite",
        ("CapacityApp.service_url",): "",
    }
    arguments = [word for word in arguments if word != "--"]
    given = {word.lstrip("-").partition("=")[0] for word in arguments}
    ours = [f"--{names[0]}={value}" for names, value in settings.items() if given.isdisjoint(names)]
    server = LabApp.initialize_server(ours + arguments)  # type: ignore[no-untyped-call]

    def stop(*_: object) -> None:
        _on_stop_signals(signal.SIG_IGN)  # Let the clean-up finish.
        server.stop(from_signal=True)

    _on_stop_signals(stop)
    add_examples(Path(server.root_dir))
    with say_where(Path(server.root_dir), Path(server.config.CapacityApp.policy_file)):
        server.start()
