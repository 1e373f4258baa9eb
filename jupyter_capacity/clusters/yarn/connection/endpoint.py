"""One ResourceManager, spoken to through yarn-api-client."""

import ipaddress
import json
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from yarn_api_client.base import BaseYarnAPI

from jupyter_capacity.clusters.yarn.connection import auth, failures
from jupyter_capacity.clusters.yarn.connection.address import Address, parse_address
from jupyter_capacity.clusters.yarn.connection.deadline import Deadline
from jupyter_capacity.clusters.yarn.connection.transport import (
    InterruptibleAdapter,
    ReplyTooLarge,
    read_reply,
)
from jupyter_capacity.model.errors import ClusterError

Params = Mapping[str, str | int]

_MAX_REPLY_MIB = 256
_MAX_REPLY_MIB_BY_PREFIX = {"/info": 1, "/conf": 8, "/proxy/": 16, "/ws/v1/node/": 1}
_OUTSIDE_API = ("/conf", "/proxy/", "/ws/v1/node/")
_TRANSPORT_ERRORS = (OSError, ValueError, urllib3.exceptions.HTTPError, ReplyTooLarge, MemoryError)


class _Challenge(Exception):
    """The host wants a Kerberos ticket."""


class Endpoint(BaseYarnAPI):  # type: ignore[misc]
    """Adds path prefixes, a deadline and undecoded replies. Without credentials it is anonymous."""

    def __init__(
        self, address: Address, credentials: auth.Credentials | None, ca_bundle: str = ""
    ) -> None:
        super().__init__()
        self.address = address
        self.service_uri = self  # The library's own Uri drops path prefixes and IPv6 brackets.
        self.session.headers.update({"Accept": "application/json", "Accept-Encoding": "gzip"})
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, InterruptibleAdapter())
        self._credentials = credentials and credentials.at(address)
        self._verify = ca_bundle or True

    def to_url(self, path: str) -> str:
        is_outside_api = path.startswith(_OUTSIDE_API)
        return (self.address.url if is_outside_api else self.address.api_url) + path

    def response_class(self, response: requests.Response) -> requests.Response:
        """The library's own would read and decode the whole body."""
        return response

    def fetch(
        self,
        path: str,
        params: Params | None,
        deadline: Deadline,
        *,
        put: object = None,
        as_text: bool = False,
    ) -> bytes:
        """GET the path, or PUT a JSON value to it. Every failure is a ClusterError."""
        query, authorization = dict(params or {}), ""
        if self._credentials and self._credentials.password:
            authorization = self._credentials.basic_header()
        elif self._credentials and self._credentials.user:
            query.setdefault("user.name", self._credentials.user)
        # Hadoop 3.5.0 fails to write this one reply as JSON.
        accept = "application/xml, application/json;q=0.5" if path.endswith("/access") else ""
        send = partial(self._send, path, query, put, "*/*" if as_text else accept, deadline)
        try:
            return send(authorization)
        except _Challenge:
            pass
        return send(auth.negotiate_header(self.address, deadline))

    def read_info(self, deadline: Deadline) -> dict[str, Any]:
        """The cluster's /info. Raises Standby unless this ResourceManager is the active one."""
        reply = self.decode(self.fetch("/info", None, deadline))
        info = reply.get("clusterInfo")
        if "subCluster" in reply or (isinstance(info, dict) and "subCluster" in info):
            raise failures.router(self.address)
        if not isinstance(info, dict):
            raise failures.bad_reply(self.address, "is not a ResourceManager's")
        if str(info.get("haState") or "ACTIVE").upper() != "ACTIVE":
            raise failures.Standby(self.address)
        return info

    def find_peer(self, deadline: Deadline) -> Address | None:
        """Where this standby redirects to. It answers /info itself, so ask for something else."""
        try:
            self.fetch("/scheduler", None, deadline)
        except ClusterError as error:
            return error.active if isinstance(error, failures.Standby) else None
        finally:
            self.close()
        return None

    def decode(self, body: bytes) -> dict[str, Any]:
        """Decode a reply that should be a small JSON object."""
        try:
            document = json.loads(body)
        except (ValueError, RecursionError):
            raise failures.bad_reply(self.address, "is cut short or is not JSON") from None
        return document if isinstance(document, dict) else {}

    def close(self) -> None:
        self.session.close()

    def _send(
        self,
        path: str,
        query: Params,
        put: object,
        accept: str,
        deadline: Deadline,
        authorization: str,
    ) -> bytes:
        """`accept` is empty for JSON."""
        send = partial(
            self.request,
            path,
            "GET" if put is None else "PUT",
            params=query,
            json=put,
            cookies=_proxy_approval(path),
            auth=partial(_set_headers, authorization, accept),
            verify=self._verify,
            proxies={"no_proxy": self.address.host} if self._is_local() else {},
            hooks={"response": partial(self._check_status, path)},
            allow_redirects=False,
            stream=True,
        )
        limits = (mib for start, mib in _MAX_REPLY_MIB_BY_PREFIX.items() if path.startswith(start))
        limit_mib = next(limits, _MAX_REPLY_MIB)
        try:
            body = read_reply(send, self.address.url, deadline, limit_mib)
        except _TRANSPORT_ERRORS as error:
            raise failures.from_exception(self.address, error) from None
        if put is None and not accept and (failure := failures.from_body(self.address, body)):
            raise failure
        return body

    def _check_status(self, path: str, response: requests.Response, **_: object) -> None:
        """A hook that runs once the headers are in. An error page is never read."""
        if response.status_code in (200, 202):
            return
        response.close()
        if response.status_code == 401:
            sent = str(response.request.headers.get("Authorization", ""))
            offered = response.headers.get("WWW-Authenticate", "").lower()
            password_failed = sent.startswith("Basic") and "basic" in offered
            may_negotiate = self._credentials and not sent.startswith("Negotiate")
            if "negotiate" in offered and may_negotiate and not password_failed:
                raise _Challenge
            raise auth.rejection(self.address, self._credentials, sent)
        if 300 <= response.status_code < 400:
            raise self._redirection(path, response.headers.get("Location"))
        raise failures.from_status(self.address, response.status_code, path)

    def _redirection(self, path: str, location: str | None) -> ClusterError:
        """A standby redirects to the same path on its peer; anything else leads to a login."""
        if not location:
            return failures.Standby(self.address)
        target = urlsplit(urljoin(self.address.url, location))
        if not target.path.endswith(f"/v1/cluster{path}"):
            return failures.login_page(self.address)
        if self.address.is_https and target.scheme != "https":
            return failures.Standby(self.address)
        host = target.netloc.rpartition("@")[2]
        try:
            peer = parse_address(f"{target.scheme}://{host}{target.path.removesuffix(path)}")
        except ClusterError:
            peer = None
        return failures.Standby(self.address, peer)

    def _is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.address.host).is_loopback
        except ValueError:
            return self.address.host == "localhost"


def _proxy_approval(path: str) -> dict[str, str]:
    """Under Kerberos, the web proxy shows a warning page to all but the owner until it has this."""
    return {f"checked_{path.split('/')[2]}": "true"} if path.startswith("/proxy/") else {}


def _set_headers(
    header: str, accept: str, request: requests.PreparedRequest
) -> requests.PreparedRequest:
    """Passed even with no header, which stops requests from taking one from ~/.netrc."""
    if header:
        request.headers["Authorization"] = header
    if accept:  # Set here, because yarn-api-client fails when it is given headers.
        request.headers["Accept"] = accept
    return request
