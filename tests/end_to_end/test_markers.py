"""`_SUCCESS`: when a time directory is complete, and what its marker says."""

import datetime as dt
import json
import shutil
import time

import pytest
from broker import wait_for

SOURCE = {"schema": "seq BIGINT, ts TIMESTAMP, city STRING"}
BY_HOUR = {"partition_by": "dt={ts:%Y%m%d}/hour={ts:%H}", "timezone": "UTC"}
NINE, TEN = "dt=20260131/hour=09", "dt=20260131/hour=10"


def at(*times):
    return [{"seq": n, "ts": f"2026-01-31T{time}:00Z", "city": "ab"[n % 2]} for n, time in enumerate(times)]


def marked(job):
    return sorted(str(path.parent.relative_to(job.out)) for path in job.out.rglob("_SUCCESS"))


def test_a_marker_holds_rows_and_offsets_and_later_says_that_rows_came_late(kafka, new_job, store):
    topic = kafka.topic(2).send(at("09:00", "09:59", "10:00"), partition=0)
    job = new_job(topic, store, source=SOURCE, sink=BY_HOUR)
    job.run()
    first = job.marker(NINE)
    assert (first["job"], first["rows"], first["late_rows"]) == (job.name, 2, 0)
    assert first["offsets"] == [{"topic": topic.name, "partition": 0, "begin": 0, "end": 3}]
    ten = job.marker(TEN)
    for late_rows in (1, 2):
        topic.send(at("09:30"), partition=1)
        job.run()
        assert (job.marker(NINE)["rows"], job.marker(NINE)["late_rows"]) == (2 + late_rows, late_rows)
    assert [(each["begin"], each["end"]) for each in job.marker(NINE)["offsets"]] == [(0, 3), (0, 2)]
    assert job.marker(TEN) == ten
    assert job.select("count(*)", "WHERE hour = '09'") == [(4,)]
    assert job.staged() == []


def test_a_directory_waits_for_its_span_and_its_grace_and_an_idle_partition_does_not_hold_it(kafka, new_job):
    sink = {"partition_by": "t={ts:%Y%m%d%H%M%S}", "timezone": "Asia/Shanghai", "grace": "3s"}
    job = new_job(kafka.topic(2), source=SOURCE, trigger={"interval": "100ms"}, sink=sink)
    job.start().wait_for_log("leading")
    second = int(time.time())
    job.topic.send([{"seq": 0, "ts": second * 1000}, {"seq": 1, "ts": "2099-01-01T00:00:00Z"}], partition=0)
    [directory] = wait_for(lambda: marked(job))
    assert time.time() >= second + 1 + 3
    assert directory == dt.datetime.fromtimestamp(second + 8 * 3600, dt.UTC).strftime("t=%Y%m%d%H%M%S")


@pytest.mark.parametrize("stray", ["2099-01-01T00:00:00Z", "2026-02-01T00:00:00Z"])
def test_a_backlog_completes_hours_as_its_slowest_partition_passes_them(kafka, new_job, stray):
    topic = kafka.topic(2).send(at("09:00", *["12:00"] * 50), partition=0)
    topic.send([*at("09:00"), {"ts": stray}, *at(*["09:05"] * 30, *["10:05"] * 8, *["11:30"] * 40)], partition=1)
    job = new_job(topic, source=SOURCE, trigger={"max_offsets": 4}, sink=BY_HOUR)
    job.run()
    nine = job.marker(NINE)
    assert (nine["rows"], nine["late_rows"]) == (32, 0)
    assert 40 < nine["offsets"][1]["end"] < 80
    assert [job.marker(directory)["late_rows"] for directory in marked(job)] == [0] * (4 if "2099" in stray else 5)


@pytest.mark.parametrize(
    ("layout", "directories"),
    [
        ("dt={ts:%F}/city={city}", ["dt=2026-01-31"]),
        ("city={city}/m={ts:%Y%m}", ["city=a/m=202601", "city=b/m=202601"]),
        ("hour={ts:%H}", []),
        ("city={city}", []),
    ],
)
def test_markers_stand_at_the_level_that_holds_one_span_of_time(kafka, new_job, layout, directories):
    topic = kafka.topic().send([*at("09:00", "10:00"), {"seq": 2, "city": "a"}])
    job = new_job(topic, source=SOURCE, sink=BY_HOUR | {"partition_by": layout})
    job.run()
    assert marked(job) == directories


def test_late_rows_leave_the_files_of_a_complete_directory_alone(kafka, new_job):
    job = new_job(
        kafka.topic().send(at("09:00")), source=SOURCE, sink=BY_HOUR | {"format": "csv", "append_until": "1MB"}
    )
    for _ in range(3):
        job.run()
        job.topic.send(at("09:01"))
    assert [len(path.read_text().splitlines()) for path in job.files()] == [1, 1, 1]


def test_jobs_that_share_a_directory_each_keep_their_count(kafka, new_job, tmp_path):
    sink = BY_HOUR | {"path": f"file:{tmp_path}/out-both"}
    first, second = (new_job(kafka.topic().send(at(*["09:00"] * n)), source=SOURCE, sink=sink) for n in (10, 3))
    first.run()
    second.run()
    first.topic.send(at("09:01"))
    first.run()
    marker = json.loads((tmp_path / "out-both" / NINE / "_SUCCESS").read_text())
    counts = [(each["job"], each["rows"], each["late_rows"]) for each in (marker, *marker["other_jobs"])]
    assert counts == [(first.name, 11, 1), (second.name, 3, 0)]


def test_a_job_that_starts_over_counts_from_nothing(kafka, new_job):
    job = new_job(kafka.topic().send(at("09:00")), source=SOURCE, sink=BY_HOUR | {"grace": "36500d"})
    job.run()
    shutil.rmtree(job.out)
    job.call("offsets", "set", "earliest")
    job.edit(sink={"grace": None}).run()
    assert job.marker(NINE)["rows"] == 1


def test_a_marker_that_cannot_be_written_holds_back_no_data_and_no_other(kafka, new_job):
    job = new_job(kafka.topic().send(at("09:00")), source=SOURCE, sink=BY_HOUR | {"grace": "36500d"})
    job.run()
    (job.out / NINE / "_SUCCESS").mkdir()
    job.edit(sink={"grace": None}).start()
    wait_for(lambda: "_SUCCESS" in (job.status()["reason"] or ""))
    job.topic.send(at("09:01", "10:00"))
    wait_for(lambda: len(job.numbers()) == 3)
    assert wait_for(lambda: job.marker(TEN))["rows"] == 1
    (job.out / NINE / "_SUCCESS").rmdir()
    assert wait_for(lambda: job.marker(NINE))["rows"] == 2
