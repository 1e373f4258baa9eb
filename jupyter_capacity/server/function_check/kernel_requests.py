"""Sends the function check into a kernel, where `kernel/hook/function_check.py` runs it."""

import asyncio
import base64
import json
import re
import uuid
import zlib
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import Any

from jupyter_capacity import functions
from jupyter_capacity.kernel.sent_source import hook_sources, read_sources
from jupyter_capacity.model.errors import Conflict, InvalidInput
from jupyter_capacity.server.channel.questions import Questions
from jupyter_capacity.server.channel.transports import is_behind_gateway, open_channel

WAIT_SECONDS = 600
WORK_SECONDS = 900
# How long a cancel waits. A slower kernel stops when its next question goes unanswered.
_SECONDS_TO_STOP = 3
_OLDEST_PYTHON = (3, 9)
# Errors that a different request would not avoid. Any other code means bad input.
_ABOUT_THE_KERNEL = {
    "bad_environment",
    "check_failed",
    "interrupted",
    "serializer_missing",
    "unsupported_system",
}


@cache
def _bundle() -> str:
    """The sources of `functions/`, compressed into ASCII."""
    hook_sources()  # Cached here, off the event loop.
    sources = read_sources(Path(functions.__file__).parent)
    return base64.b64encode(zlib.compress(json.dumps(sources).encode())).decode()


async def ask_kernel(
    manager: Any, request: dict[str, Any], on_start: Callable[[], None]
) -> dict[str, Any]:
    """What `answer`, in `functions/kernel/`, makes of `request`, once the kernel is free."""
    if not is_behind_gateway(manager) and manager.kernel_spec:
        _require_python(manager.kernel_spec.language or "python")
    bundle, token, questions = await asyncio.to_thread(_bundle), uuid.uuid4().hex, Questions()
    is_wanted = True

    async def answer(*_: object) -> bool:
        return is_wanted

    questions.handlers[token] = answer
    async with open_channel(manager, questions) as channel:
        # The check is sent only after this reply, so that it does not queue at a busy kernel.
        info = await _within(WAIT_SECONDS, channel.request("kernel_info_request", {}), "is busy")
        _require_python(**info.get("language_info", {}))
        on_start()
        call = channel.call("function_check", "serve", request, token, bundle)
        work = asyncio.create_task(_within(WORK_SECONDS, call, "is still checking"))
        try:
            reply = await asyncio.shield(work)
        except asyncio.CancelledError:
            is_wanted = False
            await asyncio.wait([work], timeout=_SECONDS_TO_STOP)
            raise
        finally:
            work.cancel()
    if reply.get("code") in _ABOUT_THE_KERNEL:
        raise Conflict(reply["code"], reply["message"])
    if "code" in reply:
        raise InvalidInput(reply["message"], code=reply["code"])
    return dict(reply["result"])


async def _within(seconds: float, work: Awaitable[Any], activity: str) -> Any:
    try:
        return await asyncio.wait_for(work, seconds)
    except asyncio.TimeoutError:
        message = (
            f"The kernel {activity}, and the server has stopped waiting for it. "
            "Interrupt it or let it finish, and check again."
        )
        raise Conflict("kernel_busy", message) from None


def _require_python(name: str = "another language", version: str = "", **_: object) -> None:
    if not re.match("i?python", name, re.IGNORECASE):
        message = f"Only Python functions can be checked, and this kernel runs {name}."
        raise InvalidInput(message, code="not_python")
    numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if len(numbers) == 2 and numbers < _OLDEST_PYTHON:
        message = "The check needs Python {}.{} or newer, and this kernel runs {}.{}."
        raise InvalidInput(message.format(*_OLDEST_PYTHON, *numbers), code="old_python")
