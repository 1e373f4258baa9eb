"""The ResourceManager's JSON as a snapshot, with a parser for each scheduler."""
