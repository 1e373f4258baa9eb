"""Has the target load and call the function, and explains what it reports."""
