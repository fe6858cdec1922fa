"""How fast a backlog of gangs is bound, by each contender on a new control plane.

The clock runs from the start of the contender's process until a watch has shown the last bind.
CPU time and peak memory are that process's own, read at that moment. kube-scheduler places the pods
one by one; Muster also keeps each gang whole. The ceiling is curl, sending ready-made Bindings.
"""

import itertools
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from harness import contenders, objects
from harness.api import Api, Object
from harness.contenders import GANG_SIZE, NODE_CPUS, ZONES, Start, print_ratios, print_row
from harness.control_plane import ControlPlane, control_plane
from harness.kubelets import PODS, cores_asked, job_of
from harness.process import Process

# As many streams as the API server allows on one connection.
CEILING_IN_FLIGHT = 100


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
    constraint: Callable[[str], Object]  # from a job's name to fields of its pods' spec
    obeyed: Callable[[list[int]], bool]  # given the numbers of one gang's nodes


PLAIN = Course(lambda _: {}, lambda _: True)
ANTI_AFFINITY = Course(repel_by_host, on_distinct_hosts)
SPREAD = Course(spread_by_zone, even_across_zones)


def gang_pods(course: Course, number: int) -> Iterable[Object]:
    """Gangs come in 28 sizes of pod, so that no scheduler wins by meeting only one."""
    job = f"gang-{number}"
    requests = {"cpu": str(1 + number % 4), "memory": f"{1 + number % 7}Gi"}
    for index in range(GANG_SIZE):
        yield objects.pod(job, index, requests, objects.member_of(job), **course.constraint(job))


def lay_out(api: Api, course: Course, nodes: int, pods: int) -> None:
    gangs = range(pods // GANG_SIZE)
    contenders.add_nodes(api, nodes)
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


def start_ceiling(plane: ControlPlane, nodes: int, pods: int) -> Process:
    def request(number: int) -> str:
        name = f"gang-{number // GANG_SIZE}-{number % GANG_SIZE}"
        binding = {"metadata": {"name": name}, "target": {"name": f"node-{number % nodes}"}}
        options = {
            "url": f"https://127.0.0.1:{plane.port}{PODS}/{name}/binding",
            "cacert": str(plane.certificate),
            "noproxy": "*",
            "oauth2-bearer": plane.admin_token,
            "json": json.dumps(binding),
        }
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())

    requests = plane.file("bindings", "next\n".join(map(request, range(pods))))
    flags = ["--no-progress-meter", "--parallel", "--parallel-max", str(CEILING_IN_FLIGHT)]
    return plane.run("curl", ["curl", *flags, "--config", requests])


def measure(course: Course, nodes: int, pods: int, start: Start, costs: bool = True) -> list[float]:
    with control_plane() as plane:
        lay_out(plane.api, course, nodes, pods)
        with contenders.watch_binds(plane.api) as binds, start(plane) as contender:
            began = time.monotonic()
            seen = sum(1 for _ in itertools.islice(binds, pods))
            figures = [pods / (time.monotonic() - began)]
            contenders.require_binds(seen, pods, contender)
            if costs:
                figures += [contender.cpu_seconds(), contenders.peak_mib(contender)]
        plane.api.disconnect()  # the server has closed what was idle for 90 s
        verify(plane.api, course)
        return figures


def compare(course: Course, muster: Start, nodes: int, pods: int) -> None:
    print_row(f"gangs of {GANG_SIZE}", ["pods/s", "CPU s", "peak MiB"])
    theirs = measure(course, nodes, pods, contenders.start_kube_scheduler)
    print_row("kube-scheduler", theirs)
    ours = measure(course, nodes, pods, muster)
    print_row("Muster", ours)
    print_ratios("kube-scheduler", ours, theirs)
    if course is PLAIN:
        most = measure(course, nodes, pods, lambda it: start_ceiling(it, nodes, pods), costs=False)
        print_row("ceiling", most)
        print_ratios("ceiling", ours[:1], most)
