"""A real HDFS, and jobs whose files are fetched from it for DuckDB to read."""

import fcntl
import getpass
import json
import os
import shutil
import signal
import ssl
import subprocess
import threading
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from broker import HOST, free_shift, services
from product import Job

PORTS = [8020, 8021, 8022, 9864, 9866, 9867, 9870, 9871, 9872, 9874, 9876, 9877]


class Hdfs:
    def __init__(self, data, shift=None, name="hdfs"):
        self.data, self.shift, self.name = Path(data), shift or free_shift(*PORTS), name
        self.folder = self.data / name
        self.url = "hdfs://pair" if name == "hdfs_pair" else f"hdfs://{HOST}:{8020 + self.shift}"
        self.web = (
            f"https://{HOST}:{9871 + self.shift}" if name == "hdfs_pair" else f"http://{HOST}:{9870 + self.shift}"
        )

    def services(self, verb):
        return services(self.data, self.shift, verb, self.name)

    def need(self):
        """Starts it, unless a process of this test run has."""
        self.data.mkdir(exist_ok=True)
        with (self.data / "hdfs.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.folder / "pids").exists():
                self.services("up")
        return self

    def tool(self, name, *words):
        """One of Hadoop's own."""
        class_path = f"{self.folder}:{services(self.data, self.shift, 'jars', 'hdfs')}"
        return subprocess.check_output(["java", "-cp", class_path, f"org.apache.hadoop.{name}", *words])

    def fail_over(self):
        os.kill(int((self.folder / "pids").read_text().split()[0]), signal.SIGKILL)
        self.tool("hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", "nn2")
        self.web = f"https://{HOST}:{9872 + self.shift}"

    def call(self, path, operation, method="GET", **parameters):
        """Returns None if the path does not exist."""
        query = urllib.parse.urlencode({"op": operation, "user.name": getpass.getuser()} | parameters)
        request = urllib.request.Request(f"{self.web}/webhdfs/v1{urllib.parse.quote(path)}?{query}", method=method)
        context = ssl.create_default_context(cafile=self.folder / "server.pem") if self.name == "hdfs_pair" else None
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        try:
            with opener.open(request, timeout=60) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            if error.code != 404:
                raise
            return None

    def walk(self, path):
        """Each file's path and length."""
        listing = self.call(path, "LISTSTATUS")
        for entry in json.loads(listing)["FileStatuses"]["FileStatus"] if listing else []:
            below = f"{path}/{entry['pathSuffix']}"
            yield from self.walk(below) if entry["type"] == "DIRECTORY" else [(below, entry["length"])]


class HdfsJob(Job):
    def __init__(self, folder, topic, hdfs, **tables):
        super().__init__(folder, topic, **tables)
        self.hdfs, self.root, self.fetched, self.lock = hdfs, f"/warehouse/{self.name}", {}, threading.Lock()
        self.environment["HADOOP_CONF_DIR"] = str(hdfs.folder)
        self.edit(sink={"path": hdfs.url + self.root})

    @property
    def out(self):
        return self.folder / f"out-{self.name}"

    def files(self):
        with self.lock:
            listed = {path: length for path, length in self.hdfs.walk(self.root) if "/_staging/" not in path}
            assert self.fetched.items() <= listed.items(), "a published file has changed, or gone"
            for path in listed.keys() - self.fetched.keys():
                copy = self.out / Path(path).relative_to(self.root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                (self.folder / "fetching").write_bytes(self.hdfs.call(path, "OPEN"))
                shutil.move(self.folder / "fetching", copy)
            self.fetched = listed
        return super().files()

    def staged(self):
        return list(self.hdfs.walk(f"{self.root}/_staging"))
