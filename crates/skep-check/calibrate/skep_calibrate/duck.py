"""Times queries on DuckDB."""

import json
import time
from pathlib import Path
from typing import NamedTuple

import duckdb

from .grid import Query
from .table import Table

PINNED = "join_order,build_side_probe_side,partial_aggregate_pushdown,compressed_materialization"
RUNS = 4


class Timing(NamedTuple):
    nanos: int
    rows: int


def measure(queries: list[Query], work: Path, *, reuse: bool) -> dict[Query, Timing]:
    """The least CPU time of each query, without planning. The runs of one query are far apart, as noise is bursty."""
    saved = work / "timings.json"
    known = json.loads(saved.read_text()) if reuse and saved.exists() else {}
    timings = {query: Timing(*known[repr(query)]) for query in queries if repr(query) in known}
    missing = [query for query in dict.fromkeys(queries) if query not in timings]
    with duckdb.connect(work / "tables.duckdb", config={"threads": 1}) as connection:
        connection.execute("SET enable_progress_bar = false")
        for table in sorted({table for query in missing for table in query.tables}):
            generate(connection, table)
        for query in missing * RUNS:
            timing = run(connection, query)
            timings[query] = min(timing, timings.get(query, timing))
    saved.write_text(json.dumps({repr(query): timing for query, timing in timings.items()}))
    return timings


def generate(connection: duckdb.DuckDBPyConnection, table: Table) -> None:
    if (str(table),) not in connection.execute("SHOW TABLES").fetchall():
        connection.execute(f"BEGIN; {table.create()} {table.fill()} COMMIT; CHECKPOINT")


def run(connection: duckdb.DuckDBPyConnection, query: Query) -> Timing:
    connection.execute(f"SET disabled_optimizers = '{PINNED},{query.setting}'")
    # DuckDB plans a prepared query again when it runs it, so planning is timed apart and taken off.
    planning = min(timed(connection, f"PREPARE planned AS {query.sql}").nanos for _ in range(3))
    whole = timed(connection, query.sql)
    return Timing(whole.nanos - planning, whole.rows)


def timed(connection: duckdb.DuckDBPyConnection, sql: str) -> Timing:
    start = time.process_time_ns()
    answer = connection.execute(sql).fetchall()
    return Timing(time.process_time_ns() - start, answer[0][0] if answer else 0)
