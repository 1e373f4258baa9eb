"""The routes that read and change the policy."""

import asyncio

import msgspec
from msgspec import Struct

from jupyter_capacity.model import errors
from jupyter_capacity.policy.document import InvalidPolicy, Origins, PolicyDocument, check_document
from jupyter_capacity.policy.history import Version, read_history
from jupyter_capacity.policy.state import PolicyState
from jupyter_capacity.policy.store import PolicyStore, Writer
from jupyter_capacity.policy.text import parse_text
from jupyter_capacity.policy.writing import why_unwritable
from jupyter_capacity.web.errors import PreconditionRequired
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.route import Parameter, Route, operation

_UNNAMED = "an administrator"
_MAX_SAVE_ID_LENGTH = 100
_ETAG = [Parameter("ETag", "header", str, "To send back in If-Match.")]
_VERSION_ID = Parameter("version_id", "path", int, "An id from the history.", required=True)
_PRECONDITIONS = [
    Parameter("If-Match", "header", str, "The ETag that was read, or `*` for any.", required=True),
    Parameter("overwrite", "query", bool, "Replace the file even though it is broken."),
    Parameter("save_id", "query", str, "Unique text, by which to find the save in the history."),
]
_NOT_SAVED = [
    InvalidPolicy,
    errors.Conflict,
    errors.Outdated,
    PreconditionRequired,
    errors.DiskFull,
]


class PolicyStatus(Struct):
    file: str
    may_change: bool
    """The caller is an administrator."""
    read_only_reason: str | None
    """Why a save would fail, for lack of rights or of file permissions."""
    problem: str | None
    """What is wrong with the file, where, and what is in force instead."""


class PolicyEdit(PolicyDocument):
    """A policy to save, with the keys of its file."""

    rule_origins: Origins | None = None
    """For each rule, its index in the policy that was read, or null if new. Comments follow it."""


class PolicyVersion(Version, frozen=True, kw_only=True):
    policy: PolicyDocument | None
    """Null if the text is broken."""


class History(Struct):
    versions: list[PolicyVersion]


class _PolicyRoute(Route):
    policies: PolicyStore

    async def require_admin(self, handler: JsonHandler) -> None:
        if reason := await handler.why_read_only():
            raise errors.Forbidden("forbidden", reason)

    def writer(self, handler: JsonHandler) -> Writer:
        if not (if_match := handler.request.headers.get("If-Match")):
            message = "Send the ETag of the policy that you read in an If-Match header."
            raise PreconditionRequired("if_match_required", message)
        # A proxy that compresses replies marks their ETags as weak.
        etags = frozenset(etag.strip().removeprefix("W/") for etag in if_match.split(","))
        overwrite = handler.get_query_argument("overwrite", "") == "true"
        save_id = handler.get_query_argument("save_id", None)
        if save_id and len(save_id) > _MAX_SAVE_ID_LENGTH:
            message = f"save_id must be at most {_MAX_SAVE_ID_LENGTH} characters."
            raise errors.InvalidInput(message, field="save_id")
        return Writer(handler.editor(), etags, overwrite, save_id)

    def with_etag(self, handler: JsonHandler, state: PolicyState) -> PolicyDocument:
        handler.set_header("ETag", state.etag)
        handler.set_header("Cache-Control", "no-cache")
        return PolicyDocument(**state.document)

    async def history(self) -> list[Version]:
        try:
            return await asyncio.to_thread(read_history, self.policies.path)
        except OSError as error:
            message = f"The policy's history cannot be read: {error.strerror}."
            raise errors.Unavailable("history_unreadable", message) from None


class PolicyRoute(_PolicyRoute):
    path = "policy"

    @operation(reply_headers=_ETAG)
    async def get(self, handler: JsonHandler) -> PolicyDocument:
        """The policy in force, with the file's keys. The last good one if the file is broken."""
        return self.with_etag(handler, await self.policies.state())

    @operation(body=PolicyEdit, parameters=_PRECONDITIONS, reply_headers=_ETAG, raises=_NOT_SAVED)
    async def put(self, handler: JsonHandler) -> PolicyDocument:
        """Replace the policy. A key that is left out takes its default. Administrators only.

        After these errors the policy is unchanged: 400; 409 `policy_file_broken`,
        `policy_read_only` or `policy_not_saved`; 412 `policy_changed`; 428 `if_match_required`;
        503 `policy_busy`; 507 `disk_full`. After a timeout or 503 `service_unavailable` it may
        still be saved; the history then has a version with this `save_id`.
        """
        await self.require_admin(handler)
        body = handler.json_object()
        try:
            origins = msgspec.convert(body.pop("rule_origins", None), Origins | None)
        except msgspec.ValidationError:
            message = "rule_origins must be a list of whole numbers and nulls."
            raise errors.InvalidInput(message, field="rule_origins") from None
        document = check_document(body)
        return self.with_etag(
            handler, await self.policies.save(document, self.writer(handler), origins)
        )


class PolicyStatusRoute(_PolicyRoute):
    path = "policy/status"

    @operation()
    async def get(self, handler: JsonHandler) -> PolicyStatus:
        """Whether the caller can change the policy, and whether the file is broken."""
        state, file = await self.policies.state(), self.policies.path
        forbidden = await handler.why_read_only()
        reason = forbidden or await asyncio.to_thread(why_unwritable, file)
        return PolicyStatus(str(file), forbidden is None, reason, state.problem_message)


class HistoryRoute(_PolicyRoute):
    path = "policy/history"
    cost = 10

    @operation()
    async def get(self, handler: JsonHandler) -> History:
        """Versions of the policy, newest first."""
        audience = handler.audience()
        versions = [
            msgspec.structs.replace(each, user=audience.name_of(each.user) or _UNNAMED)
            if each.user
            else each
            for each in reversed(await self.history())
        ]
        return History(await asyncio.to_thread(lambda: [*map(_with_policy, versions)]))


def _with_policy(version: Version) -> PolicyVersion:
    try:
        policy = PolicyDocument(**parse_text(version.text))
    except InvalidPolicy:
        policy = None
    return PolicyVersion(**msgspec.structs.asdict(version), policy=policy)


class RestoreRoute(_PolicyRoute):
    path = "policy/history/{version_id}/restore"

    @operation(
        parameters=[_VERSION_ID, *_PRECONDITIONS],
        reply_headers=_ETAG,
        raises=[errors.NotFound, *_NOT_SAVED],
    )
    async def post(self, handler: JsonHandler, version_id: str) -> PolicyDocument:
        """Put a version's text back. Administrators only, and it fails as a save does."""
        await self.require_admin(handler)
        for version in await self.history():
            if str(version.id) == version_id:
                return self.with_etag(
                    handler, await self.policies.restore(version, self.writer(handler))
                )
        raise errors.NotFound("no_such_version", "That version is not in the history.")
