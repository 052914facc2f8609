"""How JSON becomes rows, and what becomes a dead letter."""

import base64
import datetime as dt
import json
import random
from decimal import Decimal

import pytest
from broker import wait_for


def test_every_type_reads_back(kafka, new_job):
    columns = {
        "BOOLEAN": (True, True),
        "TINYINT": (-128, -128),
        "SMALLINT": ("300", 300),
        "INT": (1e3, 1000),
        "BIGINT": (2**63 - 1, 2**63 - 1),
        "FLOAT": (0.5, 0.5),
        "DOUBLE": ("-Infinity", float("-inf")),
        "DECIMAL(38,2)": ("9" * 36 + ".99", Decimal("9" * 36 + ".99")),
        "STRING": ({"a": [1, None]}, '{"a": [1, null]}'),
        "VARCHAR(2)": ("臺北", "臺北"),
        "BINARY": ("AP8=", b"\x00\xff"),
        "DATE": ("2026-02-28", dt.date(2026, 2, 28)),
        "TIMESTAMP": ("2026-01-01T08:00:00.123456+08:00", dt.datetime(2026, 1, 1, 0, 0, 0, 123456, dt.UTC)),
        "TIMESTAMP_NTZ": ("2026-01-01 08:00", dt.datetime(2026, 1, 1, 8)),
        "ARRAY<ARRAY<INT>>": ([[1], [], None, [None]], [[1], [], None, [None]]),
        "MAP<STRING, STRUCT<a: INT, b: STRING>>": ({"k": {"b": "x"}}, {"k": {"a": None, "b": "x"}}),
    }
    schema = ", ".join(f"c{i} {kind}" for i, kind in enumerate(columns))
    record = {f"c{i}": sent for i, (sent, _) in enumerate(columns.values())}
    respelled = "\ufeff" + json.dumps({name.upper(): value for name, value in reversed(record.items())}) + "\r\n"
    topic = kafka.topic().send([record, {"c0": None}, respelled])
    job = new_job(topic, source={"schema": schema})
    job.run()
    row = tuple(read for _, read in columns.values())
    assert job.select() == [row, (None,) * len(columns), row]


def random_type(rng, depth):
    """Returns its DDL, and a function that makes a value of it."""
    kind = rng.choice(["BIGINT", "STRING", "DOUBLE", "BOOLEAN"] + ["ARRAY", "MAP", "STRUCT"] * (2 if depth else 0))
    members = [random_type(rng, depth - 1) for _ in range({"ARRAY": 1, "MAP": 1, "STRUCT": 3}.get(kind, 0))]

    def text():
        return "".join(rng.choices('ab "\\/\n\t\x01é北😀', k=rng.randrange(40)))

    ddl, make = {
        "BIGINT": (kind, lambda: rng.randrange(-(2**63), 2**63)),
        "STRING": (kind, text),
        "DOUBLE": (kind, lambda: rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 30)),
        "BOOLEAN": (kind, lambda: rng.random() < 0.5),
        "ARRAY": ("ARRAY<{}>", lambda: [members[0][1]() for _ in range(rng.randrange(4))]),
        "MAP": ("MAP<STRING, {}>", lambda: {text(): members[0][1]() for _ in range(rng.randrange(4))}),
        "STRUCT": (
            "STRUCT<x: {}, y: {}, z: {}>",
            lambda: {"xyz"[i]: members[i][1]() for i in rng.sample(range(3), 3)},
        ),
    }[kind]
    return ddl.format(*(member[0] for member in members)), lambda: None if rng.random() < 0.15 else make()


@pytest.mark.parametrize("seed", range(4))
def test_random_records_read_back_among_damaged_ones(kafka, new_job, seed):
    rng = random.Random(seed)
    types = [random_type(rng, 3) for _ in range(4)]
    records = [{f"c{i}": make() for i, (_, make) in enumerate(types)} | {"seq": n, "p": n % 40} for n in range(1500)]
    texts = [json.dumps(record, ensure_ascii=rng.random() < 0.5) for record in records]
    damaged = {n: texts[n][: rng.randrange(len(texts[n]))] for n in range(0, 1500, 7)}
    topic = kafka.topic().send(damaged.get(n, text) for n, text in enumerate(texts))
    schema = ", ".join(f"c{i} {ddl}" for i, (ddl, _) in enumerate(types)) + ", seq INT, p INT"
    job = new_job(topic, source={"schema": schema}, sink={"partition_by": "p={p}"})
    job.run()
    assert job.select("* REPLACE (p::INT AS p)", "ORDER BY seq") == [
        tuple(record.values()) for record in records if record["seq"] not in damaged
    ]
    assert {letter["offset"]: letter["value"] for letter in job.dead_letters()} == damaged


def test_declared_types_win_and_nothing_is_truncated(kafka, new_job):
    job = new_job(kafka.topic().send({"seq": value} for value in (1, True, [1], 1.5, 2**63)))
    job.run()
    assert job.numbers() == [1]
    letters = job.dead_letters()
    assert [letter["offset"] for letter in letters] == [1, 2, 3, 4]
    assert all("'seq' is BIGINT" in letter["reason"] for letter in letters)


def test_a_dead_letter_has_its_bytes_origin_and_reason_once_despite_a_crash(kafka, new_job):
    topic = kafka.topic(2).send_numbers([0], partition=1)
    topic.send(['{"seq":"x"}'], partition=1, key=b"\xff", headers=[("trace", b"7"), ("none", None)], timestamp=5000)
    topic.send_numbers(range(2, 5000), partition=1)
    job = new_job(topic)
    # The attempt writes its letter and then fails, again and again, until the process is killed.
    job.edit(sink={"compression": "none"})
    crashing = job.start(prefix=["prlimit", "--fsize=20000"])
    wait_for(lambda: f"{job.name}.dead-letters" in kafka.topic_names())
    kafka.read(f"{job.name}.dead-letters", at_least=2)
    crashing.kill()
    assert job.dead_letters() == []
    job.run()
    assert job.numbers() == [0, *range(2, 5000)]
    assert job.dead_letters() == [
        {
            "topic": topic.name,
            "partition": 1,
            "offset": 1,
            "timestamp": 5000,
            "reason": "the field 'seq' is BIGINT, and \"x\" does not fit: it is no number",
            "key_base64": "/w==",
            "value": '{"seq":"x"}',
            "headers": [{"key": "trace", "value": "7"}, {"key": "none", "value": None}],
        }
    ]


def test_limits_of_size_and_depth(kafka, new_job):
    def padded(seq, size):
        return f'{{"seq":{seq},"s":"'.ljust(size - 2, "x") + '"}'

    def nested(seq, levels):
        return f'{{"seq":{seq},"s":{"[" * (levels - 1)}{"]" * (levels - 1)}}}'

    noise = random.Random(1).randbytes(3_000_000)
    values = [padded(0, 2**24), padded(1, 2**24 + 1), nested(2, 64), nested(3, 65), nested(4, 1_000_000), noise]
    topic = kafka.topic().send(values, key=b"k", headers=[("h", b"v")])
    job = new_job(topic, source={"schema": "seq BIGINT, s STRING"})
    job.run()
    assert job.numbers() == [0, 2]
    too_large, too_deep, far_too_deep, binary = job.dead_letters()
    assert "16 MB" in too_large["reason"]
    assert (too_large["value"] == values[1], too_large["key"], len(too_large["headers"])) == (True, "k", 1)
    assert "64 levels" in too_deep["reason"]
    assert "64 levels" in far_too_deep["reason"]
    assert base64.b64decode(binary["value_base64"]) == noise


def test_tombstones_are_counted_and_differ_from_empty_values(kafka, new_job):
    job = new_job(kafka.topic().send([{"seq": 1}, None, b""], key=b"k"))
    job.run()
    status = job.status()
    assert [status[count] for count in ("records", "rows", "tombstones", "dead_letters")] == [3, 1, 1, 1]
    assert [letter["value"] for letter in job.dead_letters()] == [""]


@pytest.mark.parametrize(("unit", "number"), [("s", 1767225600.5), (None, 1767225600500), ("ns", 1767225600500000000)])
def test_the_unit_of_epoch_numbers_is_declared(kafka, new_job, unit, number):
    topic = kafka.topic().send([{"ts": number}, {"ts": 1767225600500000}])
    job = new_job(topic, source={"schema": "ts TIMESTAMP", "timestamp_unit": unit})
    job.run()
    assert job.select("epoch_ms(ts), typeof(ts)") == [(1767225600500, "TIMESTAMP WITH TIME ZONE")]
    assert 'timestamp_unit = "us"' in job.dead_letters()[0]["reason"]


def test_a_time_without_any_zone_is_not_guessed(kafka, new_job):
    job = new_job(kafka.topic().send([{"ts": "2026-01-01 08:00:00"}]), source={"schema": "ts TIMESTAMP"})
    job.run()
    assert "set timezone" in job.dead_letters()[0]["reason"]


@pytest.mark.parametrize("policy", ["ignore", "keep", "reject"])
def test_unknown_fields(kafka, new_job, policy):
    topic = kafka.topic().send([{"seq": 0}, {"seq": 1, "new": {"a": [1]}, "s": {"x": 1, "y": "z"}}])
    job = new_job(topic, source={"schema": "seq BIGINT, s STRUCT<x: INT>", "unknown_fields": policy})
    job.run()
    if policy == "reject":
        assert job.numbers() == [0]
        assert "'new' is not in the schema" in job.dead_letters()[0]["reason"]
        return
    assert job.numbers() == [0, 1]
    assert job.status()["unknown_fields"] == {"new": 1, "s.y": 1}
    if policy == "keep":
        assert [rest and json.loads(rest) for (rest,) in job.select("_rest")] == [None, {"new": {"a": [1]}, "s.y": "z"}]


def test_a_wrong_schema_stops_a_new_job_before_it_commits(kafka, new_job):
    topic = kafka.topic().send({"id": i} for i in range(25))
    job = new_job(topic)
    log = job.run(code=3)
    assert "first 20 records are all bad" in log
    assert "none of the schema's fields" in log
    assert (job.committed(), job.dead_letters(), job.status()["state"]) == ([0], [], "stopped")
    job.edit(source={"schema": "id BIGINT"}).run()
    assert (job.select("count(*)"), job.dead_letters()) == ([(25,)], [])


def test_mostly_bad_records_stop_a_job_unless_max_bad_allows_them(kafka, new_job):
    topic = kafka.topic().send_numbers(range(100))
    job = new_job(topic)
    job.run()
    topic.send({"seq": "x" if i % 5 < 3 else 100 + i} for i in range(2000))
    assert "max_bad" in job.run(code=3)
    assert job.committed() == [100]
    job.edit(source={"max_bad": "70%"}).run()
    assert (len(job.numbers()), len(job.dead_letters())) == (900, 1200)
