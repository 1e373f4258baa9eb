"""Private. The `Cluster` interface, the kinds of cluster, and the one place that chooses one."""
