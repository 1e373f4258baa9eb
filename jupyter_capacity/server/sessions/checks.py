"""Puts the session check into each Python kernel, again after each restart."""

from collections.abc import Mapping
from typing import Any

from jupyter_server.gateway.managers import GatewayMappingKernelManager

from jupyter_capacity.kernel.sent_source import hook_sources, install_expression
from jupyter_capacity.server.kernels import KernelRecord, KernelRecords
from jupyter_capacity.server.sessions.activity import KernelActivity, activity_of
from jupyter_capacity.server.sessions.connections import (
    LocalConnection,
    Send,
    carrying_link,
    settling_first,
)
from jupyter_capacity.server.sessions.desk import Collaborators, Desk
from jupyter_capacity.server.sessions.link import Link

_CONNECTION_CLASS = "kernel_websocket_connection_class"


class SessionChecks:
    def __init__(
        self, records: KernelRecords, others: Collaborators, environments: Mapping[str, str]
    ) -> None:
        self._environments = environments
        self._records = records
        self._others = others
        self._desks: dict[str, Desk] = {}
        self._connections: dict[str, LocalConnection] = {}

    def install(self, kernels: Any, web_settings: dict[str, Any]) -> None:
        hook_sources()  # Read now, and not when a kernel starts.
        stock = web_settings[_CONNECTION_CLASS]
        if isinstance(kernels, GatewayMappingKernelManager):
            web_settings[_CONNECTION_CLASS] = carrying_link(stock, self._link_to)
        else:
            self._kernels = kernels
            self._records.on_launch.append(self._connect)
            web_settings[_CONNECTION_CLASS] = settling_first(stock, self._settle)
        self._records.on_restart.append(self._reset)
        self._records.on_end.append(self._close)

    def desk(self, kernel_id: str) -> Desk | None:
        return self._desks.get(kernel_id)

    async def activity(self, kernel_id: str, kernel: Any) -> KernelActivity:
        if (desk := self.desk(kernel_id)) and desk.link:
            return await activity_of(desk.link)
        return KernelActivity(busy=kernel.execution_state == "busy", jobs=[])

    def _link_to(self, kernel_id: str, send: Send) -> Link | None:
        record = self._records.get(kernel_id)
        if not (record and record.start.kernelspec.language.startswith("python")):
            return None
        if kernel_id not in self._desks:
            self._desks[kernel_id] = Desk(record, self._others)
        desk = self._desks[kernel_id]
        install = install_expression(kernel_id, record.tag, self._environments)
        desk.link = Link(send, install, desk.questions)
        return desk.link

    async def _connect(self, record: KernelRecord) -> None:
        kernel_id = record.kernel_id
        self._disconnect(kernel_id)
        connection = LocalConnection(self._kernels.get_kernel(kernel_id))
        if link := self._link_to(kernel_id, connection.send):
            connection.open(link)
            self._connections[kernel_id] = connection

    async def _settle(self, kernel_id: str) -> None:
        if connection := self._connections.get(kernel_id):
            await connection.settle()

    def _disconnect(self, kernel_id: str) -> None:
        if connection := self._connections.pop(kernel_id, None):
            connection.close()

    async def _reset(self, record: KernelRecord) -> None:
        self._disconnect(record.kernel_id)
        if desk := self._desks.get(record.kernel_id):
            await desk.reset()

    async def _close(self, record: KernelRecord) -> None:
        await self._reset(record)
        self._desks.pop(record.kernel_id, None)
