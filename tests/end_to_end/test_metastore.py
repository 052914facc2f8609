"""The Hive table: creating it, keeping it current, and refusing one that would misread the files."""

import copy
import time

import pytest
from broker import free_port, wait_for
from metastore import IDL, Metastore
from s3 import free_s3_shift
from sockets import answering

SOURCE = {"schema": "seq BIGINT, ts TIMESTAMP, City STRING, tags MAP<STRING, STRUCT<Date: DATE, n: DECIMAL(5,2)>>"}
LAYOUT = {"partition_by": "dt={ts:%Y%m%d}/city={city}", "timezone": "UTC"}


def records(*cities, day=31):
    return [{"seq": n, "ts": f"2026-01-{day}T09:00:00Z", "City": city} for n, city in enumerate(cities)]


def columns(listed):
    return [(column.name, column.type) for column in listed]


@pytest.fixture
def table_with_job(kafka, metastore, new_job):
    def make(store=None, database="default", **sink):
        table = metastore.table(database)
        return table, new_job(kafka.topic().send(records("a")), store, source=SOURCE, sink=LAYOUT | table.sink | sink)

    return make


def test_the_table_is_created_and_each_partition_registered(table_with_job, store):
    table, job = table_with_job(store, database="dw")
    job.topic.send(records("a:b/c 100%", "上海", None))
    job.run()
    found = table.get()
    assert (found.kind, found.parameters["EXTERNAL"]) == ("EXTERNAL_TABLE", "TRUE")
    assert found.storage.location == (job.tables["sink"]["path"].replace("s3:", "s3a:") if store else f"file:{job.out}")
    assert columns(found.keys) == [("dt", "string"), ("city", "string")]
    assert columns(found.storage.columns) == [
        ("seq", "bigint"),
        ("ts", "timestamp"),
        ("tags", "map<string,struct<Date:date,n:decimal(5,2)>>"),
    ]
    partitions = table.partitions()
    assert sorted(partitions) == [
        ("20260131", city) for city in ["__HIVE_DEFAULT_PARTITION__", "a", "a:b/c 100%", "上海"]
    ]
    locations = [f"{found.storage.location}/{directory}" for directory in job.directories()]
    assert sorted(each.storage.location for each in partitions.values()) == locations
    assert {each.parameters["totalSize"] for each in partitions.values()} == {"-1"}, "a size would soon be out of date"


def test_an_appended_column_is_added_and_all_else_is_kept(table_with_job):
    table, job = table_with_job()
    job.edit(transform={"select": ["*", "_offset AS kafka_offset"]}).run()
    by_hand = table.get()
    by_hand.retention, by_hand.storage.columns[0].comment, by_hand.parameters["team"] = 7, "a number", "data"
    by_hand.keys[0].type = "int"
    table.put(by_hand)
    job.topic.send(records("a"))
    job.run()
    assert "added the column 'more'" in job.edit(source={"schema": SOURCE["schema"] + ", more INT"}).run()
    found = table.get()
    assert [column.name for column in found.storage.columns] == ["seq", "ts", "tags", "kafka_offset", "more"]
    assert (found.retention, found.storage.columns[0].comment, found.parameters["team"]) == (7, "a number", "data")
    assert found.kind == "EXTERNAL_TABLE"
    assert [each.storage.columns[-1].name for each in table.partitions().values()] == ["more"]
    assert "added" not in job.run()


def test_a_table_that_disagrees_is_refused_before_anything_is_written(table_with_job):
    table, job = table_with_job(format="hive")
    job.run()
    fitting, files = table.get(), job.files()
    job.topic.send(records("b"))
    changes = {
        "its column 'seq' is int, and the job's is bigint": lambda it: setattr(it.storage.columns[0], "type", "int"),
        "it has a column 'old'": lambda it: it.storage.columns.append(IDL.Column("old", "int")),
        "its column 1 is tags, and the job's is seq": lambda it: it.storage.columns.reverse(),
        "its format is OrcInputFormat": lambda it: setattr(it.storage, "input_format", "io.OrcInputFormat"),
        "its property field.delim is ','": lambda it: it.storage.serde.parameters.update({"field.delim": ","}),
        "its property skip.header.line.count": lambda it: it.parameters.update({"skip.header.line.count": "1"}),
        f"its location is file:{job.out}2": lambda it: setattr(it.storage, "location", f"{job.out}2"),
        "partition keys is (city string, dt string)": lambda it: it.keys.reverse(),
        "partition keys is (dt date, city string)": lambda it: setattr(it.keys[0], "type", "date"),
        "partition keys is (dt smallint, city string)": lambda it: setattr(it.keys[0], "type", "smallint"),
        "it is bucketed": lambda it: setattr(it.storage, "bucket_columns", ["seq"]),
    }
    for difference, change in changes.items():
        changed = copy.deepcopy(fitting)
        change(changed)
        table.put(changed)
        assert difference in job.run(code=2)
    assert job.files() == files


def test_a_transactional_table_is_refused(table_with_job):
    table, job = table_with_job(format="orc")
    job.run()
    managed = table.get()
    managed.kind, managed.storage.location, managed.parameters = (
        "MANAGED_TABLE",
        None,
        {"transactional": "true", "transactional_properties": "insert_only"},
    )
    table.metastore.call("drop_table", *table.key, False)
    table.metastore.call("create_table_req", IDL.Creation(managed, ["HIVEMANAGEDINSERTWRITE"], "test"))
    assert "it is transactional" in job.run(code=2)


def test_a_table_may_name_the_cluster_by_another_address(table_with_job, hdfs):
    table, job = table_with_job(hdfs)
    job.edit(sink={"path": f"hdfs://{job.root}"}).run()
    job.topic.send(records("b"))
    job.edit(sink={"path": hdfs.web.replace("http", "webhdfs") + job.root}).run()
    assert table.partitions()["20260131", "b"].storage.location == f"{hdfs.url}{job.root}/dt=20260131/city=b"


def test_a_table_that_stops_fitting_stops_the_job_but_a_new_column_does_not(table_with_job):
    table, job = table_with_job()
    process = job.start()
    wait_for(table.partitions)
    changed = table.get()
    changed.storage.columns.append(IDL.Column("more", "int"))
    table.put(changed)
    job.topic.send(records("b"))
    wait_for(table.partitions)
    changed.keys[1].name = "town"
    table.put(changed)
    job.topic.send(records("c"))
    assert process.wait() == 2
    assert "town string" in process.log


def test_a_partition_that_is_refused_holds_up_no_other(table_with_job, metastore):
    table, job = table_with_job()
    job.run()
    # Its database takes that name for the one without the space.
    metastore.call("append_partition", *table.key, ["20260130", "b "])
    job.topic.send([*records("b", "c", "d ", day=30), *records("b", day=29)])
    process = job.start("--until-end")
    wait_for(lambda: "'dt=20260130/city=b/'" in (job.status()["reason"] or ""))
    assert {("20260130", "c"), ("20260129", "b")} < table.partitions().keys()
    assert wait_for(lambda: job.marker("dt=20260129"))
    assert not job.marker("dt=20260130")
    (job.out / "dt=20260130/city=b").rename(job.folder / "moved")
    assert process.wait() == 0
    assert "ends in a space" in job.dead_letters()[0]["reason"]


def test_a_second_server_stands_in_and_a_dropped_table_comes_back(table_with_job, metastore):
    table, job = table_with_job()
    uri = f"thrift://127.0.0.1:{free_port()}, {metastore.uri}"
    job.edit(sink={"metastore": {"uri": uri, "table": table.name}}).start()
    wait_for(table.partitions)
    metastore.call("drop_table", *table.key, False)
    job.topic.send(records("b"))
    assert list(wait_for(table.partitions)) == [("20260131", "b")]


@pytest.mark.parametrize("reply", [b"\x04\x00\x00\x00\x13Invalid status -128", b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_a_new_job_does_not_write_beside_other_files_unchecked(kafka, new_job, reply):
    with answering(reply) as port:
        job = new_job(
            kafka.topic().send_numbers([0]), sink={"metastore": {"uri": f"thrift://127.0.0.1:{port}", "table": "t"}}
        )
        job.write("000000_0", b"rows")
        assert "without Kerberos" in job.run(code=1)
    assert len(job.files()) == 1


@pytest.fixture
def own_metastore(tmp_path):
    metastore = Metastore(tmp_path / "services", free_s3_shift())
    yield metastore
    metastore.services("reset")


@pytest.mark.parametrize("outage", [None, pytest.param(60, marks=pytest.mark.long)])
def test_files_commit_while_the_metastore_is_down_and_are_registered_when_it_returns(
    kafka, own_metastore, new_job, outage
):
    table = own_metastore.table()
    job = new_job(kafka.topic().send(records("a", day=29)), source=SOURCE, sink=LAYOUT | table.sink)
    if outage:
        own_metastore.services("up")
    process = job.start()
    wait_for(table.partitions if outage else job.files)
    own_metastore.services("kill")
    job.topic.send(records("a", day=30))
    wait_for(lambda: "metastore" in (job.status()["reason"] or "") and len(job.files()) == 2)
    process.stop()

    job.topic.send(records("a"))
    process = job.start("--until-end")
    wait_for(lambda: len(job.files()) == 3)
    time.sleep(outage or 1)
    assert process.is_running()
    assert job.marker("dt=20260131") is None, "its partition is not in the table yet"
    own_metastore.services("up")
    assert process.wait(90) == 0
    assert sorted(table.partitions()) == [(f"202601{day}", "a") for day in (29, 30, 31)]
    assert job.marker("dt=20260131")["rows"] == 1


def test_ddl_needs_no_server(kafka, new_job):
    sink = LAYOUT | {"path": "hdfs://prod/it's;here", "metastore": {"uri": "thrift://absent", "table": "DW.Clicks"}}
    ddl = new_job(kafka.topic(), source=SOURCE, sink=sink).call("ddl").stdout
    assert ddl.startswith("CREATE EXTERNAL TABLE `dw`.`clicks` (\n  `seq` bigint,\n")
    assert "struct<`Date`:date,`n`:decimal(5,2)>" in ddl
    assert ddl.endswith("LOCATION 'hdfs://prod/it\\'s\\073here';\n")
