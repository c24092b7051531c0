"""Hive's own typing and evaluation of expressions, from the jars that come with Spark."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pyspark.sql import SparkSession

# Hive's registry of functions names these, and Spark leaves their jar out.
STAND_INS = ("org.apache.hadoop.hive.llap.security.LlapSigner", "org.apache.hadoop.hive.llap.io.api.LlapProxy")


class HiveScalars:
    """Expressions over one row, whose columns are `c0`, `c1` and so on."""

    def __init__(self, spark: SparkSession, row: Sequence[tuple[str, str]]) -> None:
        jvm: Any = spark._jvm
        _define_stand_ins(spark)
        hive = jvm.org.apache.hadoop.hive
        ql = hive.ql
        # Arithmetic reads the session's settings. The session is not started, so it needs no metastore.
        ql.session.SessionState.setCurrentSessionState(ql.session.SessionState(hive.conf.HiveConf()))
        # Each step along a Java name is a round trip, so the methods are looked up once.
        self._detach = ql.session.SessionState.detachSession
        self._parse = ql.parse.ParseDriver().parseExpression
        self._generate = ql.parse.TypeCheckProcFactory.genExprNode
        self._evaluator = ql.exec.ExprNodeEvaluatorFactory.get
        self._aggregate = ql.exec.FunctionRegistry.getGenericUDAFEvaluator
        self._whole = getattr(ql.udf.generic, "GenericUDAFEvaluator$Mode").COMPLETE
        self._list, self._array = jvm.java.util.ArrayList, _gateway(spark).new_array
        self._inspector_class = hive.serde2.objectinspector.ObjectInspector

        names, columns = [f"c{place}" for place in range(len(row))], ql.parse.RowResolver()
        for name, (ty, _) in zip(names, row, strict=True):
            info = hive.serde2.typeinfo.TypeInfoUtils.getTypeInfoFromTypeString(ty)
            columns.put("edges", name, ql.exec.ColumnInfo(name, info, "edges", False))
        self._context = ql.parse.TypeCheckCtx(columns)
        table, reader = jvm.java.util.Properties(), hive.serde2.lazy.LazySimpleSerDe()
        table.setProperty("columns", ",".join(names))
        table.setProperty("columns.types", ":".join(ty for ty, _ in row))
        reader.initialize(jvm.org.apache.hadoop.conf.Configuration(), table)
        self._row = reader.deserialize(jvm.org.apache.hadoop.io.Text("\x01".join(text for _, text in row)))
        self._inspector = reader.getObjectInspector()

    def close(self) -> None:
        self._detach()

    def types(self, expressions: Sequence[str]) -> list[str]:
        return [self._typed(sql).getTypeString() for sql in expressions]

    def aggregate_types(self, calls: Sequence[str]) -> list[str]:
        return [self._aggregate_type(*call.removesuffix(")").split("(")) for call in calls]

    def texts(self, expressions: Sequence[str]) -> list[str | None]:
        return [self._text(sql) for sql in expressions]

    def _typed(self, sql: str) -> Any:
        tree = self._parse(sql)
        return self._generate(tree, self._context).get(tree)

    def _aggregate_type(self, name: str, argument: str) -> str:
        listed, array = self._list(), self._array(self._inspector_class, 1)
        array[0] = self._typed(argument).getWritableObjectInspector()
        listed.add(array[0])
        return str(self._aggregate(name, listed, False, False).init(self._whole, array).getTypeName())

    def _text(self, sql: str) -> str | None:
        # Hive 2 casts a decimal to text by way of DECIMAL(38,18), which not every one fits.
        typed = self._typed(sql)
        is_decimal = typed.getTypeString().startswith("decimal")
        evaluator = self._evaluator(typed if is_decimal else self._typed(f"CAST({sql} AS STRING)"))
        inspector = evaluator.initialize(self._inspector)
        value = inspector.getPrimitiveJavaObject(evaluator.evaluate(self._row))
        return None if value is None else str(value)


def _gateway(spark: SparkSession) -> Any:
    return spark.sparkContext._gateway


@cache
def _define_stand_ins(spark: SparkSession) -> None:
    """Compiles each missing class as an empty one, into the loader that holds Hive."""
    jvm: Any = spark._jvm
    loader = jvm.java.lang.ClassLoader.getSystemClassLoader()
    signature = "defineClass(java.lang.String,byte[],int,int)"
    methods = jvm.java.lang.Class.forName("java.lang.ClassLoader").getDeclaredMethods()
    define = next(method for method in methods if signature in method.toString())
    define.setAccessible(True)
    for name in STAND_INS:
        package, _, simple = name.rpartition(".")
        compiler = jvm.org.codehaus.janino.SimpleCompiler()
        compiler.cook(f"package {package}; public interface {simple} {{ interface Signable {{}} }}")
        for defined, code in compiler.getBytecodes().items():
            arguments = _gateway(spark).new_array(jvm.java.lang.Object, 4)
            for place, argument in enumerate((defined, code, 0, len(code))):
                arguments[place] = argument
            define.invoke(loader, arguments)
