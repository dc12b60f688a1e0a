"""Reads a Prometheus page."""

from prometheus_client.parser import text_string_to_metric_families

from olc_conformance.verdict import require


def series(page: str, name: str, **labels: str) -> list[float]:
    # Parsing the whole page at each poll would take CPU from the servers under test.
    lines = "\n".join(line for line in page.splitlines() if line.startswith(name))
    return [
        sample.value
        for family in text_string_to_metric_families(lines)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    ]


def metric(page: str, name: str, **labels: str) -> float:
    values = series(page, name, **labels)
    require(values, f"the metrics have no {name}")
    return sum(values)
