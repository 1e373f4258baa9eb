"""Gives each gated Python kernel the session check, and a controller that answers it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from jupyter_capacity.kernel.sent_source import OLDEST_PYTHON, hook_sources
from jupyter_capacity.model.wording import printable
from jupyter_capacity.server.channel.hook import KernelHook
from jupyter_capacity.server.channel.websocket import with_hook
from jupyter_capacity.server.kernels import KernelRecord, KernelRecords
from jupyter_capacity.server.sessions.controller import Services, SessionController
from jupyter_capacity.spark.settings import READ_ON_SUBMISSION, READ_SETTINGS
from jupyter_capacity.spark.tags import MAX_TAGS, detached_tag, session_prefix

_CONNECTION_CLASS = "kernel_websocket_connection_class"


class SessionChecks:
    def __init__(
        self, records: KernelRecords, services: Services, environments: Mapping[str, str]
    ) -> None:
        self._environments = environments
        self._records = records
        self._services = services
        self._controllers: dict[str, SessionController] = {}
        self._unchecked: set[str] = set()

    def install(self, kernels: Any, web_settings: dict[str, Any]) -> None:
        hook_sources()  # Read now, and not when a kernel starts.
        self._kernels = kernels
        web_settings[_CONNECTION_CLASS] = with_hook(web_settings[_CONNECTION_CLASS], self.hook)
        self._records.on_launch.append(self._launched)
        self._records.on_restart.append(self._reset)
        self._records.on_end.append(self._close)

    def controller(self, kernel_id: str) -> SessionController | None:
        """None for a kernel that was not gated, or does not run Python."""
        record = self._records.get(kernel_id)
        if not (record and record.start.kernelspec.language.startswith("python")):
            return None
        if kernel_id not in self._controllers and kernel_id in self._kernels:
            kernel = self._kernels.get_kernel(kernel_id)
            on_failure = partial(self._say_unchecked, record)
            hook = KernelHook(kernel, self._setup(record), on_failure)
            self._controllers[kernel_id] = SessionController(record, hook, self._services)
        return self._controllers.get(kernel_id)

    def hook(self, kernel_id: str) -> KernelHook | None:
        controller = self.controller(kernel_id)
        return controller.hook if controller else None

    def _setup(self, record: KernelRecord) -> dict[str, Any]:
        return {
            "kernel_id": record.kernel_id,
            "tag": record.tag,
            "detached_tag": detached_tag(record.tag),
            "session_prefix": session_prefix(record.tag),
            "max_tags": MAX_TAGS,
            "pick": record.route.picked if record.route else {},
            "settings": sorted(READ_SETTINGS),
            "filled_in": sorted(READ_ON_SUBMISSION),
            "environments": dict(self._environments),
        }

    def _say_unchecked(self, record: KernelRecord, error: str) -> None:
        """Once for each kernelspec."""
        name = record.start.kernel_name
        if name not in self._unchecked:
            self._unchecked.add(name)
            message = (
                f"Spark sessions are not checked in the kernel {name} ({error[:80]}). That needs "
                f"Python {'.'.join(map(str, OLDEST_PYTHON))} or newer."
            )
            self._services.log.warning("%s", printable(message))
            record.warning = " ".join(filter(None, (record.warning, message)))

    async def _launched(self, record: KernelRecord) -> None:
        if hook := self.hook(record.kernel_id):
            hook.launched()

    async def _reset(self, record: KernelRecord) -> None:
        if controller := self._controllers.get(record.kernel_id):
            await controller.reset()

    async def _close(self, record: KernelRecord) -> None:
        if controller := self._controllers.pop(record.kernel_id, None):
            await controller.reset()
