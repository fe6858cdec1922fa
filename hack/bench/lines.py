"""Workloads for the simulator in which a long line forms, each in a different way."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

RACK_SIZE = 10
PODS_PER_NODE = 40  # five times what a node holds


@dataclass
class Jobs:
    pods: int
    memory_mib: int = 8192
    fields: dict[str, Any] = field(default_factory=dict)
    rules: dict[str, Any] = field(default_factory=dict)

    def template(self) -> dict[str, Any]:
        requests = {"cpu": 4, "memory": f"{self.memory_mib}Mi", "nvidia.com/gpu": 1}
        return {
            "number": self.pods,
            "priorityClassName": "priority-0",
            "runtimeDistribution": {"minimum": "10m", "tailMean": "10m"},
            "requirements": {"resourceRequirements": {"requests": requests}} | self.rules,
        } | self.fields


@dataclass
class Line:
    nodes: int
    by_queue: list[list[Jobs]]

    def clusters(self) -> dict[str, Any]:
        size = {"resources": {"cpu": 64, "memory": "512Gi", "nvidia.com/gpu": 8}}
        racks = [
            {"number": RACK_SIZE, "totalResources": size, "labels": {"rack": f"rack-{rack}"}}
            for rack in range(self.nodes // RACK_SIZE)
        ]
        return {"clusters": [{"name": "all", "pool": "default", "nodeTemplates": racks}]}

    def queues(self) -> list[dict[str, Any]]:
        return [
            {"name": f"team-{index}", "weight": 1, "jobTemplates": [j.template() for j in jobs]}
            for index, jobs in enumerate(self.by_queue)
        ]


def no_line(pods: int) -> Line:
    """The pods arrive no faster than they end."""
    waves = Jobs(pods // 100, fields={"repeat": {"numTimes": 100, "period": "70s"}})
    return Line(pods // PODS_PER_NODE, [[waves]])


def many_shapes(pods: int) -> Line:
    return Line(pods // PODS_PER_NODE, [[Jobs(pods // 2000, 8192 + i) for i in range(2000)]])


def rising_priorities(pods: int) -> Line:
    def wave(level: int) -> Jobs:
        when = {"priorityClassName": f"priority-{level}", "earliestSubmitTime": f"{5 * level}m"}
        return Jobs(pods // 3, fields=when)

    return Line(pods // PODS_PER_NODE, [[wave(level) for level in range(3)]])


def late_queues(pods: int) -> Line:
    def backlog(queue: int) -> list[Jobs]:
        return [Jobs(pods // 10, fields={"earliestSubmitTime": f"{3 * queue}m"})]

    return Line(pods // PODS_PER_NODE, [backlog(queue) for queue in range(10)])


def gangs_in_racks(pods: int) -> Line:
    def gangs(index: int) -> Jobs:
        fields = {
            "gangCardinality": 10,
            "gangNodeUniformityLabel": "rack",
            "runtimeDistribution": {"minimum": f"{600 + 12 * index}s"},
        }
        return Jobs(pods // 100, fields=fields)

    return Line(pods // PODS_PER_NODE, [[gangs(q + 20 * i) for i in range(5)] for q in range(20)])


def one_to_a_node(pods: int) -> Line:
    term = {"labelSelector": {}, "topologyKey": "kubernetes.io/hostname"}
    repels = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return Line(pods // 25, [[Jobs(pods // 5, rules={"affinity": repels})]])


KINDS: dict[str, Callable[[int], Line]] = {
    "one shape": lambda pods: Line(pods // PODS_PER_NODE, [[Jobs(pods)]]),
    "250 nodes": lambda pods: Line(250, [[Jobs(pods)]]),
    "2,000 shapes": many_shapes,
    "500 queues": lambda pods: Line(pods // PODS_PER_NODE, [[Jobs(pods // 500)]] * 500),
    "reclaim": late_queues,
    "preemption": rising_priorities,
    "topology": gangs_in_racks,
    "anti-affinity": one_to_a_node,
}
