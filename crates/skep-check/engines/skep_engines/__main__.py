"""Runs the cases that `skep-export` prints on DuckDB, and counts the verdicts."""

import argparse
import sys

from .case import parse
from .duck import DuckDb
from .judge import judge
from .tally import Tally


def main() -> int:
    parser = argparse.ArgumentParser(prog="skep_engines", description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="also show each case that is excused or skipped")
    parser.add_argument("--may-err", type=float, default=0, help="the share of cases that may end as erred")
    arguments = parser.parse_args()
    engine, tally = DuckDb(), Tally(arguments.verbose, arguments.may_err)
    return 0 if tally.run(map(parse, sys.stdin), lambda case: judge(case, engine)) else 1


if __name__ == "__main__":
    sys.exit(main())
