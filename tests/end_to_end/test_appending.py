"""`append_until`: small epochs make few files."""

import random
import time

import pytest

TEXT = {"format": "text", "schema": None}
on_stores_that_append = pytest.mark.parametrize("store", ["local", "hdfs"], indirect=True)


@on_stores_that_append
def test_a_file_grows_over_epochs_and_restarts_until_it_is_large(kafka, new_job, store):
    lines = [f"line {n:04}" for n in range(80)]
    job = new_job(kafka.topic().send(lines[:40]), store, source=TEXT, trigger={"max_offsets": 5})
    job.edit(sink={"format": "text", "append_until": "300B"}).run()
    job.topic.send(lines[40:])
    job.run()
    assert sorted(job.lines()) == lines
    assert sorted(path.stat().st_size for path in job.files()) == [200, 300, 300]
    assert job.staged() == []


@on_stores_that_append
@pytest.mark.parametrize("compression", ["gzip", "zstd"])
def test_compressed_pieces_read_back_as_one_file(kafka, new_job, store, compression):
    sink = {"format": "jsonl", "append_until": "1MB", "compression": compression}
    job = new_job(kafka.topic().send_numbers(range(30)), store, trigger={"max_offsets": 10}, sink=sink)
    job.run()
    assert len(job.files()) == 1
    assert job.numbers() == list(range(30))


def test_a_file_that_has_changed_or_has_other_columns_is_not_extended(kafka, new_job):
    job = new_job(kafka.topic().send_numbers([0]), sink={"format": "csv", "append_until": "1MB"})
    job.run()
    job.files()[0].write_text("0\nby hand\n")
    job.topic.send_numbers([1])
    job.run()
    job.topic.send_numbers([2])
    job.edit(source={"schema": "seq BIGINT, more INT"}).run()
    assert [path.read_text() for path in job.files()] == ["0\nby hand\n", "1\n", "2,\n"]


def test_a_file_keeps_its_rights_as_it_grows(kafka, new_job):
    job = new_job(kafka.topic().send_numbers([0]), sink={"format": "csv", "append_until": "1MB"})
    job.run()
    job.files()[0].chmod(0o600)
    job.topic.send_numbers([1])
    job.run()
    assert [(path.read_text(), path.stat().st_mode & 0o777) for path in job.files()] == [("0\n1\n", 0o600)]


def test_a_large_file_is_not_copied_for_a_few_bytes(kafka, new_job):
    job = new_job(kafka.topic().send(["x" * 999] * 6000), source=TEXT, sink={"format": "text", "append_until": "128MB"})
    job.run("--slots", "1")
    for count in (100, 1, 1):
        job.topic.send(["x" * 999] * count)
        job.run()
    assert sorted(path.stat().st_size for path in job.files()) == [2000, 6_100_000]


def test_a_directory_with_a_comma_gets_whole_files_on_hdfs(kafka, hdfs, new_job):
    topic = kafka.topic().send({"seq": n, "k": "a,b" if n % 2 else "a b:c"} for n in range(6))
    sink = {"format": "jsonl", "append_until": "1MB", "partition_by": "k={k}"}
    job = new_job(topic, hdfs, source={"schema": "seq BIGINT, k STRING"}, trigger={"max_offsets": 2}, sink=sink)
    job.run()
    assert [path.parent.name for path in job.files()] == ["k=a b%3Ac"] + ["k=a,b"] * 3
    assert job.numbers() == list(range(6))


@pytest.mark.long
def test_lines_trickle_into_hdfs_and_spark_reads_each_once_from_one_file_an_hour(kafka, hdfs, metastore, new_job):
    rng, table = random.Random(1), metastore.table("dw")
    layout = {"partition_by": "dt={_timestamp:%Y%m%d}/hour={_timestamp:%H}", "timezone": "UTC", "grace": "1d"}
    job = new_job(
        kafka.topic(3), hdfs, source=TEXT, sink={"format": "text", "append_until": "128MB"} | layout | table.sink
    )
    first_hour, sent = int(time.time()) // 3600 - 3, []
    for life in range(6):
        process = job.start().wait_for_log("leading")
        for _ in range(20):
            lines = [f"line {len(sent) + n} \x01 \\N" for n in range(rng.randint(1, 9))]
            job.topic.send(lines, timestamp=(first_hour + min(2, len(sent) // 180)) * 3_600_000)
            sent += lines
            time.sleep(0.3)
        process.kill() if life % 2 else process.stop()
    job.run()
    print("epochs:", job.status()["epoch"], "lines:", len(sent))
    assert job.status()["epoch"] > 30
    lines, files = metastore.spark_sql(
        job.folder,
        [
            f"SELECT value FROM {table.name}",
            f"SELECT count(DISTINCT f) FROM (SELECT dt, hour, input_file_name() f FROM {table.name}) GROUP BY dt, hour",
        ],
    )
    assert sorted(lines) == sorted([line] for line in sent)
    assert files == [[1]] * 3
