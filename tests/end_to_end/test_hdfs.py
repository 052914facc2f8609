"""Files on HDFS: finding the cluster, refusals, and outliving its faults."""

import contextlib
import json
import socket
import threading
import time

import pytest
from broker import wait_for
from sockets import answering, serving


def test_hadoops_own_client_reads_the_lines_back(kafka, hdfs, new_job):
    cities = ["a:b", "x y+z&w", "上海", "100%"]
    topic = kafka.topic(2).send({"city": cities[n % 4], "line": f"line {n}"} for n in range(1000))
    job = new_job(
        topic,
        store=hdfs,
        source={"schema": "city STRING, line STRING"},
        sink={"format": "text", "partition_by": "city={city}"},
    )
    job.run()
    assert job.directories() == ["city=100%25", "city=a%3Ab", "city=x y+z&w", "city=上海"]
    lines = hdfs.tool("fs.FsShell", "-cat", f"{job.root}/city=*/*.txt").decode().splitlines()
    assert sorted(lines) == sorted(f"line {n}" for n in range(1000))
    assert job.staged() == []


def test_another_address_of_the_directory_is_the_same_sink(kafka, hdfs, new_job):
    job = new_job(kafka.topic().send_numbers([0]), store=hdfs)
    job.edit(sink={"path": f"hdfs://{job.root}/"}).run()
    job.topic.send_numbers([1])
    job.edit(sink={"path": hdfs.web.replace("http", "webhdfs") + job.root}).run(HADOOP_CONF_DIR="")
    assert job.numbers() == [0, 1]
    assert "another sink" in job.edit(sink={"path": f"{hdfs.url}/elsewhere"}).run(code=3)


def test_it_acts_as_the_user_that_hadoop_would(kafka, hdfs, new_job):
    job = new_job(kafka.topic().send_numbers([0]), store=hdfs)
    assert "Permission denied: user=etl" in job.run(HADOOP_USER_NAME="etl", code=2)
    hdfs.call(job.root, "MKDIRS", "PUT")
    hdfs.call(job.root, "SETOWNER", "PUT", owner="etl")
    job.run(HADOOP_USER_NAME="etl")
    [(path, _)] = hdfs.walk(job.root)
    assert json.loads(hdfs.call(path, "GETFILESTATUS"))["FileStatus"]["owner"] == "etl"


@pytest.mark.parametrize(
    ("status", "reason"),
    [("401 Unauthorized\r\nWWW-Authenticate: Negotiate", "demands Kerberos"), ("404 Not Found", "not as WebHDFS does")],
)
def test_a_server_that_cannot_be_used_is_named(kafka, new_job, status, reason):
    with answering(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode()) as port:
        assert reason in new_job(kafka.topic(), sink={"path": f"webhdfs://127.0.0.1:{port}/w"}).run(code=2)


def test_a_path_that_is_a_file_is_refused(kafka, hdfs, new_job):
    job = new_job(kafka.topic(), store=hdfs)
    hdfs.write(job.root, b"rows")
    assert "is a file" in job.run(code=2)


def test_appending_in_an_encryption_zone_is_refused(kafka, new_job):
    body = '{"FileStatus": {"type": "DIRECTORY", "length": 0, "encBit": true}}'
    with answering(
        f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}".encode()
    ) as port:
        sink = {"path": f"webhdfs://127.0.0.1:{port}/w", "format": "jsonl", "append_until": "1MB"}
        assert "encryption zone" in new_job(kafka.topic(), sink=sink).run(code=2)


def test_a_worker_with_a_wrong_configuration_leaves_and_the_job_goes_on(kafka, hdfs, new_job):
    job = new_job(kafka.topic().send_numbers([0]), store=hdfs)
    job.coordinator()
    wrong = job.worker(HADOOP_CONF_DIR=str(job.folder))
    assert wrong.wait() == 2
    assert "HADOOP_CONF_DIR is" in wrong.log
    job.worker()
    job.wait_for_numbers([0])


class Cutter:
    """Relays to the NameNode, sends uploads by way of itself, and breaks the first ones off in the middle."""

    def __init__(self, hdfs, cuts):
        self.name_node, self.data_node, self.cuts, self.port = 9870 + hdfs.shift, 9864 + hdfs.shift, cuts, None

    def __call__(self, client):
        data = client.recv(65536)
        is_upload = b"namenoderpcaddress" in data
        with socket.create_connection(("127.0.0.1", self.data_node if is_upload else self.name_node)) as server:
            threading.Thread(target=self.answer, args=(server, client), daemon=True).start()
            relayed = 0
            while data:
                server.sendall(data)
                relayed += len(data)
                if is_upload and relayed > 300_000 and self.cuts > 0:
                    self.cuts -= 1
                    for each in (server, client):
                        each.shutdown(socket.SHUT_RDWR)
                    return
                data = client.recv(65536)

    def answer(self, server, client):
        with contextlib.suppress(OSError):
            while data := server.recv(65536):
                client.sendall(data.replace(f":{self.data_node}/".encode(), f":{self.port}/".encode()))


def test_a_cut_upload_is_never_published(kafka, hdfs, new_job):
    job, cutter = (
        new_job(kafka.topic().send_numbers(range(90_000)), store=hdfs, sink={"format": "jsonl"}),
        Cutter(hdfs, cuts=2),
    )
    with serving(cutter) as cutter.port:
        job.edit(sink={"path": f"webhdfs://127.0.0.1:{cutter.port}{job.root}"}).run("--slots", "1")
    assert cutter.cuts == 0
    assert [json.loads(line)["seq"] for path in job.files() for line in path.read_text().splitlines()] == list(
        range(90_000)
    )
    assert job.staged() == []


@pytest.mark.parametrize("outage", [None, pytest.param(60, marks=pytest.mark.long)])
def test_a_job_outlives_a_name_node_failover_and_an_outage_over_tls(kafka, hdfs_pair, new_job, outage):
    topic = kafka.topic(2).send_numbers(range(100))
    job = new_job(topic, store=hdfs_pair)
    assert "certificate" in job.run(code=1)
    process = job.edit(sink={"hdfs": {"ca_file": str(hdfs_pair.folder / "server.pem")}}).start()
    job.wait_for_numbers(range(100))

    failover = threading.Thread(target=hdfs_pair.fail_over)
    failover.start()
    for start in range(100, 2000, 100):
        topic.send_numbers(range(start, start + 100))
        time.sleep(0.1)
    failover.join()
    job.wait_for_numbers(range(2000), seconds=90)

    hdfs_pair.services("kill")
    topic.send_numbers(range(2000, 2100))
    wait_for(lambda: "on HDFS" in (job.status()["reason"] or ""))
    if outage:
        time.sleep(outage)
        hdfs_pair.services("up")
        hdfs_pair.web = hdfs_pair.web.replace(str(9872 + hdfs_pair.shift), str(9871 + hdfs_pair.shift))
        job.wait_for_numbers(range(2100), seconds=90)
    assert process.is_running()
