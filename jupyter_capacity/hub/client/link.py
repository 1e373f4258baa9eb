"""The connection to the service: its calls, whether it answers, and what it last said of us."""

import asyncio
import json
import math
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple, TypeVar

import aiohttp
import msgspec
from yarl import URL

from jupyter_capacity.concurrency import SingleFlight
from jupyter_capacity.hub.messages import (
    POLICY_HEADER,
    PROTOCOL,
    PROTOCOL_HEADER,
    VERB_PREFIX,
    Fault,
    Profile,
    release_mismatch,
)
from jupyter_capacity.model.errors import CapacityError, ClusterError, TooMany
from jupyter_capacity.model.log import Log
from jupyter_capacity.policy.document import InvalidPolicy
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.policy.state import PolicyState
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.rows import StoredRows

T = TypeVar("T")

TOKEN_VARIABLE = "JUPYTERHUB_API_TOKEN"
# An answer may rightly take as long as the ResourceManager does. So after a pause we ask something
# that never waits, which tells a slow cluster from a hung service.
_PAUSE_SECONDS = 2
_PROBE_SECONDS = 3
_LONGEST_CALL_SECONDS = 120
_RETRY_SECONDS = 1
_PROMPT_SECONDS = 0.5


class ServiceDown(ClusterError):
    """The service gave no answer, or does not accept this server."""


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class ServiceLink:
    def __init__(self, url: str, database: Database, log: Log, token: str | None = None) -> None:
        """`token` is by default this process's own, from the Hub."""
        self.outage: ServiceDown | None = None
        self.down_since = 0.0
        self.profile: Profile | None = None
        self.policy = Policy()
        """The last that the service gave, also before this process started."""
        self.on_contact: list[Callable[[], None]] = []
        """Called at the first answer, and at the first after an outage."""
        self._url = url.strip().rstrip("/") + "/"
        self._token = os.environ.get(TOKEN_VARIABLE, "") if token is None else token
        self._log = log
        self._session: aiohttp.ClientSession | None = None
        self._policy_etag: str | None = None
        self._probing = SingleFlight()
        self._probe_began_at = self._probed_at = -math.inf
        self._rows = StoredRows(database, "profile", Profile, self._restore)

    async def call(
        self, verb: str, question: object, shape: type[T], headers: Mapping[str, str] | None = None
    ) -> T:
        """Raises `ServiceDown`, or the error that the service raised."""
        body = json.dumps(msgspec.to_builtins(question)).encode()
        return self._decoded(await self.send("POST", VERB_PREFIX + verb, body, headers), shape)

    async def send(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """`path` is already quoted. Raises `ServiceDown`, within a second if that is known."""
        if self.outage and time.monotonic() - self._probed_at >= _RETRY_SECONDS:
            await asyncio.wait([self.probe()], timeout=_RETRY_SECONDS)
        self._raise_if_down()
        sending = asyncio.ensure_future(self._request(method, path, body, headers or {}))
        try:
            while not sending.done():
                await asyncio.wait([sending], timeout=_PAUSE_SECONDS)
                if not sending.done():
                    await asyncio.wait([sending, self.probe()], return_when="FIRST_COMPLETED")
                    if not sending.done():
                        self._raise_if_down()
            reply = sending.result()
        except ServiceDown:
            if not self.outage:  # A proxy may have given up on this request alone.
                await asyncio.wait([self.probe()])
            raise
        finally:
            sending.cancel()
        if reply.headers[POLICY_HEADER] != self._policy_etag:
            await asyncio.wait([self.probe()])
        return reply

    def probe(self) -> "asyncio.Task[None]":
        """Learns whether the service answers, and our profile. Never fails."""
        if not self._probing.is_running:
            self._probe_began_at = time.monotonic()
        return self._probing.start(self._probe)

    async def refresh_policy(self) -> bool:
        """Whether the service answers promptly. If not, `policy` stays the last one known."""
        probing = self.probe()
        left = max(self._probe_began_at + _PROMPT_SECONDS - time.monotonic(), 0)
        # Before the first contact there is no policy to go by, and a slow answer may yet give one.
        await asyncio.wait([probing], timeout=left if self.profile or self.outage else None)
        return probing.done() and self.outage is None

    async def close(self) -> None:
        self._probing.cancel()
        if self._session:
            await self._session.close()

    def _restore(self, stored: list[Profile]) -> None:
        if stored and self.profile is None:
            with suppress(InvalidPolicy):
                self.profile, self.policy = stored[0], _policy_in(stored[0])

    def _raise_if_down(self) -> None:
        if self.outage:
            raise ServiceDown(self.outage.code, self.outage.message)

    async def _probe(self) -> None:
        try:
            request = self._request("POST", f"{VERB_PREFIX}profile", b"{}", {}, _PROBE_SECONDS)
            reply = await request
            profile = self._decoded(reply, Profile)
            if self.profile is None or profile.policy_text != self.profile.policy_text:
                self.policy = await asyncio.to_thread(_policy_in, profile)
        except TooMany:
            pass  # It answers.
        except ServiceDown as error:
            self._failed(error)
        except CapacityError as error:
            self._failed(_down(f"gave a policy that cannot be read. {error.message}"))
        else:
            self._adopt(profile, reply.headers[POLICY_HEADER])
        finally:
            self._probed_at = time.monotonic()

    def _adopt(self, profile: Profile, policy_etag: str) -> None:
        is_contact = self.outage is not None or self._policy_etag is None
        if self.outage:
            self._log.info("The capacity service answers again.")
        if profile != self.profile:
            self._rows.put("", profile)
        self.profile, self._policy_etag, self.outage = profile, policy_etag, None
        for observe in self.on_contact if is_contact else ():
            observe()

    def _failed(self, error: ServiceDown) -> None:
        if self.outage is None:
            self._log.warning("%s", error.message)
            self.down_since = time.monotonic()
        if self.outage is None or self.outage.message != error.message:
            self.outage = ServiceDown(error.code, error.message)

    async def _request(
        self,
        method: str,
        path: str,
        body: bytes,
        headers: Mapping[str, str],
        timeout_seconds: float = _LONGEST_CALL_SECONDS,
    ) -> Reply:
        if not self._token:
            message = f"needs the Hub's token in {TOKEN_VARIABLE}, which is not set here."
            raise _down(message, "bad_configuration")
        self._session = self._session or aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        try:
            async with self._session.request(
                method,
                URL(self._url + path, encoded=True),
                data=body or None,
                headers={
                    **headers,
                    "Authorization": f"token {self._token}",
                    PROTOCOL_HEADER: PROTOCOL,
                },
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(timeout_seconds),
            ) as response:
                reply = Reply(response.status, response.headers, await response.read())
        except asyncio.TimeoutError:
            raise _down(f"did not answer within {timeout_seconds:g} seconds.") from None
        except (ValueError, aiohttp.NonHttpUrlClientError):
            message = "has no usable address: CapacityApp.service_url must be a plain http(s) URL."
            raise _down(message, "bad_configuration") from None
        except aiohttp.ClientConnectorError as error:
            raise _down(f"cannot be reached. {error}.") from None
        except aiohttp.ClientError:
            raise _down("broke off its answer.") from None
        if POLICY_HEADER not in reply.headers:
            raise _not_accepted(reply)
        if (theirs := reply.headers.get(PROTOCOL_HEADER, "1")) != PROTOCOL:
            raise _down(f"cannot be used. {release_mismatch(PROTOCOL, theirs)}")
        return reply

    def _decoded(self, reply: Reply, shape: type[T]) -> T:
        try:
            answer = json.loads(reply.body)
            if reply.status < 400:
                return msgspec.convert(answer, shape)
            fault = msgspec.convert(answer, Fault)
        except (ValueError, msgspec.ValidationError):
            raise _down("gave an answer that cannot be read.") from None
        raise fault.to_error() or _down(f"failed. {fault.message}")


def _down(what: str, code: str = "service_unavailable") -> ServiceDown:
    return ServiceDown(code, f"The capacity service {what}")


def _not_accepted(reply: Reply) -> ServiceDown:
    try:
        fault = msgspec.json.decode(reply.body, type=Fault)
    except msgspec.DecodeError:
        return _down(f"is not answering: HTTP {reply.status} came from its address.")
    if reply.status == HTTPStatus.SERVICE_UNAVAILABLE:
        return _down(f"cannot serve. {fault.message}")
    return _down(f"does not accept this server. {fault.message}")


def _policy_in(profile: Profile) -> Policy:
    return PolicyState.of(profile.policy_text, "file").policy
