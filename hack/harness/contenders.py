"""The schedulers that benchmarks compare, and how their binds are seen.

Both answer to the name `muster` and run as the cluster's administrator, so the API server throttles
neither. kube-scheduler's own rate limit is lifted.
"""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness import objects
from harness.api import Api
from harness.control_plane import ControlPlane
from harness.kubelets import PODS
from harness.process import Process

GANG_SIZE = 10
NODE_CPUS = 64
ZONES = 5
# Seeing binds needs no more, and the watch should take little from the contenders.
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

Start = Callable[[ControlPlane], Process]


def start_kube_scheduler(plane: ControlPlane, preempts: bool = True) -> Process:
    plugins = {} if preempts else {"postFilter": {"disabled": [{"name": "DefaultPreemption"}]}}
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "profiles": [{"schedulerName": "muster", "plugins": plugins}],
        "leaderElection": {"leaderElect": False},
        "clientConnection": {"kubeconfig": str(plane.admin_kubeconfig), "qps": -1},
    }
    path = plane.file("kube-scheduler.json", json.dumps(config))
    return plane.run("kube-scheduler", ["kube-scheduler", f"--config={path}", "--secure-port=0"])


def muster_at(program: Path) -> Start:
    def start(plane: ControlPlane, *more: str) -> Process:
        flags = [f"--kubeconfig={plane.admin_kubeconfig}", "--listen-address=127.0.0.1:0"]
        return plane.run("muster", [program, *flags, *more])

    return start


def add_nodes(api: Api, count: int) -> None:
    api.create_all(objects.node(f"node-{n}", NODE_CPUS, f"zone-{n % ZONES}") for n in range(count))


@contextlib.contextmanager
def watch_binds(api: Api) -> Iterator[Iterator[bytes]]:
    """Gives the event of each bind from now on. They end if none comes for a minute."""

    def events() -> Iterator[bytes]:
        with contextlib.suppress(TimeoutError):
            yield from (line for line in watch if b'"ADDED"' in line[:20])

    version = api.get(f"{PODS}?limit=1")["metadata"]["resourceVersion"]
    query = f"resourceVersion={version}&fieldSelector=spec.nodeName!="
    with contextlib.closing(api.watch(PODS, query, METADATA_ONLY)) as watch:
        yield events()


def require_binds(seen: int, wanted: int, scheduler: Process) -> None:
    if seen < wanted:
        raise AssertionError(f"binds stopped at {seen} of {wanted}:\n{scheduler.output()[-2000:]}")


def peak_mib(process: Process) -> float:
    return int(process.kernel_status("VmHWM")) / 1024


def print_row(name: str, cells: Sequence[str | float]) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:,.2f}" for cell in cells)
    print(f"  {name:24}" + "".join(f"{text:>14}" for text in texts), flush=True)


def print_ratios(rival: str, ours: Sequence[float], theirs: Sequence[float]) -> None:
    print_row(f"Muster / {rival}", [f"{a / b:.3f}x" for a, b in zip(ours, theirs, strict=True)])
