"""Private. Judges starts, reserves room for them and keeps their waiting lines."""
