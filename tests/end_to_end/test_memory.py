"""--memory holds, whatever the shape of the backlog."""

import collections
import random

import pytest

SMALL = ["--slots", "2", "--memory", "256MB"]
PADDED = {"schema": "seq BIGINT, shard INT, pad STRING"}


def records(count, size, shards=1, is_compressible=False):
    rng = random.Random(count)
    for seq in range(count):
        pad = "x" * size if is_compressible else rng.randbytes(size // 2).hex()
        yield f'{{"seq":{seq},"shard":{rng.randrange(shards)},"pad":"{pad}"}}'


def check(job, count, limits=SMALL, megabytes=256):
    assert job.peak_megabytes(*limits) <= megabytes
    assert job.select("count(*), count(DISTINCT seq)") == [(count, count)]
    job.topic.broker.delete_topic(job.topic.name)


def test_rows_scattered_over_thousands_of_directories_make_few_files(kafka, new_job):
    topic = kafka.topic(8).send(records(400_000, 220, shards=5000))
    job = new_job(topic, source=PADDED, sink={"partition_by": "shard={shard}"})
    check(job, 400_000)
    files = collections.Counter(path.parent for path in job.files())
    assert len(files) == 5000
    assert max(files.values()) <= 4


def test_a_thousand_partitions(kafka, new_job):
    check(new_job(kafka.topic(1000).send(records(400_000, 1000)), source=PADDED), 400_000)


@pytest.mark.parametrize(
    ("count", "size", "codec"), [(1_000_000, 2, "zstd"), (100_000, 10_000, "zstd"), (600, 1_000_000, "lz4")]
)
def test_a_backlog_that_expands_many_times_over(kafka, new_job, count, size, codec):
    producer = kafka.producer(compression_type=codec, linger_ms=200)
    topic = kafka.topic(16).send(records(count, size, is_compressible=True), producer=producer)
    check(new_job(topic, source=PADDED), count)


def test_records_that_are_mostly_key(kafka, new_job):
    topic = kafka.topic(2).send_numbers(range(40_000), key=b"k" * 20_000)
    check(new_job(topic), 40_000)


@pytest.mark.parametrize("format", ["parquet", "orc"])
def test_a_wide_sparse_schema_over_many_directories(kafka, new_job, format):
    topic = kafka.topic(4).send({"seq": i, "shard": i % 50, f"c{i % 400}": i} for i in range(100_000))
    schema = "seq BIGINT, shard INT, " + ", ".join(f"c{i} BIGINT" for i in range(400))
    check(new_job(topic, source={"schema": schema}, sink={"partition_by": "shard={shard}", "format": format}), 100_000)


@pytest.mark.parametrize(
    ("store", "format"),
    [("local", "parquet"), ("hdfs", "parquet"), ("s3", "parquet"), ("local", "orc")],
    indirect=["store"],
)
def test_the_smallest_budget(kafka, new_job, store, format):
    topic = kafka.topic(4).send(records(300_000, 600, shards=20))
    job = new_job(topic, store, source=PADDED, sink={"partition_by": "shard={shard}", "format": format})
    assert "give at least 96 MB" in job.run("--memory", "95MB", code=2)
    check(job, 300_000, ["--memory", "96MB"], 96)


@pytest.mark.long
def test_as_many_directories_as_one_epoch_takes(kafka, new_job):
    topic = kafka.topic(8).send(records(600_000, 220, shards=19_000))
    job = new_job(topic, source=PADDED, sink={"partition_by": "shard={shard}"})
    check(job, 600_000)
    assert len(job.files()) <= 2 * 19_000


@pytest.mark.long
def test_a_backlog_of_gigabytes_commits_as_it_goes(kafka, new_job):
    topic = kafka.topic(64).send(records(3_000_000, 1000, shards=300))
    job = new_job(topic, source=PADDED, sink={"partition_by": "shard={shard}", "compression": "zstd"})
    assert job.peak_megabytes(*SMALL) <= 256
    assert job.status()["epoch"] > 1
    assert job.select("count(*), count(DISTINCT seq)") == [(3_000_000, 3_000_000)]


@pytest.mark.parametrize(
    ("count", "slots", "megabytes"), [(100_000, 1, 96), pytest.param(600_000, 2, 256, marks=pytest.mark.long)]
)
def test_a_backlog_of_distinct_rows_for_hbase(kafka, hbase, transport, table_job, count, slots, megabytes):
    padding = "x" * 1000
    values = (f'{{"key":"{number * 7919 % count:06}","realtime":{{"v":"{padding}"}}}}' for number in range(count))
    topic = kafka.topic(20).send(values, producer=kafka.producer(compression_type="lz4"))
    job = table_job(topic, hbase.table().create(), transport)
    assert job.peak_megabytes("--slots", str(slots), "--memory", f"{megabytes}MB") <= megabytes
    assert job.status()["rows"] == count
    keys_only = hbase.idl.TScan(filterString=b"KeyOnlyFilter()")
    assert len(hbase.call("getScannerResults", job.table.name.encode(), keys_only, 2 * count)) == count
