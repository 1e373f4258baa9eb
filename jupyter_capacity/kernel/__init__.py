"""The Python API, for kernels and scripts that have this package installed."""
