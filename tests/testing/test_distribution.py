"""Where the jars come from, with stand-ins for Java and Maven on PATH."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from jupyter_capacity.testing import ControlError, missing_prerequisite
from jupyter_capacity.testing.hadoop.distribution import VERSION_VARIABLE, find_jars

MAVEN = """
for word; do case $word in -DoutputDirectory=*) out=${word#*=};; esac; done
echo run >> "$0.runs"; /bin/mkdir "$out"; echo > "$out/hadoop-common.jar"
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    for name in ("JAVA_HOME", "HADOOP_HOME", VERSION_VARIABLE):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def program(name, script=""):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
        os.chmod(tmp_path / name, 0o755)

    return program


def test_it_says_what_to_install(install):
    assert "needs a JDK 17" in missing_prerequisite()
    install("javac")
    with pytest.raises(ControlError, match="apt install maven"):
        find_jars(None, print)
    install("mvn")
    assert missing_prerequisite() is None


def test_simultaneous_users_share_one_download(install, tmp_path):
    install("javac")
    install("mvn", MAVEN)
    messages = []

    with ThreadPoolExecutor() as pool:
        found = list(pool.map(lambda _: find_jars("3.5.0", messages.append), range(4)))

    assert found == [[tmp_path / "cache/jupyter-capacity/hadoop-3.5.0/hadoop-common.jar"]] * 4
    assert (tmp_path / "mvn.runs").read_text() == "run\n"
    assert "Downloading Hadoop 3.5.0" in messages[0]


def test_a_failed_download_is_explained_and_not_kept(install):
    install("javac")
    install("mvn", f"{MAVEN}echo '[ERROR] Could not resolve dependencies'; exit 1")
    with pytest.raises(ControlError, match="Could not resolve dependencies"):
        find_jars(None, print)

    install("mvn", MAVEN)
    assert len(find_jars(None, print)) == 1


def test_hadoop_home_is_used_in_place_of_a_download(install, tmp_path, monkeypatch):
    install("javac")
    install("mvn", "exit 1")
    monkeypatch.setenv("HADOOP_HOME", str(tmp_path))
    with pytest.raises(ControlError, match="holds no YARN"):
        find_jars(None, print)

    jar = tmp_path / "share/hadoop/yarn/hadoop-yarn-server-resourcemanager-3.4.1.jar"
    jar.parent.mkdir(parents=True)
    jar.touch()
    assert find_jars(None, print) == [jar]


def test_a_version_must_look_like_one(install):
    install("javac")
    with pytest.raises(ControlError, match="not a Hadoop version"):
        find_jars("latest", print)
