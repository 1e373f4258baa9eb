"""What went wrong with a ResourceManager, as a stable code and a sentence to act on.

No message quotes a reply or a library's exception: either may hold credentials.
"""

import http.client
import re
import socket
import ssl
from collections.abc import Iterator, Sequence

import requests
import urllib3

from jupyter_capacity.clusters.yarn.connection.address import Address
from jupyter_capacity.clusters.yarn.connection.transport import ReplyTooLarge
from jupyter_capacity.model.errors import ClusterError, NotOffered

_CHECK_ADDRESS = "Check that the address is the ResourceManager's web address (often port 8088)."
_USE_SUB_CLUSTER = (
    "set CapacityApp.resource_managers to the ResourceManagers of the sub-cluster that runs "
    "these users' jobs."
)
_MOST_HOSTS_NAMED = 3


class Standby(ClusterError):
    def __init__(self, address: Address, active: Address | None = None) -> None:
        super().__init__(
            "standby",
            f"The ResourceManager at {address.url} is on standby. Wait for the failover to "
            "finish, and check that every ResourceManager is configured.",
        )
        self.active = active


def login_page(address: Address) -> ClusterError:
    return ClusterError(
        "login_page",
        f"{address.url} answered with a web page, probably to log in, instead of cluster data. "
        "Use an address that takes Kerberos or a password rather than single sign-on.",
    )


def router(address: Address) -> ClusterError:
    return ClusterError(
        "federation_router",
        f"{address.url} is a YARN federation Router, which does not say which sub-cluster would "
        f"get a job. Instead, {_USE_SUB_CLUSTER}",
    )


def bad_reply(address: Address, what: str) -> ClusterError:
    return ClusterError("bad_reply", f"The reply from {address.url} {what}. {_CHECK_ADDRESS}")


def from_body(address: Address, body: bytes) -> ClusterError | None:
    """The failure that a 200 reply hides, judged from how it begins."""
    start = body[:1024].lstrip().lower()
    if start.startswith((b"{", b"[")):
        return None
    if re.search(rb"standby rm|find any active rm", start):
        return Standby(address)
    if re.search(rb"<(!doctype html|html|head|body|form|script)", start):
        return login_page(address)
    return bad_reply(address, "is not JSON" if start else "is empty")


def from_status(address: Address, status: int, path: str) -> ClusterError:
    answered = f"The ResourceManager at {address.url} answered HTTP {status} for {path}."
    if status == 403:
        advice = "Ask the cluster's administrator to give this account access."
        return NotOffered("forbidden", f"{answered} {advice}", status)
    if (status, path) == (400, "/info"):
        advice = f"An older federation Router answers so; for one, {_USE_SUB_CLUSTER}"
        return NotOffered("http_error", f"{answered} {_CHECK_ADDRESS} {advice}", status)
    if status in (400, 404, 405):
        return NotOffered("http_error", f"{answered} {_CHECK_ADDRESS}", status)
    advice = "Try again shortly; if it lasts, tell the cluster's administrator."
    return ClusterError("http_error", f"{answered} {advice}")


def from_exception(address: Address, error: Exception) -> ClusterError:
    causes = list(_causes(error))

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    where = f"The ResourceManager at {address.url}"
    if isinstance(error, ReplyTooLarge | MemoryError):
        limit = f"{error.limit_mib} MiB" if isinstance(error, ReplyTooLarge) else "fits in memory"
        return ClusterError(
            "reply_too_large", f"{where} sent a reply of more than {limit}. {_CHECK_ADDRESS}"
        )
    if caused_by(requests.exceptions.ProxyError):
        return ClusterError(
            "unreachable",
            f"{where} cannot be reached through the HTTP proxy. Add {address.host} to no_proxy.",
        )
    if caused_by(TimeoutError, requests.Timeout):
        return ClusterError(
            "timed_out",
            f"{where} did not answer in time. Try again shortly; if it lasts, check its load "
            "and any firewall on the way.",
        )
    if caused_by(ssl.SSLError, requests.exceptions.SSLError):
        return ClusterError("tls_failed", _tls_message(address, causes))
    if caused_by(socket.gaierror):
        return ClusterError(
            "unreachable", f"{where} cannot be found: check the host name {address.host}."
        )
    if caused_by(ConnectionResetError, requests.exceptions.ChunkedEncodingError):
        return ClusterError(
            "connection_lost",
            f"{where} closed the connection before its reply was complete. It may be "
            "restarting, so try again shortly; if it lasts, check whether it needs https://.",
        )
    if caused_by(http.client.HTTPException, urllib3.exceptions.DecodeError, ValueError):
        return bad_reply(address, "is not valid HTTP")
    return ClusterError(
        "unreachable", f"{where} cannot be reached. Check the address and that it is running."
    )


def _tls_message(address: Address, causes: Sequence[BaseException]) -> str:
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"The certificate of {address.url} is not trusted "
                f"({cause.verify_message.rstrip('.')}). Set CapacityApp.ca_bundle to the file of "
                "your site's certificate authority, and use the host name in the certificate."
            )
    return f"No TLS connection could be made to {address.url}. Check that this port serves https."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        # Only wrappers are opened: other context may come from an earlier, unrelated failure.
        is_wrapper = isinstance(error, requests.RequestException | urllib3.exceptions.HTTPError)
        wrapped = [arg for arg in error.args if isinstance(arg, BaseException)]
        error = next(iter(wrapped), error.__cause__ or error.__context__) if is_wrapper else None


def combine(errors: Sequence[ClusterError]) -> ClusterError:
    """One error for all the ResourceManagers tried. A standby is normal, so it is named last."""
    ranked = sorted(
        errors, key=lambda error: (error.code == "standby", error.code == "unreachable")
    )
    messages = list(dict.fromkeys(error.message for error in ranked))
    if len(messages) > _MOST_HOSTS_NAMED:
        messages[_MOST_HOSTS_NAMED:] = [f"{len(messages) - _MOST_HOSTS_NAMED} more failed too."]
    return ClusterError(ranked[0].code, " ".join(messages))
