"""Runs the function check in a kernel, on behalf of an HTTP request."""
