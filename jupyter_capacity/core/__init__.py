"""Private. The cluster model and the judge; no I/O."""
