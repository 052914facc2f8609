"""A stream of numbered records, and a reader that keeps looking at their files."""

import threading
from concurrent.futures import ThreadPoolExecutor

from broker import wait_for

SETTINGS = {
    "source": {"schema": "seq BIGINT, shard INT"},
    "trigger": {"interval": "100ms"},
    "sink": {"partition_by": "shard={shard}"},
}


class Traffic:
    """Sends records and checks the files, for as long as the block lasts. Every hundredth record is bad."""

    def __init__(self, job, pause=0.02):
        self.pause = pause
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
        while not self.is_over.wait(self.pause):
            numbers = range(self.sent, self.sent + 200)
            self.job.topic.send(({"seq": n, "shard": n % 3 if n % 100 else "x"} for n in numbers), producer=producer)
            self.sent += 200

    def watch(self):
        seen = 0
        while not self.is_over.wait(25 * self.pause):
            for rows, distinct in self.job.select("count(*), count(DISTINCT seq)"):
                assert seen <= rows == distinct
                seen = rows

    def check_the_end(self):
        self.job.wait_for_numbers([n for n in range(self.sent) if n % 100], seconds=90)
        wait_for(lambda: self.job.status()["state"] == "caught up")
        numbers = [int(letter["value"].split()[1][:-1]) for letter in self.job.dead_letters()]
        assert sorted(numbers) == list(range(0, self.sent, 100))
