"""Topics of click events, and the digests that tell whether a runner wrote exactly those."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import duckdb
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ["BENCH_CACHE"])
SHIFT = int(os.environ["PORT_SHIFT"])
BROKERS = f"127.0.0.1:{9092 + SHIFT}"

ROWS_DIGEST = (
    "count(*), sum(hash(seq, id, key, {millis}, event, url, agent, city, round(amount, 2), mobile,"
    " list_sort(map_entries(realtime))))::VARCHAR"
)
LINES_DIGEST = "count(*), sum(hash(line))::VARCHAR"
AS_LINES = "delim = '\t', quote = '', escape = '', header = false, auto_detect = false, hive_partitioning = false"
EVENT_SHAPE = {
    **dict.fromkeys(["seq", "id", "ts"], "BIGINT"),
    **dict.fromkeys(["key", "event", "url", "agent", "city"], "VARCHAR"),
    "amount": "DOUBLE",
    "mobile": "BOOLEAN",
    "realtime": "MAP(VARCHAR, VARCHAR)",
}


@dataclass
class Topic:
    name: str
    records: int
    partitions: int
    digests: dict[str, str]


def digest(query: str, *parameters: object) -> str:
    return str(duckdb.execute(query, list(parameters)).fetchone())


def digest_of_files(workload: str, files: list[str]) -> str:
    if workload == "text":
        return digest(f"SELECT {LINES_DIGEST} FROM read_csv(?, {AS_LINES}, columns = {{'line': 'VARCHAR'}})", files)
    return digest(f"SELECT {ROWS_DIGEST.format(millis='epoch_ms(ts)')} FROM read_parquet(?)", files)


def send(topic: str, events: Path) -> None:
    settings = {"compression.type": "lz4", "linger.ms": "50", "enable.idempotence": "true", "log_level": "3"}
    producer = Producer({"bootstrap.servers": BROKERS, **settings})
    with events.open("rb") as lines:
        for number, line in enumerate(lines):
            key, value = line[:-1].split(b"\t")
            producer.produce(topic, value, key)
            if number % 50_000 == 0:
                producer.flush()
    producer.flush()


def new_topic(name: str, partitions: int) -> str:
    admin = AdminClient({"bootstrap.servers": BROKERS})
    admin.create_topics([NewTopic(name, partitions, config={"retention.ms": "-1"})])[name].result()
    return name


def filled_topic(records: int, partitions: int, seed: int) -> Topic:
    """It is filled once, and kept for later runs."""
    name = f"race-{seed}-{records}-{partitions}"
    known = CACHE / f"{name}.{SHIFT}.json"
    admin = AdminClient({"bootstrap.servers": BROKERS})
    if name in admin.list_topics(timeout=30).topics:
        if known.exists():
            return Topic(name, records, partitions, json.loads(known.read_text()))
        admin.delete_topics([name])[name].result()  # It was left half filled.
    known.unlink(missing_ok=True)
    new_topic(name, partitions)
    with tempfile.NamedTemporaryFile(dir=CACHE) as events:
        generate = [sys.executable, str(HERE / "events.py"), str(records), "--seed", str(seed)]
        subprocess.run(generate, stdout=events, check=True)
        send(name, Path(events.name))
        lines = f"read_csv('{events.name}', {AS_LINES}, columns = {{'k': 'VARCHAR', 'line': 'VARCHAR'}})"
        rows = f"(SELECT unnest(json_transform(line, '{json.dumps(EVENT_SHAPE)}')) FROM {lines})"
        digests = {
            "text": digest(f"SELECT {LINES_DIGEST} FROM {lines}"),
            "parquet": digest(f"SELECT {ROWS_DIGEST.format(millis='ts')} FROM {rows}"),
            # The last session of one row in two hundred.
            "hbase": json.dumps(
                duckdb.execute(
                    f"SELECT key, arg_max(realtime['session'], seq) FROM {rows} WHERE hash(key) % 200 = 0 GROUP BY key"
                ).fetchall()
            ),
        }
    known.write_text(json.dumps(digests))
    return Topic(name, records, partitions, digests)
