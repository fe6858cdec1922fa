"""What a full cluster with a long line costs, while gangs end and arrive at a steady rate.

Every pod takes a quarter of a node, so each end makes room for exactly one bind. A wait runs from
just before the request that ends the nth pod until a watch shows the nth bind. kube-scheduler may
bind as soon as one pod has ended, while Muster needs room for a whole gang.

Each scheduler has a new control plane. Before the clock starts, it has given every waiting pod a
reason, has finished its writes, and has served the stream for a few seconds.
"""

import contextlib
import itertools
import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import restart

from harness import contenders, objects
from harness.api import Api, Object
from harness.contenders import METADATA_ONLY, NODE_CPUS, Start, print_ratios, print_row
from harness.control_plane import ControlPlane, control_plane
from harness.kubelets import PODS
from harness.process import Process

GANG_SIZE = 4
PODS_PER_NODE = 4
GANGS_PER_SECOND = 4
LEAD_IN_S = 5
STEADY_S = 30
TURNS = (LEAD_IN_S + STEADY_S) * GANGS_PER_SECOND
# Only gangs that ran from the start are ended, so that both schedulers see the same ends.
FEWEST_NODES = TURNS * GANG_SIZE // PODS_PER_NODE


def gang(kind: str, number: int, nodes: int = 0) -> Iterator[Object]:
    """A PodGroup and its pods, in one of 7 sizes of memory. Given `nodes`, they are bound."""
    job = f"{kind}-{number}"
    requests = {"cpu": str(NODE_CPUS // PODS_PER_NODE), "memory": f"{1 + number % 7}Gi"}
    yield objects.pod_group(job, minMember=GANG_SIZE)
    for index in range(GANG_SIZE):
        place = {"nodeName": f"node-{(number * GANG_SIZE + index) % nodes}"} if nodes else {}
        yield objects.pod(job, index, requests, objects.member_of(job), **place)


def lay_out(api: Api, nodes: int, pods: int) -> None:
    contenders.add_nodes(api, nodes)
    running = range(nodes * PODS_PER_NODE // GANG_SIZE)
    api.create_all(item for n in running for item in gang("running", n, nodes))
    api.create_all(item for n in range(pods // GANG_SIZE) for item in gang("waiting", n))


def warm_up(plane: ControlPlane, start: Start, pods: int) -> Process:
    """The running scheduler, once it has written to every waiting pod and has come to rest."""
    version = plane.api.get(f"{PODS}?limit=1")["metadata"]["resourceVersion"]
    query = f"resourceVersion={version}&fieldSelector=spec.nodeName="
    told: set[str] = set()
    with contextlib.closing(plane.api.watch(PODS, query, METADATA_ONLY)) as watch:
        scheduler = start(plane)
        with contextlib.suppress(TimeoutError):
            for event in map(json.loads, watch):
                if event["type"] == "MODIFIED":
                    told.add(event["object"]["metadata"]["name"])
                if len(told) == pods:
                    break
    if len(told) < pods:
        raise AssertionError(f"{len(told)} of {pods} have a reason:\n{scheduler.output()[-2000:]}")
    restart.await_quiet(plane, scheduler)
    return scheduler


def sleep_until(due: float) -> None:
    time.sleep(max(due - time.monotonic(), 0))


def end_at(api: Api, pod: str, due: float) -> float:
    """When the request was sent."""
    sleep_until(due)
    sent = time.monotonic()
    api.patch(f"{PODS}/{pod}/status", {"status": {"phase": "Succeeded"}})
    return sent


def arrive_at(api: Api, number: int, due: float) -> None:
    sleep_until(due)
    for item in gang("arriving", number):
        api.create(item)


def stream(api: Api, scheduler: Process) -> tuple[list[float], float]:
    """The waits in the steady phase, and the scheduler's CPU seconds in it."""
    count = TURNS * GANG_SIZE
    with contenders.watch_binds(api) as binds, ThreadPoolExecutor(32) as pool:
        seen = pool.submit(lambda: [time.monotonic() for _ in itertools.islice(binds, count)])
        began = time.monotonic() + 1
        ends, arrivals = [], []
        for turn in range(TURNS):
            due = began + turn / GANGS_PER_SECOND
            ends += [pool.submit(end_at, api, f"running-{turn}-{n}", due) for n in range(GANG_SIZE)]
            arrivals.append(pool.submit(arrive_at, api, turn, due + 0.5 / GANGS_PER_SECOND))
        sleep_until(began + LEAD_IN_S)
        cpu_before = scheduler.cpu_seconds()
        sleep_until(began + LEAD_IN_S + STEADY_S)
        cpu_seconds = scheduler.cpu_seconds() - cpu_before
        for arrival in arrivals:
            arrival.result()
        ended, bound = sorted(end.result() for end in ends), seen.result()
    contenders.require_binds(len(bound), count, scheduler)
    waits = [bind - end for end, bind in zip(ended, bound, strict=True)]
    return waits[LEAD_IN_S * GANGS_PER_SECOND * GANG_SIZE :], cpu_seconds


def verify(api: Api, nodes: int) -> None:
    """A fast wrong answer is no result."""
    active = api.items(f"{PODS}?fieldSelector=spec.nodeName!=,status.phase!=Succeeded")
    loads = Counter(pod["spec"]["nodeName"] for pod in active)
    if list(loads.values()) != [PODS_PER_NODE] * nodes:
        raise AssertionError("a node is overfilled, or is not full")


def measure(start: Start, nodes: int, pods: int) -> tuple[float, float, float]:
    with control_plane() as plane:
        lay_out(plane.api, nodes, pods)
        with warm_up(plane, start, pods) as scheduler:
            waits, cpu_seconds = stream(plane.api, scheduler)
        verify(plane.api, nodes)
    percentiles = statistics.quantiles((1000 * wait for wait in waits), n=100)
    return percentiles[49], percentiles[98], cpu_seconds


def compare(muster: Start, nodes: int, pods: int) -> None:
    if nodes < FEWEST_NODES:
        raise SystemExit(f"the stream ends the pods of {FEWEST_NODES} nodes, so it needs that many")
    print_row(f"{GANGS_PER_SECOND} gangs a second", ["median ms", "p99 ms", f"CPU s in {STEADY_S}"])
    # No pod outranks another, so a search for victims could only waste kube-scheduler's time.
    theirs = measure(partial(contenders.start_kube_scheduler, preempts=False), nodes, pods)
    print_row("kube-scheduler", theirs)
    ours = measure(muster, nodes, pods)
    print_row("Muster", ours)
    print_ratios("kube-scheduler", ours, theirs)
