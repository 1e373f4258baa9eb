"""What Spark makes of a function's results. The kernel and the target both use it."""
