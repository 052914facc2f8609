"""A real HBase, read through the Thrift interface that ships in its jar, and managed by its Java client."""

import fcntl
import functools
import subprocess
import uuid
import zipfile
from contextlib import closing
from pathlib import Path

import thriftpy2
import thriftpy2.rpc
from broker import HOST, free_shift, services, wait_for

PORTS = {"hbase": 16000, "regions": 16020, "regionserver": 16021, "thrift": 9090, "framed": 9091, "zookeeper": 2181}
KEEPS_MARKERS = {"hbase.hstore.time.to.purge.deletes": "3600000"}


class HBase:
    def __init__(self, data, shift=None):
        self.data, self.shift = Path(data), shift or free_shift(*PORTS.values())
        self.ports = {name: port + self.shift for name, port in PORTS.items()}
        self.helper = None

    def services(self, *words):
        return services(self.data, self.shift, *words)

    def need(self, *names):
        """Starts what no process of this test run has started yet."""
        self.data.mkdir(exist_ok=True)
        with (self.data / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for name in names:
                if not (self.data / name / "pids").exists():
                    self.services("up", name)
        return self

    def close(self):
        if self.helper:
            self.helper.communicate()

    def remove(self):
        self.services("reset", "framed", "thrift", "regionserver", "hbase")

    def url(self, transport):
        return f"{transport}://{HOST}:{self.ports[transport]}"

    @functools.cached_property
    def idl(self):
        [jar] = Path(self.services("jars", "hbase")).parent.glob("hbase-thrift-*.jar")
        with zipfile.ZipFile(jar) as archive:
            path = archive.extract("org/apache/hadoop/hbase/thrift2/hbase.thrift", self.data / uuid.uuid4().hex)
        return thriftpy2.load(path, module_name="hbase_thrift")

    def call(self, method, *arguments):
        client = thriftpy2.rpc.make_client(self.idl.THBaseService, HOST, self.ports["thrift"], timeout=120_000)
        with closing(client):
            return getattr(client, method)(*arguments)

    def manage(self, *words):
        """Repeats the command until HBase takes it: a region that has just split refuses much."""
        if self.helper is None:
            source = Path(__file__).with_name("HBaseAdmin.java")
            command = ["java", "-cp", self.services("jars", "hbase"), source, str(self.ports["zookeeper"])]
            self.helper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

        def is_done():
            print(*words, file=self.helper.stdin, flush=True)
            return self.helper.stdout.readline() == "done\n"

        wait_for(is_done, 120)

    def table(self, name=None):
        return Table(self, name or f"t_{uuid.uuid4().hex[:10]}")


def raw(text):
    return text if isinstance(text, bytes) else text.encode()


class Table:
    def __init__(self, hbase, name):
        self.hbase, self.name, self.idl = hbase, name, hbase.idl
        space, _, qualifier = name.rpartition(":")
        self.id = self.idl.TTableName(raw(space or "default"), raw(qualifier))

    def create(self, families=("data",), splits=(), attributes=None, **family):
        family.setdefault("configuration", KEEPS_MARKERS)
        columns = [self.idl.TColumnFamilyDescriptor(raw(name), **family) for name in families]
        attributes = {raw(key): raw(value) for key, value in (attributes or {}).items()}
        self.hbase.call("createTable", self.idl.TTableDescriptor(self.id, columns, attributes), list(map(raw, splits)))
        return self

    def put(self, row, family, qualifier, value):
        """As another writer would, at the server's time."""
        cell = self.idl.TColumnValue(raw(family), raw(qualifier), raw(value))
        self.hbase.call("put", raw(self.name), self.idl.TPut(raw(row), [cell]))

    def scan(self, versions=1):
        return self.hbase.call("getScannerResults", raw(self.name), self.idl.TScan(maxVersions=versions), 1_000_000)

    def raw_rows(self):
        return {
            raw(result.row): {
                raw(cell.family) + b":" + raw(cell.qualifier): raw(cell.value) for cell in result.columnValues
            }
            for result in self.scan()
        }

    def rows(self):
        return {
            key.decode(): {name.decode(): value.decode() for name, value in cells.items()}
            for key, cells in self.raw_rows().items()
        }

    def region_starts(self):
        return sorted(
            raw(each.regionInfo.startKey) for each in self.hbase.call("getAllRegionLocations", raw(self.name))
        )
