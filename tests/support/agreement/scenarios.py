"""Every scenario by its seed and number. Nothing that makes one looks at a verdict."""

from jupyter_capacity.testing.hadoop.distribution import DEFAULT_VERSION
from tests.support.agreement import sites
from tests.support.agreement.trees import TREE_SCENARIOS, Scenario, tree_scenario

SCENARIOS = TREE_SCENARIOS + len(sites.KINDS) * sites.GROUP_SIZE


def scenario(seed: int, number: int, version: str = DEFAULT_VERSION) -> Scenario:
    if number < TREE_SCENARIOS:
        return tree_scenario(seed, number)
    release = tuple(map(int, version.split(".")))
    return sites.site_scenario(seed, number, number - TREE_SCENARIOS, release)
