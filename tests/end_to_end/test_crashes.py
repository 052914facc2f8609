"""Processes are killed and frozen while records flow, and a reader keeps looking at the files."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from broker import wait_for
from faults import torment

SETTINGS = {
    "source": {"schema": "seq BIGINT, shard INT"},
    "trigger": {"interval": "100ms"},
    "sink": {"partition_by": "shard={shard}"},
}


class Traffic:
    """Sends records and checks the files, for as long as the block lasts. Every hundredth record is bad."""

    def __init__(self, job):
        self.job, self.sent, self.is_over = job, 0, threading.Event()
        self.pool = ThreadPoolExecutor()

    def __enter__(self):
        self.tasks = [self.pool.submit(self.send), self.pool.submit(self.watch)]
        return self

    def __exit__(self, *exception):
        self.is_over.set()
        for task in self.tasks:
            task.result()
        self.pool.shutdown()

    def send(self):
        producer = self.job.topic.broker.producer(enable_idempotence=True)
        while not self.is_over.wait(0.02):
            numbers = range(self.sent, self.sent + 200)
            self.job.topic.send(({"seq": n, "shard": n % 3 if n % 100 else "x"} for n in numbers), producer=producer)
            self.sent += 200

    def watch(self):
        seen = 0
        while not self.is_over.wait(0.5):
            for rows, distinct in self.job.select("count(*), count(DISTINCT seq)"):
                assert seen <= rows == distinct
                seen = rows

    def check_the_end(self):
        self.job.wait_for_numbers([n for n in range(self.sent) if n % 100], seconds=90)
        wait_for(lambda: self.job.status()["state"] == "caught up")
        numbers = [int(letter["value"].split()[1][:-1]) for letter in self.job.dead_letters()]
        assert sorted(numbers) == list(range(0, self.sent, 100))


@pytest.mark.parametrize("kills", [4, pytest.param(30, marks=pytest.mark.long)])
def test_a_single_process_is_killed_again_and_again(kafka, new_job, kills):
    rng, job = random.Random(kills), new_job(kafka.topic(4), **SETTINGS)
    with Traffic(job) as traffic:
        for _ in range(kills):
            process = job.start().wait_for_log("leading")
            time.sleep(rng.uniform(0, 1))
            process.kill()
    job.run()
    traffic.check_the_end()
    assert job.staged() == []


@pytest.mark.parametrize("faults", [25, pytest.param(200, marks=pytest.mark.long)])
def test_any_process_of_a_cluster_is_killed_or_frozen(kafka, new_job, faults):
    rng, job = random.Random(faults), new_job(kafka.topic(6), **SETTINGS)
    with Traffic(job) as traffic:
        torment(job, rng, faults)
    traffic.check_the_end()


@pytest.mark.parametrize("outage", [0, pytest.param(70, marks=pytest.mark.long)])
def test_a_job_outlives_its_broker(own_kafka, new_job, outage):
    topic = own_kafka.topic(2).send_numbers(range(100))
    job = new_job(topic)
    process = job.start()
    job.wait_for_numbers(range(100))
    topic.send_numbers(range(100, 200))
    own_kafka.services("down")
    time.sleep(outage)
    own_kafka.services("up")
    wait_for(topic.is_ready)
    topic.send_numbers(range(200, 300))
    job.wait_for_numbers(range(300), seconds=90)
    process.stop()
