"""Who this server's user is to YARN."""

import os
from dataclasses import dataclass

from jupyter_capacity.admission.holders.owners import KernelMark, Owner, known_to_yarn_as
from jupyter_capacity.admission.remote.applications import RemoteApplications
from jupyter_capacity.server.applications.listing import Listings
from jupyter_capacity.server.kernels import KernelRecords


@dataclass(frozen=True)
class Owners:
    records: KernelRecords
    listings: Listings
    service: RemoteApplications | None
    server_account: str
    share_names: bool | None

    def of(self, account: str | None, *, is_guest: bool) -> Owner:
        """`account` is what a kernel without a kernelspec's own would submit as."""
        records = filter(None, map(self.records.get, self.records.ids()))
        kernels = [
            KernelMark(each.kernel_id, each.tag, self.listings.accounts_of(each))
            for each in records
            if each.is_tagging
        ]
        sees_names = self.share_names is not False
        if self.service:
            return Owner(self.service.own_accounts, kernels, "", sees_names and not is_guest)
        if hub_name := os.environ.get("JUPYTERHUB_USER"):
            # Under any other name, a Hub's users may all submit as one.
            accounts = known_to_yarn_as([account]) & known_to_yarn_as([hub_name])
            return Owner(accounts, kernels, account or hub_name, sees_names)
        accounts = known_to_yarn_as([account, self.server_account])
        return Owner(accounts, kernels, self.server_account, sees_names)
