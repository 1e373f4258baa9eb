"""`python -m jupyter_capacity` is `jupyter capacity`, for where the PATH cannot be relied on."""

import sys

from jupyter_capacity.cli.main import main

sys.exit(main())
