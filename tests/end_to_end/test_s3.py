"""Files on S3: credentials, refusals, and outliving its faults."""

import contextlib
import random
import socket
import threading
import time

import pytest
from broker import wait_for
from sockets import serving

WITHOUT_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


def test_s3a_and_another_endpoint_are_the_same_sink(kafka, s3, new_job):
    job = new_job(kafka.topic().send_numbers([0]), s3)
    job.run()
    job.topic.send_numbers([1])
    job.edit(sink={"path": f"s3a://warehouse{job.root}/", "s3": None})
    job.run(
        AWS_ENDPOINT_URL=s3.sink["s3"]["endpoint"],
        AWS_REGION="us-east-1",
        AWS_REQUEST_CHECKSUM_CALCULATION="when_required",
    )
    assert job.numbers() == [0, 1]
    assert "another sink" in job.edit(sink={"path": "s3://warehouse/elsewhere"} | s3.sink).run(code=3)


def test_credentials_come_from_the_usual_places_and_stay_out_of_the_log(kafka, s3, new_job, tmp_path):
    job = new_job(kafka.topic().send_numbers([0]), s3)
    log = job.run(AWS_SECRET_ACCESS_KEY="not-the-secret", code=2)
    assert "check the credentials" in log
    assert "not-the-secret" not in log
    (tmp_path / "keys").write_text("[etl]\naws_access_key_id = penstock\naws_secret_access_key = penstock-secret\n")
    job.run(**WITHOUT_KEYS, AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "keys"), AWS_PROFILE="etl")
    assert job.numbers() == [0]


def test_a_missing_bucket_is_named(kafka, s3, new_job):
    assert "create the bucket" in new_job(kafka.topic(), s3).edit(sink={"path": "s3://absent/x"}).run(code=2)


def test_appending_is_refused_with_the_reason(kafka, new_job):
    job = new_job(kafka.topic(), sink={"path": "s3://warehouse/x", "format": "jsonl", "append_until": "1MB"})
    assert "S3 cannot append" in job.call("ddl", code=2).stderr


def test_a_directory_too_long_for_a_key_is_a_dead_letter(kafka, s3, new_job):
    topic = kafka.topic().send([{"seq": 0, "k": "x"}, {"seq": 1, "k": "x" * 240}])
    job = new_job(
        topic, s3, source={"schema": "seq BIGINT, k STRING"}, sink={"partition_by": "a={k}/b={k}/c={k}/d={k}"}
    )
    job.run()
    assert job.numbers() == [0]
    assert "too long" in job.dead_letters()[0]["reason"]


def test_a_recovery_aborts_the_uploads_of_a_killed_process_and_no_others(kafka, s3, new_job):
    job = new_job(kafka.topic().send_numbers([0]), s3)
    job.run()
    [first] = job.files()
    for name in (first.name.replace("-0.", "-9."), "another-job.parquet"):
        s3.client.create_multipart_upload(Bucket="warehouse", Key=f"{job.root[1:]}/{name}")
    job.run()
    assert job.staged() == [f"{job.root[1:]}/another-job.parquet"]


class Cutter:
    """Relays to the server, and breaks the first large requests off in the middle."""

    def __init__(self, port, cuts):
        self.address, self.cuts = ("127.0.0.1", port), cuts

    def __call__(self, client):
        with socket.create_connection(self.address) as server:
            threading.Thread(target=self.answer, args=(server, client), daemon=True).start()
            relayed = 0
            while data := client.recv(65536):
                server.sendall(data)
                relayed += len(data)
                if relayed > 1_000_000 and self.cuts > 0:
                    self.cuts -= 1
                    for each in (server, client):
                        each.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def answer(server, client):
        with contextlib.suppress(OSError):
            while data := server.recv(65536):
                client.sendall(data)


@pytest.mark.parametrize("memory", ["96MB", "256MB"])
def test_a_cut_upload_is_never_published(kafka, s3, new_job, memory):
    rng = random.Random(1)
    lines = [rng.randbytes(500).hex() for _ in range(12_000)]
    job = new_job(kafka.topic().send(lines), s3, source={"format": "text", "schema": None}, sink={"format": "text"})
    cutter = Cutter(s3.port, cuts=11)
    with serving(cutter) as port:
        job.edit(sink={"s3": {"endpoint": f"http://127.0.0.1:{port}"}}).run("--slots", "1", "--memory", memory)
    assert cutter.cuts == 0
    assert job.lines() == lines
    assert job.staged() == []


@pytest.mark.parametrize("outage", [0, pytest.param(60, marks=pytest.mark.long)])
def test_a_job_outlives_its_server(kafka, own_s3, new_job, outage):
    job = new_job(kafka.topic(2).send_numbers(range(100)), own_s3)
    process = job.start()
    job.wait_for_numbers(range(100))
    job.topic.send_numbers(range(100, 200))
    own_s3.services("kill")
    job.topic.send_numbers(range(200, 300))
    wait_for(lambda: "on S3" in (job.status()["reason"] or ""))
    time.sleep(outage)
    own_s3.services("up")
    wait_for(lambda: job.status()["state"] == "caught up", 90)
    job.wait_for_numbers(range(300))
    process.stop()
    assert job.staged() == []
