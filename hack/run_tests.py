"""Runs cmocka programs and the end-to-end tests, and ends with one total for both."""

import argparse
import os
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.process import unwind_on_sigterm

TESTS = Path(__file__).resolve().parents[1] / "tests"
UNIT_TIMEOUT_S = 300

SANITISER_SETTINGS = {
    "G_SLICE": "always-malloc",  # GLib's own allocator would hide leaks.
    "G_DEBUG": "fatal-criticals",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.failed += other.failed


def run_cmocka(program: Path) -> tuple[Tally, str]:
    """The program's tally, and what to print about it."""
    result = subprocess.run(
        ["timeout", "--verbose", "--foreground", str(UNIT_TIMEOUT_S), program],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    passed = result.stdout.count("[       OK ]")
    failed = result.stdout.count("[ RUN      ]") - passed
    # A leak shows only in the exit status, and a program that tests nothing is a mistake.
    if result.returncode != 0 or passed == 0:
        failed = max(failed, 1)
    name = f"{program.parent.name}/{program.name}"
    report = f"FAIL {name}\n{result.stdout}" if failed else f"ok   {name} ({passed})"
    return Tally(passed, failed), report


def run_unit(programs: list[Path]) -> Tally:
    total = Tally()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for tally, report in pool.map(run_cmocka, programs):
            print(report, flush=True)
            total.add(tally)
    return total


class Reporter(unittest.TestResult):
    """Prints a line as each test ends. A test fails once, however many of its steps did."""

    def __init__(self) -> None:
        super().__init__()
        self.tally = Tally()
        self._started = time.monotonic()

    def stopTest(self, test: unittest.TestCase) -> None:  # noqa: N802 (unittest's name)
        problems = [text for _, text in self.errors + self.failures]
        skips = [why for _, why in self.skipped]
        verdict = "FAIL" if problems else "skip" if skips else "ok"
        self.tally.add(Tally(passed=int(verdict == "ok"), failed=int(verdict == "FAIL")))
        now = time.monotonic()
        print(f"{verdict:4} {test.id()} ({now - self._started:.1f} s)", *skips)
        if problems:
            print(*problems, getattr(test, "scheduler_logs", ""), sep="\n")
        sys.stdout.flush()
        self._started = now
        self.errors, self.failures, self.skipped = [], [], []


def run_e2e(program: Path, words: list[str]) -> Tally:
    os.environ["MUSTER"] = str(program.resolve())
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in words] or None
    suite = loader.discover(str(TESTS / "e2e"), top_level_dir=str(TESTS))
    if suite.countTestCases() == 0:
        sys.exit(f"no end-to-end test matches {words}")
    reporter = Reporter()
    suite.run(reporter)
    return reporter.tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unit", nargs="*", type=Path, help="cmocka programs")
    parser.add_argument("--e2e", type=Path, metavar="MUSTER", help="the scheduler to test")
    parser.add_argument("--only", action="append", default=[], help="a word in an e2e test's name")
    arguments = parser.parse_args()
    unwind_on_sigterm()
    os.environ.update(SANITISER_SETTINGS)
    total = run_unit(arguments.unit)
    if arguments.e2e:
        total.add(run_e2e(arguments.e2e, arguments.only))
    print(f"{total.passed} passed, {total.failed} failed")
    return 0 if total.passed and not total.failed else 1


if __name__ == "__main__":
    sys.exit(main())
