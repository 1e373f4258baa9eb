"""Private. The kernel's end of the channel, and the session check. The server sends it as source.

The kernel may have an older Python and none of our packages, so these files use only the standard
library, and import each other by relative names.
"""
