"""Every check by its name, in the order in which they run."""

from olc_conformance.checks import (
    agents,
    answers,
    background,
    cancels,
    errors,
    fields,
    flood,
    quotas,
    restart,
    routes,
    signals,
    tenants,
)
from olc_conformance.rig import Check

CHECKS: dict[str, Check] = {
    f"{module.__name__.rpartition('.')[2]}/{name}": check
    for module in (
        fields,
        routes,
        answers,
        cancels,
        background,
        quotas,
        errors,
        tenants,
        signals,
        flood,
        agents,
        restart,
    )
    for name, check in module.CHECKS.items()
}
