"""Coordinators and workers as separate processes: joining, failing over, and ending."""

import contextlib
import os
import pty
import shutil
import socket
import ssl
import subprocess
import time

import pytest
from broker import free_port, wait_for
from product import PROGRAM, query


def test_processes_start_in_any_order(kafka, new_job):
    job = new_job(kafka.topic(4).send_numbers(range(100)))
    worker = job.worker().wait_for_log("retrying")
    assert job.coordinator("--until-end").wait() == 0
    assert job.numbers() == list(range(100))
    worker.stop()


def test_without_a_worker_the_status_says_so(kafka, new_job):
    job = new_job(kafka.topic().send_numbers(range(3)))
    job.coordinator()
    wait_for(lambda: job.status()["reason"] == "no worker has joined")
    job.worker()
    job.wait_for_numbers(range(3))


def withhold_an_acknowledgement(kafka, new_job):
    """Returns nothing if the machine was too slow to look before the frozen worker was given up."""
    topic = kafka.topic(2)
    job = new_job(topic)
    coordinator = job.coordinator()
    workers = [job.worker(), job.worker()]
    wait_for(lambda: coordinator.log.count("joined") == 2)

    # One transaction shows the coordinator enough records for both workers, all at once.
    producer = kafka.producer(transactional_id=topic.name)
    producer.init_transactions()
    producer.begin_transaction()
    topic.send_numbers(range(100_000), producer=producer)
    workers[0].freeze()
    producer.commit_transaction()
    flushed = wait_for(job.staged)[0]
    with contextlib.suppress(FileNotFoundError):
        wait_for(lambda: flushed.read_bytes().endswith(b"PAR1") and flushed.stat().st_size > 4)
    time.sleep(0.5)
    seen = (job.files(), job.committed(), kafka.group_offsets(job.name))
    return None if "stopped answering" in coordinator.log else (job, coordinator, workers, seen)


def test_with_one_acknowledgement_withheld_no_offset_moves_and_no_file_appears(kafka, new_job):
    job, coordinator, workers, seen = wait_for(lambda: withhold_an_acknowledgement(kafka, new_job), 120)
    assert seen == ([], [0, 0], {})

    # The other worker takes the range over, and the late one's work never counts.
    job.wait_for_numbers(range(100_000))
    workers[0].thaw()
    wait_for(lambda: coordinator.log.count("joined") == 3)
    coordinator.stop()
    assert job.numbers() == list(range(100_000))


def test_a_deposed_leader_steps_down_and_moves_nothing_back(kafka, new_job):
    topic = kafka.topic().send_numbers(range(10))
    job, second_port = new_job(topic), free_port()
    first = job.coordinator().wait_for_log("leading")
    second = job.coordinator(port=second_port).wait_for_log("standing by")
    job.worker(ports=[job.port, second_port])
    job.wait_for_numbers(range(10))
    first.freeze()
    topic.send_numbers(range(10, 20))
    job.wait_for_numbers(range(20))
    first.thaw()
    first.wait_for_log("not leading")
    second.stop()
    topic.send_numbers(range(20, 30))
    job.wait_for_numbers(range(30))
    first.stop()
    assert kafka.group_offsets(job.name) == {0: 30}


def test_sigterm_commits_what_was_read_and_the_next_run_goes_on(kafka, new_job):
    topic = kafka.topic(4).send_numbers(range(1_500_000))
    job = new_job(topic, sink={"compression": "gzip"})
    process = job.start("--slots", "1")
    wait_for(job.staged)
    process.stop()
    status = job.status()
    assert 0 < status["rows"] == len(job.numbers()) == sum(kafka.group_offsets(job.name).values())
    assert job.staged() == []
    job.run()
    assert job.select("count(*), count(DISTINCT seq)") == [(1_500_000, 1_500_000)]


def test_only_holders_of_the_key_get_in(kafka, new_job):
    topic = kafka.topic().send_numbers(range(3))
    job = new_job(topic)
    coordinator = job.coordinator()
    job.worker()
    job.wait_for_numbers(range(3))
    key = job.folder / "state/penstock/keys/cluster.pem"
    assert key.stat().st_mode & 0o077 == 0

    stranger = job.worker("--keys", job.other_keys())
    assert stranger.wait() == 2
    assert "other keys" in stranger.log

    with socket.create_connection(("127.0.0.1", job.port), timeout=10) as plain:
        plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert b"name" not in plain.recv(1000)
    anonymous = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anonymous.check_hostname, anonymous.verify_mode = False, ssl.CERT_NONE
    secure = anonymous.wrap_socket(socket.create_connection(("127.0.0.1", job.port), timeout=10))
    with secure, pytest.raises(ssl.SSLError, match="certificate required"):
        secure.recv(1000)

    topic.send_numbers([3])
    job.wait_for_numbers(range(4))
    assert "left" not in coordinator.log


def test_a_key_from_keygen_serves_every_host_and_is_read_only_once(kafka, new_job, tmp_path):
    job, here, there = new_job(kafka.topic().send_numbers(range(3))), tmp_path / "here", tmp_path / "there"
    assert job.spawn("keygen", here).wait() == 0
    shutil.copytree(here, there)
    assert job.spawn("keygen", here).wait() == 2
    assert (here / "cluster.pem").read_bytes() == (there / "cluster.pem").read_bytes()
    assert (
        "penstock keygen"
        in job.call("coordinator", "--listen", "127.0.0.1:0", "--keys", tmp_path / "typo", code=2).stderr
    )
    assert not (tmp_path / "typo").exists()
    job.coordinator("--keys", here).wait_for_log("leading")
    shutil.rmtree(here)
    job.worker("--keys", there)
    job.wait_for_numbers(range(3))


def test_probes_killed_peers_and_stalled_handshakes_disturb_no_one(kafka, new_job):
    topic = kafka.topic()
    job = new_job(topic)
    coordinator, worker = job.coordinator(), job.worker().wait_for_log("following the leader")
    job.worker().wait_for_log("following the leader").kill()
    address = ("127.0.0.1", job.port)
    socket.create_connection(address).close()
    with (
        socket.create_connection(address, timeout=30) as silent,
        socket.create_connection(address, timeout=30) as stalled,
    ):
        stalled.sendall(b"\x16\x03\x01\x02\x00\x01")
        before = coordinator.cpu_seconds()
        assert (silent.recv(1), stalled.recv(1)) == (b"", b"")
        assert coordinator.cpu_seconds() - before < 2, "it does not spin while it waits for them"
    topic.send_numbers(range(3))
    job.wait_for_numbers(range(3))
    assert "has ended" not in worker.log


def test_a_worker_whose_variables_differ_is_refused(kafka, new_job):
    job = new_job(kafka.topic().send_numbers(range(3)), sink={"path": "${OUT}"})
    job.coordinator(OUT="out-a")
    for variables, reason in [({"OUT": "out-b"}, "another sink"), ({}, "'OUT' is not set")]:
        worker = job.worker(**variables)
        assert worker.wait() == 2
        assert reason in worker.log
    assert job.status(OUT="out-a")["rows"] == 0


def test_a_worker_that_does_not_share_the_store_is_refused(kafka, new_job, tmp_path):
    # For each process, this path is below its own working directory.
    job = new_job(kafka.topic().send_numbers(range(3)), sink={"path": "/proc/self/cwd/out"})
    for host in ("here", "there"):
        (tmp_path / host).mkdir()
    coordinator = job.coordinator("--until-end", prefix=["env", "-C", tmp_path / "here"])
    elsewhere = job.worker(prefix=["env", "-C", tmp_path / "there"])
    assert elsewhere.wait() == 2
    assert "must share that store" in elsewhere.log
    assert job.committed() == [0]
    job.worker(prefix=["env", "-C", tmp_path / "here"])
    assert coordinator.wait() == 0
    assert len(list(tmp_path.glob("here/out/*.parquet"))) == 1


def test_two_runs_on_one_host_find_their_own_ports(kafka, new_job):
    jobs = [new_job(kafka.topic().send_numbers([0])) for _ in range(2)]
    for job in jobs:
        job.spawn("run", job.path).wait_for_log("listening for workers on 127.0.0.1:")
    for job in jobs:
        job.wait_for_numbers([0])


def test_a_terminal_gets_a_progress_line_and_a_pipe_does_not(kafka, new_job):
    job = new_job(kafka.topic().send_numbers(range(1234)))
    ours, theirs = pty.openpty()
    with subprocess.Popen([PROGRAM, "run", job.path], stderr=theirs, env=job.environment) as process:
        os.close(theirs)
        shown = b""
        while b"1,234 read" not in shown or b"caught up" not in shown:
            shown += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    assert b"records/s | lag" in shown
    assert not set(job.run()) & {"\r", "\x1b"}


def test_the_demo_checks_its_own_result(tmp_path):
    done = subprocess.run([PROGRAM, "demo", "--dir", tmp_path / "demo"], capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stderr
    assert "kill -9" in done.stdout
    counts = query("SELECT count(*), count(DISTINCT seq) FROM read_parquet(?)", f"{tmp_path}/demo/clicks/**/*.parquet")
    assert counts == [(200_000, 200_000)]
