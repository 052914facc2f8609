"""Spark reads back every format with every type. What Spark itself makes of the records is the judge."""

import json

import pytest

pytestmark = pytest.mark.long

ZONE = "Asia/Shanghai"
VALUES = {
    "BOOLEAN": [True, False],
    "TINYINT": [-128, 127],
    "SMALLINT": [-32768, 32767],
    "INT": [-(2**31), 2**31 - 1],
    "BIGINT": [-(2**63), 2**63 - 1],
    "FLOAT": [0.1, -3.4e38, "NaN", "-Infinity"],
    "DOUBLE": [0.1, 1.7e308, 5e-324, "NaN", "Infinity"],
    "DECIMAL(5,2)": [-999.99, 0.01],
    "DECIMAL(38,10)": ["-" + "9" * 28 + "." + "9" * 10, "0.0000000001"],
    "STRING": ["", " a,b ", 'say "hi" \\ \\n', "北京😀", "#\t", "NULL"],
    "BINARY": ["AP8KAQ==", "AA=="],
    "DATE": ["2026-02-28", "1969-12-31", "0001-01-01", "1500-03-01", "9999-12-31"],
    "TIMESTAMP": [
        "2026-01-31T16:30:00.123456Z",
        "1960-06-01T00:00:00.5Z",
        "1988-07-01T00:00:00Z",
        "9999-01-01T00:00:00Z",
    ],
    "TIMESTAMP_NTZ": ["2026-01-31T16:30:00.123456", "1901-06-01T00:00:00"],
    "ARRAY<ARRAY<INT>>": [[[1, None], [], None], []],
    "MAP<STRING, STRUCT<at: TIMESTAMP, s: STRING>>": [{"k": {"at": "2026-01-31T00:00:00Z", "s": ""}, "": None}, {}],
    "STRUCT<a: ARRAY<STRING>, d: DATE>": [{"a": ["x,y", ""], "d": "2026-01-31"}, {}],
}
COLUMNS = {f"c{i}": kind for i, kind in enumerate(VALUES)}
RECORDS = [
    {name: values[n] if n < len(values) else None for name, values in zip(COLUMNS, VALUES.values(), strict=True)}
    | {"seq": n}
    for n in range(7)
]
SCHEMA = "seq INT, " + ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
SINKS = [
    {"format": "parquet"},
    {"format": "parquet", "timestamps": "int96", "compression": "zstd"},
    {"format": "orc"},
    {"format": "orc", "compression": "zstd"},
    {"format": "hive"},
    {"format": "hive", "separator": "|", "compression": "gzip", "append_until": "1MB"},
    {"format": "csv"},
    {"format": "jsonl", "compression": "zstd", "append_until": "1MB"},
]


def rows_of(source, convert=lambda name, kind: name):
    """As JSON, in which every type can be compared."""
    options = "map('timestampFormat', 'y-M-d H:m:s.SSSSSSXXX', 'timestampNTZFormat', 'y-M-d H:m:s.SSSSSS')"
    columns = ", ".join(f"{convert(name, kind)} AS {name}" for name, kind in COLUMNS.items())
    return f"SELECT to_json(struct({columns}), {options}) FROM {source} ORDER BY seq"


def from_text(name, kind):
    if kind == "BINARY":
        return f"unbase64({name})"
    return f"from_json({name}, '{kind}')" if "<" in kind else f"CAST({name} AS {kind})"


def reading(sink, job, table):
    """The statements that give the rows, for each way in which Spark can read them."""
    if sink["format"] == "jsonl":
        return [
            [f"CREATE OR REPLACE TEMP VIEW v ({SCHEMA}) USING json OPTIONS (path '{job.out}')", rows_of("v")],
            [rows_of(table.name)],
        ]
    if sink["format"] == "csv":
        texts = ", ".join(f"{name} STRING" for name in ["seq", *COLUMNS])
        options = f"path '{job.out}', escape '\"', nullValue '\\r'"
        return [[f"CREATE OR REPLACE TEMP VIEW v ({texts}) USING csv OPTIONS ({options})", rows_of("v", from_text)]]

    def without_zone(name, kind):
        """Hive has only one kind of timestamp."""
        if kind != "TIMESTAMP_NTZ":
            return name
        return f"convert_timezone('{ZONE}', '{'UTC' if sink['format'] == 'parquet' else ZONE}', CAST({name} AS {kind}))"

    by_hand = job.call("ddl").stdout.replace(table.key[1], table.key[1] + "_by_hand")
    ways = [
        [rows_of(table.name) if sink["format"] == "parquet" else rows_of(table.name, without_zone)],
        [by_hand, f"MSCK REPAIR TABLE {table.name}_by_hand", rows_of(f"{table.name}_by_hand", without_zone)],
    ]
    return ways + [[rows_of(f"parquet.`{job.out}`")]] * (sink == {"format": "parquet"})


def test_every_format_with_every_type(kafka, metastore, new_job, tmp_path):
    (tmp_path / "sent.json").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    ways = [
        [f"CREATE TEMP VIEW sent ({SCHEMA}) USING json OPTIONS (path 'sent.json', mode 'FAILFAST')", rows_of("sent")]
    ]
    topic = kafka.topic().send(RECORDS)
    for sink in SINKS:
        table = metastore.table()
        common = {"timezone": ZONE, "partition_by": "topic={_topic}"} | table.sink
        job = new_job(topic, source={"schema": SCHEMA}, trigger={"max_offsets": 4}, sink=sink | common)
        job.run()
        assert job.dead_letters() == []
        ways += reading(sink, job, table)
    results = iter(metastore.spark_sql(tmp_path, [statement for way in ways for statement in way], ZONE))
    sent, *read = ([json.loads(row) for [row] in [next(results) for _ in way][-1]] for way in ways)
    assert len(sent) == len(RECORDS)
    for way, rows in zip(ways[1:], read, strict=True):
        assert rows == sent, way


def test_tables_of_text_and_csv_and_one_that_spark_made(kafka, metastore, new_job, tmp_path):
    lines = ["\\N", "a\x01b", ' "x", y\\z ', ""]
    text, csv, own = (metastore.table() for _ in range(3))
    topic = kafka.topic().send(lines)
    source = {"format": "text", "schema": None}
    new_job(topic, source=source, sink={"format": "text"} | text.sink).run()
    new_job(topic, source=source, sink={"format": "csv"} | csv.sink).run()

    job = new_job(
        kafka.topic().send([{"seq": 1, "p": 2, "more": {"k": [3]}}]), sink={"partition_by": "p={p}"} | own.sink
    )
    job.edit(source={"schema": "seq BIGINT, p INT, more MAP<STRING, ARRAY<INT>>"})
    metastore.spark_sql(
        tmp_path, [f"CREATE TABLE {own.name} (seq BIGINT, p INT) USING parquet PARTITIONED BY (p) LOCATION '{job.out}'"]
    )
    job.run()
    rows = metastore.spark_sql(
        tmp_path, [f"FROM {text.name}", f"FROM {csv.name}", f"SELECT * FROM {own.name} WHERE p = 2"]
    )
    assert rows == [[[line] for line in lines]] * 2 + [[[1, {"k": [3]}, 2]]]
