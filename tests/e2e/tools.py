"""Runs a program that hack/with.sh fetches."""

import subprocess
from pathlib import Path

WITH = Path(__file__).resolve().parents[2] / "hack/with.sh"


def run_tool(name, *arguments, stdin=""):
    """Returns what it printed, and fails the test if it fails."""
    argv = [WITH, name, name, *arguments]
    result = subprocess.run(argv, input=stdin, capture_output=True, text=True)
    if result.returncode != 0:
        raise AssertionError(f"{name} {arguments}: {result.stdout}{result.stderr}")
    return result.stdout
