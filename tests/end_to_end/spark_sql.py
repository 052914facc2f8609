"""spark_sql.py METASTORE OUT: runs the statements that standard input lists, and saves their rows as JSON."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession

settings = {
    "spark.hadoop.hive.metastore.uris": sys.argv[1],
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.log.level": "ERROR",
}
spark = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
Path(sys.argv[2]).write_text(json.dumps([spark.sql(statement).collect() for statement in json.load(sys.stdin)]))
spark.stop()
