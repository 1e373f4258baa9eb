"""`jupyter capacity queues`: the picker's table."""

import argparse
import asyncio
import os
from pathlib import Path

from jupyter_capacity.admission.view import View
from jupyter_capacity.cli.asking import add_options, caller_of, request_from
from jupyter_capacity.cli.output import print_json, print_table
from jupyter_capacity.hub.standalone import open_admissions
from jupyter_capacity.judging.rows import Row
from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.model.wording import memory, printable
from jupyter_capacity.queues.table import describe_queues, on_any_row
from jupyter_capacity.spark.layers.job import job_of

_HEADINGS = ("QUEUE", "PARTITION", "USED", "LIMIT", "FREE", "CORES", "GPUS", "WAITING", "STATUS")
_UNKNOWN = "-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, without=("queue", "partition"))


def run(args: argparse.Namespace) -> int:
    job = job_of(Start("", os.environ).layers(Path.cwd()), on_any_row(request_from(args)))
    view = asyncio.run(_view(args))
    if view.reading.error:
        raise view.reading.error
    body = describe_queues(view, job)
    if args.json:
        print_json(body)
        return 0
    if body.simulated:
        print("This cluster is simulated.\n")
    if body.message:
        print(f"{printable(body.message)}\n")
    print_table([_HEADINGS, *map(_cells, body.queues)], right_aligned=range(2, 8))
    if body.footprint:
        print(f"\nEach row is judged for a request of {memory(body.footprint.memory_mib)}.")
    for advice in body.advice:
        print(f"Advice: {printable(advice.message)}")
    return 0


async def _view(args: argparse.Namespace) -> View:
    async with open_admissions(args.url) as admissions:
        return await admissions.view(caller_of(args), check_access=True)


def _cells(row: Row) -> list[str]:
    free, used = row.free, row.used_percent
    return [
        row.queue,
        row.partition or "(default)",
        _UNKNOWN if used is None else f"{used:.1f}%",
        f"{row.threshold_percent:g}%",
        f"{free.memory_mib / 1024:,.1f} GiB" if free else _UNKNOWN,
        f"{free.vcores:,}" if free else _UNKNOWN,
        f"{free.gpus:,}" if free else _UNKNOWN,
        f"{row.waiting_applications:,}",
        row.status,
    ]
