"""Crashes, late writes, and an HBase that is busy, on the move or away."""

import random
import time

import pytest
from broker import wait_for
from faults import torment
from hbase_events import DELETES, Events
from sockets import Delayer, serving

# With these, a region refuses every write after a few small flushes, until it is compacted.
EASILY_BUSY = {
    "MEMSTORE_FLUSHSIZE": "1024",
    "hbase.hstore.blockingStoreFiles": "1",
    "hbase.hstore.compaction.min": "100",
    "hbase.table.sanity.checks": "false",
}


@pytest.mark.parametrize("faults", [15, pytest.param(100, marks=pytest.mark.long)])
def test_puts_and_deletes_apply_in_order_through_kills_and_freezes(kafka, hbase, transport, table_job, faults):
    job = table_job(kafka.topic(6), hbase.table().create(splits="48c"), transport, **DELETES)
    with Events(job.topic, faults) as events:
        torment(job, random.Random(faults), faults)
    events.check(job)


def test_a_put_that_arrives_after_its_row_was_deleted_and_compacted_stays_dead(kafka, hbase, table_job):
    topic = kafka.topic().send([{"key": "a", "realtime": {"v": "old"}}, {"key": "b", "realtime": {"v": "old"}}])
    delayer = Delayer(hbase.ports["thrift"], b"putMultiple")
    with serving(delayer) as port:
        job = table_job(topic, hbase.table(), "thrift", url=f"thrift://127.0.0.1:{port}", create=True, **DELETES)
        process = job.start()
        wait_for(lambda: delayer.held)
        assert job.committed() == [0]
        process.kill()
        topic.send([{"key": "a", "event": "erase"}, {"key": "b", "realtime": {"v": "new"}}])
        job.run()
    hbase.manage("compact", job.table.name)
    assert b"Exception" not in delayer.deliver()
    assert job.table.rows() == {"b": {"data:v": "new"}}


def hold_busy(table, row):
    for _ in range(3):
        table.put(row, "other", "ballast", "x" * 20_000)
        time.sleep(0.5)


@pytest.mark.parametrize("seconds", [3, pytest.param(60, marks=pytest.mark.long)])
def test_a_busy_region_is_named_and_holds_back_the_commit(kafka, hbase, transport, table_job, seconds):
    attributes = EASILY_BUSY | {"MEMSTORE_FLUSHSIZE": "4096"}
    table = hbase.table().create(["data", "other"], splits="8", attributes=attributes)
    job = table_job(kafka.topic(), table, transport, **DELETES)
    hold_busy(table, "z")
    events = Events(job.topic, keys=20).send(50)
    process = job.start("--slots", "1").wait_for_log("waiting: the region")
    assert f"the region {table.name},8," in process.log or "or one of 1 more" in process.log
    assert "TooBusy" in process.log or transport == "thrift"
    before = process.megabytes()
    for _ in range(seconds):
        events.send(20_000)
        time.sleep(0.7)
    assert process.megabytes() < before + 10
    status = job.status()
    assert (status["state"], status["records"]) == ("waiting", 0)

    hbase.manage("compact", table.name)
    events.rows["z"] = {"other:ballast": "x" * 20_000}
    events.check(job)


def test_a_drain_does_not_wait_for_a_busy_region(kafka, hbase, transport, table_job):
    table = hbase.table().create(["data", "other"], attributes=EASILY_BUSY)
    hold_busy(table, "z")
    job = table_job(Events(kafka.topic()).send(10).topic, table, transport)
    job.start().wait_for_log("waiting: the region").stop()
    assert job.committed() == [0]


@pytest.mark.parametrize("outage", [0, pytest.param(60, marks=pytest.mark.long)])
def test_jobs_outlive_splits_merges_moves_and_an_outage(kafka, own_hbase, table_job, outage):
    topic = kafka.topic(4)
    jobs = [table_job(topic, own_hbase.table().create(), transport, **DELETES) for transport in ("hbase", "thrift")]
    own_hbase.need("regionserver")
    processes = [job.start("--slots", "1") for job in jobs]
    with Events(topic) as events:
        for job in jobs:
            for words, regions in [(["split", "8"], 2), (["move"], 2), (["merge"], 1)]:
                own_hbase.manage("compact", job.table.name)
                own_hbase.manage(words[0], job.table.name, *words[1:])
                assert len(job.table.region_starts()) == regions
                sent = events.sent
                wait_for(lambda job=job, sent=sent: job.status()["records"] > sent)

        own_hbase.services("down", "regionserver", "hbase")
        for process in processes:
            process.wait_for_log("waiting: ")
        before = [process.megabytes() for process in processes]
        time.sleep(outage)
        assert all(process.megabytes() < size + 10 for process, size in zip(processes, before, strict=True))
    own_hbase.services("up", "hbase")
    for job, process in zip(jobs, processes, strict=True):
        events.check(job, seconds=240)
        process.stop()
