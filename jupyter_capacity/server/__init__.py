"""Private. The Jupyter Server extension."""
