"""Private. The `jupyter capacity` command."""
