"""Tables and servers that do not fit the job, and the connections that a job keeps."""

import struct
import time

import pytest
from broker import free_port, wait_for
from hbase import KEEPS_MARKERS
from hbase_events import DELETES, Events
from sockets import answering

RECORD = {"key": "a", "realtime": {"v": "1"}}


def test_a_missing_table_or_family_is_named_with_the_way_out(kafka, hbase, transport, table_job):
    job = table_job(kafka.topic(), hbase.table(), transport)
    assert f"no table '{job.table.name}'. Correct sink.table, create the table, or set create = true" in job.run(code=2)
    job.table.create(["other"])
    assert f"alter '{job.table.name}', 'data'" in job.run(code=2)
    assert "no table 'nowhere:t'" in job.edit(sink={"table": "nowhere:t"}).run(code=2)


def test_a_job_that_deletes_needs_markers_that_last(kafka, hbase, transport, table_job):
    topic = kafka.topic().send([RECORD])
    job = table_job(topic, hbase.table().create(configuration={}), transport, **DELETES)
    assert "{NAME => 'data', CONFIGURATION => {'hbase.hstore.time.to.purge.deletes' => '86400000'}}" in job.run(code=2)
    assert job.table.rows() == {}

    job = table_job(topic, hbase.table().create(configuration={}, attributes=KEEPS_MARKERS), transport, **DELETES)
    job.run()
    assert job.table.rows() == {"a": {"data:v": "1"}}


def test_a_name_keeps_its_table_but_may_change_its_transport(kafka, hbase, table_job):
    topic = kafka.topic().send([RECORD])
    job = table_job(topic, hbase.table().create(), "hbase")
    job.run()
    topic.send([RECORD | {"key": "b"}])
    job.edit(sink={"url": hbase.url("thrift")}).run()
    assert sorted(job.table.rows()) == ["a", "b"]
    assert "another sink" in job.edit(sink={"table": "another"}).run(code=3)


@pytest.mark.parametrize(
    ("gateway", "tried", "advice"),
    [
        ("thrift", {"framed": True}, 'protocol = "binary", framed = false'),
        ("thrift", {"protocol": "compact"}, 'protocol = "binary", framed = false'),
        ("framed", None, 'protocol = "compact", framed = true'),
    ],
)
def test_a_gateway_with_another_transport_is_named(kafka, hbase, table_job, gateway, tried, advice):
    url = f"thrift://127.0.0.1:{hbase.need(gateway).ports[gateway]}"
    assert advice in table_job(kafka.topic(), hbase.table(), "thrift", url=url, thrift=tried).run(code=2)


def test_a_demand_for_kerberos_is_named(kafka, hbase, transport, table_job):
    name, text = b"org.apache.hadoop.hbase.security.AccessDeniedException", b"Authentication is required"
    exception = bytes([0x0A, len(name), *name, 0x12, len(text), *text])
    header = b"\x08\xff\xff\xff\xff\x0f" + bytes([0x12, len(exception), *exception])
    replies = {
        "hbase": struct.pack(">IB", len(header) + 1, len(header)) + header,
        "thrift": struct.pack(">BI", 4, 19) + b"Invalid status -128",
    }
    with answering(replies[transport]) as port:
        job = table_job(kafka.topic(), hbase.table(), transport, url=f"{transport}://127.0.0.1:{port}")
        assert "demands Kerberos" in job.run(code=2)


def test_an_address_that_is_down_is_passed_over(kafka, hbase, transport, table_job):
    url = hbase.url(transport).replace("//", f"//127.0.0.1:{free_port()},")
    events = Events(kafka.topic(4)).send(200)
    job = table_job(events.topic, hbase.table().create(), transport, url=url, **DELETES)
    job.run()
    events.check(job)


def test_an_absent_hbase_is_waited_for_from_the_start(kafka, hbase, transport, table_job):
    address = f"127.0.0.1:{free_port()}"
    job = table_job(kafka.topic().send([RECORD]), hbase.table(), transport, url=f"{transport}://{address}")
    process = job.start().wait_for_log(f"waiting: HBase: cannot connect to '{address}'")
    assert job.committed() == [0]
    process.stop()


def test_a_disabled_table_is_waited_for_and_a_dropped_one_stops_the_job(kafka, hbase, transport, table_job):
    topic, table = kafka.topic().send([RECORD]), hbase.table().create()
    hbase.call("disableTable", table.id)
    job = table_job(topic, table, transport)
    process = job.start().wait_for_log("is disabled")
    hbase.call("enableTable", table.id)
    wait_for(lambda: job.committed() == [1])

    hbase.call("disableTable", table.id)
    hbase.call("deleteTable", table.id)
    topic.send([RECORD])
    assert process.wait() == 3
    assert f"no table '{table.name}'" in process.log
    assert job.committed() == [1]

    assert "set earliest" in job.edit(sink={"create": True}).run(code=3)
    job.call("offsets", "set", "earliest")
    job.run()
    assert table.rows() == {"a": {"data:v": "1"}}


def test_only_a_partition_with_records_has_a_connection_and_keeps_it(kafka, hbase, transport, table_job):
    topic = kafka.topic(100)
    job = table_job(topic, hbase.table().create(), transport)
    process = job.start().wait_for_log("joined")
    time.sleep(1)
    wait_for(lambda: not process.connections(*hbase.ports.values()), 10)
    seen = []
    for count in (1, 2, 3):
        topic.send([RECORD], partition=42)
        wait_for(lambda count=count: job.status()["rows"] == count)
        seen.append(process.connections(*hbase.ports.values()))
    assert len(seen[0]) == 1
    assert seen[0] == seen[1] == seen[2]


def test_a_cap_spaces_the_rows_out(kafka, hbase, table_job):
    topic = kafka.topic(2).send(RECORD | {"key": str(number)} for number in range(300))
    job = table_job(topic, hbase.table().create(), "hbase", max_rows_per_second=100)
    job.run("--slots", "2")
    stamps = sorted(result.columnValues[0].timestamp for result in job.table.scan())
    assert len(stamps) == 300
    assert all(later - earlier >= 950 for earlier, later in zip(stamps, stamps[125:], strict=False))
