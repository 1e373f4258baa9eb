"""The variables of a kernel whose Spark workers have an environment of their own."""

import shutil
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from jupyter_capacity.testing import HadoopCluster
from jupyter_capacity.testing.hadoop.daemon import QUICK_START
from jupyter_capacity.testing.spark import spark_variables
from tests.support.spark_functions.experiment import SETTINGS

_DISTRIBUTIONS = ("numpy", "pandas", "pyarrow", "python-dateutil", "six")


def _make_workers(folder: Path) -> Path:
    """Its packages are links to the kernel's, so that it needs no registry and packs at once."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    for each in map(distribution, _DISTRIBUTIONS):
        for name in {file.parts[0] for file in each.files or ()} - {"..", "__pycache__"}:
            (packages / name).symlink_to(str(each.locate_file(name)))
    return folder


def yarn_site(
    cluster: HadoopCluster, pyspark: Path, folder: Path, more: dict[str, object] | None = None
) -> dict[str, str]:
    archive = shutil.make_archive(str(folder / "workers"), "gztar", _make_workers(folder / "venv"))
    settings = {"master": "yarn", "archives": f"{archive}#environment", "executor.instances": 1}
    settings["dynamicAllocation.enabled"] = "false"
    variables = spark_variables(cluster, pyspark, folder, {**SETTINGS, **settings, **(more or {})})
    return variables | {"PYSPARK_PYTHON": "./environment/bin/python"}


def local_site(pyspark: Path, folder: Path) -> dict[str, str]:
    settings = {**SETTINGS, "master": "local[1]", "driver.host": "127.0.0.1"}
    settings["driver.extraJavaOptions"] = QUICK_START
    lines = [f"spark.{name} {value}\n" for name, value in settings.items()]
    (folder / "spark-defaults.conf").write_text("".join(lines))
    # Workers of a local master inherit the path, so it must hold PySpark and nothing else.
    (folder / "path").mkdir()
    for package in (pyspark, pyspark.with_name("py4j")):
        (folder / "path" / package.name).symlink_to(package)
    return {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_HOME": str(pyspark),
        "SPARK_CONF_DIR": str(folder),
        "PYTHONPATH": str(folder / "path"),
        "PYSPARK_PYTHON": str(_make_workers(folder / "venv") / "bin" / "python"),
    }
