"""What the service counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_PREFIX = "pynq_ecc_service_"
_BUCKETS = (0.002, 0.005, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)


class Metrics:
    """Every label has a fixed set of values, so no client can add a series."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            f"{_PREFIX}requests", "Answered requests.", ("route", "code"), registry=registry
        )
        self.verifications = Counter(
            f"{_PREFIX}verifications", "Verdicts given.", ("scheme", "valid"), registry=registry
        )
        self.core_failures = Counter(
            f"{_PREFIX}core_failures", "Requests and tests that the core failed.", registry=registry
        )
        self.seconds = Histogram(
            f"{_PREFIX}request_seconds",
            "From a request's headers to its verdicts.",
            buckets=_BUCKETS,
            registry=registry,
        )
        self.core_up = Gauge(
            f"{_PREFIX}core_up", "1 if the core passed its latest test.", registry=registry
        )
        self.queue = Gauge(
            f"{_PREFIX}queued_requests", "Requests that wait or run.", registry=registry
        )
        self.connections = Gauge(f"{_PREFIX}connections", "Open connections.", registry=registry)
