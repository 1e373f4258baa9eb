import asyncio

from jupyter_capacity.admission import interface
from jupyter_capacity.admission.interface import Caller, Inquiry, for_program
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request
from tests.support.harness import eventually


def test_a_programs_wait_outlasts_an_outage_where_the_policy_only_warns(
    hub_admissions, simulated_cluster, monkeypatch
):
    monkeypatch.setattr(interface, "POLL_SECONDS", 0.01)
    simulated_cluster.fill("sandbox")

    async def wait_through_an_outage():
        async with hub_admissions(mode="warn") as admissions:
            inquiry = for_program(Inquiry(Job(Request("sandbox"))), None)
            wait = asyncio.ensure_future(admissions.admit(Caller("analyst", "analyst"), inquiry))
            await eventually(lambda: admissions.cluster.snapshots.reads[True] > 1)
            simulated_cluster.fail()
            await eventually(lambda: admissions.cluster.snapshots.reads[False] > 1 or wait.done())
            simulated_cluster.drain()
            simulated_cluster.heal()
            return await wait

    assert asyncio.run(wait_through_an_outage()).verdict.code == "fits"
