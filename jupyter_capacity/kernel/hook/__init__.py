"""Private. The session check, which the server sends into each Python kernel as source.

The kernel may have an older Python and none of our packages, so these files use only the standard
library, and import each other by relative names.
"""
