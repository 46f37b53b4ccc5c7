"""Prometheus metrics. No label takes its value from a caller."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from sesgo.records import Prediction


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.queued = Gauge("sesgo_queued_posts", "Posts not yet answered.", ["kind"], registry=registry)
        self._requests = Histogram(
            "sesgo_request_seconds", "Time to answer a request.", ["route", "code"], registry=registry
        )
        self._posts = Counter("sesgo_posts", "Posts answered.", ["status"], registry=registry)
        self._flagged = Counter("sesgo_flagged_posts", "Posts flagged as sexist.", registry=registry)
        self._batches = Histogram(
            "sesgo_batch_posts", "Posts in a batch.", buckets=[2**n for n in range(10)], registry=registry
        )

    def count_request(self, route: str, code: int, seconds: float) -> None:
        self._requests.labels(route, code).observe(seconds)

    def count_batch(self, predictions: list[Prediction]) -> None:
        self._batches.observe(len(predictions))
        self._flagged.inc(sum(bool(prediction.sexist) for prediction in predictions))
        statuses = [prediction.status.value for prediction in predictions]
        for status in set(statuses):
            self._posts.labels(status).inc(statuses.count(status))
