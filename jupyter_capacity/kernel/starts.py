"""What a kernel start's environment says, and how the pick is put into it."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any

from jupyter_capacity.admission.interface import Caller
from jupyter_capacity.clusters.kinds import submitting_account
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark import sparkmagic
from jupyter_capacity.spark.launch import Route, launch_environment
from jupyter_capacity.spark.layers.reading import Files, Kernelspec, kernel_layers
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.request import Request, plain_name, queue_name
from jupyter_capacity.spark.settings import EXTRA_OPTIONS, SITE_VARIABLES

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
    kernelspec: Kernelspec = field(default_factory=Kernelspec)

    @classmethod
    def of(
        cls,
        name: str,
        environment: Mapping[str, str],
        spec: Mapping[str, Any],
        *,
        behind_gateway: bool = False,
    ) -> "Start":
        """`spec` is what its kernel.json holds."""
        provisioner = (spec.get("metadata") or {}).get("kernel_provisioner") or {}
        provisioner_name, own = provisioner.get("provisioner_name", ""), spec.get("env") or {}
        return cls(name, environment, own, provisioner_name, behind_gateway, Kernelspec.of(spec))

    @property
    def is_launched_by_spark(self) -> bool:
        """spark-submit starts the kernel, which is then its application's driver."""
        has_launcher = self.kernelspec.launcher_variable(self._variables)
        return (
            bool(has_launcher or self._has_yarn_provisioner) and not self.kernelspec.runs_ipykernel
        )

    @property
    def names_hadoop_files(self) -> bool:
        """Whether `caller` may touch the disk."""
        return bool(self._variables.keys() & {"HADOOP_CONF_DIR", "YARN_CONF_DIR"})

    @property
    def names_files(self) -> bool:
        """Whether `layers` may touch the disk."""
        texts = self._variables.values()
        return bool(
            self.kernelspec.runs_sparkmagic
            or self._site_variables
            or any("properties-file" in text for text in texts)
        )

    def layers(self, directory: Path | None = None) -> Layers:
        """What the site and the kernelspec set, below any pick. This blocks."""
        if self.kernelspec.runs_sparkmagic and not self.behind_gateway:
            return sparkmagic.sparkmagic_layers(sparkmagic.configuration_path(self._variables))
        environment = self._variables | self._site_variables
        files = Files(directory=directory, is_remote=self.behind_gateway)
        return kernel_layers(environment, self.kernelspec, files)

    def may_use_sparkmagic(self) -> bool:
        """This blocks."""
        return not self.behind_gateway and (
            self.kernelspec.runs_sparkmagic
            or os.path.isfile(sparkmagic.configuration_path(self._variables))
        )

    def route_sparkmagic(self, route: Route, directory: Path) -> Changes:
        """Writes its configuration into `directory`, for a kernel that may use it. This blocks."""
        original = sparkmagic.configuration_path(self._variables)
        try:
            return dict(sparkmagic.write_configuration(original, route, directory))
        except InvalidInput:
            if self.kernelspec.runs_sparkmagic:
                raise
            return {}

    def pick(self) -> Request | None:
        """Enterprise Gateway's way to pick."""
        queue, label = self._setting(_QUEUE), self._setting(_LABEL)
        if not queue:
            return None
        return Request(queue_name(_QUEUE, queue), label and plain_name(_LABEL, label))

    def caller(self) -> Caller:
        """This blocks."""
        # Whoever may use this server may end any of its kernels, so they all count as one caller.
        return Caller("", self._account())

    def account_for(self, layers: Layers) -> str | None:
        """Who would submit a job with these layers from here. This blocks."""
        named = layers.variables.get("HADOOP_USER_NAME")
        own = {**self.kernelspec_environment, **({"HADOOP_USER_NAME": named} if named else {})}
        return layers.user or replace(self, kernelspec_environment=own)._account()

    def _account(self) -> str | None:
        """Who will submit. Hadoop knows nothing of the name that Jupyter or a Hub has for them."""
        impersonated, named = self._setting("KERNEL_USERNAME"), self._setting("HADOOP_USER_NAME")
        is_launched_elsewhere = self.behind_gateway or self._has_yarn_provisioner
        if impersonated and (is_launched_elsewhere or not named):
            return impersonated
        if self.behind_gateway or self.kernelspec.runs_sparkmagic:
            return named or None
        return submitting_account(self._variables | {"HADOOP_USER_NAME": named or ""})

    def threshold_percent(self) -> float | None:
        return self._number(THRESHOLD)

    def wait_seconds(self) -> float | None:
        timeout = self._number(LAUNCH_TIMEOUT)
        return None if timeout is None else timeout * _SHARE_OF_TIMEOUT_TO_WAIT

    def routed(self, route: Route, waited_seconds: float = 0) -> Changes:
        """What to change, in the start and the kernelspec alike, for the job to get the pick."""
        ours = launch_environment(route, {})
        # A kernelspec may refer to the queue and label, and may add to the start's own options.
        names = {_QUEUE: route.queue_for_eval, _LABEL: route.partition or ""}
        existing = self._resolved({**dict.fromkeys(ours, ""), **self.environment, **names})
        merged = launch_environment(route, existing, launches_kernel=self.is_launched_by_spark)
        changes: Changes = {_LABEL: None, **merged}
        if self._has_yarn_provisioner:
            changes[_LABEL] = None  # It would run a check of its own, which crashes on passing.
        if self.behind_gateway and changes[_LABEL] is None and _LABEL in self._variables:
            changes[_LABEL] = ""  # A gateway's variables can be overridden, but not removed.
        launcher = self.kernelspec.launcher_variable(self._variables)
        own = str(self.kernelspec_environment.get(launcher or "", ""))
        if launcher and not self.behind_gateway and EXTRA_OPTIONS not in own:
            changes[launcher] = f"{existing.get(launcher, '')} {merged[EXTRA_OPTIONS]}".strip()
        if waited_seconds and (timeout := self._number(LAUNCH_TIMEOUT)):
            changes[LAUNCH_TIMEOUT] = str(max(int(timeout - waited_seconds), 1))
        return changes

    @property
    def _site_variables(self) -> dict[str, str]:
        """Behind a gateway, this server's SPARK_CONF_DIR holds a copy of the gateway's files."""
        found = {name: self._variables[name] for name in SITE_VARIABLES if name in self._variables}
        if self.behind_gateway and (copy := os.environ.get("SPARK_CONF_DIR")):
            found["SPARK_CONF_DIR"] = copy
        return found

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
