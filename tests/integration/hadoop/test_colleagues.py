"""Applications that the reading account may not view, as the real schedulers show them."""

import asyncio
from contextlib import closing
from dataclasses import replace

import pytest

from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.hub.settings import CapacitySettings
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.queues.holders import HolderLists
from jupyter_capacity.queues.owners import Owner
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request
from jupyter_capacity.testing import DEFAULT_LAYOUT, GIB, Resources

JOB = Inquiry(Job(Request("root.sandbox", executors=2, executor_memory="8g")))


@pytest.mark.parametrize(("scheduler", "size"), [("capacity", 19 * GIB), ("fair", None)])
def test_it_is_a_holder_and_counts_once(shared_hadoop_cluster, tmp_path, scheduler, size):
    hadoop = shared_hadoop_cluster
    hadoop.reset(replace(DEFAULT_LAYOUT, scheduler=scheduler))
    settings = CapacitySettings(
        resource_managers=[hadoop.url],
        user="capacity",
        refresh_seconds=0,
        deadline_seconds=60,
        state_file=str(tmp_path / "state"),
    )

    async def policy():
        return Policy()

    async def holders():
        cluster = settings.open_cluster(has_many_users=True)
        admissions = LocalAdmissions(cluster, policy, settings.open_state(), 600)
        try:
            tag = (await admissions.admit(Caller("analyst", "analyst"), JOB)).tag
            job = hadoop.submit("sandbox", executor=Resources(9 * GIB, 1), executors=2, tags=[tag])
            job.wait_for(lambda status: status.executors == 2)
            owner = Owner(frozenset(["analyst"]), [], "analyst", sees_names=True)
            return await HolderLists(admissions, "capacity").of("sandbox", None, owner)
        finally:
            await admissions.close()

    found = asyncio.run(holders())
    assert [(e.mine, e.memory_mib, e.age_seconds) for e in found.holders] == [(True, size, None)]
    assert (found.used_mib, found.reservations) == (19 * GIB, [])
    with closing(settings.open_cluster(has_many_users=True)) as cluster:
        [said] = [each for each in cluster.findings() if each.check == "applications"]
    assert (said.status, "Add capacity to spark.ui.view.acls" in said.message) == ("warning", True)
