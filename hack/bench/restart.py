"""A scheduler's restart in a full cluster, Muster's takeover there, and what idling costs.

The pods are bound gangs of Muster's, each about 5 KB of JSON. Muster writes the status of a few,
which are then copied within etcd, since the API server would take ten minutes over them all. Then
each scheduler in turn starts with one pod to bind.

For a takeover, the benchmark holds the Lease until Muster stands by, and then lets go of it.
Nothing else changes meanwhile, so no event can show Muster that its watches are up to date.
"""

import base64
import http.client
import itertools
import json
import re
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime

from harness import contenders, objects
from harness.api import Object, path_of
from harness.contenders import GANG_SIZE, NODE_CPUS, ZONES, Start, print_ratios, print_row
from harness.control_plane import ControlPlane, control_plane
from harness.process import Process, unused_port
from harness.scheduler import ELECTION, http_get
from harness.waiting import until_equal

BOUND_PER_WAITING = 15
QUIET_S = 5
IDLE_S = 30
TAKEOVERS = 3
POD_SIZES = 7
ETCD_BATCH = 128
UID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
LONGEST_WAIT_S = 900
WRITES = re.compile(
    r'^apiserver_request_total\{(.*verb="(?:POST|PUT|PATCH|DELETE)".*)\} (.*)', re.M
)


def name_of(kind: str, number: int) -> str:
    """All of one length, so that one can take another's place within protobuf."""
    return f"{kind}-{number:06}"


def bound_pod(number: int, nodes: int) -> Object:
    job = name_of("gang", number // GANG_SIZE)
    mounts = ["data", "checkpoints", "scratch", "shm"]
    pod = objects.pod(
        job,
        number % GANG_SIZE,
        {"cpu": "1", "memory": f"{1 + number // GANG_SIZE % POD_SIZES}Gi"},
        objects.member_of(job) | objects.owned_by_job(job),
        nodeName=name_of("node", number % nodes),
        volumes=[{"name": name, "emptyDir": {}} for name in mounts],
    )
    pod["spec"]["containers"][0] |= {
        "command": ["python", "-m", "train", f"--run={job}", f"--rank={number % GANG_SIZE}"],
        "env": [{"name": f"TRAIN_OPTION_{n}", "value": f"{job}/value-{n}"} for n in range(18)],
        "volumeMounts": [{"name": name, "mountPath": f"/mnt/{name}"} for name in mounts],
    }
    return pod


def count_writes(plane: ControlPlane) -> int:
    """By the API server's count, without those that it makes itself."""
    series = WRITES.findall(plane.kubectl("get", "--raw", "/metrics"))
    ours = re.compile('resource="(pods|events|podgroups|queues)"')
    return sum(int(float(count)) for labels, count in series if ours.search(labels))


def await_condition(holds: Callable[[], bool], scheduler: Process) -> None:
    deadline = time.monotonic() + LONGEST_WAIT_S
    while not holds():
        scheduler.require_alive()
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {LONGEST_WAIT_S} s:\n{scheduler.output()[-2000:]}")
        time.sleep(0.05)


def await_quiet(plane: ControlPlane, scheduler: Process) -> None:
    def is_quiet() -> bool:
        before = count_writes(plane)
        time.sleep(QUIET_S)
        return count_writes(plane) == before

    await_condition(is_quiet, scheduler)
    plane.api.disconnect()  # the server has closed what was idle for 90 s


def restart(plane: ControlPlane, start: Start, name: str) -> tuple[Process, list[float]]:
    """The running scheduler, and its figures at its first bind."""
    probe = path_of(plane.api.create(objects.pod(name)))
    began, served = time.monotonic(), plane.apiserver_cpu_seconds()
    scheduler = start(plane)
    await_condition(lambda: "nodeName" in plane.api.get(probe)["spec"], scheduler)
    seconds = time.monotonic() - began
    served = plane.apiserver_cpu_seconds() - served
    return scheduler, [seconds, scheduler.cpu_seconds(), contenders.peak_mib(scheduler), served]


def take_over(plane: ControlPlane, muster: Callable[..., Process], name: str) -> float:
    """Seconds from just before the write that wins the Lease until the first bind."""
    api, port = plane.api, unused_port()
    held = {"holderIdentity": "benchmark", "leaseDurationSeconds": LONGEST_WAIT_S}
    lease = objects.resource("coordination.k8s.io/v1", "Lease", "muster", spec=held)
    path = path_of(api.create(objects.with_metadata(lease, namespace="kube-system")))

    def stands_by() -> bool:
        return http_get(http.client.HTTPConnection("127.0.0.1", port), "/readyz")[0] == 200

    with muster(plane, *ELECTION, f"--listen-address=127.0.0.1:{port}") as scheduler:
        await_condition(stands_by, scheduler)
        probe = path_of(api.create(objects.pod(name)))
        api.patch(path, {"spec": {"holderIdentity": ""}})
        await_condition(lambda: "nodeName" in api.get(probe)["spec"], scheduler)
        bound_at = time.time()
    won_at = datetime.fromisoformat(api.get(path)["spec"]["acquireTime"]).timestamp()
    api.delete(path)
    return bound_at - won_at


def measure_idling(plane: ControlPlane, muster: Process, waiting: int) -> None:
    whole_node = {"cpu": str(NODE_CPUS)}
    plane.api.create_all(objects.pod("waiting", n, whole_node) for n in range(waiting))
    await_quiet(plane, muster)
    writes, cpu_seconds = count_writes(plane), muster.cpu_seconds()
    time.sleep(IDLE_S)
    percent = 100 * (muster.cpu_seconds() - cpu_seconds) / IDLE_S
    print_row(f"idle, {waiting:,} waiting", ["writes", "% of a core", "peak MiB"])
    print_row("Muster", [str(count_writes(plane) - writes), percent, contenders.peak_mib(muster)])


def stored(plane: ControlPlane, key: str) -> bytes:
    reply = plane.etcd("range", {"key": base64.b64encode(key.encode()).decode()})
    return base64.b64decode(reply["kvs"][0]["value"])


def keys_of(gang: int) -> list[str]:
    """Those of its pods in etcd, and then its PodGroup's."""
    job = name_of("gang", gang)
    pods = [f"/registry/pods/default/{job}-{index}" for index in range(GANG_SIZE)]
    return [*pods, f"/registry/scheduling.muster.dev/podgroups/default/{job}"]


def copies(plane: ControlPlane, nodes: int, gangs: int) -> Iterator[tuple[bytes, bytes]]:
    originals = [[stored(plane, key) for key in keys_of(gang)] for gang in range(POD_SIZES)]
    uids = [set(UID.findall(b" ".join(values))) for values in originals]
    for gang in range(POD_SIZES, gangs):
        model = gang % POD_SIZES
        names = {name_of("gang", model).encode(): name_of("gang", gang).encode()}
        names |= {uid: str(uuid.uuid4()).encode() for uid in uids[model]}
        for index, (key, value) in enumerate(zip(keys_of(gang), originals[model], strict=True)):
            old, new = (name_of("node", (n * GANG_SIZE + index) % nodes) for n in (model, gang))
            copy = value.replace(old.encode(), new.encode())
            for before, after in names.items():
                copy = copy.replace(before, after)
            yield key.encode(), copy


def put(key: bytes, value: bytes) -> Object:
    pair = {"key": base64.b64encode(key).decode(), "value": base64.b64encode(value).decode()}
    return {"requestPut": pair}


def fill(plane: ControlPlane, muster: Start, nodes: int, pods: int) -> None:
    api = plane.api
    api.create_all(
        objects.node(name_of("node", n), NODE_CPUS, f"zone-{n % ZONES}") for n in range(nodes)
    )
    api.create_all(
        objects.pod_group(name_of("gang", n), minMember=GANG_SIZE) for n in range(POD_SIZES)
    )
    api.create_all(bound_pod(number, nodes) for number in range(POD_SIZES * GANG_SIZE))
    with restart(plane, muster, "first")[0] as scheduler:
        await_quiet(plane, scheduler)
    puts = itertools.starmap(put, copies(plane, nodes, pods // GANG_SIZE))
    while batch := list(itertools.islice(puts, ETCD_BATCH)):
        plane.etcd("txn", {"success": batch})
    last_in_cache = f"{path_of(bound_pod(pods - 1, nodes))}?resourceVersion=0"
    until_equal(lambda: api.status_of(last_in_cache), 200, "the last pod")
    api.disconnect()
    with restart(plane, muster, "before")[0] as scheduler:
        await_quiet(plane, scheduler)


def measure_restarts(plane: ControlPlane, muster: Start) -> None:
    size = len(json.dumps(plane.api.get(path_of(bound_pod(0, 1))), separators=(",", ":")))
    print_row(f"pods of {size:,} bytes", ["first bind s", "CPU s", "peak MiB", "server CPU s"])
    scheduler, theirs = restart(plane, contenders.start_kube_scheduler, "theirs")
    scheduler.kill()
    print_row("kube-scheduler", theirs)
    scheduler, ours = restart(plane, muster, "ours")
    scheduler.kill()
    print_row("Muster", ours)
    print_ratios("kube-scheduler", ours, theirs)


def compare(muster: Start, nodes: int, pods: int) -> None:
    with control_plane() as plane:
        fill(plane, muster, nodes, pods)
        measure_restarts(plane, muster)
        takeovers = [take_over(plane, muster, f"takeover-{n}") for n in range(TAKEOVERS)]
        print_row("from the Lease to a bind", takeovers)
        measure_idling(plane, restart(plane, muster, "idle")[0], pods // BOUND_PER_WAITING)
