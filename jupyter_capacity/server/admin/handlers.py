"""The routes of the admin page."""

import asyncio
from typing import Any, ClassVar

import msgspec

from jupyter_capacity.judging.preview import preview
from jupyter_capacity.policy.document import Document, InvalidPolicy, check_document, policy_of
from jupyter_capacity.policy.history import Version, read_history
from jupyter_capacity.policy.store import PolicyState, Writer
from jupyter_capacity.policy.text import parse_text
from jupyter_capacity.policy.writing import why_unwritable
from jupyter_capacity.server.admin.policy_access import name_of_user, why_forbidden
from jupyter_capacity.server.base import CapacityHandler, HttpFailure, Route


class _AdminHandler(CapacityHandler):
    async def require_admin(self) -> None:
        if reason := await why_forbidden(self):
            raise HttpFailure(403, "forbidden", reason)

    def document(self) -> Document:
        try:
            return check_document(self.json_object())
        except InvalidPolicy as error:
            faults = {fault.field: fault.message for fault in error.faults}
            raise HttpFailure(
                400, error.code, error.message, field=error.field, faults=faults
            ) from None

    def writer(self) -> Writer:
        if not (if_match := self.request.headers.get("If-Match")):
            message = "Send the ETag of the policy that you read in an If-Match header."
            raise HttpFailure(428, "if_match_required", message)
        # A proxy that compresses replies marks their ETags as weak.
        etags = frozenset(etag.strip().removeprefix("W/") for etag in if_match.split(","))
        overwrite = self.get_query_argument("overwrite", "") == "true"
        return Writer(name_of_user(self), etags, overwrite)

    def reply_policy(self, state: PolicyState) -> None:
        self.set_header("ETag", state.etag)
        self.set_header("Cache-Control", "no-cache")
        self.reply(state.document)

    async def history(self) -> list[Version]:
        try:
            return await asyncio.to_thread(read_history, self.app.policies.path)
        except OSError as error:
            message = f"The policy's history cannot be read: {error.strerror}."
            raise HttpFailure(503, "history_unreadable", message) from None


class PolicyHandler(_AdminHandler):
    async def get(self) -> None:
        self.reply_policy(await self.app.policies.state())

    async def put(self) -> None:
        await self.require_admin()
        self.reply_policy(await self.app.policies.save(self.document(), self.writer()))


class StatusHandler(_AdminHandler):
    async def get(self) -> None:
        store = self.app.policies
        state = await store.state()
        forbidden = await why_forbidden(self)
        reason = forbidden or await asyncio.to_thread(why_unwritable, store.path)
        self.reply(
            {
                "file": str(store.path),
                "may_change": forbidden is None,
                "read_only_reason": reason,
                "problem": state.problem_message,
            }
        )


class PreviewHandler(_AdminHandler):
    auth_actions: ClassVar[dict[str, str]] = {"POST": "read"}

    async def post(self) -> None:
        draft = policy_of(self.document())
        today = await self.app.policies.current()
        reading = await self.app.snapshots.get()
        body: dict[str, Any] = {"rows": [], "unmatched_rules": [], "default_queue_problem": None}
        if reading.snapshot is not None:
            body = await asyncio.to_thread(preview, reading.snapshot, today, draft)
        self.reply({"status": reading.status, **body})


class HistoryHandler(_AdminHandler):
    async def get(self) -> None:
        versions = reversed(await self.history())
        self.reply({"versions": await asyncio.to_thread(lambda: [*map(_describe, versions)])})


def _describe(version: Version) -> dict[str, Any]:
    try:
        policy = parse_text(version.text)
    except InvalidPolicy:
        policy = None
    return msgspec.structs.asdict(version) | {"policy": policy}


class RestoreHandler(_AdminHandler):
    async def post(self, version_id: str) -> None:
        await self.require_admin()
        for version in await self.history():
            if str(version.id) == version_id:
                self.reply_policy(await self.app.policies.restore(version, self.writer()))
                return
        raise HttpFailure(404, "no_such_version", "That version is not in the history.")


class ConnectionHandler(_AdminHandler):
    async def get(self) -> None:
        client, snapshots = self.app.client, self.app.snapshots
        reading = await snapshots.get()
        snapshot = reading.snapshot
        self.reply(
            {
                "status": reading.status,
                "resource_manager": client.active_url if client else None,
                "version": snapshot.version if snapshot else None,
                "scheduler": snapshot.scheduler if snapshot else None,
                "simulated": bool(snapshot and snapshot.simulated),
                "last_read_at": reading.read_at,
                "last_error": snapshots.last_error.message if snapshots.last_error else None,
                "last_error_at": snapshots.last_error_at,
            }
        )


class DecisionsHandler(_AdminHandler):
    def get(self) -> None:
        self.reply({"decisions": list(self.app.activity.decisions)})


ROUTES: list[Route] = [
    ("policy", PolicyHandler),
    ("policy/status", StatusHandler),
    ("policy/preview", PreviewHandler),
    ("policy/history", HistoryHandler),
    ("policy/history/([^/]+)/restore", RestoreHandler),
    ("connection", ConnectionHandler),
    ("decisions", DecisionsHandler),
]
