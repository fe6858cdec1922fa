"""How long a pod waits for its bind, while pods arrive at a steady rate.

A wait runs from just before the request that creates the pod until a watch shows it bound, so it
includes the API server's part. Each scheduler has a new control plane, and has bound one pod before
the clock starts.
"""

import itertools
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from harness import contenders, objects
from harness.api import Api
from harness.contenders import Start, print_ratios, print_row
from harness.control_plane import control_plane

PODS_PER_SECOND = 100


def create_at(api: Api, number: int, due: float) -> tuple[str, float]:
    """The pod's name, and when it was sent."""
    pod = objects.pod("lone", number, {"cpu": str(1 + number % 4), "memory": "1Gi"})
    time.sleep(max(due - time.monotonic(), 0))
    sent = time.monotonic()
    api.create(pod)
    return pod["metadata"]["name"], sent


def measure(start: Start, nodes: int, pods: int) -> tuple[float, float, float]:
    with control_plane() as plane:
        api = plane.api
        contenders.add_nodes(api, nodes)
        with contenders.watch_binds(api) as binds, start(plane) as scheduler:
            api.create(objects.pod("first"))
            contenders.require_binds(len(list(itertools.islice(binds, 1))), 1, scheduler)
            began, cpu_before = time.monotonic() + 1, scheduler.cpu_seconds()
            with ThreadPoolExecutor(32) as pool:
                sent = pool.map(
                    lambda n: create_at(api, n, began + n / PODS_PER_SECOND), range(pods)
                )
                seen = [(time.monotonic(), event) for event in itertools.islice(binds, pods)]
            contenders.require_binds(len(seen), pods, scheduler)
            cpu_seconds = scheduler.cpu_seconds() - cpu_before
    bound = {json.loads(event)["object"]["metadata"]["name"]: at for at, event in seen}
    percentiles = statistics.quantiles((1000 * (bound[name] - at) for name, at in sent), n=100)
    return percentiles[49], percentiles[98], cpu_seconds


def compare(muster: Start, nodes: int, pods: int) -> None:
    print_row(f"{PODS_PER_SECOND} pods a second", ["median ms", "p99 ms", "CPU s"])
    theirs = measure(contenders.start_kube_scheduler, nodes, pods)
    print_row("kube-scheduler", theirs)
    ours = measure(muster, nodes, pods)
    print_row("Muster", ours)
    print_ratios("kube-scheduler", ours, theirs)
