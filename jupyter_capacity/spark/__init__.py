"""Private. What Spark asks YARN for, and how to tell it a pick."""
