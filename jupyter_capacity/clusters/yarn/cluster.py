"""A YARN cluster, through its ResourceManagers' REST API."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from jupyter_capacity.clusters.base import Cluster
from jupyter_capacity.clusters.snapshots import NOT_CONFIGURED
from jupyter_capacity.clusters.yarn import applications, doctor
from jupyter_capacity.clusters.yarn.connection.client import (
    MisconfiguredClient,
    ResourceManagerClient,
)
from jupyter_capacity.clusters.yarn.connection.settings import ConnectionSettings
from jupyter_capacity.clusters.yarn.doctor_applications import as_one_user
from jupyter_capacity.clusters.yarn.proxy import ProxiedDriver
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.clusters.yarn.scheduler import YarnScheduler
from jupyter_capacity.model.application import Application, PendingContainers
from jupyter_capacity.model.errors import ClusterError, NotFound, NotOffered
from jupyter_capacity.model.finding import Finding
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.wording import quoted

A = TypeVar("A")
T = TypeVar("T")


class YarnCluster(Cluster):
    scheduler = YarnScheduler()

    def __init__(
        self, settings: ConnectionSettings, refresh_seconds: float, has_many_users: bool
    ) -> None:
        client = settings.make_client()
        super().__init__(
            is_configured=client is not None,
            refresh_seconds=refresh_seconds,
            deadline_seconds=settings.deadline_seconds,
            has_many_users=has_many_users,
            log=settings.log,
        )
        self._settings = settings
        self._client = client or MisconfiguredClient(NOT_CONFIGURED)
        self._reader = ClusterReader(self._client)
        self._given_addresses: Callable[[], list[str]] = list

    @property
    def problem(self) -> ClusterError | None:
        if not self.is_configured:
            return ClusterError(
                "not_configured",
                f"No cluster is configured ({self._settings.resource_managers_source}). Pass "
                "--url, set CapacityApp.resource_managers in jupyter_server_config.py, or point "
                "HADOOP_CONF_DIR at the directory of yarn-site.xml.",
            )
        return self._client.error if isinstance(self._client, MisconfiguredClient) else None

    @property
    def addresses(self) -> list[str]:
        return self._client.urls

    @property
    def active_address(self) -> str | None:
        return self._client.active_url

    def use_addresses(self, addresses: Callable[[], list[str]]) -> None:
        self._given_addresses = addresses

    async def application(self, application_id: str) -> Application:
        try:
            if applications.is_id(application_id):
                return await self._call(applications.read_application, application_id)
        except NotOffered as error:
            if error.status != 404:
                raise
        raise NotFound("no_such_application", f"YARN has no {quoted(application_id)}.")

    async def pending_containers(self, application: Application) -> PendingContainers | None:
        return await self._call(applications.pending_containers, application.id)

    async def kill(self, application: Application, reason: str) -> None:
        path, body = f"/apps/{application.id}/state", {"state": "KILLED", "diagnostics": reason}
        await self._in_thread(lambda: self._connect().put(path, body))

    def findings(self) -> Iterator[Finding]:
        return doctor.findings(self._client, self._settings, self.problem, self.has_many_users)

    def application_findings(self) -> Iterator[Finding]:
        try:
            yield from as_one_user(self._connect(), self._settings.user)
        except ClusterError as error:
            yield Finding("applications", "warning", error.message)

    def close(self) -> None:
        self._client.close()

    def _connect(self) -> ResourceManagerClient:
        """This may read the password's file."""
        if not (self.is_configured or self.addresses) and (urls := self._given_addresses()):
            self._client = self._settings.client_for(urls)
        return self._client

    async def _call(self, call: Callable[[ResourceManagerClient, A], T], argument: A) -> T:
        return await self._in_thread(lambda: call(self._connect(), argument))

    def _read_snapshot(self) -> Snapshot:
        return self._reader.read()

    async def _may_submit(self, queue: str, user: str | None) -> bool | None:
        return await self._in_thread(lambda: self._reader.may_submit(queue, user))

    async def _shows_others_to(self, queue: str, user: str) -> bool:
        return await self._in_thread(lambda: self._reader.lists_others_to(queue, user))

    async def _list_tagged(self, tags: Collection[str]) -> list[Application]:
        return await self._call(applications.tagged_applications, tags)

    async def _list_running(self) -> list[Application]:
        listed = await self._call(applications.applications_in_states, "ACCEPTED,RUNNING")
        return [each for each in listed if each.holds_room]

    async def _list_waiting(self) -> list[Application]:
        listed = await self._call(applications.applications_in_states, "ACCEPTED")
        return [each for each in listed if not each.holds_room]

    def _connect_to_driver(self, application_id: str) -> ProxiedDriver:
        return ProxiedDriver(self._connect, application_id)
