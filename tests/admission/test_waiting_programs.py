import asyncio

from jupyter_capacity.admission import waiting
from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request
from tests.support.harness import eventually


def test_a_programs_wait_outlasts_an_outage_where_the_policy_only_warns(
    hub_admissions, simulated_cluster, monkeypatch
):
    monkeypatch.setattr(waiting, "_RECHECK_SECONDS", 0.01)
    simulated_cluster.fill("sandbox")

    async def wait_through_an_outage():
        async with hub_admissions(mode="warn") as admissions:
            asked = Caller("analyst", "analyst"), Inquiry(Job(Request("sandbox")))
            wait = asyncio.ensure_future(waiting.admit_when_free(admissions, *asked, None))
            await eventually(lambda: admissions.snapshots.reads[True] > 1)
            simulated_cluster.fail()
            await eventually(lambda: admissions.snapshots.reads[False] > 1 or wait.done())
            simulated_cluster.drain()
            simulated_cluster.heal()
            return await wait

    assert asyncio.run(wait_through_an_outage()).verdict.code == "fits"
