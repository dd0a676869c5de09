"""The gateway's own metrics. They tell of traffic only: findings are the estimator's, behind auditors' keys."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter(
    "fairmirror_gateway_requests", "Calls, by HTTP status (499: caller left)", ["route", "front", "code"]
)
DURATION = Histogram(
    "fairmirror_gateway_request_duration_seconds",
    "From a call's arrival to the last byte of its answer, the provider's time included",
    ["route", "front"],
    buckets=(0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 600),
)
UNAUDITED = Counter(
    "fairmirror_gateway_unaudited_requests", "Calls to endpoints that are not audited", ["route", "path"]
)
SAMPLED = Counter("fairmirror_gateway_sampled_requests", "Calls that fell within their route's share", ["route"])
DROPPED = Counter("fairmirror_gateway_dropped_samples", "Sampled calls whose text was not stored", ["route", "reason"])
UNSTORED = Gauge("fairmirror_gateway_unstored_samples", "Samples in memory, on their way to the store")
STORE_UP = Gauge("fairmirror_gateway_store_up", "1 if the last use of the store succeeded")


@cache
def call_series(route: str, front: str, code: int) -> tuple[Counter, Histogram]:
    """Looking a series up by its labels costs more than updating it."""
    return REQUESTS.labels(route, front, code), DURATION.labels(route, front)
