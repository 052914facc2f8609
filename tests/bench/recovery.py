"""How long after a fault a record that was sent after it becomes visible, at an interval of one second."""

import contextlib
import json
import random
import signal
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tables
from confluent_kafka import Producer
from runners import PROGRAM, job_file
from topics import BROKERS, CACHE, SHIFT, new_topic

PARTITIONS = 4
ADDRESSES = [f"127.0.0.1:{port + SHIFT}" for port in (7420, 7430)]
JOIN = ["--join", ",".join(ADDRESSES)]
TRIGGER = '[trigger]\ninterval = "1s"'
FAULTS = {"killed": signal.SIGKILL, "frozen": signal.SIGSTOP, "stopped": signal.SIGTERM}

type Sink = tuple[str, Callable[[list[str]], bool]]


@contextlib.contextmanager
def files(topic: str, folder: Path) -> Iterator[Sink]:
    def shows(keys: list[str]) -> bool:
        text = "".join(path.read_text() for path in folder.glob("out/dt=*/*/*.txt"))
        return all(key in text for key in keys)

    yield job_file("text", topic, folder / "out", TRIGGER), shows


@contextlib.contextmanager
def table(topic: str, folder: Path) -> Iterator[Sink]:
    with tables.new_table() as name, tables.connection() as hbase:
        job = job_file("hbase", topic, folder / name, TRIGGER, tables.URLS["penstock"])
        yield job, lambda keys: all(tables.sessions(hbase, name, keys))


def ask(command: str) -> dict[str, Any]:
    done = subprocess.run([PROGRAM, "console", *JOIN, "--json", command], capture_output=True)
    return dict(json.loads(done.stdout or "{}"))


def await_true(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("bench: the cluster has not recovered")
        time.sleep(0.02)


def seconds_after(victim: str, fault: signal.Signals, topic: str, sink: Sink) -> float:
    job, shows = sink
    producer = Producer({"bootstrap.servers": BROKERS, "linger.ms": 0, "log_level": 4})

    def send() -> list[str]:
        keys = [uuid.uuid4().hex for _ in range(PARTITIONS)]
        for partition, key in enumerate(keys):
            producer.produce(topic, json.dumps({"key": key, "realtime": {"session": "s"}}), partition=partition)
        producer.flush()
        return keys

    commands = [["coordinator", job, "--listen", address] for address in ADDRESSES] + [
        ["worker", *JOIN, "--slots", "1"]
    ] * 2
    processes = [subprocess.Popen([str(PROGRAM), *words], stderr=subprocess.DEVNULL) for words in commands]
    try:
        await_true(lambda: (status := ask("status")).get("workers") == 2 and status["standbys"])
        before = send()
        await_true(lambda: shows(before))
        time.sleep(random.uniform(0, 1))
        [busy] = [
            int(worker["name"].rpartition("/")[2]) for worker in ask("workers")["workers"] if worker["partitions"]
        ]
        [worker] = [process for process in processes if process.pid == busy]
        leader = processes[ADDRESSES.index(ask("status")["leader"])]
        send()
        time.sleep(random.uniform(0, 1))
        (worker if victim == "worker" else leader).send_signal(fault)
        started, after = time.monotonic(), send()
        await_true(lambda: shows(after))
        return time.monotonic() - started
    finally:
        for process in processes:
            process.kill()
            process.wait()


def report(rounds: int) -> None:
    print(f"{'recovery, s':40}{'median':>10}{'worst':>10}")
    for make_sink in (files, table):
        for victim in ("worker", "leader"):
            for name, fault in FAULTS.items():
                figures = []
                for _ in range(rounds):
                    topic = new_topic(f"recovery-{uuid.uuid4().hex[:8]}", PARTITIONS)
                    with tempfile.TemporaryDirectory(dir=CACHE) as folder, make_sink(topic, Path(folder)) as sink:
                        figures.append(seconds_after(victim, fault, topic, sink))
                title = f"{make_sink.__name__}: a {name} {victim}"
                print(f"{title:40}{statistics.median(figures):>10.2f}{max(figures):>10.2f}", flush=True)
