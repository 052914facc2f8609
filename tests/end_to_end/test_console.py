"""The console: looking at a job, steering it, and following it."""

import json
import signal
import time

import pytest
import zmq
from broker import free_port, wait_for
from product import PROGRAM
from terminal import Terminal


@pytest.fixture
def running(kafka, new_job):
    """It has published ten records, and would wait an hour for the next."""
    job = new_job(kafka.topic(2).send_numbers(range(10)), trigger={"interval": "1h"})
    job.leader, job.first_worker = job.coordinator(), job.worker()
    job.wait_for_numbers(range(10))
    return job


def with_standby(job):
    port = free_port()
    job.coordinator(port=port).wait_until_ready()
    wait_for(lambda: job.ask("status")["standbys"] == [f"127.0.0.1:{port}"])
    return port


def test_status_says_how_far_behind_the_job_is_and_what_it_waits_for(running):
    running.topic.send_numbers(range(10, 1510))
    wait_for(lambda: running.ask("status")["lag"] == 1500)
    status = running.ask("status")
    assert (status["state"], status["healthy"], status["rows"], status["workers"]) == ("running", True, 10, 1)
    text = running.console("status").stdout
    assert "running, healthy" in text
    assert "1,500 offsets in 2 partitions; the next epoch is due in 59m" in text

    running.first_worker.kill()
    wait_for(lambda: not running.ask("status")["healthy"])
    assert "waiting: no worker has joined" in running.console("status").stdout


def test_the_listings_agree_with_kafka_and_the_files(running):
    running.topic.send([{"seq": "x"}, {"seq": 10}], partition=1)
    running.console("flush")
    [worker] = running.ask("workers")["workers"]
    assert worker["name"].endswith(f"/{running.first_worker.popen.pid}")
    assert (worker["state"], worker["slots"], worker["partitions"], worker["records"]) == ("idle", 1, 2, 12)
    partitions = running.ask("partitions")["partitions"]
    assert [(each["committed"], each["lag"], each["workers"]) for each in partitions] == [
        (5, 0, [worker["name"]]),
        (7, 0, [worker["name"]]),
    ]
    epochs = running.ask("epochs")["epochs"]
    assert [(each["epoch"], each["rows"], each["dead_letters"]) for each in epochs] == [(1, 10, 0), (2, 1, 1)]
    assert sum(each["files"] for each in epochs) == len(running.files())
    assert running.ask("epochs", "1")["epochs"] == epochs[1:]
    assert "1 dead letter" in running.ask("errors")["errors"][-1]["text"]
    for command, lines in [("workers", 2), ("partitions", 3), ("epochs", 3)]:
        assert len(running.console(command).stdout.splitlines()) == lines


def test_errors_name_a_failing_sink_in_printable_text(kafka, new_job):
    job = new_job(kafka.topic(), sink={"path": "red\x1b[31m/out"})
    job.coordinator().wait_for_log("leading")
    (job.folder / "red\x1b[31m").write_text("a file, where a folder should be")
    job.worker()
    job.topic.send_numbers([0])
    wait_for(lambda: any(error["times"] > 1 for error in job.ask("errors")["errors"]))
    shown = job.console("errors").stdout + job.console("status").stdout
    assert "cannot create the directory" in shown
    assert "red\\x1b[31m/out" in shown
    assert "it is waiting: " in job.console("flush", "--timeout", "1s", code=1).stderr


def test_flush_returns_once_the_records_are_visible(running):
    running.topic.send_numbers(range(10, 20))
    running.console("flush")
    assert running.numbers() == list(range(20))


def test_a_pause_and_a_rate_outlive_a_failover(running):
    standby = [with_standby(running)]
    assert running.console("rate", "5,000").stdout == "capped at 5,000 records a second\n"
    assert running.console("pause").stdout == "paused after epoch 1\n"
    running.topic.send_numbers(range(10, 20))
    running.leader.kill()
    wait_for(lambda: running.ask("status", ports=standby)["workers"] == 1)
    time.sleep(1)
    status = running.ask("status", ports=standby)
    assert (status["state"], status["term"], status["lag"], status["rate_cap"]) == ("paused", 2, 10, 5000)
    assert running.status()["state"] == "paused"
    assert "resume it first" in running.console("flush", ports=standby, code=2).stderr
    assert running.numbers() == list(range(10))
    running.console("resume", ports=standby)
    running.wait_for_numbers(range(20))


def test_a_rate_holds_a_backlog_back_until_it_is_lifted(kafka, new_job):
    job = new_job(kafka.topic(2).send_numbers(range(50_000)))
    job.coordinator().wait_until_ready()
    job.console("rate", "100")
    started = time.monotonic()
    job.worker()
    wait_for(lambda: len(job.files()) >= 5)
    assert len(job.numbers()) <= 20 + 100 * (time.monotonic() - started)
    assert job.console("rate", "off").stdout == "no cap\n"
    job.wait_for_numbers(range(50_000))


def test_drain_ends_one_worker_and_the_other_takes_over(running):
    second = running.worker().wait_for_log("following the leader")
    [name] = [each["name"] for each in running.ask("workers")["workers"] if each["partitions"]]
    assert "did you mean" in running.console("drain", name + "0", code=2).stderr
    assert running.ask("drain", name)["workers"] == 1
    assert running.first_worker.wait() == 0
    running.topic.send_numbers([10])
    running.console("flush")
    assert running.numbers() == list(range(11))
    assert second.is_running()


def test_draining_the_worker_of_run_drains_the_process(kafka, new_job):
    job = new_job(kafka.topic().send_numbers(range(3)))
    process = job.spawn("run", job.path, "--listen", f"127.0.0.1:{job.port}").wait_for_log("published")
    job.console("drain", job.ask("workers")["workers"][0]["name"])
    assert process.wait() == 0


def test_watch_shows_each_event_once_across_a_freeze_and_a_failover(running):
    with_standby(running)
    watcher = running.spawn(*running.console_words("watch", "--json")).wait_for_log("watching")

    def events():
        return [json.loads(line) for line in watcher.log.split("\n")[:-1] if line.startswith("{")]

    watcher.freeze()
    for number in range(10, 13):
        running.topic.send_numbers([number])
        running.console("flush")
    watcher.thaw()
    wait_for(lambda: len(events()) == 3)
    running.topic.send_numbers([13])
    running.leader.kill()
    wait_for(lambda: any(event["kind"] == "epoch" and event["epoch"]["epoch"] == 5 for event in events()))
    published = [event["epoch"]["epoch"] for event in events() if event["kind"] == "epoch" and event["term"] == 1]
    assert published == [2, 3, 4]
    assert [event["term"] for event in events() if event["kind"] == "leader"] == [2]
    watcher.popen.send_signal(signal.SIGINT)
    assert watcher.wait() == 0


def test_the_feed_tells_a_stranger_nothing(kafka, new_job):
    job, port = new_job(kafka.topic()), free_port()
    job.coordinator("--feed-port", str(port)).wait_until_ready()
    watcher = job.spawn(*job.console_words("watch")).wait_for_log("watching")
    wait_for(lambda: watcher.connections(port))
    with zmq.Context() as context, context.socket(zmq.SUB) as stranger:
        stranger.linger = 0
        stranger.subscribe(b"")
        stranger.connect(f"tcp://127.0.0.1:{port}")
        job.worker()
        watcher.wait_for_log("joined with 1 slot")
        assert not stranger.poll(500)


def test_watch_does_without_a_feed_whose_port_is_taken(kafka, new_job):
    job = new_job(kafka.topic())
    coordinator = job.coordinator("--feed-port", str(job.port)).wait_until_ready()
    watcher = job.spawn(*job.console_words("watch")).wait_for_log("watching")
    job.worker()
    watcher.wait_for_log("joined with 1 slot")
    assert "--feed-port" in coordinator.log


def test_watch_follows_a_job_that_is_made_anew(kafka, new_job):
    job = new_job(kafka.topic(), source={"start": "latest"})
    job.coordinator().wait_until_ready().stop()
    coordinator = job.coordinator().wait_for_log("term 2")
    watcher = job.spawn(*job.console_words("watch")).wait_for_log("watching")
    coordinator.stop()
    kafka.delete_topic(f"{job.name}.penstock-log")
    job.coordinator()
    watcher.wait_for_log("leading in term 1")


def test_a_command_for_a_draining_leader_goes_to_its_successor(running):
    ports = [running.port, with_standby(running)]
    running.first_worker.freeze()
    running.topic.send_numbers([10])
    running.console("flush", "--timeout", "500ms", code=1)
    running.leader.popen.terminate()
    running.leader.wait_for_log("draining")
    status = running.ask("pause", ports=ports)
    assert (status["state"], status["term"]) == ("paused", 2)


def test_the_prompt_completes_remembers_and_outlives_mistakes(running):
    command, mark = [PROGRAM, *running.console_words()], running.name + ">"
    with Terminal(command, running.environment) as terminal:
        terminal.wait_for_end(mark).type("stauts\r").wait_for("did you mean 'status'")
        terminal.wait_for_end(mark).type("dr\t").wait_for_end("drain").type("\t").wait_for(
            f"/{running.first_worker.popen.pid}"
        )
        terminal.type("\x03").wait_for_end(mark).type("watch\r").wait_for("Ctrl-C ends it").type("\x03")
        terminal.wait_for_end(mark).type("part\t\r").wait_for(f"{running.topic.name}:1").wait_for_end(mark).type("\x04")
        assert terminal.popen.wait(20) == 0
    assert running.first_worker.is_running()
    with Terminal(command, running.environment) as terminal:
        terminal.wait_for_end(mark).type("\x1b[A").wait_for_end("partitions").type("\x15help\r").wait_for(
            "drain WORKER"
        )
        terminal.wait_for_end(mark).type("quit\r")
        assert terminal.popen.wait(20) == 0


def test_top_follows_the_job_on_one_screen(running):
    with Terminal([PROGRAM, *running.console_words("top")], running.environment, 80, 24) as terminal:
        terminal.wait_for("running, healthy").wait_for("caught up").wait_for(f"{running.topic.name}:1").wait_for_end(
            "q quits"
        )
        running.topic.send_numbers(range(10, 1244))
        terminal.wait_for("1,234 offsets")
        running.leader.kill()
        terminal.wait_for("out of date").type("q")
        assert terminal.popen.wait(20) == 0


def test_a_script_on_standard_input_stops_at_its_first_mistake(running):
    done = running.console("--json", input="rate 7\n\nrate many\npause\n", code=2)
    assert json.loads(done.stdout)["rate_cap"] == 7
    assert "expected records a second" in done.stderr
    assert running.ask("status")["state"] == "running"
    assert "needs a terminal" in running.console("top", code=2).stderr
    assert "expected: drain WORKER" in running.console("drain", code=2).stderr
    streaming = running.spawn(*running.console_words("top", "--json"))
    wait_for(lambda: streaming.log.count('"healthy":true') >= 2)
    running.leader.kill()
    streaming.wait_for_log('"state":"unreachable","healthy":false')


def test_without_a_coordinator_or_its_key_the_console_says_so(running):
    assert "start a coordinator" in running.console("status", ports=[free_port()], code=1).stderr
    assert "other keys" in running.console("status", "--keys", running.other_keys(), code=2).stderr
