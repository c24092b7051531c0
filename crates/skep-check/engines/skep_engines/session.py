"""A real Spark on loopback. Its JVM is slow to start, so all checks share one session."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"

TINY_TABLES = {
    "spark.master": "local[1]",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false",
    "spark.buffer.pageSize": "1m",
}
"""For a few rows, compiling code and planning stages take far longer than the work that they save."""


@contextmanager
def start(options: Mapping[str, str] = TINY_TABLES) -> Iterator[SparkSession]:
    """A session in UTC, with a warehouse that is removed when it ends."""
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, SPARK_LOCAL_HOSTNAME=LOOPBACK, PYSPARK_PYTHON=sys.executable, TZ="UTC")
    # It would log each error that is also raised.
    PySparkLogger.getLogger("SQLQueryContextLogger").disabled = True
    with tempfile.TemporaryDirectory(prefix="skep-spark-") as folder:
        settings = {
            "spark.driver.bindAddress": LOOPBACK,
            "spark.driver.host": LOOPBACK,
            "spark.driver.memory": "2g",
            "spark.log.level": "OFF",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": folder,
            **options,
        }
        # Hive's functions start an embedded metastore, which would otherwise be left in the working folder.
        java = "spark.driver.extraJavaOptions"
        settings[java] = f"{settings.get(java, '')} -Dderby.system.home={folder}"
        spark = SparkSession.builder.config(map={**settings}).getOrCreate()
        try:
            yield spark
        finally:
            spark.stop()


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    """Changes some settings for a while."""
    before = {name: spark.conf.get(name, None) for name in settings}
    try:
        for name, value in settings.items():
            spark.conf.set(name, value)
        yield
    finally:
        for name, old in before.items():
            if old is None:
                spark.conf.unset(name)
            else:
                spark.conf.set(name, old)
