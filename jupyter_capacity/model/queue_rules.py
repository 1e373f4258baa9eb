"""The one queue name that Spark and the cluster both know."""

DEFAULT_QUEUE = "default"
"""What a job that names no queue asks for."""
