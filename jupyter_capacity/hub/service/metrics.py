"""The service's own Prometheus metrics. Decisions and the policy are counted as on a server."""

from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_LATEST, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from tornado.web import RequestHandler

from jupyter_capacity.admission.activity import activity_of
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.hub.service.handler import token_of
from jupyter_capacity.hub.service.identities import HubIdentities
from jupyter_capacity.web.handler import JsonHandler
from jupyter_capacity.web.route import Route

_REQUESTS = Histogram(
    "jupyter_capacity_request_seconds", "How long the service took to answer", ["route", "status"]
)


def count_request(handler: RequestHandler) -> None:
    """In place of a log line, of which a large Hub would write hundreds a second."""
    verb = (handler.path_kwargs or {}).get("verb", "")
    is_verb = hasattr(handler, f"answer_{verb.replace('-', '_')}")
    route = verb if is_verb else getattr(handler, "route", Route).path
    _REQUESTS.labels(route, handler.get_status()).observe(handler.request.request_time())


class AdmissionMetrics(Collector):
    def __init__(self, admissions: LocalAdmissions) -> None:
        self._admissions = admissions

    def describe(self) -> list[Metric]:
        return []

    def collect(self) -> Iterator[Metric]:
        activity = activity_of(self._admissions.ledger, lambda _: None)
        snapshots = self._admissions.cluster.snapshots
        reserved_bytes = sum(each.memory_mib for each in activity.reservations) * 2**20
        for name, text, value in (
            ("waits", "Starts that wait for room", len(activity.waits)),
            ("reservations", "Starts that YARN does not show yet", len(activity.reservations)),
            ("reserved_bytes", "The memory that those hold", reserved_bytes),
            ("cluster_up", "1 if the last read succeeded", snapshots.latest.status == "fresh"),
        ):
            yield GaugeMetricFamily(f"jupyter_capacity_{name}", text, value)
        reads = CounterMetricFamily(
            "jupyter_capacity_cluster_reads", "Reads of the scheduler", labels=["result"]
        )
        reads.add_metric(["ok"], snapshots.reads[True])
        reads.add_metric(["failed"], snapshots.reads[False])
        yield reads


class MetricsHandler(JsonHandler):
    def initialize(self, identities: HubIdentities) -> None:
        self._identities = identities

    async def get(self) -> None:
        """They name nobody, so any token that may use the service will do."""
        await self._identities.holder(token_of(self))
        self.send(generate_latest(), CONTENT_TYPE_LATEST)
