"""How records become cells."""

import re
import struct

import pytest
from broker import CHECKOUT


def test_a_map_spreads_into_cells_and_a_record_without_any_is_counted(kafka, hbase, transport, table_job):
    records = [
        {"key": "a", "realtime": {"page": "1", "x:y": "é", "": "unnamed", "none": None, "empty": ""}},
        {"key": "b", "realtime": {}},
        {"key": "c"},
        None,
        {"key": "a", "realtime": {"page": "2"}},
    ]
    job = table_job(kafka.topic().send(records), hbase.table().create(), transport)
    assert "2 records with nothing to write" in job.run()
    assert job.table.rows() == {"a": {"data:page": "2", "data:x:y": "é", "data:": "unnamed", "data:empty": ""}}
    assert [job.status()[count] for count in ("rows", "filtered", "tombstones", "dead_letters")] == [2, 2, 1, 0]


def test_a_job_creates_its_namespace_table_regions_and_later_a_family(kafka, hbase, transport, table_job):
    record = {"id": 7, "ts": "2026-01-01T20:00:00Z", "city": "Lagos", "geo": {"lat": 6.5, "lon": None}, "tags": ["a"]}
    topic = kafka.topic().send([record])
    table = hbase.table(f"{hbase.table().name}:events")
    source = {"schema": "id INT, ts TIMESTAMP, city STRING, geo STRUCT<lat: DOUBLE, lon: DOUBLE>, tags ARRAY<STRING>"}
    sink = {"create": True, "split_keys": ["\\x80", "4"], "columns": None, "encoding": "text", "timezone": "+08:00"}
    job = table_job(topic, table, transport, source, row_key="{ts:%Y%m%d}#{id}", delete_when="id < 0", **sink)
    job.run()
    cells = {"id": "7", "ts": "2026-01-01T20:00:00.000Z", "city": "Lagos", "lat": "6.5", "tags": '["a"]'}
    assert table.rows() == {"20260102#7": {f"data:{name}": value for name, value in cells.items()}}
    assert table.region_starts() == [b"", b"4", b"\x80"]

    topic.send([record | {"id": 8}])
    columns = ["meta:_offset", "meta:geo.*", "place:town"]
    job.edit(transform={"select": ["id", "ts", "geo", "city AS `place:town`"]}, sink={"columns": columns}).run()
    assert table.rows()["20260102#8"] == {"meta:_offset": "1", "meta:lat": "6.5", "place:town": "Lagos"}


def test_the_java_encoding_is_that_of_bytes_to_bytes(kafka, hbase, table_job):
    values = {
        "BOOLEAN": (True, b"\xff"),
        "TINYINT": (-2, b"\xfe"),
        "SMALLINT": (258, struct.pack(">h", 258)),
        "INT": (-5, struct.pack(">i", -5)),
        "BIGINT": (2**40, struct.pack(">q", 2**40)),
        "FLOAT": (1.5, struct.pack(">f", 1.5)),
        "DOUBLE": (-0.1, struct.pack(">d", -0.1)),
        "DECIMAL(9,2)": ("1.28", b"\0\0\0\x02\x00\x80"),
        "DECIMAL(30,1)": ("-12.8", b"\0\0\0\x01\x80"),
        "DATE": ("1970-01-02", struct.pack(">q", 86_400_000)),
        "TIMESTAMP": (1767225600123, struct.pack(">q", 1767225600123)),
        "BINARY": ("/wA=", b"\xff\0"),
        "STRING": ("é", "é".encode()),
    }
    topic = kafka.topic().send([{f"c{i}": sent for i, (sent, _) in enumerate(values.values())}])
    source = {"schema": ", ".join(f"c{i} {kind}" for i, kind in enumerate(values))}
    job = table_job(topic, hbase.table().create(), "hbase", source, row_key="{c3}", columns=None, encoding="java")
    job.run()
    assert job.table.raw_rows() == {b"-5": {b"data:c%d" % i: stored for i, (_, stored) in enumerate(values.values())}}


def test_a_kafka_key_is_kept_byte_for_byte_and_its_tombstone_deletes(kafka, hbase, transport, table_job):
    topic = kafka.topic()
    for key, value in [
        (b"\0\xff,", b"\xfe"),
        (b"gone", b"1"),
        (b"gone", None),
        (b"back", None),
        (b"back", b""),
        (None, None),
    ]:
        topic.send([value], key=key)
    source = {"format": "text", "schema": None}
    job = table_job(
        topic, hbase.table().create(), transport, source, row_key="{_key}", columns=None, tombstones="delete"
    )
    job.run()
    assert job.table.raw_rows() == {b"\0\xff,": {b"data:value": b"\xfe"}, b"back": {b"data:value": b""}}
    assert [(letter["offset"], "'_key', which is null" in letter["reason"]) for letter in job.dead_letters()] == [
        (5, True)
    ]


@pytest.mark.parametrize(("scope", "spared"), [(None, {"a": {"other:x": "theirs"}}), ("row", {})])
def test_a_delete_takes_every_version_within_its_scope(kafka, hbase, transport, table_job, scope, spared):
    topic, table = kafka.topic(), hbase.table().create(["data", "other"], maxVersions=3)
    table.put("a", "other", "x", "theirs")
    job = table_job(
        topic, table, transport, delete_when="event IN ('erase', 'drop')", delete_scope=scope, nulls="delete"
    )
    for value in "12":
        topic.send({"key": key, "realtime": {"p": value, "q": value}} for key in "abc")
        job.run()
    assert len(table.scan(versions=3)[1].columnValues) == 4
    topic.send([{"key": "a", "event": "erase"}, {"key": "b", "realtime": {"p": None}}])
    topic.send([{"key": "c", "event": "drop"}, {"key": "c", "realtime": {"r": "3"}}])
    expected = spared | {"b": {"data:q": "2"}, "c": {"data:r": "3"}}
    job.run()
    assert table.rows() == expected
    job.call("offsets", "set", "earliest")
    job.edit(trigger={"max_offsets": 2}).run()
    assert table.rows() == expected


def test_what_hbase_would_refuse_is_a_dead_letter_and_its_neighbours_are_written(kafka, hbase, transport, table_job):
    largest = "x" * (10 * 2**20 - 24 - len("big" + "data" + "v"))
    bad = {
        "the row key is empty": {"key": "", "realtime": {"v": "1"}},
        "'key', which is null": {"realtime": {"v": "1"}},
        "32,768 bytes": {"key": "k" * 32_768, "realtime": {"v": "1"}},
        "10,485,761 bytes": {"key": "big", "realtime": {"w": "1", "v": largest + "x"}},
        "'data:event' different values": {"key": "clash", "event": "a", "realtime": {"event": "b"}},
    }
    good = {"first": "1", "k" * 32_767: "2", "big": largest, "last": "3"}
    records = [{"key": key, "realtime": {"v": value}} for key, value in good.items()]
    topic = kafka.topic().send([*records[:3], *bad.values(), records[3]])
    job = table_job(topic, hbase.table().create(), transport, columns=["event", "realtime.*"])
    job.run()
    assert job.table.rows() == {key: {"data:v": value} for key, value in good.items()}
    for letter, reason in zip(job.dead_letters(), bad, strict=True):
        assert reason in letter["reason"]


def test_a_servers_lower_limit_on_cells_is_learned(kafka, hbase, transport, table_job):
    table = hbase.table().create(attributes={"hbase.server.keyvalue.maxsize": "1000"})
    topic = kafka.topic().send(
        {"key": key, "realtime": {"v": key * size}} for key, size in [("a", 970), ("b", 971), ("c", 1)]
    )
    job = table_job(topic, table, transport)
    job.run()
    assert sorted(table.rows()) == ["a", "c"]
    assert [letter["offset"] for letter in job.dead_letters()] == [1]


def test_a_framed_gateway_takes_a_row_that_is_larger_than_its_frames(kafka, hbase, table_job):
    records = [{"key": "wide", "realtime": {f"c{i}": "x" * 900_000}} for i in range(5)]
    topic = kafka.topic().send(
        [{"key": "wide", "event": "erase"}, *records, {"key": "big", "realtime": {"v": "x" * 2**21}}]
    )
    url = f"thrift://127.0.0.1:{hbase.need('framed').ports['framed']}"
    framed = {"protocol": "compact", "framed": True}
    job = table_job(topic, hbase.table().create(), "thrift", url=url, thrift=framed, delete_when="event = 'erase'")
    job.run()
    assert job.table.rows() == {"wide": {f"data:c{i}": "x" * 900_000 for i in range(5)}}
    assert [letter["offset"] for letter in job.dead_letters()] == [6]


def test_the_manuals_job_file_runs(kafka, hbase, table_job):
    topic = kafka.topic().send([{"key": "a", "event": "view", "realtime": {"page": "7"}}])
    job = table_job(topic, hbase.table(), "hbase")
    example = re.findall(r"```toml\n(.*?)```", (CHECKOUT / "docs/hbase.md").read_text(), re.DOTALL)[0]
    names = {"127.0.0.1:9092": kafka.address, '"events"': f'"{topic.name}"', '"profiles"': f'"{job.name}"'}
    for old, new in (names | {"hbase://127.0.0.1:16000": hbase.url("hbase"), "data_table": job.table.name}).items():
        example = example.replace(old, new)
    job.path.write_text(example)
    job.run()
    assert job.table.rows() == {"a": {"data:page": "7"}}
