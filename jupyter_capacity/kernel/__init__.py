"""What runs in a kernel or a script, and the environment that it starts with."""
