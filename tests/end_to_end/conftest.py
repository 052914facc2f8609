import os
import shutil
import tempfile
from contextlib import closing

import pytest
from broker import Broker
from hbase import HBase
from hdfs import Hdfs, HdfsJob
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
    # It starts when a test first needs it.
    hbase = HBase(broker.data)
    session.config.add_cleanup(hbase.remove)
    os.environ["TEST_HBASE"] = str(hbase.shift)
    hdfs = Hdfs(broker.data)
    session.config.add_cleanup(lambda: hdfs.services("reset"))
    os.environ["TEST_HDFS"] = str(hdfs.shift)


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


@pytest.fixture(scope="session")
def hbase(kafka):
    with closing(HBase(kafka.data, int(os.environ["TEST_HBASE"]))) as shared:
        yield shared.need("hbase", "thrift")


@pytest.fixture
def own_hbase(tmp_path):
    hbase = HBase(tmp_path / "hbase")
    try:
        yield hbase.need("hbase", "thrift")
    finally:
        hbase.close()
        hbase.remove()


@pytest.fixture(scope="session")
def hdfs(kafka):
    return Hdfs(kafka.data, int(os.environ["TEST_HDFS"])).need()


@pytest.fixture
def hdfs_pair(tmp_path):
    pair = Hdfs(tmp_path / "services", name="hdfs_pair")
    try:
        yield pair.need()
    finally:
        pair.services("reset")


@pytest.fixture(params=["local", "hdfs"])
def store(request):
    """What `new_job` needs to write there."""
    return {"hdfs": request.getfixturevalue("hdfs")} if request.param == "hdfs" else {}


@pytest.fixture(params=["hbase", "thrift"])
def transport(request):
    return request.param


@pytest.fixture
def table_job(new_job):
    """Makes the usual job for HBase, with other keys in its [sink]."""

    def make(topic, table, transport, source=None, **sink):
        usual = {
            "type": "hbase",
            "path": None,
            "format": None,
            "url": table.hbase.url(transport),
            "table": table.name,
            "row_key": "{key}",
            "family": "data",
            "columns": ["realtime.*"],
        }
        schema = {"schema": "key STRING, event STRING, realtime MAP<STRING,STRING>"}
        job = new_job(topic, source=schema | (source or {}), sink=usual | sink)
        job.table = table
        return job

    return make


@pytest.fixture
def new_job(tmp_path):
    jobs = []

    def make(topic, **settings):
        jobs.append((HdfsJob if "hdfs" in settings else Job)(tmp_path, topic, **settings))
        return jobs[-1]

    yield make
    for job in jobs:
        for process in job.processes:
            process.kill()
            print(f"--- {process.popen.args[1:]}\n{process.log[-3000:]}")
        for output in job.folder.glob("out-*"):
            shutil.rmtree(output, ignore_errors=True)
