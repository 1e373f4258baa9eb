"""Private. All that is particular to YARN: reaching it, its replies and its rules."""
