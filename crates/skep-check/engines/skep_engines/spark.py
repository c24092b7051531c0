"""Spark, with each table as a view of its rows."""

from collections.abc import Iterable
from dataclasses import replace

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession

from .answer import Answer, Columns, Result
from .case import Case, Table, Unrunnable
from .engine import Cause, Failure, Planning
from .judge import Outcome, Verdict, judge
from .session import configured
from .tally import Tally

# Spark cannot run without its optimizer. These are the rules that move an expression to other rows, or drop it.
MOVING_RULES = ",".join(
    f"org.apache.spark.sql.catalyst.optimizer.{rule}"
    for rule in ("PushDownPredicates", "InferFiltersFromConstraints", "ConvertToLocalRelation", "ConstantFolding")
)

SKEP_TYPES = {"INT": "INTEGER", "FLOAT": "REAL", "STRING": "VARCHAR", "VOID": "NULL"}
SPARK_TYPES = {ours: theirs for theirs, ours in SKEP_TYPES.items()}

# The classes of SQLSTATE for a wrong number of rows and for bad data, and for a feature that is lacking or a bug.
CAUSES = {"21": Cause.DATA, "22": Cause.DATA, "0A": Cause.ENGINE, "XX": Cause.ENGINE}


class Spark:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        self._tables: list[Table] = []

    def load(self, tables: list[Table]) -> None:
        for table in [table for table in self._tables if table not in tables]:
            self._spark.sql(f"DROP VIEW {_name(*table.path)}")
            self._tables.remove(table)
        for table in [table for table in tables if table not in self._tables]:
            if len(table.path) > 1:
                self._spark.sql(f"CREATE SCHEMA IF NOT EXISTS {_name(*table.path[:-1])}")
                self._spark.sql(f"CREATE VIEW {_name(*table.path)} AS {_rows(table)}")
            else:
                self._spark.sql(_rows(table)).createTempView(_name(*table.path))
            self._tables.append(table)

    def run(self, query: str, planning: Planning, seed: float = 0.0) -> Result | Failure:
        """Spark keeps the order of joins by default, and seeds each call of a random function anew."""
        settings = {"spark.sql.optimizer.excludedRules": MOVING_RULES} if planning is Planning.NONE else {}
        try:
            with configured(self._spark, settings):
                return _result(self._spark.sql(query))
        except PySparkException as error:
            otherwise = Cause.QUERY if isinstance(error, AnalysisException) else Cause.ENGINE
            return Failure(CAUSES.get((error.getSqlState() or "")[:2], otherwise), str(error).strip().split("\n")[0])
        except Py4JJavaError as error:
            message = str(error.java_exception.toString()).split("\n")[0]
            return Failure(Cause.DATA if "SQLSTATE: 2" in message else Cause.ENGINE, message)

    def refusal(self, query: str) -> str | None:
        """Why Spark's analyzer does not take the query, if it does not."""
        try:
            self._spark.sql(query)
        except (PySparkException, Py4JJavaError) as error:
            return str(error).strip().split("\n")[0]
        return None


def check(spark: SparkSession, cases: Iterable[Case | Unrunnable], verbose: bool) -> bool:
    """Whether each case gives the interpreter's answer, as written and as optimized."""
    engine = Spark(spark)

    def verdict(case: Case) -> Verdict:
        if isinstance(case.reference, Answer):
            case = replace(case, reference=replace(case.reference, columns=_comparable(case.reference.columns)))
        with configured(spark, {"spark.sql.ansi.enabled": str(case.engine != "spark-legacy")}):
            found = judge(case, engine)
            return _second_opinion(case, found, engine) if found.outcome is Outcome.FAILED and case.borrowed else found

    try:
        return Tally(verbose=verbose, must_agree=0.75).run(cases, verdict)
    finally:
        engine.load([])


def _second_opinion(case: Case, failed: Verdict, engine: Spark) -> Verdict:
    """A borrowed case may not be Spark SQL, or may meet a fault of Spark's, such as an IN that is FALSE for NULL."""
    if refusal := engine.refusal(case.original):
        return Verdict(Outcome.SKIPPED, "the original query is not Spark SQL", refusal)
    original, optimized = (engine.run(query, Planning.DEFAULT) for query in (case.original, case.optimized))
    if isinstance(original, Result) and original == optimized:
        return Verdict(Outcome.EXCUSED, "both queries give one result, which is not the interpreter's", failed.detail)
    return failed


def _result(frame: DataFrame) -> Result:
    types = [field.dataType.simpleString().upper() for field in frame.schema]
    types = ["INTERVAL" if ty.startswith("INTERVAL") else SKEP_TYPES.get(ty, ty) for ty in types]
    places = [f"c{place}" for place in range(len(types))]
    texts = frame.toDF(*places).selectExpr(*(f"CAST({place} AS STRING)" for place in places))
    return Result(_comparable(zip(frame.columns, types, strict=True)), [tuple(row) for row in texts.collect()])


def _comparable(columns: Iterable[tuple[str, str]]) -> Columns:
    """Spark names a column without an alias by its own rendering of the expression, which skep does not reproduce."""
    return tuple((name if name.isidentifier() else "", ty) for name, ty in columns)


def _rows(table: Table) -> str:
    rows = ", ".join(f"({', '.join(map(_literal, row))})" for row in table.rows or [(None,) * len(table.columns)])
    columns = ", ".join(
        f"CAST(col{place} AS {SPARK_TYPES.get(ty, ty)}) AS {_name(name)}"
        for place, (name, ty) in enumerate(table.columns, 1)
    )
    return f"SELECT {columns} FROM VALUES {rows}" + ("" if table.rows else " WHERE FALSE")


def _name(*path: str) -> str:
    return ".".join("`" + name.replace("`", "``") + "`" for name in path)


def _literal(value: str | None) -> str:
    return "NULL" if value is None else "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
