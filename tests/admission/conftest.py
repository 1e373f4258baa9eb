from tests.support.admissions import clock, hub_admissions, state_file  # noqa: F401
