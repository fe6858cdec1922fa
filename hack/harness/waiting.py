"""Waits for conditions, never for time, so that a slow machine is only slow."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failure takes this long.
PATIENCE_S = 60.0


def until(look: Callable[[], T], accept: Callable[[T], object], what: str) -> T:
    """Returns the first result of `look` that is accepted. A time-out shows the last one."""
    deadline = time.monotonic() + PATIENCE_S
    while not accept(seen := look()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {PATIENCE_S:.0f} s for {what}; last saw {seen!r}")
        time.sleep(0.05)
    return seen


def until_equal(look: Callable[[], T], wanted: T, what: str) -> None:
    until(look, lambda seen: seen == wanted, f"{what} to be {wanted!r}")
