"""Every place where we wrap or reach into Jupyter Server. Each says why nothing public will do.

The wrappers go on the live instances, so a site keeps its own manager classes and provisioners.
tests/server/test_jupyter_internals.py fails when one of the reasons no longer holds.
"""

import asyncio
import copy
import math
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from inspect import isawaitable
from typing import Any
from weakref import WeakKeyDictionary

from jupyter_client.kernelspec import NoSuchKernel
from jupyter_core.utils import ensure_async
from jupyter_server.base.call_context import CallContext
from jupyter_server.gateway.gateway_client import GatewayClient
from jupyter_server.gateway.managers import GatewayMappingKernelManager
from jupyter_server.services.kernels.handlers import MainKernelHandler
from jupyter_server.services.sessions.handlers import SessionHandler, SessionRootHandler
from jupyter_server.services.sessions.sessionmanager import KernelSessionRecord
from tornado import web

from jupyter_capacity.admission.interface import NotAdmitted
from jupyter_capacity.kernel.starts import LAUNCH_TIMEOUT, THRESHOLD, Changes, Start
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.server.gate import Gate, Launch
from jupyter_capacity.web.errors import reply_to, status_of
from jupyter_capacity.web.handler import encode

_RETRY_AFTER_SECONDS = 5
# Every open picker asks about a kernelspec every few seconds, which a gateway must not feel.
_GATEWAY_SPECS_KEPT_SECONDS = 60
# The gateway client later puts a default of its own here, which is not the site's choice.
_SITE_SETS_LAUNCH_TIMEOUT = LAUNCH_TIMEOUT in os.environ

_launching: ContextVar[Changes | None] = ContextVar("launching", default=None)
_gateway_specs: WeakKeyDictionary[Any, tuple[float, Any]] = WeakKeyDictionary()


def install_gate(gate: Gate, kernels: Any, sessions: Any) -> None:
    _gate_starts(gate, kernels)
    _protect_routed_variables(kernels)
    _report_ended_kernels(gate, kernels)
    _drop_pending_sessions_on_failure(sessions)


async def describe_start(
    kernels: Any, name: object, env: Mapping[str, str] | None, *, is_poll: bool = False
) -> Start | None:
    """None if there is no such kernelspec, which Jupyter then reports in its own way."""
    name = str(name or kernels.default_kernel_name)
    try:
        spec = await _kernelspec(kernels, name, is_poll)
    except NoSuchKernel:
        return None
    except Exception:
        spec = {}  # Jupyter may yet start it, so it must not slip past the gate.
    bare = start_without_kernelspec(kernels, env)
    return Start.of(name.lower(), bare.environment, spec, behind_gateway=bare.behind_gateway)


def start_without_kernelspec(kernels: Any, env: Mapping[str, str] | None = None) -> Start:
    if isinstance(kernels, GatewayMappingKernelManager):
        return Start("", _sent_to_gateway(env), behind_gateway=True)
    return Start("", os.environ if env is None else env)


async def kernelspec_names(kernels: Any) -> list[str]:
    """Empty if a gateway does not answer."""
    if not isinstance(kernels, GatewayMappingKernelManager):
        specs = await asyncio.to_thread(kernels.kernel_spec_manager.get_all_specs)
        return list(await ensure_async(specs))
    with suppress(web.HTTPError):
        return list(await _specs_of_gateway(kernels.kernel_spec_manager, is_poll=True))
    return []


async def _kernelspec(kernels: Any, name: str, is_poll: bool) -> Any:
    """With KERNEL_USERNAME set, the gateway client asks for one kernelspec at a malformed URL."""
    specs = kernels.kernel_spec_manager
    if isinstance(kernels, GatewayMappingKernelManager):
        return (await _specs_of_gateway(specs, is_poll))[name.lower()]["spec"]
    return (await ensure_async(specs.get_kernel_spec(name))).to_dict()


async def _specs_of_gateway(specs: Any, is_poll: bool) -> Any:
    read_at, found = _gateway_specs.get(specs, (-math.inf, {}))
    if not is_poll or time.monotonic() - read_at > _GATEWAY_SPECS_KEPT_SECONDS:
        found = await specs.get_all_specs()
        _gateway_specs[specs] = time.monotonic(), found
    return found


def _sent_to_gateway(env: Mapping[str, str] | None) -> dict[str, str]:
    allowed = {THRESHOLD, *GatewayClient.instance().allowed_envs.split(",")}
    sent = {
        name: value
        for name, value in {**os.environ, **(env or {})}.items()
        if name.startswith("KERNEL_") or name in allowed
    }
    if not _SITE_SETS_LAUNCH_TIMEOUT and sent.get(LAUNCH_TIMEOUT) == os.getenv(LAUNCH_TIMEOUT):
        sent.pop(LAUNCH_TIMEOUT, None)
    return sent


def _gate_starts(gate: Gate, kernels: Any) -> None:
    """`start_kernel` sees every start and no restart. A provisioner would take the kernelspec's
    only slot, and never runs behind a gateway."""
    stock_start = kernels.start_kernel
    behind_gateway = isinstance(kernels, GatewayMappingKernelManager)

    async def start_kernel(*args: Any, **kwargs: Any) -> Any:
        kernel_id, env = kwargs.get("kernel_id"), kwargs.get("env")
        attaches = kernel_id is not None and (behind_gateway or kernel_id in kernels)
        start = None if attaches else await describe_start(kernels, kwargs.get("kernel_name"), env)
        # A kernel that a gateway culled is dropped without a call to `remove_kernel`.
        gate.end_all_but(running=lambda each: each in kernels)
        launch = await _admit(gate, start) if start else None
        if launch is None:
            return await ensure_async(stock_start(*args, **kwargs))

        if launch.changes:
            if env is None:
                env = {} if behind_gateway else os.environ
            changed = {**env, **launch.changes}
            kwargs["env"] = {name: value for name, value in changed.items() if value is not None}
        token = _launching.set(launch.changes)
        try:
            kernel_id = await ensure_async(stock_start(*args, **kwargs))
        except BaseException:
            gate.launch_failed(launch)
            raise
        finally:
            _launching.reset(token)
        gate.started(kernel_id, launch)
        _report_restarts(gate, kernel_id, kernels.get_kernel(kernel_id))
        if getattr(kernels, "use_pending_kernels", False) and not behind_gateway:
            _report_late_launch(gate, kernel_id, kernels.get_kernel(kernel_id).ready)
        else:
            gate.launched(kernel_id)
        return kernel_id

    kernels.start_kernel = start_kernel


async def _admit(gate: Gate, start: Start) -> Launch:
    handler = _take_start_request()
    try:
        if handler is None:
            return await gate.admit(start, None)
        body = handler.get_json_body() or {}
        kernel = body if isinstance(handler, MainKernelHandler) else body.get("kernel", {})
        stream = handler.request.connection.stream
        replaced = await _kernel_of_session(handler) if isinstance(handler, SessionHandler) else ""
        return await gate.admit(start, kernel.get("capacity"), stream.closed, replaced)
    except CapacityError as error:
        if handler is not None:
            _replace_reply(handler, error)
        raise web.HTTPError(status_of(type(error)), "%s", error.message) from error


async def _kernel_of_session(handler: Any) -> str:
    """A change of kernel starts the new one first, and then shuts this one down."""
    session = await handler.session_manager.get_session(**handler.path_kwargs)
    return str(session["kernel"]["id"])


def _take_start_request() -> Any:
    """The stock routes drop `capacity` from the body, so it is read from their handler.

    Tasks inherit the call context of the request that spawned them, so a handler counts only
    while it is unanswered, and for one start.
    """
    handler = CallContext.get(CallContext.JUPYTER_HANDLER)
    if not isinstance(handler, MainKernelHandler | SessionRootHandler | SessionHandler):
        return None
    if handler.request.method not in ("POST", "PATCH") or handler._finished:
        return None
    if vars(handler).get("_capacity_taken"):
        return None
    vars(handler)["_capacity_taken"] = True
    return handler


def _replace_reply(handler: Any, error: CapacityError) -> None:
    """The session routes turn any failed start into a 500 or 501, and log it as a crash."""

    def finish(*_: Any, **__: Any) -> Any:
        del handler.finish, handler.write_error
        handler.set_status(status_of(type(error)))
        if isinstance(error, NotAdmitted) and error.verdict.waiting_may_help:
            handler.set_header("Retry-After", _RETRY_AFTER_SECONDS)
        return handler.finish(encode(reply_to(error)))

    handler.finish = handler.write_error = finish
    handler.log_exception = lambda *_: None


def _protect_routed_variables(kernels: Any) -> None:
    """`pre_start_kernel` is the one moment between making a kernel's manager and launching it."""
    stock_pre_start = kernels.pre_start_kernel

    def pre_start_kernel(kernel_name: str | None, kwargs: dict[str, Any]) -> Any:
        prepared = stock_pre_start(kernel_name, kwargs)
        if changes := _launching.get():
            _launching.set(None)  # Or the tasks of this launch would inherit it.
            _protect(prepared[0], changes)
        return prepared

    kernels.pre_start_kernel = pre_start_kernel


def _protect(kernel: Any, changes: Changes) -> None:
    """Two things would undo the pick: a provisioner applies the kernelspec's `env` over the
    start's, and renaming a session copies the server's environment over it for the next restart."""

    def without_ours(env: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in env.items() if name not in changes}

    kernel._kernel_spec = copy.copy(kernel.kernel_spec)
    kernel._kernel_spec.env = without_ours(kernel.kernel_spec.env)
    if stock_update := getattr(kernel, "update_env", None):
        kernel.update_env = lambda *, env: stock_update(env=without_ours(env))


def _report_ended_kernels(gate: Gate, kernels: Any) -> None:
    """Shutdown, culling and a final death all end here; only some of them emit an event."""
    stock_remove = kernels.remove_kernel

    def remove_kernel(kernel_id: str) -> Any:
        gate.ended(kernel_id)
        return stock_remove(kernel_id)

    kernels.remove_kernel = remove_kernel


def _report_restarts(gate: Gate, kernel_id: str, kernel: Any) -> None:
    """An automatic restart calls the kernel's own manager, and not every manager emits events."""
    stock_restart = kernel.restart_kernel
    # The synchronous manager restarts in another thread.
    announce = asyncio.get_running_loop().call_soon_threadsafe

    async def finish(restart: Any) -> None:
        await restart
        announce(gate.launched, kernel_id)

    def restart_kernel(*args: Any, **kwargs: Any) -> Any:
        announce(gate.restarting, kernel_id)
        if isawaitable(restart := stock_restart(*args, **kwargs)):
            return finish(restart)
        announce(gate.launched, kernel_id)
        return restart

    kernel.restart_kernel = restart_kernel


def _report_late_launch(gate: Gate, kernel_id: str, ready: Any) -> None:
    """A pending kernel is launched after `start_kernel` returns, and stays listed if that fails."""

    def check(launch: "asyncio.Future[None]") -> None:
        if launch.cancelled() or launch.exception():
            gate.ended(kernel_id)
        else:
            gate.launched(kernel_id)

    asyncio.wrap_future(ready).add_done_callback(check)


def _drop_pending_sessions_on_failure(sessions: Any) -> None:
    """The session manager keeps a pending record for ever when a start raises."""
    stock_start = sessions.start_kernel_for_session

    async def start_kernel_for_session(session_id: str, *args: Any, **kwargs: Any) -> Any:
        try:
            return await stock_start(session_id, *args, **kwargs)
        except Exception:
            sessions._pending_sessions.remove(KernelSessionRecord(session_id=session_id))
            raise

    sessions.start_kernel_for_session = start_kernel_for_session
