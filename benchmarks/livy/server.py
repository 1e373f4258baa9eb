"""Livy in a process of its own, in front of the real test cluster."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from jupyter_capacity.testing import wait_until

_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


@contextmanager
def running_livy(spark_variables: Mapping[str, str], directory: Path) -> Iterator[str]:
    """Gives its address. It may submit the files in `directory`."""
    jars, conf = directory / "jars", directory / "conf"
    maven = ["mvn", "--batch-mode", "--quiet", "--file", str(Path(__file__).with_name("pom.xml"))]
    subprocess.run([*maven, f"-DoutputDirectory={jars}", _COPY_DEPENDENCIES], check=True)
    shutil.copytree(spark_variables["HADOOP_CONF_DIR"], conf)
    # Livy's Hadoop is older than this class.
    core = conf / "core-site.xml"
    core.write_text(core.read_text().replace("NullGroupsMapping", "ShellBasedUnixGroupsMapping"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "server.host": "127.0.0.1",
        "server.port": port,
        "spark.master": "yarn",
        "spark.deploy-mode": "cluster",
        "file.local-dir-whitelist": directory,
    }
    (conf / "livy.conf").write_text("".join(f"livy.{k} = {v}\n" for k, v in settings.items()))
    homes = {"LIVY_CONF_DIR": str(conf), "LIVY_LOG_DIR": str(directory)}
    environment = {**os.environ, **spark_variables, **homes}
    command = ["java", "-cp", f"{jars}/*:{conf}", "org.apache.livy.server.LivyServer"]
    with subprocess.Popen(command, env=environment, cwd=directory) as process:
        try:
            wait_until(lambda: _listens(port), "Livy to start", 60)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
