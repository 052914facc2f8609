"""What the file sink writes, and where."""

import datetime as dt
import gzip
import json
import random
import time
from zoneinfo import ZoneInfo

import pytest
from broker import wait_for
from product import query

HOURLY = {"partition_by": "dt={ts:%Y%m%d}/hour={ts:%H}", "timezone": "UTC"}
TIMED = {"schema": "seq BIGINT, ts TIMESTAMP"}
TEXT = {"format": "text", "schema": None}
NEW_YEAR_MS = 1_767_225_600_000


def test_each_record_goes_to_its_own_hour(kafka, new_job):
    topic = kafka.topic(3).send({"seq": i, "ts": NEW_YEAR_MS + i % 3 * 3_600_000 + i} for i in range(3000))
    job = new_job(topic, source=TIMED, sink=HOURLY)
    job.run()
    assert job.directories() == [f"dt=20260101/hour=0{hour}" for hour in range(3)]
    assert job.select("seq, hour", "ORDER BY seq") == [(i, f"0{i % 3}") for i in range(3000)]
    assert len(job.files()) == 3, "a quiet job writes one file a directory"
    assert job.staged() == []
    assert kafka.group_offsets(job.name) == {0: 1000, 1: 1000, 2: 1000}


def test_a_later_run_adds_files_and_changes_none(kafka, new_job):
    topic = kafka.topic().send_numbers(range(10))
    job = new_job(topic)
    job.run()
    before = {path: path.read_bytes() for path in job.files()}
    job.run()
    assert job.files() == list(before)
    topic.send_numbers(range(10, 20))
    job.run()
    assert job.numbers() == list(range(20))
    assert {path: path.read_bytes() for path in before} == before


def test_epochs_without_rows_touch_nothing(kafka, new_job):
    topic = kafka.topic(2)
    job = new_job(topic)
    job.run()
    topic.send([None, None, "not JSON"])
    job.run()
    assert job.committed() == [2, 1]
    assert not job.out.exists()


def test_a_quiet_topic_is_flushed_by_the_trigger_once(kafka, new_job):
    topic = kafka.topic()
    job = new_job(topic, trigger={"interval": "1s"})
    process = job.start().wait_for_log("joined")
    topic.send_numbers(range(3))
    job.wait_for_numbers(range(3))
    process.kill()
    job.run()
    assert job.numbers() == [0, 1, 2]


@pytest.mark.parametrize("host_zone", ["UTC", "America/Los_Angeles"])
def test_the_jobs_zone_decides_the_directory(kafka, new_job, host_zone):
    half_past_midnight = dt.datetime(2026, 3, 1, 0, 30, tzinfo=ZoneInfo("Asia/Shanghai"))
    millis = int(half_past_midnight.timestamp() * 1000)
    topic = kafka.topic().send([{"seq": 0, "ts": millis}, {"seq": 1, "ts": "2026-03-01 00:30:00"}])
    job = new_job(topic, source=TIMED, sink=HOURLY | {"timezone": "Asia/Shanghai"})
    job.run(TZ=host_zone)
    assert job.directories() == ["dt=20260301/hour=00"]
    assert job.select("epoch_ms(ts)") == [(millis,), (millis,)]


def test_directories_follow_daylight_saving_as_python_does(kafka, new_job):
    rng, zone = random.Random(7), ZoneInfo("Australia/Lord_Howe")
    changes = [dt.datetime(2040, 3, 31, 15, tzinfo=dt.UTC), dt.datetime(2026, 10, 3, 15, 30, tzinfo=dt.UTC)]
    seconds = [int(rng.choice(changes).timestamp()) + rng.randrange(-9000, 9000) for _ in range(500)]
    topic = kafka.topic().send({"seq": i, "ts": second * 1000} for i, second in enumerate(seconds))
    job = new_job(topic, source=TIMED, sink=HOURLY | {"timezone": zone.key})
    job.run()
    expected = [(f"{dt.datetime.fromtimestamp(second, zone):%Y%m%d%H}",) for second in seconds]
    assert job.select("dt || hour", "ORDER BY seq") == expected


def test_partition_values_are_escaped_as_hive_does_and_stay_inside(kafka, new_job):
    cities = {
        "a/b": "a%2Fb",
        "../../up": "..%2F..%2Fup",
        "50%=x:y": "50%25%3Dx%3Ay",
        "São Paulo +1": "São Paulo +1",
        "tab\t{x}": "tab%09%7Bx}",
        "": "__HIVE_DEFAULT_PARTITION__",
        None: "__HIVE_DEFAULT_PARTITION__",
    }
    topic = kafka.topic().send({"seq": i, "City": city} for i, city in enumerate([*cities, "x" * 300]))
    job = new_job(topic, source={"schema": "seq BIGINT, City STRING"}, sink={"partition_by": "City={City}"})
    job.run()
    assert job.directories() == sorted({f"city={name}" for name in cities.values()})
    assert job.select("city", "WHERE seq < 5 ORDER BY seq") == [(city,) for city in list(cities)[:5]]
    assert query("SELECT name FROM parquet_schema(?)", str(job.files()[0]))[1:] == [("seq",)]
    assert ["too long" in letter["reason"] for letter in job.dead_letters()] == [True]


def test_directories_from_record_columns_and_now(kafka, new_job):
    topic = kafka.topic(2).send_numbers(range(4), timestamp=NEW_YEAR_MS)
    layout = "p=n{_partition}/day={_timestamp:%F}/seen={_now:%Y}"
    job = new_job(topic, sink={"partition_by": layout, "timezone": "UTC"})
    job.run()
    assert job.directories() == [f"p=n{p}/day=2026-01-01/seen={time.gmtime().tm_year}" for p in range(2)]
    assert query("SELECT name FROM parquet_schema(?)", str(job.files()[0]))[1:] == [("seq",)]


@pytest.mark.parametrize(
    ("compression", "codec"), [(None, "SNAPPY"), ("zstd", "ZSTD"), ("gzip", "GZIP"), ("none", "UNCOMPRESSED")]
)
def test_parquet_compression(kafka, new_job, compression, codec):
    job = new_job(kafka.topic().send_numbers(range(100)), sink={"compression": compression})
    job.run()
    assert query("SELECT compression FROM parquet_metadata(?)", str(job.files()[0])) == [(codec,)]
    assert job.numbers() == list(range(100))


@pytest.mark.parametrize(("compression", "suffix"), [(None, ".jsonl"), ("gzip", ".jsonl.gz"), ("zstd", ".jsonl.zst")])
def test_jsonl_compression(kafka, new_job, compression, suffix):
    job = new_job(kafka.topic().send_numbers(range(100)), sink={"format": "jsonl", "compression": compression})
    job.run()
    [path] = job.files()
    assert path.name.endswith(suffix)
    assert query("SELECT seq FROM read_json(?)", str(path)) == [(i,) for i in range(100)]


def test_jsonl_holds_every_type(kafka, new_job):
    schema = (
        "s STRING, d DECIMAL(12,9), f DOUBLE, n FLOAT, b BINARY, day DATE, ts TIMESTAMP, ntz TIMESTAMP_NTZ,"
        "a ARRAY<STRUCT<x: INT, y: BOOLEAN>>, m MAP<INT, ARRAY<STRING>>"
    )
    record = {
        "s": 'line\nbreak "quoted" \\ \x01 😀',
        "d": -0.000000012,
        "f": 2.0,
        "n": "NaN",
        "b": "AP8=",
        "day": "1969-12-31",
        "ts": "1969-12-31T23:59:59.999999Z",
        "ntz": "2026-01-01T08:00:00.250",
        "a": [{"x": 1, "y": None}, None],
        "m": {"7": ["p", None], "8": None},
    }
    job = new_job(kafka.topic().send([record]), source={"schema": schema}, sink={"format": "jsonl"})
    job.run()
    assert [json.loads(line) for line in job.files()[0].read_bytes().splitlines()] == [record]


def test_text_is_written_byte_for_byte_as_one_line(kafka, new_job):
    values = [b"plain", b"\xff\x00 raw", b"", b"ends\n", b"ends too\r\n", b"two\nrows", b"two\rrows", b"two\n\n", None]
    job = new_job(kafka.topic().send(values), source=TEXT, sink={"format": "text", "compression": "gzip"})
    job.run()
    assert gzip.decompress(job.files()[0].read_bytes()) == b"plain\n\xff\x00 raw\n\nends\nends too\n"
    assert [letter["value"] for letter in job.dead_letters()] == ["two\nrows", "two\rrows", "two\n\n"]


def test_text_that_is_not_utf8_stays_out_of_parquet(kafka, new_job):
    job = new_job(kafka.topic().send([b"good", b"\xff"]), source=TEXT)
    job.run()
    assert job.select() == [("good",)]
    assert [letter["value_base64"] for letter in job.dead_letters()] == ["/w=="]


def test_record_columns_are_written_when_selected(kafka, new_job):
    topic = kafka.topic(2)
    topic.send([{"seq": 5}], partition=1, key=b"\x00k", headers=[("h", b"1"), ("h", None)], timestamp=NEW_YEAR_MS)
    selected = ["_topic", "_partition", "_offset AS kafka_offset", "_key", "_headers", "*", "_timestamp"]
    job = new_job(topic, transform={"select": selected})
    job.run()
    headers = [{"key": "h", "value": b"1"}, {"key": "h", "value": None}]
    assert job.select("* REPLACE (epoch_ms(_timestamp) AS _timestamp)") == [
        (topic.name, 1, 0, b"\x00k", headers, 5, NEW_YEAR_MS)
    ]
    assert job.select("kafka_offset") == [(0,)]


@pytest.mark.parametrize("format", ["text", "parquet"])
def test_files_roll_at_128_mb(kafka, new_job, format):
    rng = random.Random(1)
    topic = kafka.topic().send(f"{i} {rng.randbytes(50_000).hex()}" for i in range(1500))
    job = new_job(topic, source=TEXT, sink={"format": format, "compression": "none"})
    job.run("--slots", "1")
    sizes = [path.stat().st_size for path in job.files()]
    assert max(sizes) <= 128 * 2**20
    assert len(sizes) >= 2
    if format == "parquet":
        assert job.select("count(*), count(DISTINCT value[:5])") == [(1500, 1500)]
    else:
        assert sorted(int(line[:5].split()[0]) for path in job.files() for line in path.open()) == list(range(1500))
    kafka.delete_topic(topic.name)


def test_a_sink_that_cannot_be_written_slows_the_job_and_says_so(kafka, new_job):
    topic = kafka.topic().send_numbers(range(5))
    job = new_job(topic, sink={"partition_by": "p={_partition}"})
    job.out.mkdir()
    for obstacle in ("_staging", "p=0"):
        (job.out / obstacle).touch()
    process = job.start()
    wait_for(lambda: "_staging" in (job.status()["reason"] or ""))
    assert (job.status()["state"], job.committed()) == ("waiting", [0])
    (job.out / "_staging").unlink()
    wait_for(lambda: "p=0" in (job.status()["reason"] or ""))
    assert kafka.group_offsets(job.name) == {}, "readers see nothing yet"
    (job.out / "p=0").unlink()
    job.wait_for_numbers(range(5))
    wait_for(lambda: job.status()["state"] == "caught up")
    process.stop()


def test_a_write_that_fails_midway_leaves_nothing_behind(kafka, new_job):
    topic = kafka.topic().send_numbers(range(300_000))
    job = new_job(topic, sink={"compression": "none"})
    process = job.start(prefix=["prlimit", "--fsize=1000000"]).wait_for_log("File too large")
    process.stop()
    # The drain may have cut an attempt so short that it fitted.
    assert (len(job.numbers()), job.staged()) == (job.status()["rows"], [])
    job.run()
    assert job.numbers() == list(range(300_000))
