"""Private. Plain data that every other folder shares; no I/O."""
