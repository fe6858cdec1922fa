"""Two gangs take turns on a real API server. Usage: demo.py PATH-TO-MUSTER"""

import contextlib
import sys
import textwrap
from pathlib import Path

from harness.api import path_of
from harness.cluster import Cluster
from harness.control_plane import ControlPlane, control_plane
from harness.kubelets import Kubelets
from harness.objects import pod_group
from harness.process import unwind_on_sigterm
from harness.scheduler import Scheduler

POD_COLUMNS = "NAME:.metadata.name,STATUS:.status.phase,NODE:.spec.nodeName"


def say(text: str) -> None:
    print(f"\n{text}", flush=True)


def quote(output: str) -> None:
    print(f"\n{textwrap.indent(output, '    ')}", end="", flush=True)


def show(plane: ControlPlane) -> None:
    for arguments in (["podgroups"], ["pods", f"--output=custom-columns={POD_COLUMNS}"]):
        quote(plane.kubectl("get", *arguments))


def take_turns(plane: ControlPlane, cluster: Cluster, programs: Path) -> None:
    say("1. The cluster has 3 nodes of 2 CPUs. The gang 'first' needs 4 CPUs, and starts whole.")
    cluster.add_nodes(3, cpu=2)
    cluster.add_gang("first", 4)
    cluster.await_running(first=4)
    cluster.await_status(path_of(pod_group("first")), phase="Running", running=4)
    show(plane)

    say("2. The gang 'second' needs 4 as well. Two of its pods would fit, but none is bound.")
    cluster.add_gang("second", 4)
    cluster.await_reason("second", "Unschedulable")
    cluster.await_running(first=4, second=0)
    cluster.await_status(path_of(pod_group("second")), phase="Pending")
    show(plane)
    say("   $ kubectl muster why second")
    quote(plane.kubectl_muster(programs, "why", "second", check=True).stdout)

    say("3. 'first' ends, and 'second' starts whole.")
    cluster.finish("first")
    cluster.await_running(first=0, second=4)
    cluster.await_status(path_of(pod_group("first")), phase="Succeeded")
    cluster.await_status(path_of(pod_group("second")), phase="Running", running=4)
    show(plane)


def main(program: Path) -> None:
    unwind_on_sigterm()
    say("Starting etcd and kube-apiserver on loopback, and applying manifests/.")
    with control_plane() as plane, contextlib.ExitStack() as cleanup:
        cleanup.callback(Kubelets(plane.api).stop)
        print("Starting Muster under its ServiceAccount. A stand-in plays the kubelets.")
        scheduler = Scheduler(plane, program)
        scheduler.start()
        scheduler.await_ok("/readyz")
        take_turns(plane, Cluster(plane.api, scheduler.process.require_alive), program.parent)
        scheduler.process.stop()
    say("Everything is stopped and removed. docs/install.md puts Muster on a cluster of yours.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
