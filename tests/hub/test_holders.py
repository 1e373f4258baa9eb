"""Who holds a queue, through the service."""

from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.testing import GIB, Resources, wait_until
from tests.support.hub import User
from tests.support.spark_driver import Driver


def seen_by(user, route="holders?queue=etl"):
    return [(each["user"], each.get("mine")) for each in user.get(route)["holders"]]


def test_users_see_and_stop_their_own_and_an_admin_sees_names(site):
    first, second = site.users[:2]
    own = site.cluster.submit("etl", user=first.name, driver=Resources(2 * GIB, 1))
    site.cluster.submit("etl", user="etl-robot")
    wait_until(lambda: len(seen_by(first)) == 2, "the service to list them")
    assert seen_by(first) == [(first.name, True), (None, False)]
    assert seen_by(site.users[5]) == [(None, False), ("etl-robot", True)]
    assert seen_by(site.admin) == [(first.name, False), ("etl-robot", False)]
    assert seen_by(User(site.hub, "admin", site.hub.token)) == [(None, False)] * 2

    for other in (second, site.admin):
        assert other.fetch("DELETE", f"capacity/v1/holders/{own.id}").status == 403
    assert first.fetch("DELETE", f"capacity/v1/holders/{own.id}").status == 204
    assert own.status().state == "KILLED"


def test_an_admin_sees_every_idle_holder_and_a_user_their_own(site):
    first, second = site.users[:2]
    for user in (first, second):
        Driver(site.cluster, user=user.name)
    wait_until(lambda: len(seen_by(site.admin, "idle-holders")) == 2, "both drivers to answer")
    assert seen_by(first, "idle-holders") == [(first.name, None)]


def test_an_account_that_several_users_are_given_is_nobodys_own():
    settings = CapacitySettings(yarn_users={"a": "team", "b": "team", "c": "robot", "*": "jupyter"})
    assert [settings.has_own_account(name) for name in "abcd"] == [False, False, True, False]


def test_a_function_gives_a_user_an_account_of_their_own_only_by_their_name():
    settings = CapacitySettings(
        yarn_users=lambda name: name.partition("@")[0] if "@" in name else "bi"
    )
    assert [settings.has_own_account(name) for name in ("One@example.org", "two")] == [True, False]
