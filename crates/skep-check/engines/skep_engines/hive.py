"""Hive's own parser, from the jars that come with Spark."""

import tempfile
from collections.abc import Iterable
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from .case import Case, Unrunnable
from .judge import Outcome, Verdict
from .tally import Tally


class HiveParser:
    def __init__(self, spark: SparkSession) -> None:
        jvm: Any = spark._jvm
        hive = jvm.org.apache.hadoop.hive
        # The lexer takes any text in backticks only if it has a configuration. That comes in a context, which wants the
        # paths of a session, though parsing writes nothing there.
        settings = hive.conf.HiveConf()
        for name in ("_hive.hdfs.session.path", "_hive.local.session.path"):
            settings.set(name, tempfile.gettempdir())
        self._driver, self._context = hive.ql.parse.ParseDriver(), hive.ql.Context(settings)

    def objection(self, statement: str) -> str | None:
        """Why the statement is not HiveQL, if it is not."""
        try:
            self._driver.parse(statement, self._context)
        except Py4JJavaError as error:
            return str(error.java_exception.toString())
        return None


def check(spark: SparkSession, cases: Iterable[Case | Unrunnable], verbose: bool) -> bool:
    """Whether Hive parses each optimized query."""
    parser, tally = HiveParser(spark), Tally(verbose=verbose, must_agree=0.75)

    def judge(case: Case) -> Verdict:
        objection = parser.objection(case.optimized)
        if objection is None:
            return Verdict(Outcome.AGREED, "Hive parses the optimized query")
        if case.borrowed and parser.objection(case.original):
            return Verdict(Outcome.SKIPPED, "Hive parses neither query", objection)
        return Verdict(Outcome.FAILED, "Hive does not parse the optimized query", objection)

    return tally.run(cases, judge)
