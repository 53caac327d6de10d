"""A program on a real pseudo-terminal, for tests and benchmarks."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress


class Terminal:
    def __init__(self, command, size=(120, 40), stdin=None, **environment):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        usual = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.process = subprocess.Popen(
            command,
            stdin=stdin or slave,
            stdout=slave,
            stderr=slave,
            env=usual | {"TERM": "xterm-256color", "COLORTERM": "truecolor", **environment},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            os.close(self.master)

    def send(self, keys):
        os.write(self.master, keys.encode())

    def read(self, seconds):
        with suppress(OSError):  # the program has ended
            if select.select([self.master], [], [], seconds)[0]:
                return os.read(self.master, 2**20)
        return b""

    def until(self, *texts):
        """Everything that arrives until each of the texts has."""
        data, deadline = b"", time.monotonic() + 180
        while not all(text.encode() in data for text in texts):
            data += (chunk := self.read(0.05))
            if not chunk and (self.process.poll() is not None or time.monotonic() > deadline):
                raise AssertionError(f"{texts} never came: {data[-2000:]!r}")
        return data

    def drain(self, quiet=0.5):
        data = b""
        while chunk := self.read(quiet):
            data += chunk
        return data
