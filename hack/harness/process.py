"""Child processes: their logs, their cost and their end."""

import os
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from harness.waiting import PATIENCE_S


def unused_port() -> int:
    """A port below the ephemeral range, so no outgoing connection takes it in the meantime."""
    while True:
        port = random.randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def unwind_on_sigterm() -> None:
    """Makes SIGTERM run the clean-up that Ctrl-C runs, so that no child is left behind."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))


class Process:
    """A running program whose output goes to a file. Leaving a `with` block kills it."""

    def __init__(self, argv: Sequence[str | Path], log: Path, pass_fds: Sequence[int] = ()) -> None:
        self._log = log
        with log.open("wb") as output:
            self._child = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, pass_fds=pass_fds
            )
        self.pid = self._child.pid

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def require_alive(self) -> None:
        if (status := self._child.poll()) is not None:
            raise AssertionError(f"{self._log.stem} exited with {status}:\n{self._log_tail()}")

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def stop(self) -> None:
        """Sends SIGTERM and demands status 0, which a sanitiser's report would have changed."""
        self.require_alive()
        self._child.terminate()
        try:
            outcome = f"status {self._child.wait(PATIENCE_S)}"
        except subprocess.TimeoutExpired:
            outcome = "no exit"
            self.kill()
        if self._child.returncode != 0:
            raise AssertionError(f"{self._log.stem}: {outcome} on SIGTERM:\n{self._log_tail()}")

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def cpu_seconds(self) -> float:
        after_name = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        user_ticks, system_ticks = after_name[11:13]
        return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")

    def kernel_status(self, field: str) -> str:
        """The first word of a field in /proc/PID/status."""
        text = Path(f"/proc/{self.pid}/status").read_text()
        return text.partition(f"\n{field}:")[2].split()[0]

    def _log_tail(self) -> str:
        return self.output()[-12000:]
