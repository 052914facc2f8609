"""Nothing is skipped or read twice unless a person says so."""

import json
import shlex
import struct
import time

import pytest
from broker import wait_for


def follow_advice(job, log, *more):
    """Runs the command that an error names."""
    command = shlex.split(log.rsplit("run: ", 1)[1].splitlines()[0].split(" (")[0])
    assert command[:3] == ["penstock", "offsets", str(job.path)]
    return job.call("offsets", *command[3:], *more).stdout


def test_expired_offsets_stop_the_job_until_the_gap_is_accepted(kafka, new_job):
    topic = kafka.topic().send_numbers(range(100))
    job = new_job(topic)
    job.run()
    topic.send_numbers(range(100, 300)).expire(200)
    log = job.run(code=3)
    assert f"offsets 100-199 of {topic.name}:0 expired" in log
    assert job.status()["state"] == "stopped"

    assert "dry run" in follow_advice(job, log, "--dry-run")
    job.run(code=3)
    follow_advice(job, log)
    job.run()
    assert job.numbers() == [*range(100), *range(200, 300)]
    assert [(gap["from"], gap["to"]) for gap in job.status()["offset_changes"]] == [(100, 200)]
    assert "no gap" in job.call("offsets", "accept-gap").stdout


@pytest.mark.parametrize("length", [3, 30])
def test_a_recreated_topic_stops_the_job(kafka, new_job, length):
    topic = kafka.topic(2).send_numbers(range(10))
    job = new_job(topic)
    job.run()
    kafka.delete_topic(topic.name)
    kafka.topic(name=topic.name).send_numbers(range(10, 10 + length))
    log = job.run(code=3)
    assert "re-created" in log
    follow_advice(job, log)
    job.run()
    assert job.numbers() == list(range(10 + length))


def test_a_topic_replaced_under_a_running_job_commits_nothing_of_it(kafka, new_job):
    topic = kafka.topic().send_numbers(range(10))
    job = new_job(topic)
    process = job.start()
    job.wait_for_numbers(range(10))
    process.freeze()
    kafka.delete_topic(topic.name)
    kafka.topic(name=topic.name).send_numbers(range(100, 200))
    process.thaw()
    assert process.wait() == 3
    assert "was deleted" in process.log
    assert job.numbers() == list(range(10))


def test_a_deleted_topic_stops_a_running_job(kafka, new_job):
    topic = kafka.topic().send_numbers(range(10))
    job = new_job(topic)
    process = job.start()
    job.wait_for_numbers(range(10))
    kafka.delete_topic(topic.name)
    assert process.wait() == 3
    assert "was deleted" in process.log


def test_a_truncated_log_stops_the_job_even_after_it_has_grown_again(own_kafka, new_job):
    topic = own_kafka.topic().send_numbers(range(10)).send_numbers(range(10, 20))
    shorter, regrown = new_job(topic), new_job(topic)
    shorter.run()
    regrown.run()

    # As after an unclean election: the new leader lacks the last batch.
    own_kafka.services("down")
    folder = own_kafka.data / f"kafka/data/{topic.name}-0"
    [segment] = folder.glob("*.log")
    data, size = segment.read_bytes(), 0
    while struct.unpack_from(">q", data, size)[0] < 10:
        size += 12 + struct.unpack_from(">i", data, size + 8)[0]
    segment.write_bytes(data[:size])
    for derived in [*folder.glob("*index"), *folder.glob("*.snapshot")]:
        derived.unlink()
    own_kafka.services("up")
    wait_for(topic.is_ready)

    assert "ends at offset 10, and this job had read up to 20" in shorter.run(code=3)
    topic.send_numbers(range(20, 50))
    log = regrown.run(code=3)
    assert "truncated to offset 10" in log
    follow_advice(regrown, log)
    regrown.run()
    assert regrown.numbers() == list(range(50))


def test_a_marker_from_a_later_leader_is_no_truncation(own_kafka, new_job):
    topic = own_kafka.topic()
    producer = own_kafka.producer(transactional_id=topic.name)
    producer.init_transactions()
    producer.begin_transaction()
    topic.send_numbers([0], producer=producer)
    own_kafka.services("up")
    producer.commit_transaction()
    job = new_job(topic)
    wait_for(lambda: job.status()["lag"])
    job.run()
    topic.send_numbers([1])
    job.run()
    assert job.numbers() == [0, 1]


def committed_but_unpublished(kafka, new_job):
    """A file where a directory belongs holds the second half of an epoch back, and then the job dies."""
    job = new_job(kafka.topic(2).send_numbers(range(10)), sink={"partition_by": "p={_partition}"})
    job.out.mkdir()
    (job.out / "p=1").touch()
    job.start().wait_for_log("waiting").kill()
    (job.out / "p=1").unlink()
    return job


def test_recovery_finishes_a_half_published_epoch(kafka, new_job):
    job = committed_but_unpublished(kafka, new_job)
    assert job.committed() == [5, 5]
    assert job.staged()
    # As from a host that lacks the sink's mount.
    elsewhere = job.out.rename(job.folder / "elsewhere")
    assert "no gap" in job.call("offsets", "accept-gap").stdout
    elsewhere.rename(job.out)
    job.run()
    assert (job.numbers(), job.staged(), job.status()["epoch"]) == (list(range(10)), [], 1)


def test_a_lost_staged_file_stops_the_job(kafka, new_job):
    job = committed_but_unpublished(kafka, new_job)
    lost = max(job.staged(), key=lambda path: b"\x09\0\0\0\0\0\0\0" in path.read_bytes())
    lost.unlink()
    log = job.run(code=3)
    assert lost.name in log
    assert lost.name in follow_advice(job, log, "--dry-run")
    assert lost.name in follow_advice(job, log)
    job.topic.send_numbers([10])
    job.run()
    assert job.numbers() == [0, 2, 4, 6, 8, 10]


def test_set_moves_the_offsets(kafka, new_job):
    topic = kafka.topic(2).send_numbers(range(10))
    job = new_job(topic)
    job.call("offsets", "set", f"{topic.name}:0=3")
    assert job.committed() == [3, 0]
    assert "no offset 6" in job.call("offsets", "set", f"{topic.name}:0=6", code=2).stderr
    assert "skips 2 offsets" in job.call("offsets", "set", "latest", "--dry-run").stdout
    job.run()
    assert job.numbers() == [1, 3, 5, 6, 7, 8, 9]
    assert json.loads(job.call("offsets", "--json").stdout)["partitions"][1] == {
        "topic": topic.name,
        "partition": 1,
        "committed": 5,
        "earliest": 0,
        "end": 5,
        "lag": 0,
    }
    assert job.call("offsets").stdout.splitlines()[1].split() == [f"{topic.name}:0", "5", "0", "5", "0"]


def test_a_running_idle_job_follows_its_offsets(kafka, new_job):
    job = new_job(kafka.topic().send_numbers(range(3)))
    process = job.start()
    job.wait_for_numbers(range(3))
    job.call("offsets", "set", "earliest")
    job.wait_for_numbers([0, 0, 1, 1, 2, 2])
    process.stop()


def test_the_same_name_with_another_sink_is_refused_and_disturbs_no_one(kafka, new_job):
    topic = kafka.topic().send_numbers(range(3))
    job = new_job(topic)
    leader = job.start()
    job.wait_for_numbers(range(3))
    impostor = new_job(topic, name=job.name)
    assert str(job.out) in impostor.run(code=3)
    impostor.call("offsets", "set", "earliest", code=3)
    assert not impostor.out.exists()
    assert job.status()["term"] == 1
    leader.stop()
    job.edit(sink={"path": f"./{job.out.name}/"}).run()


def test_a_lost_log_does_not_mean_reading_everything_again(kafka, new_job):
    topic = kafka.topic().send_numbers(range(3))
    job = new_job(topic)
    job.run()
    kafka.delete_topic(f"{job.name}.penstock-log")
    topic.send_numbers([3])
    log = job.run(code=3)
    assert "has offsets" in log
    follow_advice(job, log)
    job.run()
    assert job.numbers() == [0, 1, 2, 3]

    kafka.delete_topic(f"{job.name}.penstock-log")
    job.edit(source={"start": {"group": job.name}}).run()
    kafka.delete_topic(f"{job.name}.penstock-log")
    kafka.admin.delete_consumer_groups([job.name])[job.name].result()
    assert "has written" in job.edit(source={"start": "earliest"}).run(code=3)
    assert job.numbers() == [0, 1, 2, 3]


def test_jobs_with_different_names_may_share_a_path(kafka, new_job):
    first = new_job(kafka.topic().send_numbers([0]))
    second = new_job(kafka.topic().send_numbers([1]), name=f"{first.name}-2", sink=first.tables["sink"])
    second.run()
    first.run()
    assert first.numbers() == [0, 1]


def test_an_older_job_file_does_not_bring_the_old_job_back(kafka, new_job):
    topic = kafka.topic().send([{"seq": 0, "new": 1}])
    old = new_job(topic)
    old.run()
    new = new_job(topic, name=old.name, sink=old.tables["sink"], source={"schema": "seq BIGINT, new INT"})

    leader = old.start().wait_for_log("leading")
    standby = old.start().wait_for_log("standing by")
    standby.freeze()
    leader.stop()
    new.run()
    standby.thaw()
    assert standby.wait() == 3
    assert "older" in standby.log

    assert "older" in old.run(code=3)
    time.sleep(0.05)
    old.path.touch()
    old.run()
