"""The state file, with what is kept in it."""

from pathlib import Path

from jupyter_capacity.model.log import Log
from jupyter_capacity.records.database import Database
from jupyter_capacity.records.decisions import DecisionLog
from jupyter_capacity.records.replay import Replay
from jupyter_capacity.records.usage import UsageLog


class State:
    def __init__(
        self, path: Path | None, retention_days: float, log: Log, *, is_shared: bool = False
    ) -> None:
        """None keeps everything in memory. This blocks for a few seconds at most."""
        self.database = Database(path, log, is_shared=is_shared)
        self.decisions = DecisionLog(self.database, retention_days, log)
        self.usage = UsageLog(self.database, retention_days)
        self.replay = Replay(self.database)

    async def close(self) -> None:
        await self.usage.finish()
        await self.database.close()
