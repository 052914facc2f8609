import os
import shutil
import tempfile

import pytest
from broker import Broker
from product import Job

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """The first process starts one broker, which those that run the tests share."""
    if hasattr(session.config, "workerinput"):
        return
    broker = Broker(tempfile.mkdtemp(prefix="penstock-kafka-"))
    session.config.add_cleanup(lambda: shutil.rmtree(broker.data))
    session.config.add_cleanup(lambda: broker.services("reset"))
    broker.services("up")
    os.environ["TEST_BROKER"] = f"{broker.shift} {broker.data}"


@pytest.fixture(scope="session")
def kafka():
    shift, data = os.environ["TEST_BROKER"].split(" ", 1)
    return Broker(data, int(shift))


@pytest.fixture
def own_kafka(tmp_path):
    """A second cluster, which a test may stop or damage."""
    broker = Broker(tmp_path / "services")
    broker.services("up")
    yield broker
    broker.services("reset")


@pytest.fixture
def new_job(tmp_path):
    jobs = []

    def make(topic, **settings):
        jobs.append(Job(tmp_path, topic, **settings))
        return jobs[-1]

    yield make
    for job in jobs:
        for process in job.processes:
            process.kill()
            print(f"--- {process.popen.args[1:]}\n{process.log[-3000:]}")
        for output in job.folder.glob("out-*"):
            shutil.rmtree(output, ignore_errors=True)
