"""Races Muster against kube-scheduler over the same backlog, each on a new control plane.

The clock runs from the start of the scheduler's process until a watch has shown the last bind.
CPU time and peak memory are that process's own, read at that moment. Both run as the cluster's
administrator, so the API server throttles neither, and kube-scheduler's own rate limit is lifted.
kube-scheduler places the pods one by one; Muster also keeps each gang whole.
"""

import argparse
import contextlib
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from harness import objects
from harness.api import Api, Object, Watch
from harness.control_plane import ControlPlane, control_plane
from harness.kubelets import PODS, cores_asked, job_of
from harness.process import Process, unwind_on_sigterm

GANG_SIZE = 10
NODE_CPUS = 64
ZONES = 5
# Counting binds needs no more, and the watch should take little from the contenders.
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


def repel_by_host(job: str) -> Object:
    term = {"topologyKey": objects.HOSTNAME, "labelSelector": {"matchLabels": {objects.JOB: job}}}
    rule = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    return {"affinity": {"podAntiAffinity": rule}}


def spread_by_zone(job: str) -> Object:
    constraint = {
        "topologyKey": objects.ZONE,
        "maxSkew": 1,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {objects.JOB: job}},
    }
    return {"topologySpreadConstraints": [constraint]}


def on_distinct_hosts(hosts: list[int]) -> bool:
    return len(set(hosts)) == len(hosts)


def even_across_zones(hosts: list[int]) -> bool:
    counts = [sum(host % ZONES == zone for host in hosts) for zone in range(ZONES)]
    return max(counts) - min(counts) <= 1


@dataclass(frozen=True)
class Course:
    nodes: int
    pods: int
    constraint: Callable[[str], Object]  # from a job's name to fields of its pods' spec
    obeyed: Callable[[list[int]], bool]  # given the numbers of one gang's nodes


COURSES = {
    "race": Course(1000, 10000, lambda _: {}, lambda _: True),
    "anti-affinity": Course(1000, 4000, repel_by_host, on_distinct_hosts),
    "spread": Course(1000, 4000, spread_by_zone, even_across_zones),
}


@dataclass(frozen=True)
class Result:
    pods_per_second: float
    cpu_seconds: float
    peak_mib: float


def gang_pods(course: Course, number: int) -> Iterable[Object]:
    """Gangs come in 28 sizes of pod, so that no scheduler wins by meeting only one."""
    job = f"gang-{number}"
    requests = {"cpu": str(1 + number % 4), "memory": f"{1 + number % 7}Gi"}
    for index in range(GANG_SIZE):
        yield objects.pod(job, index, requests, objects.member_of(job), **course.constraint(job))


def lay_out(api: Api, course: Course) -> None:
    nodes, gangs = range(course.nodes), range(course.pods // GANG_SIZE)
    api.create_all(objects.node(f"node-{n}", NODE_CPUS, f"zone-{n % ZONES}") for n in nodes)
    api.create_all(objects.pod_group(f"gang-{n}", minMember=GANG_SIZE) for n in gangs)
    api.create_all(pod for n in gangs for pod in gang_pods(course, n))


def verify(api: Api, course: Course) -> None:
    """A fast wrong answer is no result."""
    hosts: dict[str, list[int]] = defaultdict(list)
    millicores: Counter[int] = Counter()
    for pod in api.items(PODS):
        host = int(pod["spec"]["nodeName"].removeprefix("node-"))
        hosts[job_of(pod)].append(host)
        millicores[host] += int(cores_asked(pod) * 1000)
    if max(millicores.values()) > NODE_CPUS * 1000:
        raise AssertionError("a node is overfilled")
    if wrong := [job for job, gang in hosts.items() if not course.obeyed(gang)]:
        raise AssertionError(f"{len(wrong)} gangs break their constraint, first {wrong[0]}")


def start_kube_scheduler(plane: ControlPlane) -> Process:
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "profiles": [{"schedulerName": "muster"}],
        "leaderElection": {"leaderElect": False},
        "clientConnection": {"kubeconfig": str(plane.admin_kubeconfig), "qps": -1},
    }
    path = plane.file("kube-scheduler.json", json.dumps(config))
    return plane.run("kube-scheduler", ["kube-scheduler", f"--config={path}", "--secure-port=0"])


def start_muster(plane: ControlPlane, program: Path) -> Process:
    flags = [f"--kubeconfig={plane.admin_kubeconfig}", "--listen-address=127.0.0.1:0"]
    return plane.run("muster", [program, *flags])


def await_binds(watch: Watch, wanted: int, scheduler: Process) -> None:
    bound = 0
    with contextlib.suppress(TimeoutError):
        for line in watch:
            bound += b'"ADDED"' in line[:20]
            if bound == wanted:
                return
    scheduler.require_alive()
    raise AssertionError(f"binds stopped at {bound} of {wanted}:\n{scheduler.output()[-2000:]}")


def measure(course: Course, start: Callable[[ControlPlane], Process]) -> Result:
    with control_plane() as plane:
        lay_out(plane.api, course)
        version = plane.api.get(f"{PODS}?limit=1")["metadata"]["resourceVersion"]
        query = f"resourceVersion={version}&fieldSelector=spec.nodeName!="
        with contextlib.closing(plane.api.watch(PODS, query, METADATA_ONLY)) as watch:
            began = time.monotonic()
            with start(plane) as scheduler:
                await_binds(watch, course.pods, scheduler)
                rate = course.pods / (time.monotonic() - began)
                peak_mib = int(scheduler.kernel_status("VmHWM")) / 1024
                result = Result(rate, scheduler.cpu_seconds(), peak_mib)
        verify(plane.api, course)
        return result


def print_result(name: str, result: Result) -> None:
    figures = f"{result.pods_per_second:10.0f}{result.cpu_seconds:10.2f}{result.peak_mib:10.1f}"
    print(f"  {name:24}{figures}", flush=True)


def race(name: str, course: Course, program: Path) -> None:
    print(f"\n{name}: {course.nodes:,} nodes, {course.pods:,} pods in gangs of {GANG_SIZE}")
    print(f"  {'':24}{'pods/s':>10}{'CPU s':>10}{'peak MiB':>10}", flush=True)
    theirs = measure(course, start_kube_scheduler)
    print_result("kube-scheduler", theirs)
    ours = measure(course, lambda plane: start_muster(plane, program))
    print_result("Muster", ours)
    ratios = (
        ours.pods_per_second / theirs.pods_per_second,
        ours.cpu_seconds / theirs.cpu_seconds,
        ours.peak_mib / theirs.peak_mib,
    )
    print(f"  {'Muster / kube-scheduler':24}" + "".join(f"{ratio:9.2f}x" for ratio in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("muster", type=Path, help="the program to race")
    parser.add_argument("courses", nargs="+", choices=COURSES)
    parser.add_argument("--nodes", type=int, help="instead of the course's own number")
    parser.add_argument("--gangs", type=int, help="instead of the course's own number")
    arguments = parser.parse_args()
    unwind_on_sigterm()
    for name in arguments.courses:
        course = COURSES[name]
        pods = arguments.gangs * GANG_SIZE if arguments.gangs else course.pods
        race(
            name,
            replace(course, nodes=arguments.nodes or course.nodes, pods=pods),
            arguments.muster,
        )


if __name__ == "__main__":
    main()
