"""Runs checks, and prints each one's row as it ends."""

import traceback
from collections import Counter

from olc_conformance.caller import cancel_all
from olc_conformance.rig import Check, Rig
from olc_conformance.verdict import Failed, NotApplicable

_MOST_CHARACTERS = 400


def run(checks: dict[str, Check], rig: Rig) -> bool:
    """False if a check fails."""
    width = max(map(len, checks))
    print(f"| {'check':{width}} | result | figures |\n|{'-' * (width + 2)}|--------|---|")
    results: Counter[str] = Counter()
    for name, check in checks.items():
        result, figures = _judge(check, rig)
        results[result] += 1
        figures = " ".join(figures.replace("|", "/").split())[:_MOST_CHARACTERS]
        print(f"| {name:{width}} | {result:6} | {figures} |", flush=True)
    print(f"\n{results['pass']} passed, {results['FAIL']} failed, {results['n/a']} not applicable")
    return not results["FAIL"]


def _judge(check: Check, rig: Rig) -> tuple[str, str]:
    try:
        return "pass", check(rig)
    except NotApplicable as reason:
        return "n/a", str(reason)
    except Failed as figures:
        return "FAIL", str(figures)
    except Exception as surprise:
        traceback.print_exc()
        return "FAIL", repr(surprise)
    finally:
        # What a failed check left open would count in the next.
        cancel_all()
