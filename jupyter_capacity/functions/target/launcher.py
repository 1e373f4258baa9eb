"""The script that a target starts with.

It reports the target's Python version first, and starts the loader only if that is the kernel's:
bytecode from another version can crash the process. A target may be any Python, so this file
keeps to what 2.7 can parse.
"""

import importlib
import json
import os
import sys

if __name__ == "__main__":
    folder = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(folder, "plan.json")) as file:
        plan = json.load(file)
    implementation = getattr(getattr(sys, "implementation", None), "name", "cpython")
    bytecode = [implementation, sys.version_info[0], sys.version_info[1]]
    hello = {
        "python": sys.executable,
        "version": ".".join(map(str, sys.version_info[:3])),
        "bytecode": bytecode,
    }
    if "probe" in plan:
        finder = importlib.import_module("importlib.util" if sys.version[0] > "2" else "pkgutil")
        find = getattr(finder, "find_spec", None) or finder.find_loader
        hello["modules"] = [name for name in plan["probe"] if find(name)]
    with open(os.path.join(folder, "events"), "a") as file:
        file.write(json.dumps(hello) + "\n")
    if plan.get("bytecode") == bytecode:
        sys.path.insert(0, folder)
        loader = importlib.import_module("_function_check.target.loader")
        sys.path[:] = [each for each in sys.path if each != folder]
        loader.main(plan, folder)
