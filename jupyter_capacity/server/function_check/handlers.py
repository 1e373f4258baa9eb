"""The routes of "Check my function"."""

import asyncio
import re
import uuid
from dataclasses import dataclass, field
from typing import Any, ClassVar

from jupyter_capacity.functions.kernel.serializers import (
    SERIALIZER_MODULES,
    provided_names,
    serializer_name,
)
from jupyter_capacity.functions.report import OWN_ENVIRONMENT, CheckError, shorten
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.server.base import CapacityHandler, HttpFailure, Route
from jupyter_capacity.server.function_check.kernel_requests import ask_kernel

MAX_PENDING_CHECKS = 32
MAX_EXPRESSION_CHARACTERS = 10_000
_ID = r"[\w-]{1,64}"
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list of names", int: "a whole number"}


@dataclass
class _PendingCheck:
    state: str = "waiting"
    task: asyncio.Task[dict[str, Any]] = field(init=False)


class _KernelHandler(CapacityHandler):
    """An expression is code, so these need the same right as the kernel's WebSocket."""

    auth_resource = "kernels"
    auth_actions: ClassVar[dict[str, str]] = dict.fromkeys(("GET", "POST", "DELETE"), "execute")
    _check: _PendingCheck | None = None

    @property
    def pending_checks(self) -> dict[str, _PendingCheck]:
        pending_checks: dict[str, _PendingCheck] = self.settings.setdefault(
            "capacity_pending_checks", {}
        )
        return pending_checks

    async def reply_from_kernel(self, body: dict[str, Any], request: dict[str, Any]) -> None:
        check_id = self._free_id(body)
        kernel_id = _required(body, "kernel_id")
        if kernel_id not in self.kernel_manager:
            message = f"There is no running kernel {shorten(kernel_id, 60)}."
            raise HttpFailure(404, "no_such_kernel", message)
        manager = self.kernel_manager.get_kernel(kernel_id)
        check = self._check = self.pending_checks[check_id] = _PendingCheck()
        check.task = asyncio.create_task(
            ask_kernel(manager, request, lambda state: setattr(check, "state", state))
        )
        try:
            await asyncio.wait([check.task])
        finally:
            del self.pending_checks[check_id]
        if check.task.cancelled():
            raise HttpFailure(409, "cancelled", "The check was cancelled.")
        self.reply(check.task.result())

    def _free_id(self, body: dict[str, Any]) -> str:
        check_id: str = _optional(body, "id", uuid.uuid4().hex)
        if not re.fullmatch(_ID, check_id, re.ASCII) or check_id in self.pending_checks:
            message = "id must be up to 64 letters, digits and hyphens that no other check uses."
            raise InvalidInput(message, field="id")
        if len(self.pending_checks) >= MAX_PENDING_CHECKS:
            message = (
                f"{MAX_PENDING_CHECKS} checks are under way already. Wait for one, or cancel it."
            )
            raise HttpFailure(429, "too_many_checks", message)
        return check_id

    def on_connection_close(self) -> None:
        super().on_connection_close()
        if self._check:
            self._check.task.cancel()


class ChecksHandler(_KernelHandler):
    async def post(self) -> None:
        body = self.json_object()
        expression = _required(body, "expression")
        if len(expression) > MAX_EXPRESSION_CHARACTERS:
            message = f"expression is longer than {MAX_EXPRESSION_CHARACTERS:,} characters."
            raise InvalidInput(message, field="expression", code="too_large")
        await self.reply_from_kernel(
            body, {"expression": expression, "options": self._options(body)}
        )

    def _options(self, body: dict[str, Any]) -> dict[str, Any]:
        environments = {OWN_ENVIRONMENT: None, **self.app.target_environments}
        environment = _optional(body, "environment", OWN_ENVIRONMENT)
        if environment not in environments:
            message = (
                f"There is no target environment {shorten(environment, 60)!r}. Choose from "
                f"{', '.join(environments)}: names from the server's configuration, never a path."
            )
            raise InvalidInput(message, field="environment", code="unknown_environment")
        try:
            return {
                "environment": environment,
                "python": environments[environment],
                "serializer": serializer_name(_optional(body, "serializer", "cloudpickle")),
                "run": _optional(body, "run", False),
                "provided": sorted(provided_names(_optional(body, "provided", []))),
                "timeout_seconds": self.app.function_timeout_seconds,
            }
        except CheckError as error:
            raise InvalidInput(error.message, code=error.code) from None


class CheckHandler(_KernelHandler):
    def get(self, check_id: str) -> None:
        self.reply({"state": self._find(check_id).state})

    def delete(self, check_id: str) -> None:
        self._find(check_id).task.cancel()
        self.set_status(204)
        self.finish()

    def _find(self, check_id: str) -> _PendingCheck:
        if check_id not in self.pending_checks:
            raise HttpFailure(404, "no_such_check", "No check with that id is under way.")
        return self.pending_checks[check_id]


class CellFunctionsHandler(_KernelHandler):
    async def post(self) -> None:
        body = self.json_object()
        cursor = None if body.get("cursor") is None else _optional(body, "cursor", 0)
        await self.reply_from_kernel(
            body, {"source": _optional(body, "source", ""), "cursor": cursor}
        )


class OptionsHandler(CapacityHandler):
    def get(self) -> None:
        environments = [OWN_ENVIRONMENT, *self.app.target_environments]
        self.reply({"environments": environments, "serializers": list(SERIALIZER_MODULES)})


def _optional(body: dict[str, Any], name: str, default: Any) -> Any:
    value = default if body.get(name) is None else body[name]
    if type(value) is not type(default):
        raise InvalidInput(f"{name} must be {_TYPE_NAMES[type(default)]}.", field=name)
    return value


def _required(body: dict[str, Any], name: str) -> str:
    value: str = _optional(body, name, "")
    if not value.strip():
        raise InvalidInput(f"{name} is required.", field=name)
    return value


ROUTES: list[Route] = [
    ("function-checks", ChecksHandler),
    ("function-checks/([^/]+)", CheckHandler),
    ("function-check-options", OptionsHandler),
    ("cell-functions", CellFunctionsHandler),
]
