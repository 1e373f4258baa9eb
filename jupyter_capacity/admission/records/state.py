"""The state file, with what is kept in it."""

from pathlib import Path

from jupyter_capacity.admission.records.database import Database
from jupyter_capacity.admission.records.decisions import DecisionLog
from jupyter_capacity.admission.records.replay import Replay
from jupyter_capacity.admission.records.usage import UsageLog
from jupyter_capacity.model.log import Log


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
