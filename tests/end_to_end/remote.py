"""What the servers of a warehouse share, and jobs whose files are fetched from one for DuckDB to read."""

import fcntl
import shutil
import threading
from pathlib import Path

from broker import services
from product import Job


class Server:
    def __init__(self, data, shift, name):
        self.data, self.shift, self.name = Path(data), shift, name
        self.folder = self.data / name

    def services(self, verb):
        return services(self.data, self.shift, verb, self.name)

    def need(self):
        """Starts it, unless a process of this test run has."""
        self.data.mkdir(exist_ok=True)
        with (self.data / f"{self.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.folder / "pids").exists():
                self.services("up")
        return self


class RemoteJob(Job):
    """Its store has `url`, `environment`, `sink`, `walk`, `read`, `write` and `staged`."""

    def __init__(self, folder, topic, store, **tables):
        super().__init__(folder, topic, **tables)
        self.store, self.root, self.fetched, self.lock = store, f"/warehouse/{self.name}", {}, threading.Lock()
        self.environment |= store.environment
        self.edit(sink={"path": store.url + self.root} | store.sink)

    @property
    def out(self):
        return self.folder / f"out-{self.name}"

    def files(self):
        with self.lock:
            listed = {path: size for path, size in self.store.walk(self.root) if "/_" not in path and "/." not in path}
            assert self.fetched.keys() <= listed.keys(), "a published file has gone"
            for path, _ in listed.items() - self.fetched.items():
                copy, content = self.out / Path(path).relative_to(self.root), self.store.read(path)
                if path in self.fetched:
                    assert self.tables["sink"].get("append_until"), "a published file has changed"
                    assert content.startswith(copy.read_bytes())
                copy.parent.mkdir(parents=True, exist_ok=True)
                (self.folder / "fetching").write_bytes(content)
                shutil.move(self.folder / "fetching", copy)
            self.fetched = listed
        return super().files()

    def read(self, path):
        return self.store.read(f"{self.root}/{path}")

    def write(self, path, content):
        self.store.write(f"{self.root}/{path}", content)

    def staged(self):
        return self.store.staged(self.root)
