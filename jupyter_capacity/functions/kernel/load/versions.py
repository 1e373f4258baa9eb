"""Compares the versions of the packages that a function uses, here and in the target."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ...origins import module_attribute, module_location
from ...report import Finding
from ..dump.recording import Recording
from .needs import Need


def packages_used(recording: Recording, imports: list[Need]) -> list[str]:
    names = {need.use.name for need in imports}
    names |= {str(vars(module).get("__name__")) for module in recording.instances(ModuleType)}
    for each in recording.instances((type, FunctionType)):
        names.add(str(getattr(each, "__module__", "")))
    packages = {name.partition(".")[0] for name in names} - {__name__.partition(".")[0]}
    return sorted(name for name in packages if name.isidentifier() and name != "__main__")


def version_warnings(events: dict[str, Any]) -> list[Finding]:
    findings = []
    for package, there in events.get("locations", {}).items():
        here = module_location(package)
        if here is None or there is None or _is_standard(package, here):
            continue
        # The module that the kernel imported may be older than the files now on disk.
        ours = module_attribute(package, "__version__")
        theirs = events.get("versions", {}).get(package)
        if not (isinstance(ours, str) and theirs):
            if here == there:
                continue
            ours, theirs = _installed_version(package, here), _installed_version(package, there)
        if ours and theirs and ours != theirs:
            message = f"`{package}` is version {ours} here, but {theirs} in the target."
            findings.append(Finding(package, message, "Install the same version in both."))
    return findings


def _is_standard(package: str, location: str) -> bool:
    folder = os.path.dirname(location)
    return (
        package in sys.builtin_module_names or not folder or folder == os.path.dirname(os.__file__)
    )


def _installed_version(package: str, location: str) -> str | None:
    with suppress(OSError, ValueError, KeyError):
        found = distribution_of(package, location)
        return found.version if found else None
    return None


def distribution_of(package: str, location: str) -> Any:
    """From the metadata beside the package, whose distribution may have another name."""
    from importlib.metadata import PathDistribution

    folder = Path(location).parent
    records = [*folder.glob("*.dist-info"), *folder.glob("*.egg-info")]
    prefix = f"{package.lower()}-"
    for record in sorted(records, key=lambda each: not each.name.lower().startswith(prefix)):
        with suppress(OSError, ValueError, KeyError):
            distribution = PathDistribution(record)
            if record.name.lower().startswith(prefix) or _owns(distribution, package):
                return distribution
    return None


def _owns(distribution: Any, package: str) -> bool:
    if package in (distribution.read_text("top_level.txt") or "").split():
        return True
    files = "\n" + (distribution.read_text("RECORD") or "")
    return f"\n{package}/__init__.py," in files or f"\n{package}.py," in files
