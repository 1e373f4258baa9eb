"""Private. Reads a Spark command from the ways that people write one. Nothing is run."""
