"""Commands that several tests read, and how they read them."""

from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.spark.launch import Route
from jupyter_capacity.spark.layers.job import job_of
from jupyter_capacity.spark.layers.pasted import pasted_layers
from jupyter_capacity.spark.layers.reading import Files

# A Photon ML job that hung with the cluster idle: its data was split four ways for 343 cores.
PHOTON = """spark-submit \\
  --class com.linkedin.photon.ml.cli.game.training.GameTrainingDriver \\
  --master yarn \\
  --num-executors 49 \\
  --executor-cores 7 \\
  --driver-memory 35G \\
  --executor-memory 35G \\
  photon-all_2.11.jar \\
  --input-data-directories /data/train \\
  --coordinate-configurations "name=global,feature.shard=global,min.partitions=4,max.iter=50" \\
  --training-task LOGISTIC_REGRESSION
"""


def read(command, environment=None, directory=None):
    return job_of(pasted_layers(command, environment or {}, Files(directory=directory)))


def fields(command):
    return read(command).request.to_dict()


def notes(command):
    return {note.code: note.message for note in read(command).notes}


def route(request, below, *, path=None, default_partition="", submit_name="", tag="ours"):
    """As if a queue with this path and default label had admitted the request."""
    partition = default_partition if request.partition is None else request.partition
    verdict = Verdict("fits", True, "fits", "", path or request.queue or "default", partition)
    judgement = Judgement(verdict, None, submit_name, partition == default_partition)
    return Route.of(request, judgement, tag, below)
