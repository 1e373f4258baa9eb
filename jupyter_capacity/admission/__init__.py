"""Private. Judges kernel starts, reserves room for them and keeps their waiting lines."""
