"""Private. HTTP without Jupyter Server: statuses, schemas and the routes about the cluster."""
