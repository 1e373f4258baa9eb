"""What a kernel start's environment says, and how the pick is put into it."""

import getpass
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from string import Template

from jupyter_capacity.admission.interface import Admission, Caller
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.launch import launch_environment
from jupyter_capacity.spark.request import Request, plain_name

LAUNCH_TIMEOUT = "KERNEL_LAUNCH_TIMEOUT"
THRESHOLD = "YARN_PARTITION_THRESHOLD"
_QUEUE = "KERNEL_QUEUE"
_LABEL = "KERNEL_NODE_LABEL"
_SHARE_OF_TIMEOUT_TO_WAIT = 0.2

Changes = dict[str, str | None]
"""Variables by name; None removes one."""


@dataclass(frozen=True)
class Start:
    kernel_name: str
    environment: Mapping[str, str]
    """The start's own variables; behind a gateway, only those that matter there."""
    kernelspec_environment: Mapping[str, str] = field(default_factory=dict)
    provisioner: str = ""
    behind_gateway: bool = False

    def pick(self) -> Request | None:
        """Enterprise Gateway's way to pick."""
        queue, label = self._setting(_QUEUE), self._setting(_LABEL)
        if not queue:
            return None
        return Request(plain_name(_QUEUE, queue), label and plain_name(_LABEL, label))

    def caller(self) -> Caller:
        # Whoever may use this server may end any of its kernels, so they all count as one caller.
        return Caller("server", self._account())

    def _account(self) -> str | None:
        """Who will submit. Jupyter's own user may be a random name, so is no guide."""
        names = ["HADOOP_USER_NAME", "KERNEL_USERNAME"]
        if self.behind_gateway or self._has_yarn_provisioner:
            names.reverse()
        for name in names:
            if user := self._setting(name):
                return user
        if self.behind_gateway:
            return None
        try:
            return os.environ.get("JUPYTERHUB_USER") or getpass.getuser()
        except (KeyError, OSError):  # A container's user may have no name.
            return None

    def threshold_percent(self) -> float | None:
        return self._number(THRESHOLD)

    def wait_seconds(self) -> float | None:
        timeout = self._number(LAUNCH_TIMEOUT)
        return None if timeout is None else timeout * _SHARE_OF_TIMEOUT_TO_WAIT

    def routed(self, request: Request, admission: Admission) -> Changes:
        """What to change, in the start and the kernelspec alike, for the job to get the pick."""

        def merged_with(existing: Mapping[str, str]) -> dict[str, str]:
            return launch_environment(
                request,
                admission.verdict,
                existing,
                tag=admission.tag,
                submit_name=admission.submit_name,
                label_as_conf_only=self._has_yarn_provisioner,
            )

        ours = merged_with({})
        # A kernelspec may refer to the queue and label, and may add to the start's own options.
        names = {name: ours[name] for name in (_QUEUE, _LABEL) if name in ours}
        merged = merged_with(
            self._resolved({**dict.fromkeys(ours, ""), **self.environment, **names})
        )
        changes: Changes = {name: merged.get(name) for name in (*ours, _LABEL)}
        if self.behind_gateway and changes[_LABEL] is None and _LABEL in self._variables:
            changes[_LABEL] = ""  # A gateway's variables can be overridden, but not removed.
        if admission.waited_seconds and (timeout := self._number(LAUNCH_TIMEOUT)):
            changes[LAUNCH_TIMEOUT] = str(max(int(timeout - admission.waited_seconds), 1))
        return changes

    @property
    def _has_yarn_provisioner(self) -> bool:
        return "yarn" in self.provisioner

    @cached_property
    def _variables(self) -> dict[str, str]:
        return self._resolved(self.environment)

    def _resolved(self, known: Mapping[str, str]) -> dict[str, str]:
        """What the kernel would get without us; `known` fills the kernelspec's references."""
        of_kernelspec = {
            name: Template(str(value)).safe_substitute(known)
            for name, value in self.kernelspec_environment.items()
        }
        if self.behind_gateway:
            return {**of_kernelspec, **self.environment}
        return {**self.environment, **of_kernelspec}

    def _setting(self, name: str) -> str | None:
        value = self._variables.get(name)
        refers_to_nothing = value is not None and Template.pattern.fullmatch(value)
        return None if value is None or refers_to_nothing else value.strip()

    def _number(self, name: str) -> float | None:
        text = self._setting(name)
        if not text:
            return None
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise InvalidInput(f"{name} must be a number, not {quoted(text)}.", field=name)
        return number
