"""Three users, and a job that takes a third of the sandbox."""

from jupyter_capacity.admission.interface import Caller, Inquiry
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import parse_request
from jupyter_capacity.testing import GIB

ONE, TWO, THREE = (Caller(name, name) for name in ("one", "two", "three"))


def asking(queue="sandbox", executors=2, **fields):
    request = {"queue": queue, "executors": executors, "executor_memory": "8g"}
    return Inquiry(Job(parse_request(request)), **fields)


def held(admissions):
    return [each.memory_mib // GIB for each in admissions.activity(str).reservations]
