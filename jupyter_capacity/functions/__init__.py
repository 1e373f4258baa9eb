"""The function check.

This folder's source is sent into kernels and target environments that lack the package. So it
runs on Python 3.9, uses only the standard library and the kernel's pickler, and imports its own
modules relatively.
"""
