"""A few of the benchmark's mixes, in which real PySpark submits."""

import pytest

from tests.support.server import running_server
from tests.support.sessions.experiment import SERVER_SETTINGS, run
from tests.support.sessions.mixes import mix
from tests.support.spark import require_pyspark


@pytest.mark.timeout(900)
@pytest.mark.parametrize("number", [0, 2, 11])
def test_the_verdict_is_what_yarn_does(shared_hadoop_cluster, tmp_path, number):
    require_pyspark()
    with running_server(shared_hadoop_cluster.url, **SERVER_SETTINGS) as server:
        result = run(shared_hadoop_cluster, server, mix(1, number), tmp_path)
    assert result.agrees(result.at_session or result.at_start), str(result.seen)
    assert result.kept_tags
