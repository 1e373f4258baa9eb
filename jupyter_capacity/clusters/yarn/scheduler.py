"""YARN's rules, as the other folders ask for them."""

from jupyter_capacity.clusters.base import Scheduler
from jupyter_capacity.clusters.yarn.forecast import lookup
from jupyter_capacity.clusters.yarn.forecast.forecaster import YarnForecaster
from jupyter_capacity.clusters.yarn.forecast.rounding import DEFAULT_ROUNDING, rounded_containers
from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import Queue
from jupyter_capacity.model.verdict import Judgement
from jupyter_capacity.spark.containers import demand_of
from jupyter_capacity.spark.launch import Route
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.request import Request


class YarnScheduler(Scheduler[YarnSnapshot]):
    snapshot_type = YarnSnapshot

    def demand(self, request: Request, user: str | None = None) -> Demand:
        return demand_of(request, user)

    def footprint(self, demand: Demand) -> Resources:
        return rounded_containers(demand, DEFAULT_ROUNDING).total

    def forecaster(self, snapshot: YarnSnapshot, demand: Demand) -> YarnForecaster:
        return YarnForecaster(snapshot, demand)

    def find_queue(self, snapshot: YarnSnapshot, name: str) -> Queue | None:
        return lookup.queue_meant_by(snapshot, name)

    def submit_name(self, snapshot: YarnSnapshot, queue: Queue) -> str:
        return lookup.submit_name(snapshot, queue)

    def route(self, pick: Request, judgement: Judgement, tag: str, below: Layers) -> Route:
        return Route.of(pick, judgement, tag, below)
