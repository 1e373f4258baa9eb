"""The routes for queues, verdicts, running kernels and waits."""

import asyncio
from typing import Any, ClassVar

from jupyter_capacity.admission.lines import Inquiry, LineIsFull, Waiter
from jupyter_capacity.admission.queue_table import row_of
from jupyter_capacity.server.base import CapacityHandler, HttpFailure, Route
from jupyter_capacity.server.gate import inquiry_of
from jupyter_capacity.server.jupyter_internals import describe_start, start_without_kernelspec
from jupyter_capacity.spark.request import Request, parse_request, parse_size
from jupyter_capacity.spark.submit import parse_spark_submit

_SIZE_PARAMETERS = set(Request.__struct_fields__) - {"queue", "partition"}
_HOLD_SECONDS = 1


class _InquiryHandler(CapacityHandler):
    async def inquiry(self) -> Inquiry:
        request = parse_request(self.json_object())
        name = self.get_query_argument("kernel_name", None)
        start = await describe_start(self.kernel_manager, name, None) if name else None
        return inquiry_of(request, start or start_without_kernelspec(self.kernel_manager))


class QueuesHandler(CapacityHandler):
    async def get(self) -> None:
        given = _SIZE_PARAMETERS & self.request.query_arguments.keys()
        size = parse_size({name: self.get_query_argument(name) for name in sorted(given)})
        view = await self.app.advisor.view(start_without_kernelspec(self.kernel_manager).user())
        table = await self.app.tables.get(view, size)
        age_seconds = view.reading.age_seconds
        self.set_header("ETag", table.etag)
        self.set_header("Cache-Control", "no-cache")
        if age_seconds is not None:
            self.set_header("Capacity-Age", str(age_seconds))
        if self.check_etag_header():
            self.set_status(304)
            self.finish()
        else:
            self.finish(table.with_age(age_seconds))


class VerdictsHandler(_InquiryHandler):
    auth_actions: ClassVar = {"POST": "read"}

    async def post(self) -> None:
        verdict = await self.app.advisor.verdict(await self.inquiry())
        self.reply(verdict.to_dict())


class SparkSubmitHandler(CapacityHandler):
    auth_actions: ClassVar = {"POST": "read"}

    async def post(self) -> None:
        command = self.json_object().get("command")
        submission = await asyncio.to_thread(parse_spark_submit, command)
        self.reply(submission.to_dict())


class KernelPickHandler(CapacityHandler):
    async def get(self, kernel_id: str) -> None:
        if kernel_id not in self.kernel_manager:
            raise HttpFailure(404, "no_such_kernel", "There is no such kernel on this server.")
        pick: dict[str, Any] = dict.fromkeys(("request", "verdict", "tag", "status", "row"))
        if record := self.app.kernels.get(kernel_id):
            view = await self.app.advisor.view(record.user)
            pick = {
                "request": record.request.to_dict(),
                "verdict": record.verdict.to_dict(),
                "tag": record.tag,
                "status": view.reading.status,
                "row": row_of(view, record.verdict.queue, record.verdict.partition),
            }
        self.reply({"kernel_id": kernel_id, **pick})


class _WaitHandler(_InquiryHandler):
    reads_are_activity = True

    def reply_with(self, waiter: Waiter, status: int = 200) -> None:
        wait = {
            "id": waiter.id,
            "state": waiter.state,
            "position": self.app.advisor.lines.position(waiter),
            "waited_seconds": round(waiter.waited_seconds, 1),
            "verdict": waiter.verdict.to_dict(),
        }
        self.reply(wait, status)


class WaitsHandler(_WaitHandler):
    async def post(self) -> None:
        try:
            waiter = await self.app.advisor.join(await self.inquiry())
        except LineIsFull as error:
            raise HttpFailure(429, error.code, error.message) from None
        self.reply_with(waiter, 201)


class WaitHandler(_WaitHandler):
    async def get(self, wait_id: str) -> None:
        hold = self.get_query_argument("hold", "").lower() in ("true", "1")
        if self._renewed(wait_id).state == "waiting" and hold:
            await asyncio.sleep(_HOLD_SECONDS)
        await self.app.advisor.poll(self._renewed(wait_id))
        self.reply_with(self._renewed(wait_id))

    def delete(self, wait_id: str) -> None:
        self.app.advisor.lines.leave(wait_id)
        self.set_status(204)
        self.finish()

    def _renewed(self, wait_id: str) -> Waiter:
        waiter = self.app.advisor.lines.renew(wait_id)
        if waiter is None:
            message = "This wait is over: it was used, cancelled or left unwatched. Wait again."
            raise HttpFailure(404, "no_such_wait", message)
        return waiter


ROUTES: list[Route] = [
    ("queues", QueuesHandler),
    ("verdicts", VerdictsHandler),
    ("spark-submit", SparkSubmitHandler),
    ("kernels/([^/]+)", KernelPickHandler),
    ("waits", WaitsHandler),
    ("waits/([^/]+)", WaitHandler),
]
