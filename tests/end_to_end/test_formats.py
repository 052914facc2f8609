"""ORC, CSV, Hive's text and INT96, read back by pyarrow, Python and DuckDB."""

import csv
import datetime as dt
import json
import random

import pyarrow.orc
import pytest
from product import query
from test_records import random_type


@pytest.mark.parametrize(("seed", "compression"), list(enumerate(["snappy", "gzip", "zstd", "none"])))
def test_random_records_read_back_from_orc_as_from_parquet(kafka, new_job, seed, compression):
    rng = random.Random(seed)
    types = [random_type(rng, 3) for _ in range(4)]
    topic = kafka.topic().send(
        {f"c{i}": make() for i, (_, make) in enumerate(types)} | {"seq": n, "p": n // 7 % 5} for n in range(1500)
    )
    source = {"schema": ", ".join(f"c{i} {ddl}" for i, (ddl, _) in enumerate(types)) + ", seq INT, p INT"}
    jobs = [
        new_job(topic, source=source, sink={"format": format, "compression": compression, "partition_by": "p={p}"})
        for format in ("orc", "parquet")
    ]
    for job in jobs:
        job.run()
    from_orc, from_parquet = (job.select("seq, c0, c1, c2, c3", "ORDER BY seq") for job in jobs)
    assert len(from_orc) == 1500
    assert from_orc == from_parquet


def test_orc_holds_the_time_of_day_in_the_jobs_zone(kafka, new_job):
    times = ["2026-01-31T16:30:00.123456Z", "1960-01-01T00:00:00.5+08:00", "1969-12-31T23:59:59.5+08:00"]
    job = new_job(kafka.topic().send({"ts": [time]} for time in times), source={"schema": "ts ARRAY<TIMESTAMP>"})
    assert "name the one that its readers use" in job.edit(sink={"format": "orc"}).run(code=2)
    job.edit(sink={"timezone": "Asia/Shanghai"}).run(TZ="America/Lima")
    read = (
        pyarrow.orc.ORCFile(job.files()[0]).read().cast(pyarrow.schema({"ts": pyarrow.list_(pyarrow.timestamp("us"))}))
    )
    assert read["ts"].to_pylist() == [
        [dt.datetime(2026, 2, 1, 0, 30, 0, 123456)],
        [dt.datetime(1960, 1, 1, 0, 0, 0, 500_000)],
    ]
    assert "last second of 1969" in job.dead_letters()[0]["reason"]


def test_int96_holds_the_same_instants(kafka, new_job):
    times = ["2026-01-31T16:30:00.123456Z", "1969-12-31T23:59:59.5Z", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]
    topic = kafka.topic().send({"ts": time} for time in times)
    job = new_job(topic, source={"schema": "ts TIMESTAMP"}, sink={"timestamps": "int96"})
    job.run()
    assert query("SELECT type FROM parquet_schema(?) WHERE name = 'ts'", str(job.files()[0])) == [("INT96",)]
    assert job.select("ts") == [(dt.datetime.fromisoformat(time[:-1]),) for time in times]


@pytest.mark.parametrize("separator", [None, "\t", ";"])
def test_any_text_reads_back_from_csv_or_is_a_dead_letter(kafka, new_job, separator):
    rng = random.Random(1)

    def text():
        return (
            "".join(rng.choices('a ,;\t"\\#\ufeff北\r\n', [9] * 10 + [1, 1], k=rng.randrange(4)))
            if rng.random() < 0.8
            else None
        )

    rows = [(text(), text()) for _ in range(1000)]
    topic = kafka.topic().send({"a": a, "b": b} for a, b in rows)
    job = new_job(topic, source={"schema": "a STRING, b STRING"}, sink={"format": "csv", "separator": separator})
    job.run()
    unfit = [
        n
        for n, row in enumerate(rows)
        if set("\r\n") & set("".join(filter(None, row))) or (separator == "\t" and row == (None, None))
    ]
    assert [letter["offset"] for letter in job.dead_letters()] == unfit
    kept = [row for n, row in enumerate(rows) if n not in unfit]
    options = (
        "escape = '\"', header = false, auto_detect = false, columns = {a: TEXT, b: TEXT}, allow_quoted_nulls = false"
    )
    assert query(f"FROM read_csv(?, sep = ?, {options})", str(job.files()[0]), separator or ",") == kept
    assert list(csv.reader(job.lines(), delimiter=separator or ",")) == [[a or "", b or ""] for a, b in kept]


def test_csv_holds_nested_values_as_json_and_bytes_as_base64(kafka, new_job):
    record = {"m": {"k": ["a\n", None]}, "b": "AP8=", "ts": "2026-01-31T08:00:00.000Z", "d": 1.5}
    schema = "m MAP<STRING, ARRAY<STRING>>, b BINARY, ts TIMESTAMP, d DECIMAL(3,2)"
    job = new_job(kafka.topic().send([record]), source={"schema": schema}, sink={"format": "csv"})
    job.run()
    [[nested, *plain]] = csv.reader(job.lines())
    assert (json.loads(nested), plain) == (record["m"], ["AP8=", record["ts"], "1.50"])


def test_hives_text_has_its_separators_and_refuses_what_it_would_misread(kafka, new_job):
    fitting = {
        "a\x02\\n\x01\\N\x02\x02b\x01k\x031\x042026-01-31 08:00:00.000\x02l\x03\\N": {
            "s": "a\x02\\n",
            "a": [None, "", "b"],
            "m": {"k": {"n": 1, "t": "2026-01-31T00:00:00Z"}, "l": None},
        },
        "\x01\x01\\N": {"s": "", "a": []},
    }
    unfit = {
        "a separator": [{"s": "a\x01"}, {"a": ["\x02"]}, {"m": {"\x03": None}}],
        "a line break": [{"s": "\r"}, {"a": ["\n"]}],
        "reads as null": [{"s": "\\N"}, {"a": [None]}],
        "an empty array": [{"a": [""]}],
        "byte order mark": [{"s": "\ufeffa"}],
        "years 1 to 9999": [{"m": {"k": {"t": "9999-12-31T23:59:59Z"}}}],
    }
    reasons = [reason for reason, each in unfit.items() for _ in each]
    topic = kafka.topic().send([*fitting.values(), *(record for each in unfit.values() for record in each)])
    source = {"schema": "s STRING, a ARRAY<STRING>, m MAP<STRING, STRUCT<n: INT, t: TIMESTAMP>>"}
    job = new_job(topic, source=source, sink={"format": "hive", "timezone": "Asia/Shanghai"})
    job.run()
    assert job.lines() == list(fitting)
    for reason, letter in zip(reasons, job.dead_letters(), strict=True):
        assert reason in letter["reason"]
