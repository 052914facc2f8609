"""A program on a terminal, as pyte shows it."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pyte
from broker import wait_for


class Terminal:
    def __init__(self, command, environment, columns=100, lines=30):
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))
        environment = environment | {"TERM": "xterm"}
        self.popen = subprocess.Popen(
            ["setsid", "--ctty", *command], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.popen.kill()
        self.popen.wait()
        os.close(self.ours)
        print("\n".join(self.screen.display))

    def text(self):
        while select.select([self.ours], [], [], 0.05)[0] and self.popen.poll() is None:
            self.stream.feed(os.read(self.ours, 65536))
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, text):
        wait_for(lambda: text in self.text())
        return self

    def wait_for_end(self, text):
        wait_for(lambda: self.text().endswith(text))
        return self

    def type(self, keys):
        os.write(self.ours, keys.encode())
        return self
