"""Writes a policy so that it applies at once."""

import os
import time


def write_policy(path, content):
    """By rename. The earlier mtime makes that plain to any reader, whatever else the test does."""
    copy = path.with_name(f"{path.name}.tmp")
    copy.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(copy, (time.time() - 60,) * 2)
    copy.replace(path)
