"""The side of the check that runs in the target, which never receives `kernel/`."""
