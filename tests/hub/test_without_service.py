"""A Hub whose servers share only a policy file, as the manual's other page sets it up."""

from jupyter_capacity.testing import SimulatedCluster
from tests.support.hub import Hub, User

ADMIN_SCOPE = "custom:capacity:admin"


def test_administrators_change_the_policy_only_from_their_own_servers(tmp_path):
    with SimulatedCluster() as cluster, Hub(tmp_path, cluster.url, has_service=False) as hub:
        admin, operator, steward, analyst = hub.spawn("admin", "operator", "steward", "analyst")
        own = hub.token_of("steward", "access:servers!user=steward", ADMIN_SCOPE)
        for user in (admin, operator, User(hub, "steward", own)):
            assert user.save({"note": user.name}).status == 200
            assert analyst.get("policy")["note"] == user.name
        for user in (steward, analyst):  # This token of the steward's lacks the scope.
            assert user.save({}).status == 403

        left_behind = hub.token_of("admin", "access:servers!server=analyst/")
        refusal = User(hub, "analyst", left_behind).save({})
        assert (refusal.status, "their own server" in refusal.body["message"]) == (403, True)
