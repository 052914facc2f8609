"""Which records a job reads."""

import time
import uuid

import pytest
from broker import wait_for
from confluent_kafka.admin import ConfigResource


def test_several_topics(kafka, new_job):
    first, second = kafka.topic().send_numbers(range(5)), kafka.topic(2).send_numbers(range(5, 10))
    job = new_job(first, source={"topics": [first.name, second.name]})
    job.run()
    assert job.numbers() == list(range(10))


def test_a_pattern_finds_new_topics_and_never_penstocks_own(kafka, new_job):
    stem = f"p{uuid.uuid4().hex[:8]}"
    first = kafka.topic(name=f"{stem}-a").send([{"seq": 0}, "bad"])
    kafka.topic(name=f"not-{stem}").send_numbers([99])
    job = new_job(first, name=f"{stem}-job", source={"topics": None, "topic_pattern": f"{stem}-.*"})
    process = job.start()
    job.wait_for_numbers([0])
    kafka.topic(2, name=f"{stem}-b").send_numbers([1, 2])
    job.wait_for_numbers([0, 1, 2])
    process.stop()
    assert {each["topic"] for each in job.status()["partitions"]} == {f"{stem}-a", f"{stem}-b"}


def test_a_partition_added_while_running_is_read_from_its_beginning(kafka, new_job):
    topic = kafka.topic().send_numbers([99])
    job = new_job(topic, source={"start": "latest"})
    process = job.start().wait_for_log("leading")
    topic.grow(2)
    topic.send_numbers(range(10), partition=1)
    job.wait_for_numbers(range(10))
    process.stop()


def test_start_applies_to_the_first_run_only(kafka, new_job):
    topic = kafka.topic().send_numbers(range(5))
    job = new_job(topic, source={"start": "latest"})
    job.run()
    topic.send_numbers(range(5, 10))
    job.run()
    job.edit(source={"start": "earliest"}).run()
    assert job.numbers() == list(range(5, 10))


@pytest.mark.parametrize("start", ["2026-01-01T00:00:00Z", "2026-01-01 08:00"])
def test_start_at_a_time(kafka, new_job, start):
    topic = kafka.topic(2).send_numbers(range(4), timestamp=1_767_225_599_999)
    topic.send_numbers([4, 5], partition=0, timestamp=1_767_225_600_000)
    job = new_job(topic, source={"start": start, "timezone": "Asia/Shanghai"})
    job.run()
    assert job.numbers() == [4, 5]


def test_start_from_a_group(kafka, new_job):
    topic = kafka.topic(2).send_numbers(range(6))
    job = new_job(topic, source={"start": {"group": f"old-{topic.name}"}})
    assert "has no offsets" in job.run(code=2)
    kafka.set_group_offsets(f"old-{topic.name}", topic, {0: 2})
    job.run()
    assert job.numbers() == [1, 3, 4, 5]


def test_start_from_offsets(kafka, new_job):
    topic = kafka.topic(3).send_numbers(range(9))
    job = new_job(topic, source={"start": {"offsets": {topic.name: {0: 2}}}})
    assert f"no offset is given for {topic.name}:1" in job.run(code=2)
    assert "no offset 7" in job.edit(source={"start": {"offsets": {topic.name: {0: 7}}}}).run(code=2)
    job.edit(source={"start": {"offsets": {topic.name: {0: 2, 1: -1, 2: -2}}}}).run()
    assert job.numbers() == [2, 5, 6, 8]


@pytest.mark.parametrize("max_offsets", [None, 2])
def test_only_committed_transactions_are_read(kafka, new_job, max_offsets):
    topic = kafka.topic()
    producer = kafka.producer(transactional_id=topic.name)
    producer.init_transactions()
    for numbers, end in [([0, 1], "commit"), ([90, 91, 92], "abort"), ([2], "commit"), ([93], "abort"), ([3], None)]:
        producer.begin_transaction()
        topic.send_numbers(numbers, producer=producer)
        if end:
            getattr(producer, f"{end}_transaction")()
    job = new_job(topic, trigger={"max_offsets": max_offsets})
    job.run()
    assert (job.numbers(), job.status()["lag"]) == ([0, 1, 2], 0)
    producer.commit_transaction()
    wait_for(lambda: job.status()["lag"])
    job.run()
    assert (job.numbers(), job.status()["lag"]) == ([0, 1, 2, 3], 0)


def test_a_compacted_topic_has_holes(kafka, new_job):
    topic = kafka.topic(cleanup_policy="compact", segment_ms=100, min_cleanable_dirty_ratio=0)
    for number, key in enumerate("abbbbbcccc"):
        topic.send_numbers([number], key=key)
    time.sleep(0.2)
    topic.send([None], key="closes the segment")
    wait_for(lambda: len(kafka.read(topic.name)) == 4)
    job = new_job(topic, trigger={"max_offsets": 3})
    job.run()
    assert (job.numbers(), job.committed()) == ([0, 5, 9], [11])


def test_max_offsets_bounds_each_epoch_and_a_backlog_does_not_wait(kafka, new_job):
    topic = kafka.topic(3).send_numbers(range(1000))
    job = new_job(topic, trigger={"interval": "1h", "max_offsets": 100})
    job.start()
    job.wait_for_numbers(range(1000))
    assert len(job.files()) == 10


def test_ranges_that_end_inside_large_fetches_lose_nothing(kafka, new_job):
    topic = kafka.topic(5).send({"seq": i, "pad": "x" * 200} for i in range(200_000))
    job = new_job(topic, trigger={"max_offsets": 9973})
    job.run("--memory", "128MB", "--slots", "2")
    assert job.numbers() == list(range(200_000))


def test_a_missing_topic_is_a_wrong_job_file(kafka, new_job):
    topic = kafka.topic()
    job = new_job(topic, source={"topics": [topic.name + "s"]})
    assert f"did you mean '{topic.name}'" in job.run(code=2)
    assert not any(name.startswith(job.name) for name in kafka.topic_names())


def test_state_may_live_in_another_cluster_under_a_prefix(kafka, own_kafka, new_job):
    topic = kafka.topic().send([{"seq": 0}, "bad"])
    job = new_job(topic, state={"brokers": own_kafka.address, "prefix": "ops.", "history": "2d"})
    job.run()
    assert (job.numbers(), len(job.dead_letters())) == ([0], 1)
    assert not any(job.name in name for name in kafka.topic_names())
    suffixes = ["penstock-log", "penstock-history", "dead-letters"]
    assert {f"ops.{job.name}.{suffix}" for suffix in suffixes} <= own_kafka.topic_names()
    assert kafka.group_offsets(f"ops.{job.name}") == {0: 2}

    job.edit(state={"history": "1h"}).run()
    history = ConfigResource("topic", f"ops.{job.name}.penstock-history")
    wait_for(lambda: own_kafka.admin.describe_configs([history])[history].result()["retention.ms"].value == "3600000")

    own_kafka.topic(name=topic.name)
    assert "these brokers are of the cluster" in job.edit(source={"brokers": own_kafka.address}).run(code=3)
