"""Dumps the function, and finds the path of each object that is at fault."""
