"""A real Hive metastore, read with thriftpy2, and Spark SQL on it."""

import json
import os
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import thriftpy2
import thriftpy2.rpc
from broker import CHECKOUT, HOST
from remote import Server

HERE = Path(__file__).parent
IDL = thriftpy2.load(str(HERE / "metastore.thrift"))


class Metastore(Server):
    def __init__(self, data, shift):
        super().__init__(data, shift, "metastore")
        self.port = 9083 + shift
        self.uri = f"thrift://{HOST}:{self.port}"

    def call(self, method, *arguments):
        with closing(thriftpy2.rpc.make_client(IDL.Metastore, HOST, self.port, timeout=60_000)) as client:
            return getattr(client, method)(*arguments)

    def table(self, database="default"):
        return Table(self, database)

    def spark_sql(self, folder, statements, zone="UTC"):
        """Each statement's rows, as lists."""
        python = subprocess.check_output([CHECKOUT / "tests/spark-python"], text=True).strip()
        variables = os.environ | {"TZ": zone, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": python}
        command = [python, "-P", HERE / "spark_sql.py", self.uri, folder / "rows.json"]
        subprocess.run(
            command, input=json.dumps(statements), text=True, cwd=folder, env=variables, stdout=sys.stderr, check=True
        )
        return json.loads((folder / "rows.json").read_text())


class Table:
    def __init__(self, metastore, database):
        self.metastore, self.key = metastore, (database, f"t_{uuid.uuid4().hex[:10]}")
        self.name = ".".join(self.key)
        self.sink = {"metastore": {"uri": metastore.uri, "table": self.name}}

    def get(self):
        return self.metastore.call("get_table", *self.key)

    def put(self, table):
        """In place of the one that is there."""
        self.metastore.call("drop_table", *self.key, False)
        self.metastore.call("create_table", table)

    def partitions(self):
        if not self.metastore.call("get_tables", *self.key):
            return {}
        return {tuple(each.values): each for each in self.metastore.call("get_partitions", *self.key, -1)}
