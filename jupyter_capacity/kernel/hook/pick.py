"""Keeps the pick for code that assigns PYSPARK_SUBMIT_ARGS, as many a first cell does."""

from __future__ import annotations

import shlex
from typing import Any, Mapping

from .pyspark_internals import Submission, wrap_launches, wrap_submissions

TAGS = "spark.yarn.tags"


def under(arguments: str, pick: Mapping[str, str]) -> str:
    """The pick goes first, since of two options alike the later wins."""
    options = [f"--conf {shlex.quote(f'{key}={value}')}" for key, value in pick.items()]
    return " ".join([*options, arguments])


def with_tags(given: str, ours: list[str], most: int) -> str:
    theirs = [
        each for each in map(str.strip, given.split(",")) if each and not each.startswith(ours[0])
    ]
    return ",".join(theirs + ours[: max(most - len(theirs), 0)])


def keep_pick(context_class: Any, pick: Mapping[str, str]) -> None:
    if pick:
        wrap_launches(context_class, lambda theirs: under(theirs, pick))


def keep_tag(context_class: Any, tag: str, most: int) -> None:
    """For a process whose sessions are not checked."""

    def build(submission: Submission) -> Any:
        tags = with_tags(submission.settings([TAGS], [TAGS]).get(TAGS, ""), [tag], most)
        return submission.submit(submission.changed({TAGS: tags}))

    wrap_submissions(context_class, build)
