"""Prints docs/reference/settings.md, from the traits of CapacityApp."""

import inspect
import math
from typing import Any

from traitlets import DefaultHandler, TraitType

from jupyter_capacity.server.app import CapacityApp

INTRODUCTION = """\
# Settings

<!-- Written by `make generate`. To change it, edit the traits of CapacityApp. -->

Set these on `c.CapacityApp` in `jupyter_server_config.py`. They are read at start-up."""


def own_settings() -> "dict[str, TraitType[Any, Any]]":
    """Leaves out the settings that every Jupyter extension inherits."""
    return {
        name: trait
        for name, trait in sorted(CapacityApp.class_traits(config=True).items())
        if trait.this_class.__module__.startswith("jupyter_capacity.")
    }


def has_fixed_default(name: str) -> bool:
    """A default that a method computes depends on the machine, so only its help describes it."""
    methods = inspect.getmembers(CapacityApp, lambda member: isinstance(member, DefaultHandler))
    return all(method.trait_name != name for _, method in methods)


def section(name: str, trait: "TraitType[Any, Any]") -> str:
    facts = [type(trait).__name__]
    if has_fixed_default(name):
        facts.append(f"default `{trait.default()!r}`")
    for attribute, words in (("min", "at least"), ("max", "at most")):
        bound = getattr(trait, attribute, None)
        if bound is not None and math.isfinite(bound):
            facts.append(f"{words} {bound}")
    return f"## {name}\n\n{', '.join(facts)}.\n\n{inspect.cleandoc(trait.help).strip()}"


if __name__ == "__main__":
    print(INTRODUCTION, *(section(*setting) for setting in own_settings().items()), sep="\n\n")
