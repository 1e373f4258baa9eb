"""The server's side of the session check and of the Python API, which run in kernels."""
