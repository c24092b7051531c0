"""Holds what `skep-scalars` claims of each expression against Spark, in both modes, and against Hive."""

import json
import math
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol
from unittest.mock import patch

from py4j.protocol import Py4JJavaError, get_return_value
from pyspark.sql import SparkSession

from .hive_scalars import HiveScalars
from .session import configured

ENGINE_TYPES = {"INTEGER": "int", "REAL": "float", "VARCHAR": "string"}
BATCH = 64
SHOWN = 400

MAY_REFUSE = 0.15
"""skep leaves many bad arguments for the engine to refuse. Past this share, the check itself is broken."""


@dataclass(frozen=True)
class Claim:
    sql: str
    ty: str
    outcome: str
    value: str | None


class Scalars(Protocol):
    """An engine with one row loaded. Each method raises if the engine does so for any of the expressions."""

    def types(self, expressions: Sequence[str]) -> list[str]: ...
    def aggregate_types(self, calls: Sequence[str]) -> list[str]: ...
    def texts(self, expressions: Sequence[str]) -> list[str | None]: ...


class SparkScalars:
    def __init__(self, spark: SparkSession, row: Sequence[tuple[str, str]]) -> None:
        self._spark = spark
        cells = ", ".join(f"CAST('{text}' AS {ty})" for ty, text in row)
        names = ", ".join(f"c{place}" for place in range(len(row)))
        # An analyzed list of values is a local relation, over which the optimizer computes without running a job.
        spark.sql(f"SELECT * FROM VALUES ({cells}) AS edges({names})").createOrReplaceTempView("edges")

    def close(self) -> None:
        self._spark.catalog.dropTempView("edges")

    def types(self, expressions: Sequence[str]) -> list[str]:
        return [field.dataType.simpleString() for field in self._select(expressions).schema]

    def aggregate_types(self, calls: Sequence[str]) -> list[str]:
        return self.types(calls)

    def texts(self, expressions: Sequence[str]) -> list[str | None]:
        return list(self._select([f"CAST({sql} AS STRING)" for sql in expressions]).collect()[0])

    def _select(self, expressions: Sequence[str]) -> Any:
        items = ", ".join(f"{sql} AS e{place}" for place, sql in enumerate(expressions))
        return self._spark.sql(f"SELECT {items} FROM edges")


def check(spark: SparkSession, binaries: Path, verbose: bool, per_form: int = 6) -> bool:
    """Whether each type and value is the engine's, and each call fails or is NULL only where skep says that it may."""
    printed = subprocess.run([binaries / "skep-scalars", str(per_form)], check=True, capture_output=True, text=True)
    passed = True
    for corpus in map(json.loads, printed.stdout.splitlines()):
        name, row = corpus["engine"], [(_engine_type(ty), text) for ty, text in corpus["row"]]
        # PySpark takes dozens of round trips to turn each Java exception into one of its own.
        java_errors = patch("py4j.java_gateway.get_return_value", get_return_value)
        with configured(spark, {"spark.sql.ansi.enabled": str(name == "spark")}), java_errors:
            engine = HiveScalars(spark, row) if name == "hive" else SparkScalars(spark, row)
            batch = 1 if name == "hive" else BATCH
            scalars, aggregates = ([Claim(**claim) for claim in corpus[part]] for part in ("scalars", "aggregates"))
            passed &= _report(name, _verdicts(engine, batch, scalars, aggregates), verbose)
            engine.close()
    return passed


def _verdicts(engine: Scalars, batch: int, scalars: list[Claim], aggregates: list[Claim]) -> dict[Claim, str]:
    """For each claim: `agreed`, `refused`, or what is wrong."""
    types = _ask(engine.types, scalars, batch) | _ask(engine.aggregate_types, aggregates, batch)
    typed = [claim for claim in scalars if not isinstance(types[claim], Exception)]
    results = _ask(engine.texts, [claim for claim in typed if claim.outcome not in ("fails", "nothing")], batch)
    results |= _ask(engine.texts, [claim for claim in typed if claim.outcome == "fails"], 1)
    return {claim: _verdict(claim, ty, results.get(claim)) for claim, ty in types.items()}


def _ask(question: Callable[[Sequence[str]], Sequence[object]], claims: list[Claim], batch: int) -> dict[Claim, object]:
    """Each claim's answer or error. A batch that raises is asked again in smaller ones."""
    answers: dict[Claim, object] = {}
    for start in range(0, len(claims), batch):
        some = claims[start : start + batch]
        try:
            answers |= zip(some, question([claim.sql for claim in some]), strict=True)
        except Py4JJavaError as error:
            answers |= {some[0]: error} if len(some) == 1 else _ask(question, some, max(1, batch // 8))
    return answers


def _verdict(claim: Claim, ty: object, result: object) -> str:
    if isinstance(ty, Exception):
        return "refused"
    if ty != _engine_type(claim.ty):
        return f"has the type {ty}, not {claim.ty}"
    if isinstance(result, Py4JJavaError):
        return "agreed" if claim.outcome == "fails" else f"fails: {result.java_exception.toString()[:120]!r}"
    if claim.outcome == "value":
        is_right = _is_same(claim, result)
    else:
        is_right = claim.outcome != "fails" and (claim.outcome != "not_null" or result is not None)
    return "agreed" if is_right else f"gives {result!r}, not {claim.outcome} {claim.value!r}"


def _is_same(claim: Claim, text: object) -> bool:
    if claim.value is None or not isinstance(text, str):
        return claim.value is None and text is None
    match claim.ty.partition("(")[0]:
        case "DOUBLE":
            return float(text) == float(claim.value)
        case "REAL":
            return math.isclose(float(text), float(claim.value), rel_tol=1e-7)
        case "DECIMAL":
            return Decimal(text) == Decimal(claim.value)
        case "BOOLEAN":
            return text.lower() == claim.value.lower()
        case _:
            return text == claim.value


def _report(name: str, verdicts: dict[Claim, str], verbose: bool) -> bool:
    counts = Counter(verdict if verdict in ("agreed", "refused") else "wrong" for verdict in verdicts.values())
    unshown = ("agreed",) if verbose else ("agreed", "refused")
    for claim, verdict in [item for item in verdicts.items() if item[1] not in unshown][:SHOWN]:
        print(f"{name}: {claim.sql}: {verdict}")
    print(f"{name}: {counts['agreed']} agreed, {counts['refused']} refused by the engine, {counts['wrong']} wrong")
    return not counts["wrong"] and counts["refused"] <= MAY_REFUSE * len(verdicts)


def _engine_type(ty: str) -> str:
    return ENGINE_TYPES.get(ty, ty.lower())
