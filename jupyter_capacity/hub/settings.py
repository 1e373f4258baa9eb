"""The settings of `CapacityApp` about the other users of a Hub or a cluster."""

from traitlets import Bool, Callable, Dict, Float, Integer, Unicode, Union
from traitlets.config import Configurable

from jupyter_capacity.admission.limits import UserLimits


class HubSettings(Configurable):
    yarn_users = Union(
        [Dict(Unicode()), Callable()],
        default_value={},
        help="""For the service: YARN's name for each Hub user whose name there is another.

        A mapping, in which "*" stands for everyone else, or a function of the Hub's name.""",
    ).tag(config=True)

    share_names = Bool(
        None,
        allow_none=True,
        help="""Let every user see others' names: who holds a queue, as far as YARN would tell them.

        In the service, also who waits and who changed the policy. By default the service names
        nobody except to administrators, and a server without it does.""",
    ).tag(config=True)

    user_claims = Integer(
        10, min=1, help="For the service: how many reservations one user may hold."
    ).tag(config=True)

    user_reserved_percent = Float(
        50,
        min=0,
        max=100,
        help="""For the service: how much of a partition's memory one user's reservations may hold.

        A single one may hold more, for two minutes in ten.""",
    ).tag(config=True)

    user_waits = Integer(10, min=1, help="For the service: how many waits one user may have.").tag(
        config=True
    )

    user_requests_per_second = Float(
        20,
        min=1,
        help="For the service: one user's lasting rate. Ten seconds' worth may come at once.",
    ).tag(config=True)

    def user_limits(self) -> UserLimits:
        return UserLimits(self.user_claims, self.user_reserved_percent, self.user_waits)

    def has_own_account(self, hub_name: str) -> bool:
        """Whether, as far as the settings show, nobody else submits under this user's name."""
        names = self.yarn_users
        if callable(names):  # It may give a whole team one account.
            own_names = hub_name.lower(), hub_name.lower().partition("@")[0]
            return self.yarn_user(hub_name).lower() in own_names
        others = (account for name, account in names.items() if name != hub_name)
        return self.yarn_user(hub_name) not in others

    def yarn_user(self, hub_name: str) -> str:
        names = self.yarn_users
        found = names(hub_name) if callable(names) else names.get(hub_name, names.get("*"))
        return str(found or hub_name)
