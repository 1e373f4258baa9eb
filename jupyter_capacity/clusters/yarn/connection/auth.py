"""Who we are to a ResourceManager: a name, a password or a Kerberos ticket."""

from __future__ import annotations

import base64
import threading
from dataclasses import dataclass, field

from jupyter_capacity.clusters.yarn.connection.address import Address
from jupyter_capacity.clusters.yarn.connection.deadline import Deadline
from jupyter_capacity.clusters.yarn.connection.threads import call_within
from jupyter_capacity.model.errors import ClusterError

_SPNEGO = "1.3.6.1.5.5.2"
_ticket_cache_lock = threading.Lock()


@dataclass(frozen=True)
class Credentials:
    user: str
    password: str = field(default="", repr=False)

    def at(self, address: Address) -> Credentials:
        """What the URL itself carries comes first."""
        return Credentials(address.user or self.user, address.password or self.password)

    def basic_header(self) -> str:
        pair = f"{self.user}:{self.password}".encode(errors="surrogateescape")
        return f"Basic {base64.b64encode(pair).decode()}"


def negotiate_header(address: Address, deadline: Deadline) -> str:
    """A SPNEGO token for the host, from the process's Kerberos credentials as they are now."""
    try:
        import gssapi
    except ImportError:
        raise _failed(
            f"{address.url} requires Kerberos. Install the support for it on the Jupyter server: "
            'pip install "jupyter-capacity[kerberos]".'
        ) from None

    def first_token() -> bytes:
        service = gssapi.Name(f"HTTP@{address.host}", gssapi.NameType.hostbased_service)
        context = gssapi.SecurityContext(
            name=service, mech=gssapi.OID.from_int_seq(_SPNEGO), usage="initiate"
        )
        with _ticket_cache_lock:  # One thread fetches a ticket, and the others find it cached.
            return context.step() or b""

    try:
        token = call_within(deadline, "kerberos", first_token)
    except gssapi.exceptions.GSSError as error:
        reason = "; ".join(error.get_all_statuses(error.min_code, False))
        fix = "Run kinit as the account that runs Jupyter."
        if "not found in Kerberos database" in reason:
            fix = "Use the host name that the service's principal has."
        raise _failed(
            f"{address.url} requires Kerberos, and there is no valid ticket for "
            f"HTTP/{address.host} ({reason}). {fix}"
        ) from None
    except TimeoutError:
        raise _failed(
            f"{address.url} requires Kerberos, and the KDC did not answer in time. "
            "Check that kinit works on the Jupyter server."
        ) from None
    return f"Negotiate {base64.b64encode(token).decode()}"


def rejection(address: Address, credentials: Credentials | None, sent: str) -> ClusterError:
    """Why the host said 401, given the Authorization header that it was sent."""
    if credentials is None:
        return _failed(
            f"A standby redirected to {address.url}, which requires authentication. Credentials "
            "go only to configured hosts, so add it to CapacityApp.resource_managers."
        )
    if sent.startswith("Negotiate"):
        return _failed(
            f"{address.url} rejected the Kerberos ticket. Run kinit again, and check the clock "
            "and that the address has the host name of the service's principal."
        )
    if sent:
        return _failed(
            f"{address.url} rejected the user name or password. "
            "Check CapacityApp.user and CapacityApp.password_file."
        )
    return _failed(
        f"{address.url} requires authentication. "
        "Set CapacityApp.user and CapacityApp.password_file."
    )


def _failed(message: str) -> ClusterError:
    return ClusterError("authentication_failed", message)
