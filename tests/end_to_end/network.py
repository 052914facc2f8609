"""Hosts in network namespaces, on the switch that tests/chaos has made."""

import subprocess

from broker import HOST

NOBODY = "02:00:00:00:ff:ff"


def ip(*words):
    subprocess.run(["ip", *words], check=True)


class Host:
    def __init__(self, number):
        self.name, self.address = f"host-{number}", f"{HOST.rpartition('.')[0]}.{10 + number}"
        self.prefix = ["ip", "netns", "exec", self.name]
        ip("netns", "add", self.name)
        ip(
            "link",
            "add",
            self.name,
            "master",
            "switch",
            "up",
            "type",
            "veth",
            "peer",
            "name",
            "eth0",
            "netns",
            self.name,
        )
        self.ip("address", "add", f"{self.address}/24", "dev", "eth0")
        for device in ("lo", "eth0"):
            self.ip("link", "set", device, "up")

    def ip(self, *words):
        ip("-netns", self.name, *words)

    def cut_off_from(self, address):
        """What it sends there vanishes without an error. Returns the cure."""
        self.ip("neighbour", "replace", address, "lladdr", NOBODY, "dev", "eth0", "nud", "permanent")
        return lambda: self.ip("neighbour", "flush", "to", address, "nud", "all")

    def unplug(self):
        ip("link", "set", self.name, "nomaster")
        return lambda: ip("link", "set", self.name, "master", "switch")
