"""The cluster's Java processes."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_capacity.testing.application import ControlError
from jupyter_capacity.testing.hadoop import keeper

ACCOUNT = "yarn"
"""Whom Hadoop takes the daemons for: the cluster's one administrator."""

# These JVMs live for minutes and do little, so starting cheaply matters more than peak speed.
QUICK_START = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
_JAVA_OPTIONS = (
    *QUICK_START.split(),
    "-Xms96m",
    "-Xmx512m",
    "-Djava.net.preferIPv4Stack=true",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
)


class Daemon:
    """A JVM that cannot outlive this process. It logs to `<name>.log` in the work directory."""

    def __init__(self, name: str, java_home: Path, arguments: list[str], directory: Path) -> None:
        self.name = name
        self._log = directory / f"{name}.log"
        inherited = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("HADOOP_", "YARN_", "KRB5"))
        }
        java = [str(java_home / "bin/java"), *_JAVA_OPTIONS, f"-Djava.io.tmpdir={directory}"]
        their_end, self._lifeline = os.pipe()
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, keeper.__file__, str(their_end), directory, *java, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if isinstance(self, Controller) else log,
                stderr=log,
                cwd=directory,
                env={**inherited, "JAVA_HOME": str(java_home), "HADOOP_USER_NAME": ACCOUNT},
                pass_fds=[their_end],
                start_new_session=True,
            )
        os.close(their_end)

    def has_exited(self) -> bool:
        return self.process.poll() is not None

    def failure(self) -> ControlError:
        lines = self._log.read_text(errors="replace").splitlines()
        telling = [line for line in lines if line.strip() and not line.startswith("\t")]
        return ControlError(
            "\n".join([f"The {self.name} has exited. Its log ends:", *telling[-8:]])
        )

    def terminate(self) -> None:
        """Begin a graceful shutdown, without waiting. `stop` must follow."""
        self._order(keeper.TERMINATE)

    def stop(self) -> None:
        self._order(keeper.KILL)
        os.close(self._lifeline)
        self.process.communicate()

    def _order(self, order: bytes) -> None:
        with suppress(BrokenPipeError):
            os.write(self._lifeline, order)


class Controller(Daemon):
    """Runs Controller.java, which answers each line of JSON with one."""

    SOURCE = Path(__file__).with_name("Controller.java")

    def __init__(self, java_home: Path, arguments: list[str], directory: Path) -> None:
        super().__init__("controller", java_home, [*arguments, str(self.SOURCE)], directory)
        self._lock = threading.Lock()
        self._calls = 0

    def call(self, command: str, **arguments: object) -> Any:
        assert self.process.stdin is not None
        with self._lock:
            self._calls += 1
            request = {"call": self._calls, "command": command, **arguments}
            with suppress(BrokenPipeError):
                os.write(self.process.stdin.fileno(), json.dumps(request).encode() + b"\n")
            # A call that was interrupted, by a test's timeout say, has left its reply unread.
            replies = map(json.loads, self.process.stdout or ())
            reply = next((each for each in replies if each["call"] == self._calls), None)
        if reply is None:
            raise self.failure()
        if "error" in reply:
            raise ControlError(f"Hadoop refused to {command}: {reply['error']}")
        return reply["result"]
