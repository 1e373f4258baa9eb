"""Which applications are a caller's own, and so theirs to stop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from jupyter_capacity.model.accounts import short_name
from jupyter_capacity.model.application import Application


def known_to_yarn_as(accounts: Iterable[str | None]) -> frozenset[str]:
    """A Kerberos principal also goes by its first part."""
    named = [account for account in accounts if account]
    return frozenset([*named, *map(short_name, named)])


class KernelMark(Struct):
    """Tags are visible to every user, so a kernel's application must also have its account."""

    kernel_id: str
    """Empty once the kernel has ended."""
    tag: str
    accounts: frozenset[str]


@dataclass(frozen=True)
class Owner:
    accounts: frozenset[str]
    """Those that nobody else submits as."""
    kernels: Sequence[KernelMark]
    viewer: str
    """The account whose rights in YARN decide what may be shown."""
    sees_names: bool
    """By the site's setting."""
    name: str = ""
    """As the owner of reservations."""

    def kernel_of(self, application: Application) -> str | None:
        for each in self.kernels:
            if each.tag in application.tags and application.user in each.accounts:
                return each.kernel_id
        return None

    def owns(self, application: Application) -> bool:
        return application.user in self.accounts or self.kernel_of(application) is not None
