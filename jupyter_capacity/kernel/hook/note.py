"""The note under the cell that builds a session."""

from __future__ import annotations

import os
import sys

from . import channel

MIME_TYPE = "application/vnd.jupyter-capacity.session+json"
VERSION = 1


class Note:
    """Make it in the cell's own thread. Any thread may then change it."""

    def __init__(self) -> None:
        self._parent = channel.shell().parent_header
        self._display_id = os.urandom(8).hex()
        self._shown: tuple[str, str] | None = None

    @property
    def is_shown(self) -> bool:
        return self._shown is not None

    def show(self, session_id: str, message: str) -> None:
        if self._shown == (session_id, message):
            return
        kind = "update_display_data" if self._shown else "display_data"
        self._shown = session_id, message
        ids = {"kernel_id": channel.setup["kernel_id"], "session_id": session_id}
        content = {
            "data": {
                MIME_TYPE: {"version": VERSION, **ids, "message": message},
                "text/plain": message,
            },
            "metadata": {},
            "transient": {"display_id": self._display_id},
        }
        sys.stdout.flush()
        kernel = channel.shell().kernel
        kernel.session.send(kernel.iopub_socket, kind, content, parent=self._parent)
