"""Apache Hadoop itself, run as processes on this machine."""
