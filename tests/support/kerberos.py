"""What it takes to put the real cluster's web port behind Kerberos too."""

import importlib.util

from tests.support.requirements import require

SPNEGO = {"hadoop.http.authentication.type": "kerberos"}


def require_gssapi():
    require(importlib.util.find_spec("gssapi"), "gssapi", 'pip install -e ".[kerberos]"')
