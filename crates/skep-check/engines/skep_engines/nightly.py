"""Runs the bundled nightly script on Spark, as written and as skep rewrites it, and compares every table."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from pyspark.sql import SparkSession

FOLDER = Path("fixtures/nightly")

PLANNED = {"day": "2031-07-09", "since": "2031-07-08", "mart": "planned"}
RUN = {"day": "2024-03-02", "since": "2024-03-01", "mart": "mart"}
"""The script runs with other values than it was planned for, so that a value in the output would show."""

LEXEME = re.compile(r"""--.*|/\*[\s\S]*?\*/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\S""")

Contents = tuple[list[tuple[str, str]], Counter[str]]
"""A table's names and types, and its rows."""


def statements(script: str) -> Iterator[str]:
    """Splits a script as `spark-sql` does, without the comments between statements."""
    start = None
    for lexeme in LEXEME.finditer(script):
        if lexeme[0] == ";" and start is not None:
            yield script[start : lexeme.start()]
            start = None
        elif start is None and not lexeme[0].startswith(("--", "/*", ";")):
            start = lexeme.start()


def execute(spark: SparkSession, script: str) -> None:
    for statement in statements(script):
        spark.sql(statement)


def tables(spark: SparkSession) -> list[str]:
    listed = (row for database in ("shop", RUN["mart"]) for row in spark.sql(f"SHOW TABLES IN {database}").collect())
    return [f"{row.namespace}.{row.tableName}" for row in listed if not row.isTemporary]


def outcome(spark: SparkSession, script: str, sources: list[str]) -> Mapping[str, Contents]:
    """Runs a script, and takes away the tables that it leaves."""
    execute(spark, script)
    left = {}
    for name in tables(spark):
        if name not in sources:
            frame = spark.table(name)
            left[name] = (frame.dtypes, Counter(map(repr, frame.collect())))
            spark.sql(f"DROP TABLE {name}")
    return left


def rewritten(skep: Path) -> str:
    files = [FOLDER / "nightly.sql", "--catalog", FOLDER / "catalog.sql", "--stats", FOLDER / "stats.json"]
    defined = [f"--define={name}={value}" for name, value in PLANNED.items()]
    command = [skep, "optimize", *files, "--engine", "spark", "--format", "sql", *defined]
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def check(shared: SparkSession, skep: Path) -> bool:
    scripts = [(FOLDER / "nightly.sql").read_text(), rewritten(skep)]
    # The script's settings and its USE end with this session.
    spark = shared.newSession()
    for name, value in RUN.items():
        spark.conf.set(name, value)
    try:
        execute(spark, (FOLDER / "catalog.sql").read_text() + (FOLDER / "data.sql").read_text())
        spark.sql(f"CREATE DATABASE {RUN['mart']}")
        sources = tables(spark)
        before, after = (outcome(spark, script, sources) for script in scripts)
    finally:
        spark.sql("USE default")
        for database in ("shop", RUN["mart"]):
            spark.sql(f"DROP DATABASE IF EXISTS {database} CASCADE")
    different = sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
    empty = sorted(name for name, (_, rows) in before.items() if not rows)
    for name in different:
        print(f"{name} differs:\n  before: {before.get(name)}\n  after: {after.get(name)}")
    for name in empty:
        print(f"{name} is empty, and so shows nothing")
    print(f"{len(before) - len(different)} of {len(before)} tables are the same before and after")
    return not different and not empty and scripts[0] != scripts[1]
