"""What outlasts the process, in one SQLite file: decisions, use over time, waits and claims."""
