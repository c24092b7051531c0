"""Runs the cases that `skep-export` prints on an engine, and counts the verdicts."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable

from .case import Unrunnable, parse
from .duck import DuckDb
from .engine import Engine
from .judge import Outcome, Verdict, judge

ENGINES: dict[str, Callable[[], Engine]] = {"duckdb": DuckDb}

MUST_AGREE = 0.9
"""So that a fault cannot hide among the skipped and excused cases."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="skep_engines", description=__doc__)
    parser.add_argument("--engine", choices=ENGINES, default="duckdb")
    parser.add_argument("--verbose", action="store_true", help="also show each case that is excused or skipped")
    parser.add_argument("--may-err", type=float, default=0, help="the share of cases that may end as erred")
    arguments = parser.parse_args()
    engine = ENGINES[arguments.engine]()
    counts: dict[Outcome, Counter[str]] = {outcome: Counter() for outcome in Outcome}
    faults = [Outcome.FAILED] if arguments.may_err else [Outcome.FAILED, Outcome.ERRED]
    for case in map(parse, sys.stdin):
        if isinstance(case, Unrunnable):
            verdict = Verdict(Outcome.SKIPPED, case.reason)
        else:
            verdict = judge(case, engine)
            if verdict.outcome in faults or (arguments.verbose and verdict.outcome is not Outcome.AGREED):
                print(f"{case.place}: {verdict.outcome.value}: {verdict.reason}\n{verdict.detail}")
                print(f"-- original\n{case.original}\n-- optimized\n{case.optimized}\n")
        counts[verdict.outcome][verdict.reason] += 1
    for outcome, reasons in counts.items():
        print(f"{reasons.total():6} {outcome.value}")
        for reason, count in reasons.most_common():
            print(f"{count:10} {reason}")
    complaint = _complaint({outcome: reasons.total() for outcome, reasons in counts.items()}, arguments.may_err)
    if complaint:
        print(f"error: {complaint}")
    return 1 if complaint else 0


def _complaint(counts: dict[Outcome, int], may_err: float) -> str | None:
    cases = sum(counts.values())
    if counts[Outcome.FAILED]:
        return "some cases have failed"
    if counts[Outcome.ERRED] > may_err * cases:
        return "too many cases have erred; --verbose shows them"
    if counts[Outcome.AGREED] <= MUST_AGREE * cases:
        return "too few cases agree; --verbose shows the others"
    return None


if __name__ == "__main__":
    sys.exit(main())
