"""What holds on every store."""

import os
import subprocess
from pathlib import Path

import pytest
from product import PROGRAM


@pytest.mark.parametrize(
    ("store", "contracts"), [("hdfs", "*Contract.*"), ("s3", "StoreContract.*")], indirect=["store"]
)
def test_the_store_keeps_its_contract(store, contracts):
    command = [Path(PROGRAM).with_name("unit_tests"), f"--gtest_filter={contracts}"]
    variables = os.environ | store.environment | {"TEST_STORE": store.url}
    if store.sink:
        variables["AWS_ENDPOINT_URL"] = store.sink["s3"]["endpoint"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout
    assert list(store.walk("/tmp")), "it has run against the server"


def test_an_empty_topic_creates_nothing(kafka, new_job, store):
    job = new_job(kafka.topic(), store)
    job.run()
    assert (list(store.walk(job.root)) if store else list(job.out.rglob("*"))) == job.staged() == []
    assert not store or store.name != "hdfs" or store.call(job.root, "GETFILESTATUS") is None


def test_a_lost_log_is_noticed_by_the_files(kafka, new_job, store):
    job = new_job(kafka.topic().send_numbers([0]), store, sink={"partition_by": "a=1/b=2"})
    job.run()
    assert f"/a=1/b=2/{job.name}-" in job.edit(state={"prefix": "lost-"}).run(code=3)


def test_a_path_that_spark_keeps_a_log_in_is_refused(kafka, new_job, store):
    job = new_job(kafka.topic().send_numbers([0]), store)
    job.write("_spark_metadata/0", b"v1")
    assert "rename that directory" in job.run(code=2)
    assert job.files() == []
