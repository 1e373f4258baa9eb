"""Who this server's user is to YARN."""

import os
from collections import deque
from dataclasses import dataclass, field

from jupyter_capacity.queues.owners import KernelMark, Owner, known_to_yarn_as
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.kernels import KernelRecord, KernelRecords

_MAX_ENDED_KERNELS = 100


@dataclass(frozen=True)
class Owners:
    records: KernelRecords
    listings: Listings
    has_service: bool
    server_account: str
    share_names: bool | None
    _ended: deque[KernelMark] = field(default_factory=lambda: deque(maxlen=_MAX_ENDED_KERNELS))

    async def remember(self, record: KernelRecord) -> None:
        """What a kernel leaves running when it ends is still its user's."""
        if record.is_tagging:
            self._ended.append(KernelMark("", record.tag, self.listings.accounts_of(record)))

    def of(self, account: str | None, *, is_guest: bool) -> Owner:
        """`account` is what a kernel without a kernelspec's own would submit as."""
        records = filter(None, map(self.records.get, self.records.ids()))
        kernels = [
            KernelMark(each.kernel_id, each.tag, self.listings.accounts_of(each))
            for each in records
            if each.is_tagging
        ]
        kernels += self._ended
        sees_names = self.share_names is not False
        if self.has_service:
            profile = self.listings.profile()
            own = [profile.account] if profile and profile.has_own_account else []
            return Owner(frozenset(own), kernels, "", sees_names and not is_guest)
        if hub_name := os.environ.get("JUPYTERHUB_USER"):
            # Under any other name, a Hub's users may all submit as one.
            accounts = known_to_yarn_as([account]) & known_to_yarn_as([hub_name])
            return Owner(accounts, kernels, account or hub_name, sees_names)
        # Only a Hub vouches for an account. Colleagues often share one, such as `hadoop`.
        return Owner(frozenset(), kernels, self.server_account, sees_names)
