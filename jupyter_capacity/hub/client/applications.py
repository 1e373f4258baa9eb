"""How a server that was told of no cluster gets at its kernels' applications."""

from jupyter_capacity.clusters.yarn.applications import Application
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings
from jupyter_capacity.hub.client.link import ServiceLink
from jupyter_capacity.hub.messages import GUEST_HEADER, AboutHolders, Listed, Naming
from jupyter_capacity.model.errors import ClusterError, TooMany
from jupyter_capacity.queues.holders.lists import Holders
from jupyter_capacity.queues.holders.owners import Owner


class RemoteApplications:
    def __init__(self, link: ServiceLink, settings: ConnectionSettings) -> None:
        self._link = link
        self._settings = settings
        self._client: ResourceManagerClient | None = None

    @property
    def account(self) -> str | None:
        return self._link.profile.account if self._link.profile else None

    async def tagged(self, tag: str) -> list[Application]:
        """Raises `ClusterError`."""
        try:
            return (await self._link.call("applications", Naming(tag), Listed)).applications
        except TooMany as error:
            raise ClusterError(error.code, error.message) from None

    @property
    def own_accounts(self) -> frozenset[str]:
        profile = self._link.profile
        return frozenset([profile.account] if profile and profile.has_own_account else [])

    async def of(self, queue: str, partition: str | None, owner: Owner) -> Holders:
        """As `HolderLists.of`. The service decides for itself whose names it shows."""
        asked = AboutHolders(queue, partition, list(owner.kernels))
        guest = {} if owner.sees_names else {GUEST_HEADER: "true"}
        return await self._link.call("holders", asked, Holders, guest)

    def client(self) -> ResourceManagerClient:
        """The service's addresses with this server's credentials, since the service kills nothing.

        This blocks, and raises `ClusterError`.
        """
        if self._client is None:
            if not (self._link.profile and (urls := self._link.profile.resource_managers)):
                raise ClusterError("not_configured", "The capacity service has named no cluster.")
            self._client = self._settings.client_for(urls)
        return self._client

    def close(self) -> None:
        if self._client:
            self._client.close()
