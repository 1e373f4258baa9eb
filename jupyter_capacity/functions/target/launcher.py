"""The script that a target starts with.

It says which Python it is before anything is loaded, because another version's bytecode can
crash it. So it keeps to what every Python can parse, 2.7 included.
"""

import importlib
import json
import os
import sys

if __name__ == "__main__":
    folder = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(folder, "job.json")) as file:
        job = json.load(file)
    implementation = getattr(getattr(sys, "implementation", None), "name", "cpython")
    dialect = [implementation, sys.version_info[0], sys.version_info[1]]
    hello = {
        "python": sys.executable,
        "version": ".".join(map(str, sys.version_info[:3])),
        "dialect": dialect,
    }
    if "probe" in job:
        finder = importlib.import_module("importlib.util" if sys.version[0] > "2" else "pkgutil")
        find = getattr(finder, "find_spec", None) or finder.find_loader
        hello["modules"] = [name for name in job["probe"] if find(name)]
    with open(os.path.join(folder, "events"), "a") as file:
        file.write(json.dumps(hello) + "\n")
    if job.get("dialect") == dialect:
        sys.path.insert(0, folder)
        loader = importlib.import_module("_function_check.target.loader")
        sys.path[:] = [each for each in sys.path if each != folder]
        loader.main(job, folder)
