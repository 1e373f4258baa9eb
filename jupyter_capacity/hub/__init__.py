"""Private. The JupyterHub service, its client, and the messages between them."""
