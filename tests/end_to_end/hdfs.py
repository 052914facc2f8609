"""A real HDFS."""

import getpass
import json
import os
import signal
import ssl
import subprocess
import urllib.error
import urllib.parse
import urllib.request

from broker import HOST, free_shift, services
from remote import Server

PORTS = [8020, 8021, 8022, 9864, 9866, 9867, 9870, 9871, 9872, 9874, 9876, 9877]


class Hdfs(Server):
    def __init__(self, data, shift=None, name="hdfs"):
        super().__init__(data, shift or free_shift(*PORTS), name)
        self.environment, self.sink = {"HADOOP_CONF_DIR": str(self.folder)}, {}
        self.url = "hdfs://pair" if name == "hdfs_pair" else f"hdfs://{HOST}:{8020 + self.shift}"
        self.web = (
            f"https://{HOST}:{9871 + self.shift}" if name == "hdfs_pair" else f"http://{HOST}:{9870 + self.shift}"
        )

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
        url = f"{self.web}/webhdfs/v1{urllib.parse.quote(path)}?{query}"
        return self.send(urllib.request.Request(url, method=method))

    def send(self, request):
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

    def read(self, path):
        return self.call(path, "OPEN")

    def write(self, path, content):
        location = json.loads(self.call(path, "CREATE", "PUT", overwrite="true", noredirect="true"))["Location"]
        self.send(urllib.request.Request(location, content, method="PUT"))

    def staged(self, root):
        return [path for path, _ in self.walk(root) if "/." in path]
