from tests.support.command_line import policy_file, run
from tests.support.connection import clean_environment, cleanup, dead_url, host
