"""HBase tables for the runners to fill, read through the Thrift interface that ships in HBase's jar."""

import contextlib
import functools
import subprocess
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import thriftpy2
import thriftpy2.rpc
from topics import CACHE, HERE, SHIFT

SERVICES = HERE.parents[1] / "deploy/services"
URLS = {"penstock": f"hbase://127.0.0.1:{16000 + SHIFT}", "penstock_thrift": f"thrift://127.0.0.1:{9090 + SHIFT}"}


@functools.cache
def interface() -> Any:
    """Starts HBase too."""
    subprocess.run([SERVICES, "up", "hbase", "thrift"], check=True)
    jars = Path(subprocess.check_output([SERVICES, "jars", "hbase"], text=True).strip()).parent
    with zipfile.ZipFile(next(jars.glob("hbase-thrift-*.jar"))) as jar:
        return thriftpy2.load(jar.extract("org/apache/hadoop/hbase/thrift2/hbase.thrift", CACHE), "hbase_thrift")


def connection() -> contextlib.closing[Any]:
    client = thriftpy2.rpc.make_client(interface().THBaseService, "127.0.0.1", 9090 + SHIFT, timeout=120_000)
    return contextlib.closing(client)


@contextlib.contextmanager
def new_table() -> Iterator[str]:
    """Of four regions."""
    idl, name = interface(), f"race_{uuid.uuid4().hex[:12]}"
    table = idl.TTableName(b"default", name.encode())
    with connection() as hbase:
        hbase.createTable(idl.TTableDescriptor(table, [idl.TColumnFamilyDescriptor(b"data")]), [b"4", b"8", b"c"])
    yield name
    with connection() as hbase:
        hbase.disableTable(table)
        hbase.deleteTable(table)


def sessions(hbase: Any, table: str, keys: list[str]) -> list[str | None]:
    columns = [interface().TColumn(b"data", b"session")]
    rows = hbase.getMultiple(table.encode(), [interface().TGet(key.encode(), columns) for key in keys])
    return [row.columnValues[0].value.decode() if row.columnValues else None for row in rows]
