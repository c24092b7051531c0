"""The check can fail: each test gives it a deliberately wrong answer."""

import json
import subprocess
import sys
import unittest

from skep_engines.case import parse
from skep_engines.duck import DuckDb
from skep_engines.judge import Outcome, judge

QUERY = "SELECT a FROM t ORDER BY a"
OVERFLOW = "SELECT a + 2147483647 AS a FROM t"
TABLE = {"path": ["t"], "columns": [["a", "INTEGER"]], "rows": [["2"], [None], ["1"]]}


def answer(ranks, certain, possible=None):
    columns = TABLE["columns"]
    return {"kind": "answer", "columns": columns, "ranks": ranks, "certain": certain, "possible": possible or certain}


RIGHT = answer([0, 1, 2], [[0, ["1"]], [1, ["2"]], [2, [None]]])


def line(**changes):
    case = {"place": "test:1", "tables": [TABLE], "original": QUERY, "optimized": QUERY, "reference": RIGHT}
    return json.dumps(case | {"engine": "duckdb", "borrowed": False} | changes)


def outcome(**changes):
    return judge(parse(line(**changes)), DuckDb()).outcome


class Judge(unittest.TestCase):
    def test_a_wrong_rewrite_fails(self):
        for wrong in [
            "SELECT a FROM t ORDER BY a DESC",
            "SELECT a FROM t WHERE a = a ORDER BY a",
            "SELECT coalesce(a, 0) AS a FROM t ORDER BY t.a",
            "SELECT a AS b FROM t ORDER BY a",
            "SELECT a::BIGINT AS a FROM t ORDER BY a",
            "SELECT b FROM t",
        ]:
            with self.subTest(wrong):
                self.assertIs(outcome(optimized=wrong), Outcome.FAILED)

    def test_a_new_error_is_told_from_one_that_is_removed(self):
        self.assertIs(outcome(optimized=OVERFLOW), Outcome.ERRED)
        self.assertIs(outcome(original=OVERFLOW, optimized=OVERFLOW), Outcome.SKIPPED)
        self.assertIs(outcome(original=OVERFLOW), Outcome.EXCUSED)

    def test_a_wrong_interpreter_fails(self):
        wrong = answer([0, 1, 2], [[0, ["1"]], [1, ["3"]], [2, [None]]])
        self.assertIs(outcome(reference=wrong), Outcome.FAILED)

    def test_a_limit_may_take_any_tied_row_and_no_other(self):
        tied = {"reference": answer([0], [], [[0, ["1"]], [0, ["2"]]]), "original": f"{QUERY} LIMIT 1"}
        self.assertIs(outcome(**tied, optimized="SELECT 2 AS a"), Outcome.AGREED)
        self.assertIs(outcome(**tied, optimized="SELECT 3 AS a"), Outcome.FAILED)

    def test_without_the_interpreter_the_original_is_the_judge(self):
        self.assertIs(outcome(reference={"kind": "unsupported"}), Outcome.AGREED)
        self.assertIs(outcome(reference={"kind": "unsupported"}, optimized="SELECT 1 AS a"), Outcome.FAILED)
        self.assertIs(outcome(reference={"kind": "undetermined"}, optimized="SELECT 1 AS b"), Outcome.FAILED)

    def test_the_exit_status_tells_of_a_failure_or_of_nothing_compared(self):
        spoilt = [f"{line()}\n" * 20 + line(optimized=wrong) for wrong in ["SELECT 1", OVERFLOW]]
        for lines, status in [(line(), 0), (spoilt[0], 1), (spoilt[1], 1), ("", 1)]:
            run = subprocess.run([sys.executable, "-m", "skep_engines"], input=lines, text=True, capture_output=True)
            self.assertEqual((run.returncode, run.stderr), (status, ""))
