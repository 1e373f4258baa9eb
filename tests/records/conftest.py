from tests.support.admissions import clock, hub_admissions, state_file
