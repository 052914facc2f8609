"""Kills and freezes the processes of a cluster."""

import time

from broker import free_port, wait_for


def torment(job, rng, faults):
    """Starts two coordinators and two workers, and leaves them running."""
    ports = [job.port, free_port()]
    starters = [lambda port=port: job.coordinator(port=port) for port in ports] + [lambda: job.worker(ports=ports)] * 2
    processes = [start() for start in starters]
    processes[-1].wait_for_log("following the leader")
    frozen, epoch = {}, 0

    def thaw_those_due():
        for index in [index for index, until in frozen.items() if until < time.monotonic()]:
            processes[index].thaw()
            del frozen[index]

    def has_gone_on():
        thaw_those_due()
        latest = job.status()["epoch"]
        return latest > epoch + 1 and latest

    for fault in range(faults):
        # So that the faults hit a job that is at work, however slow the machine.
        if fault % 5 == 0:
            epoch = wait_for(has_gone_on, 90)
        time.sleep(rng.uniform(0, 2))
        thaw_those_due()
        assert all(process.is_running() for process in processes)
        # A coordinator takes seconds to replace, so more of those faults would leave no time to work.
        [victim] = rng.choices(range(4), weights=[1, 1, 6, 6])
        if rng.random() < 0.15:
            processes[victim].freeze()
            frozen[victim] = time.monotonic() + rng.uniform(1, 9)
        else:
            processes[victim].kill()
            processes[victim] = starters[victim]()
    for process in processes:
        process.thaw()
