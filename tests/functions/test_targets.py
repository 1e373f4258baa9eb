"""Each kind of target environment, built by its own tool."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from jupyter_capacity.functions.kernel.load.launch import probe
from jupyter_capacity.functions.report import CheckError
from tests.support.environments import install, make_environment, site_packages

_JOB = "def job(): import only_there; assert only_there.ANSWER == 42"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    python = make_environment(tmp_path_factory.mktemp("environment"), "cloudpickle")
    install(site_packages(python), "only_there", "only_there", "1.0", "ANSWER = 42")
    return Path(python).parents[1]


def _assert_is_that_environment(notebook, target):
    report = notebook.check(_JOB, python=target, run=True)
    assert (report.stage, report.called, report.environment) == ("ok", True, str(target)), report
    assert notebook.check("", "lambda: __import__('numpy')", python=target, run=True).problems
    return report


def test_an_environments_folder(notebook, environment):
    _assert_is_that_environment(notebook, environment)
    assert probe(str(environment)).serializers == ["cloudpickle"]


@pytest.mark.filterwarnings("ignore:Duplicate name")  # venv-pack writes some files twice.
@pytest.mark.parametrize("name", ["packed.tar.gz", "packed env.ZIP"])
def test_a_venv_pack_archive_is_unpacked_once_until_it_changes(notebook, environment, name):
    import venv_pack

    archive = notebook.folder / name
    kind = "zip" if name.endswith("ZIP") else "tar.gz"
    venv_pack.pack(str(environment), str(archive), format=kind, zip_symlinks=True)
    unpacked = Path(_assert_is_that_environment(notebook, archive).python).parents[1]
    assert unpacked.is_relative_to(notebook.folder / "cache")
    (unpacked / "mark").touch()
    probe(str(archive))
    assert (unpacked / "mark").exists()
    os.utime(archive, (1, 1))
    assert Path(probe(str(archive)).python).exists()
    assert not unpacked.exists()


def test_a_pex_file_with_an_entry_point_and_no_right_to_execute(notebook, environment, monkeypatch):
    monkeypatch.setenv("PEX_ROOT", str(notebook.folder / "pex"))
    sources = notebook.folder / "sources"
    shutil.copytree(site_packages(environment / "bin" / "python"), sources)
    command = [sys.executable, "-m", "pex", "-D", sources, "-m", "only_there", "-o", "job.pex"]
    subprocess.run(command, check=True)
    pex = notebook.folder / "job.pex"
    pex.chmod(0o644)
    _assert_is_that_environment(notebook, pex)


def test_another_python_is_told_apart_before_anything_is_loaded(notebook):
    python = make_environment(notebook.folder / "older")
    # The one thing that the launcher reads of it, so that no second Python is needed.
    pretence = "import sys; sys.version_info = (3, 6, 15)"
    (site_packages(python) / "pretend.pth").write_text(pretence)
    report = notebook.check("def job(): os.abort()", python=python, run=True)
    assert (report.stage, report.python_version, report.called) == ("load", "3.6.15", False)
    assert "but the target has 3.6.15" in report.problems[0].message


def test_a_broken_target_is_an_error_and_not_the_functions_fault(notebook):
    folder = notebook.folder
    (folder / "cut.tar.gz").write_bytes(b"\x1f\x8b")
    (folder / "notes.txt").write_text("not a program")
    with tarfile.open(folder / "escaping.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("../outside"), io.BytesIO())
    with tarfile.open(folder / "moved.tar", "w") as tar:
        link = tarfile.TarInfo("bin/python")
        link.type, link.linkname = tarfile.SYMTYPE, str(folder / "gone")
        tar.addfile(link)
    for target, words in [
        ("nowhere", "does not exist"),
        (".", "has no bin/python"),
        ("notes.txt", "does not start as Python: Permission denied"),
        ("cut.tar.gz", "cannot be unpacked"),
        ("escaping.tar", "leads out of the folder"),
        ("moved.tar", "needs its base Python"),
    ]:
        with pytest.raises(CheckError, match=words):
            notebook.check("def job(): pass", python=target)
    assert not list(folder.rglob("outside"))
