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
    if counts[Outcome.ERRED].total() > arguments.may_err * sum(reasons.total() for reasons in counts.values()):
        print("too many cases have erred; --verbose shows them")
        return 1
    # A run that compares nothing proves nothing.
    return 1 if counts[Outcome.FAILED] or not counts[Outcome.AGREED] else 0


if __name__ == "__main__":
    sys.exit(main())
