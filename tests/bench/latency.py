"""What is not throughput: how soon a job starts, is back after a crash and shows a record, and its cost while idle."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import tables
from confluent_kafka import Producer
from runners import PROGRAM, job_file
from topics import BROKERS, CACHE, filled_topic, new_topic

IDLE_SECONDS = 10
LIVE_RECORDS = 2000


def start_until(job: str, text: str) -> subprocess.Popen[str]:
    process = subprocess.Popen([PROGRAM, "run", job], stderr=subprocess.PIPE, text=True)
    if process.stderr is None or not any(text in line for line in process.stderr):
        raise SystemExit(f"bench: the job ended with {process.wait()}")
    return process


def cpu_seconds(process: subprocess.Popen[str]) -> float:
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def new_job_seconds(folder: Path) -> float:
    job = job_file("parquet", filled_topic(1000, 8, 1).name, folder / "new")
    started = time.monotonic()
    subprocess.run([PROGRAM, "run", job, "--until-end"], check=True, capture_output=True)
    return time.monotonic() - started


def restart_seconds(folder: Path) -> float:
    job = job_file("parquet", filled_topic(1_000_000, 8, 1).name, folder / "restart", "[trigger]\nmax_offsets = 1000")
    with start_until(job, "published") as process:
        process.kill()
    started = time.monotonic()
    # The first publication may only finish the dead process's epoch.
    with start_until(job, "joined") as process:
        next(line for line in process.stderr or [] if "published" in line)
        next(line for line in process.stderr or [] if "published" in line)
        seconds = time.monotonic() - started
        process.terminate()
    return seconds


def idle_percent(folder: Path, interval: str) -> float:
    job = job_file("parquet", filled_topic(1000, 8, 1).name, folder / interval, f'[trigger]\ninterval = "{interval}"')
    with start_until(job, "published") as process:
        time.sleep(3)
        before = cpu_seconds(process)
        time.sleep(IDLE_SECONDS)
        used = cpu_seconds(process) - before
        process.terminate()
    return 100 * used / IDLE_SECONDS


def produce_to_read_ms(folder: Path, runner: str) -> float:
    """The 99th percentile, at a hundred records a second. A reader polls for all that it has not seen yet."""
    topic, producer = new_topic(f"live-{folder.name}", 8), Producer({"bootstrap.servers": BROKERS, "linger.ms": 0})
    waiting: dict[str, float] = {}
    delays: list[float] = []
    with tables.new_table() as table, tables.connection() as hbase:
        job = job_file("hbase", topic, folder / table, '[trigger]\ninterval = "100ms"', tables.URLS[runner])
        with start_until(job, "joined") as process:
            started, sent = time.monotonic(), 0
            while sent < LIVE_RECORDS or waiting:
                if time.monotonic() > started + LIVE_RECORDS / 100 + 30:
                    raise SystemExit(f"bench: {len(waiting)} records did not arrive")
                while sent < min(LIVE_RECORDS, (time.monotonic() - started) * 100):
                    key, sent = f"{sent * 40503 % 65536:04x}", sent + 1
                    waiting[key] = time.monotonic()
                    producer.produce(topic, json.dumps({"key": key, "realtime": {"session": "s"}}), key)
                for key, value in zip(list(waiting), tables.sessions(hbase, table, list(waiting)), strict=True):
                    delays += [time.monotonic() - waiting.pop(key)] if value else []
                time.sleep(0.01)
            process.terminate()
    producer.flush()
    return 1000 * statistics.quantiles(delays, n=100)[98]


def report(rounds: int) -> None:
    measures: dict[str, Callable[[Path], float]] = {
        "a new job drains 1,000 records, s": new_job_seconds,
        "from kill -9 to new files, s": restart_seconds,
        "idle at interval 60s, % of a core": lambda folder: idle_percent(folder, "60s"),
        "idle at interval 1s, % of a core": lambda folder: idle_percent(folder, "1s"),
        "idle at interval 100ms, % of a core": lambda folder: idle_percent(folder, "100ms"),
        "Kafka to HBase, 99th percentile, ms": lambda folder: produce_to_read_ms(folder, "penstock"),
        "the same through Thrift, ms": lambda folder: produce_to_read_ms(folder, "penstock_thrift"),
    }
    print(f"{'latency':40}{'median':>10}{'worst':>10}")
    for title, measure in measures.items():
        figures = []
        for _ in range(rounds):
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                figures.append(measure(Path(folder)))
        print(f"{title:40}{statistics.median(figures):>10.2f}{max(figures):>10.2f}", flush=True)
