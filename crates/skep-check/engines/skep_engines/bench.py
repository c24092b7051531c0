"""Shuffled bytes and run time of TPC-H on two Spark executors: Spark's own plans beside skep's SQL."""

import argparse
import json
import math
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import Row, SparkSession

from . import session

EXECUTORS = 2

CLUSTER = {
    "spark.master": f"local-cluster[{EXECUTORS},1,3072]",
    "spark.executor.memory": "3g",
    "spark.sql.shuffle.partitions": str(4 * EXECUTORS),
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.master.rest.enabled": "false",
    "spark.executorEnv.SPARK_LOCAL_IP": session.LOOPBACK,
}

VARIANTS = {
    "spark": {},
    "spark-cbo": {"spark.sql.cbo.enabled": "true", "spark.sql.cbo.joinReorder.enabled": "true"},
    "skep": {},
}
"""The settings of each. The first two run the query as written."""


@dataclass(frozen=True)
class Measure:
    shuffled: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.shuffled / 1e6:12.2f} {self.seconds:7.2f}"


def generate(work: Path, scale: float) -> list[Path]:
    """The Parquet files at a scale, which are made once and kept."""
    folder, partial = work / f"tpch-{scale:g}", work / "partial"
    if not folder.exists():
        shutil.rmtree(partial, ignore_errors=True)
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "--scale-factor", f"{scale:g}", "--output-dir", partial], check=True)
        partial.rename(folder)
    return sorted(folder.glob("*.parquet"))


def register(spark: SparkSession, files: list[Path], analyzed: bool) -> str:
    """Makes a table of each file, with the statistics that Spark's cost-based optimizer needs, and returns the DDL."""
    declarations = []
    for file in files:
        table = spark.catalog.createTable(file.stem, path=str(file), source="parquet")
        if analyzed:
            spark.sql(f"ANALYZE TABLE {file.stem} COMPUTE STATISTICS FOR ALL COLUMNS")
        columns = ", ".join(f"{name} {ty}" for name, ty in table.dtypes)
        declarations.append(f"CREATE TABLE {file.stem} ({columns});\n")
    return "".join(declarations)


def rewrite(query: str, arguments: argparse.Namespace, catalog: Path, statistics: Path) -> str:
    command = [arguments.skep, "optimize", "-", "--engine", "spark", "--format", "json", "--workers", str(EXECUTORS)]
    command += ["--catalog", catalog, "--stats", statistics, *shlex.split(arguments.skep_flags)]
    printed = subprocess.run(command, input=query, check=True, stdout=subprocess.PIPE, text=True).stdout
    return str(json.loads(printed)["sql"])


def shuffled_so_far(spark: SparkSession) -> int:
    """The bytes that all executors have written for shuffles."""
    java_context: Any = spark.sparkContext._jsc
    context = java_context.sc()
    context.listenerBus().waitUntilEmpty()
    executors = context.statusStore().executorList(False)
    return sum(executors.apply(place).totalShuffleWrite() for place in range(executors.size()))


def run(spark: SparkSession, query: str, variant: str) -> tuple[Measure, list[Row]]:
    with session.configured(spark, VARIANTS[variant]):
        before, start = shuffled_so_far(spark), time.monotonic()
        rows = spark.sql(query).collect()
        seconds = time.monotonic() - start
        return Measure(shuffled_so_far(spark) - before, seconds), rows


def compare(spark: SparkSession, texts: dict[str, str], runs: int) -> tuple[list[Measure], bool]:
    """The fastest run of each variant, and whether all gave the same rows. They take turns, to warm up alike."""
    rounds = [[run(spark, text, variant) for variant, text in texts.items()] for _ in range(runs)]
    best = [min((it for it, _ in results), key=lambda it: it.seconds) for results in zip(*rounds, strict=True)]
    answers = [sorted(map(repr, rows)) for _, rows in rounds[0]]
    return best, all(answer == answers[0] for answer in answers)


def report_totals(table: list[list[Measure]], variants: list[str]) -> None:
    totals = [
        Measure(sum(it.shuffled for it in column), sum(it.seconds for it in column))
        for column in zip(*table, strict=True)
    ]
    print("total", *totals)
    base = totals[0]
    for variant, total in zip(variants[1:], totals[1:], strict=True):
        shuffled = total.shuffled / base.shuffled if base.shuffled else math.nan
        seconds = total.seconds / base.seconds
        print(f"{variant} / {variants[0]}: {shuffled:.2f} of the shuffled bytes, {seconds:.2f} of the time")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="just bench spark", description=__doc__)
    parser.add_argument("--skep", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--work", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H's scale factor (default: 1)")
    numbers = range(1, 23)
    parser.add_argument("--queries", type=int, nargs="+", choices=numbers, default=numbers, metavar="N")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--runs", type=int, choices=range(1, 10), default=2, metavar="N", help="the fastest counts")
    parser.add_argument("--catalog", type=Path, help="DDL for skep, with keys, say (default: the columns alone)")
    parser.add_argument("--skep-flags", default="", metavar="FLAGS", help="more flags for `skep optimize`")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    work: Path = arguments.work
    variants = list(dict.fromkeys(arguments.variants))
    queries = {entry["query_nr"]: entry["query"] for entry in json.loads((work / "queries.json").read_text())}
    files = generate(work, arguments.scale)
    catalog, statistics = work / "catalog.sql", work / "stats.json"
    subprocess.run([arguments.skep, "analyze", *files, "--output", statistics], check=True)
    # A local cluster starts its executors from here.
    os.environ.update(SPARK_HOME=str(Path(pyspark.__file__).parent), SPARK_SCALA_VERSION="2.13")

    table, differing = [], []
    with session.start(CLUSTER) as spark:
        catalog.write_text(register(spark, files, analyzed="spark-cbo" in variants))
        print("query", *(f"{variant + ' MB':>12} {'s':>7}" for variant in variants))
        for number in arguments.queries:
            texts = dict.fromkeys(variants, queries[number])
            if "skep" in texts:
                texts["skep"] = rewrite(queries[number], arguments, arguments.catalog or catalog, statistics)
            measures, agree = compare(spark, texts, arguments.runs)
            print(f"{number:5}", *measures, flush=True)
            table.append(measures)
            differing += [] if agree else [number]
    report_totals(table, variants)
    if differing:
        print(f"error: the variants return different rows for the queries {differing}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
