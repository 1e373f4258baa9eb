"""What a call will run into, as far as the bytecode and the target's contents show."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from ...origins import is_users_function, module_attribute, package_of
from ...report import Finding
from ..bytecode import Reach
from ..load.absence import ADDED_TO_A_MODULE, Absences
from ..load.needs import Need, ShippedCode


class Forecast:
    def __init__(self, code: ShippedCode, absences: Absences, for_spark: bool) -> None:
        self._code = code
        self._absences = absences
        self._attributes = code.module_attributes()
        self.driver_only: list[tuple[Reach, Finding]] = []
        if for_spark:
            from ..spark.driver_only import driver_only_uses

            self.driver_only = sorted(driver_only_uses(code), key=lambda each: -each[0])

    def plan(self) -> dict[str, Any]:
        """What the target is to look for."""
        imported = {need.use.name.partition(".")[0] for need in self._code.imports}
        return {
            "imports": [[need.use.name, need.use.members] for need in self._code.imports],
            "attributes": [
                [need.use.name, need.use.members, _may_import(need, imported)]
                for need in self._attributes
            ],
        }

    def findings(
        self, events: dict[str, Any], provided: frozenset[str], serializer: str
    ) -> tuple[list[Finding], list[Finding]]:
        """The certain failures of a call, and the possible ones."""
        if "missing_imports" not in events:
            return [], []
        defined = {*events["builtins"], *provided}
        if serializer == "dill":  # It ships the built-in names too.
            defined.update(vars(builtins))
        found = [
            *((e.reach, _undefined_global(e)) for e in self._code.undefined_globals(defined)),
            *self._missing_imports(events["missing_imports"]),
            *self._missing_attributes(events.get("missing_attributes", [])),
            *self.driver_only,
        ]
        certain: dict[str, Finding] = {}
        possible: dict[str, Finding] = {}
        for reach, finding in found:
            (certain if reach is Reach.CERTAIN else possible).setdefault(finding.path, finding)
        return list(certain.values()), [possible[e] for e in possible if e not in certain]

    def replaced_functions(self, events: dict[str, Any]) -> list[Finding]:
        """Those that the notebook put in place of a module's own, which a worker still has."""
        return [
            Finding(
                path,
                f"`{path}` was replaced in the notebook, but a worker has the module's own.",
                "Call your function by a name of its own.",
            )
            for need, missing in zip(self._attributes, events.get("missing_attributes", []))
            for path, value in [(f"{need.use.name}.{need.use.members[0]}", _value_here(need))]
            if not missing and type(value) is FunctionType and is_users_function(value)
            if value.__module__ == "__main__"
        ]

    def _missing_imports(self, missing: list[str | None]) -> Iterator[tuple[Reach, Finding]]:
        for need, module in zip(self._code.imports, missing):
            if module:
                what, fix = self._absences.explain(module, may_ship_by_value=False)
                verb = "imports" if need.certain else "may import"
                yield need.reach, Finding(module, f"`{need.function}` {verb} {what}.", fix)

    def _missing_attributes(self, missing: list[str | None]) -> Iterator[tuple[Reach, Finding]]:
        for need, path in zip(self._attributes, missing):
            if path:
                module, _, name = path.rpartition(".")
                is_here = module_attribute(module, name) is not None
                fix = "Check its spelling, and whether this version of the module has it."
                message = (
                    f"`{need.function}` {'uses' if need.certain else 'may use'} `{path}`, which "
                    f"the target's `{module}` does not have."
                )
                yield need.reach, Finding(path, message, ADDED_TO_A_MODULE if is_here else fix)


def _value_here(need: Need) -> object:
    return module_attribute(need.use.name, need.use.members[0])


def _may_import(need: Need, imported: set[str]) -> bool:
    """Importing is slow, so the target does it only for an attribute that the notebook may set."""
    value = _value_here(need)
    is_its_own = type(value) is ModuleType or (callable(value) and package_of(value) != "__main__")
    return need.use.name.partition(".")[0] in imported and value is not None and not is_its_own


def _undefined_global(need: Need) -> Finding:
    name = need.use.name
    verb = "uses" if need.certain else "may use"
    if module_attribute("builtins", name) is not None:
        message = f"`{need.function}` {verb} `{name}`, which only this session has built in."
        return Finding(name, message, "Import it inside the function, or do without it.")
    return Finding(
        name,
        f"`{need.function}` {verb} the global `{name}`, which is not defined.",
        "Run the code that defines it, pass it as an argument, or name it as provided remotely.",
    )
