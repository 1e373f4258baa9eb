"""Private. A site's Spark set-up for the real test cluster, with every port on 127.0.0.1."""

import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path

from jupyter_capacity.testing.hadoop.cluster import HadoopCluster
from jupyter_capacity.testing.hadoop.daemon import QUICK_START
from jupyter_capacity.testing.hadoop.distribution import java_home


def installed_pyspark() -> Path | None:
    package = importlib.util.find_spec("pyspark")
    return Path(package.origin).parent if package and package.origin else None


def spark_variables(
    cluster: HadoopCluster,
    pyspark: Path,
    directory: Path,
    defaults: Mapping[str, object],
    user: str = "analyst",
    *,
    python: Path = Path(sys.executable),
    java: Path | None = None,
) -> dict[str, str]:
    """What a kernelspec sets. `defaults` joins the spark-defaults.conf that goes in `directory`."""
    variables = {"SPARK_LOCAL_IP": "127.0.0.1", "JAVA_HOME": str(java or java_home())}
    options = " ".join([QUICK_START, *cluster.client_java_options])
    settings: dict[str, object] = {
        # Otherwise the driver and its executors run code for whoever reaches their ports.
        "authenticate": "true",
        "dynamicAllocation.enabled": "true",
        "dynamicAllocation.shuffleTracking.enabled": "true",
        "yarn.jars": f"local:{pyspark}/jars/*",
        "yarn.stagingDir": directory.as_uri(),
        "yarn.maxAppAttempts": 1,
        "yarn.report.interval": "250ms",
        # On a busy machine, Spark 4's UI races with the filter that YARN adds, and fails a session.
        "ui.enabled": "false",
        "ui.port": 0,
        "task.maxFailures": 1,
        "driver.host": "127.0.0.1",
        **{f"{jvm}.extraJavaOptions": options for jvm in ("driver", "executor", "yarn.am")},
    }
    for name, value in variables.items():
        settings[f"executorEnv.{name}"] = settings[f"yarn.appMasterEnv.{name}"] = value
    settings["yarn.appMasterEnv.PYSPARK_PYTHON"] = python
    lines = [f"spark.{name} {value}\n" for name, value in {**settings, **defaults}.items()]
    (directory / "spark-defaults.conf").write_text("".join(lines))
    return {
        **variables,
        "HADOOP_CONF_DIR": str(cluster.conf_dir),
        **cluster.log_in(user),
        "SPARK_SUBMIT_OPTS": options,
        "SPARK_HOME": str(pyspark),
        "SPARK_CONF_DIR": str(directory),
        "PYSPARK_PYTHON": str(python),
    }
