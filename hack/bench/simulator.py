"""Benchmarks that run muster-sim.

simulator     what 100,000 pods and one million cost
line          how the cost grows with the number of jobs that wait
past-use      how evenly a queue with bursts and a steady one end a month, and the work that is lost
levels        how many racks a gang spans with and without the network's levels, and at what cost
reservations  what reservations do to the waits in a job log, given as --trace=FILE with whatever
              other flags muster-sim needs to read it
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import levels
import lines
import past_use

NODES = 5000
QUEUES = 20
PODS_PER_BATCH = 500


@dataclass
class Run:
    summary: dict[str, Any]
    wall_s: float
    cpu_s: float
    peak_mib: float


def simulate(program: Path, *flags: str) -> Run:
    start = time.monotonic()
    with subprocess.Popen([str(program), "--json", *flags], stdout=subprocess.PIPE) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{program} failed")
    wall_s = time.monotonic() - start
    return Run(json.loads(output), wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cluster() -> dict[str, Any]:
    size = {"resources": {"cpu": 96, "memory": "768Gi", "nvidia.com/gpu": 8}}
    nodes = [{"number": NODES, "totalResources": size}]
    return {"clusters": [{"name": "all", "pool": "default", "nodeTemplates": nodes}]}


def queue(index: int, batches: int) -> dict[str, Any]:
    """Submits a batch every ten minutes. Together the queues ask for 98% of the GPUs."""

    def template(number: int, gpus: int, minimum: str, tail: str, gang: int) -> dict[str, Any]:
        requests = {"cpu": 8 * gpus or 2, "memory": f"{64 * gpus or 8}Gi", "nvidia.com/gpu": gpus}
        return {
            "number": number,
            "gangCardinality": gang,
            "priorityClassName": "priority-0",
            "requirements": {"resourceRequirements": {"requests": requests}},
            "runtimeDistribution": {"minimum": minimum, "tailMean": tail},
            "earliestSubmitTime": f"{30 * index}s",
            "repeat": {"numTimes": batches, "period": "10m"},
        }

    templates = [
        template(300, gpus=1, minimum="10m", tail="20m", gang=1),
        template(100, gpus=0, minimum="5m", tail="10m", gang=1),
        template(80, gpus=2, minimum="36m", tail="0s", gang=10),
        template(20, gpus=8, minimum="30m", tail="0s", gang=4),
    ]
    return {"name": f"team-{index}", "weight": 1 + index % 3, "jobTemplates": templates}


def simulate_pods(program: Path, pods: int) -> Run:
    batches = pods // QUEUES // PODS_PER_BATCH
    queues = [queue(index, batches) for index in range(QUEUES)]
    return simulate_specs(program, cluster(), queues, writes=True)


def simulate_specs(
    program: Path, clusters: dict[str, Any], queues: list[dict[str, Any]], *more: str, writes: bool
) -> Run:
    specs = {"clusters": clusters, "workloads": {"queues": queues}}
    with tempfile.TemporaryDirectory() as directory:
        for name, spec in specs.items():
            Path(directory, name).write_text(json.dumps(spec))
        flags = [f"--{name}={directory}/{name}" for name in specs]
        output = f"--outputDir={directory}/out" if writes else "--summary-only"
        return simulate(program, *flags, output, *more)


def measure_lines(program: Path) -> None:
    def cost(line: lines.Line) -> float:
        """Other work on the machine only ever adds time, so the least of three counts."""
        specs = line.clusters(), line.queues()
        return min(simulate_specs(program, *specs, writes=False).cpu_s for _ in range(3))

    paced = cost(lines.no_line(100_000))
    print(f"{'no line':<16}{'':>8}{paced:>8.1f} CPU s")
    for name, kind in lines.KINDS.items():
        small, large = cost(kind(10_000)), cost(kind(100_000))
        ratios = f"{large / small:.1f} times the smaller, {large / paced:.1f} times no line"
        print(f"{name:<16}{small:>8.1f}{large:>8.1f} CPU s: {ratios}", flush=True)
    for name in "250 nodes", "one shape":
        line = lines.KINDS[name](1_000_000)
        first_minutes = "--hardTerminationMinutes=12"
        run = simulate_specs(program, line.clusters(), line.queues(), first_minutes, writes=False)
        print(f"{name:<16}a million pods peak at {run.peak_mib:.0f} MiB", flush=True)


def measure_scale(program: Path) -> None:
    print(f"muster-sim on {NODES} nodes and {QUEUES} queues, writing every file")
    print("     pods  evicted  sessions  GPUs used  wall s   CPU s  peak MiB")
    runs = []
    for pods in 100_000, 1_000_000:
        runs.append(run := simulate_pods(program, pods))
        summary = run.summary
        used = summary["resources"]["nvidia.com/gpu"]["utilisation_while_jobs_arrive"]
        print(
            f"{summary['succeeded_pods']:9} {summary['evicted_pods']:8} {summary['sessions']:9}"
            f" {used:10.1%} {run.wall_s:7.1f} {run.cpu_s:7.1f} {run.peak_mib:9.0f}",
            flush=True,
        )
    small, large = runs
    print(
        f"Ten times the pods cost {large.cpu_s / small.cpu_s:.1f} times the CPU"
        f" and {large.peak_mib / small.peak_mib:.1f} times the memory."
    )


def compare_levels(program: Path) -> None:
    print("run time  levels  racks  blocks | gangs' waits: median, p95 | others' | GPUs used")
    for minutes in 60, 75, 84:
        for name, keys in ("without", levels.UNKNOWN), ("with", levels.KNOWN):
            specs = levels.clusters(keys), levels.queues(minutes)
            summary = simulate_specs(program, *specs, writes=False).summary
            blocks, racks = (summary["domains_per_gang"][key] for key in keys)
            waits = "".join(
                f"{summary['by_kind'][kind]['wait_seconds'][key] / 60:8.1f}"
                for kind in ("gangs", "one pod")
                for key in ("median", "p95")
            )
            used = summary["resources"]["nvidia.com/gpu"]["utilisation_while_jobs_arrive"]
            print(f"{minutes:4} min  {name:8}{racks:5.2f}{blocks:8.2f} |{waits} min |{used:7.1%}")


def describe(summary: dict[str, Any]) -> str:
    def minutes(spans: dict[str, float] | None, *keys: str) -> str:
        return "".join(f"{spans[key] / 60:7.0f}" if spans else f"{'-':>7}" for key in keys)

    kinds = summary["by_kind"]
    gpus = summary["resources"]["nvidia.com/gpu"]
    estimates = summary["estimates"]
    return (
        f"{minutes(kinds['gangs']['wait_seconds'], 'median', 'p95', 'max')} |"
        f"{minutes(kinds['one pod']['wait_seconds'], 'median', 'p95')} |"
        f"{gpus['utilisation_while_jobs_arrive']:9.1%}{gpus['utilisation']:7.1%} |"
        f"{gpus['lost_hours']:8.0f} |{estimates['given']:6}"
        f"{estimates['within_a_tenth_of_the_wait']:6}"
        f"{minutes(estimates['error_seconds'], 'median', 'p95')}"
    )


def compare_reservations(program: Path, flags: list[str], tenant_column: str | None) -> None:
    policies = {
        "no reservations": "--reserve-after=0",
        "true run times": "--declare-runtime=1",
        "twice too long": "--declare-runtime=2",
        "none declared": "--declare-runtime=0",
    }
    layouts: dict[str, list[str]] = {"One queue": []}
    if tenant_column:
        layouts["Queue per tenant"] = [f"--queue-column={tenant_column}"]
    print(
        "In minutes        gangs' waits          | others' waits | GPUs, useful    |   GPU h |"
        " first estimates, and error"
    )
    for layout, layout_flags in layouts.items():
        print(
            f"{layout:18} median    p95    max | median    p95 | arriving    all |    lost |"
            " given  kept median    p95 | CPU s"
        )
        for policy, flag in policies.items():
            run = simulate(program, "--summary-only", *flags, *layout_flags, flag)
            print(f"  {policy:16}{describe(run.summary)} |{run.cpu_s:6.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("program", type=Path)
    parser.add_argument(
        "names", nargs="+", choices=["simulator", "line", "levels", "past-use", "reservations"]
    )
    parser.add_argument("--trace")
    parser.add_argument("--tenant-column", help="repeat with a queue for each of its values")
    arguments, flags = parser.parse_known_args()
    if "simulator" in arguments.names:
        measure_scale(arguments.program)
    if "levels" in arguments.names:
        compare_levels(arguments.program)
    if "line" in arguments.names:
        measure_lines(arguments.program)
    if "past-use" in arguments.names:
        past_use.compare(arguments.program)
    if "reservations" in arguments.names and arguments.trace:
        flags.append(f"--trace={arguments.trace}")
        compare_reservations(arguments.program, flags, arguments.tenant_column)
    elif "reservations" in arguments.names:
        print('reservations: skipped, as it needs ARGS="--trace=FILE"; see docs/benchmarks.md')


if __name__ == "__main__":
    main()
