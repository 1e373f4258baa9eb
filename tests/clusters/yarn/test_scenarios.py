"""Scenarios of benchmarks/agreement as each version of Hadoop answered them, and what it did."""

from pathlib import Path

import pytest
from requests_mock import ANY

from jupyter_capacity.clusters.index import SnapshotIndex
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.clusters.yarn.reader import ClusterReader
from jupyter_capacity.clusters.yarn.scheduler import YarnScheduler
from jupyter_capacity.hub.packing import pack, unpack
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from tests.support.agreement.experiment import STARTS, agrees, judge
from tests.support.agreement.recording import read_recordings

HOST = "http://127.0.0.1:1"
RECORDED = Path(__file__).parents[2] / "fixtures" / "recorded"
RECORDINGS = {
    f"{version}-{each['kind']}-{each['seed']}-{each['number']}": each
    for version in ("2.10.2", "3.2.4", "3.3.6", "3.4.2")
    for each in read_recordings(RECORDED / f"scenarios-{version}.jsonl.xz")
}
LOST_BY_CHANCE = {"2.10.2-fifo-210-64": "the driver would leave no room for an executor."}


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_verdict_is_what_yarn_did(name, requests_mock, tmp_path):
    recording = RECORDINGS[name]
    requests_mock.get(ANY, status_code=404)
    for path, body in recording["replies"].items():
        requests_mock.get(HOST + path, content=body.encode())
    for file, text in recording["files"].items():
        (tmp_path / file).write_text(text)
    job = Job(parse_request(recording["request"]), has_picked_queue=recording["is_pick"])

    def verdict(*directories):
        reader = ClusterReader(ResourceManagerClient([HOST]), directories)
        return judge(reader, job, recording["user"]).verdict

    with_file = verdict(tmp_path)
    if name in LOST_BY_CHANCE:
        assert with_file.message.endswith(LOST_BY_CHANCE[name])
    else:
        assert agrees(with_file, recording["outcome"], recording["queue"]), with_file.message
    # Mappings that override a named queue leave no trace in the replies.
    if recording["outcome"] in STARTS and "mappings-override" not in str(recording["files"]):
        assert verdict().allowed

    # A Hub's servers judge a copy with aliases for the other users.
    snapshot, user = (
        ClusterReader(ResourceManagerClient([HOST]), [tmp_path]).read(),
        recording["user"],
    )
    packed = pack(snapshot, lambda name: name.encode().hex())
    copy = unpack(packed, user.encode().hex(), user, type(snapshot))
    sent, read = (SnapshotIndex(YarnScheduler(), each, Policy()) for each in (copy, snapshot))
    assert sent.assess(job, user=user) == read.assess(job, user=user)
