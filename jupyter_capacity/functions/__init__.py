"""The function check, in folders by where the code runs.

`kernel/` runs where the function is defined, and `target/` in the environment that must load it.
The modules beside them are shared: with the target, or with whoever shows the report.

This folder's source is sent into kernels and targets that lack the package. So it runs on Python
3.9, uses only the standard library and the kernel's pickler, and imports its own modules
relatively.
"""
