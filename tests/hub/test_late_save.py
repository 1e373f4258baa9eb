"""A save that the service gets to only after its sender has given up."""

from jupyter_capacity.testing import wait_until


def test_it_is_found_in_the_history_by_its_id(site):
    service, route = site.hub.service(), "capacity/v1/policy?save_id=late"
    service.suspend()
    try:
        reply = site.admin.fetch("PUT", route, {"note": "Late"}, **{"If-Match": "*"})
    finally:
        service.resume()
    assert (reply.status, reply.body["code"]) == (503, "service_unavailable")

    def saved_notes():
        history = site.admin.fetch("GET", "capacity/v1/policy/history").body
        return [v["policy"]["note"] for v in history.get("versions", []) if v["save_id"] == "late"]

    wait_until(lambda: saved_notes() == ["Late"], "the save in the history")
