"""Puts values in place of `${env:NAME}` and the like, as Spark's ConfigReader will."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace

from jupyter_capacity.model.accounts import unix_account
from jupyter_capacity.model.verdict import Source
from jupyter_capacity.spark.layers.stack import REFERENCE, Layers
from jupyter_capacity.spark.settings import READ_ON_SUBMISSION, TAKEN_LITERALLY


def with_references(
    layers: Layers, environment: Mapping[str, str], sources: Container[Source]
) -> Layers:
    """Only in the settings of `sources`. One whose value cannot be told stays unread."""

    def value_of(reference: re.Match[str]) -> str:
        kind, _, name = reference[1].rpartition(":")
        if kind == "system":
            value = unix_account() if name == "user.name" else None
        else:
            value = (
                layers.variables.get(name, environment.get(name))
                if kind == "env"
                else layers.text(name)
            )
        return reference[0] if value is None else value

    given = dict(layers.given)
    for key, each in layers.given.items():
        is_on_a_node = "${env:" in each.text and key not in READ_ON_SUBMISSION
        may_be_told = each.source in sources and key not in TAKEN_LITERALLY and not is_on_a_node
        if may_be_told and REFERENCE.search(each.text):
            text = REFERENCE.sub(value_of, each.text)
            if not re.search("[$`]", text):
                given[key] = each._replace(text=text, is_read=True)
    return replace(layers, given=given)
