"""Trials that take minutes: crashes, failover and memory. Each fails if a promise is broken."""

import argparse
import contextlib
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import objects
from harness.api import Object, collection
from harness.cluster import Cluster
from harness.control_plane import ControlPlane, control_plane
from harness.kubelets import PODS, Kubelets, holds_room, job_of
from harness.process import Process, unwind_on_sigterm
from harness.scheduler import ELECTION, Scheduler
from harness.waiting import until, until_equal

GROUPS = collection(objects.MUSTER, "PodGroup")


def started(plane: ControlPlane, program: Path, *flags: str) -> Scheduler:
    scheduler = Scheduler(plane, program, *flags)
    scheduler.start()
    scheduler.await_ok("/readyz")
    return scheduler


def await_metric(scheduler: Scheduler, name: str, value: float) -> None:
    until_equal(lambda: scheduler.metrics()[f"muster_{name}"], value, name)


class Stream:
    """Gangs that come, and go once they have been seen whole. Nothing replaces a pod, so a gang
    that loses one stays for ever."""

    def __init__(self, plane: ControlPlane) -> None:
        self.sizes: dict[str, int] = {}
        self._api = plane.api
        self._cluster = Cluster(plane.api, lambda: None)
        self._cluster.add_nodes(4, cpu=32)

    def submit(self, job: str, size: int) -> None:
        """Returns as the gang's last pod is created, which is when its binds can begin."""
        self._api.create(objects.pod_group(job, minMember=size))
        pods = [objects.pod(job, n, metadata=objects.member_of(job)) for n in range(size)]
        self._api.create_all(pods[:-1])
        self.retire_whole()
        self._api.create(pods[-1])
        self.sizes[job] = size

    def retire_whole(self) -> dict[str, int]:
        """Returns the sizes of the gangs that are left."""
        for job, count in self._bound().items():
            if count == self.sizes[job]:
                self._cluster.remove(job)
                self._api.delete(f"{GROUPS}/{job}")
                del self.sizes[job]
        return self.sizes

    def has_partial_gang(self) -> bool:
        return any(count < self.sizes[job] for job, count in self._bound().items())

    def _bound(self) -> Counter[str]:
        return Counter(map(job_of, filter(holds_room, self._api.items(PODS))))


def soak(plane: ControlPlane, program: Path) -> None:
    """Each blow falls just after a gang has become complete."""
    blows = ["kill"] * 50 + ["outage"] * 10
    random.shuffle(blows)
    stream = Stream(plane)
    scheduler = started(plane, program)
    cuts: Counter[str] = Counter()
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(Kubelets(plane.api).stop)
        for number, blow in enumerate(blows):
            stream.submit(f"gang-{number}", random.choice([2, 4, 8, 32, 80]))
            time.sleep(random.uniform(0, 0.1))
            scheduler.process.require_alive()
            if blow == "kill":
                scheduler.process.kill()
                cuts[blow] += stream.has_partial_gang()
                scheduler = started(plane, program)
            else:
                with plane.outage():
                    scheduler.await_ok("/healthz")
                print(f"  {number + 1} of {len(blows)} blows", flush=True)
        until(stream.retire_whole, lambda left: not left, "every gang to be whole")
        await_metric(scheduler, "assumed_pods", 0)
        scheduler.process.stop()
    print(f"{len(blows)} gangs ended whole, and no node was overfilled, through")
    print(f"  {blows.count('kill')} kill -9s, of which {cuts['kill']} left a gang partly bound")
    print(f"  {blows.count('outage')} kills and restarts of the API server")


def failover(plane: ControlPlane, program: Path) -> None:
    """The time from the signal to the leader until the standby has bound a new gang."""
    cluster = Cluster(plane.api, lambda: None)
    cluster.add_nodes(1, cpu=100)
    leader = started(plane, program, *ELECTION)
    await_metric(leader, "leader", 1)
    for name, end in (("SIGTERM", Process.stop), ("SIGKILL", Process.kill)):
        seconds = []
        for number in range(5):
            standby = started(plane, program, *ELECTION)
            time.sleep(random.uniform(0, 2))  # to fall anywhere between two renewals
            began = time.monotonic()
            end(leader.process)
            cluster.add_gang(f"{name.lower()}-{number}", 2)
            await_metric(standby, "binds_total", 2)
            seconds.append(time.monotonic() - began)
            leader = standby
        middle = statistics.median(seconds)
        print(f"{name}: median {middle:.1f} s, from {min(seconds):.1f} to {max(seconds):.1f} s")


def mebibytes(scheduler: Scheduler, field: str) -> float:
    return int(scheduler.process.kernel_status(field)) / 1024


def ballast(plane: ControlPlane, program: Path) -> None:
    """Peak memory to list, bind and watch 2,000 pods, without and with a large environment."""
    cluster = Cluster(plane.api, lambda: None)
    cluster.add_nodes(20, cpu=100)
    peaks = []
    for size in (0, 100_000):
        pods = [objects.pod("laden", n) for n in range(2000)]
        for n, pod in enumerate(pods):
            pod["spec"]["containers"][0]["env"] = [{"name": "DATA", "value": f"{n:x<{size}}"}]
        plane.api.create_all(pods)
        scheduler = started(plane, program)
        await_metric(scheduler, "binds_total", len(pods))
        await_metric(scheduler, "assumed_pods", 0)
        peaks.append(mebibytes(scheduler, "VmHWM"))
        scheduler.process.stop()
        print(f"{size:7,} bytes of environment in each pod: peak {peaks[-1]:.1f} MiB", flush=True)
        if not size:
            cluster.remove("laden")
    if peaks[1] > 1.5 * peaks[0]:
        raise AssertionError("memory follows the pods' environment")


def short_jobs(first: int, count: int) -> Iterator[Object]:
    """Jobs of one pod and unique names: with a PodGroup, with a controller, and alone."""
    for number in range(first, first + count):
        job = f"job-{number}"
        metadata: Object = {}
        if number % 10 == 0:
            yield objects.pod_group(job, minMember=1)
            metadata = objects.member_of(job)
        elif number % 2 == 0:
            minimum = {"scheduling.k8s.io/group-min-member": "1"}
            metadata = objects.owned_by_job(job) | {"annotations": minimum}
        yield objects.pod(job, metadata=metadata)


def churn(plane: ControlPlane, program: Path) -> None:
    """Resident memory and metric series of a leader and a standby, as 20,000 jobs pass."""
    wave, total = 500, 20_000
    Cluster(plane.api, lambda: None).add_nodes(5, cpu=100)
    leader = started(plane, program, *ELECTION)
    await_metric(leader, "leader", 1)
    standby = started(plane, program, *ELECTION)
    print(f"{'jobs':>8}{'leader MiB':>13}{'standby MiB':>13}{'series':>8}")
    rows = []
    for done in range(wave, total + 1, wave):
        plane.api.create_all(short_jobs(done - wave, wave))
        await_metric(leader, "binds_total", done)
        plane.api.delete(PODS, gracePeriodSeconds=0)
        plane.api.delete(GROUPS)
        if done % (total // 5) == 0:
            until(leader.metrics, is_idle, "the leader to finish its writes")
            await_metric(standby, "pods", 0)
            row = mebibytes(leader, "VmRSS"), mebibytes(standby, "VmRSS"), len(leader.metrics())
            print(f"{done:8,}{row[0]:13.1f}{row[1]:13.1f}{row[2]:8}", flush=True)
            rows.append(row)
    if any(last > 1.1 * first for first, last in zip(rows[0], rows[-1], strict=True)):
        raise AssertionError("something grows with the number of jobs that have passed")


def is_idle(metrics: dict[str, float]) -> bool:
    busy = ("muster_pods", "muster_unfinished_writes")
    return not any(value for name, value in metrics.items() if name.startswith(busy))


TRIALS: dict[str, Callable[[ControlPlane, Path], None]] = {
    trial.__name__: trial for trial in (soak, failover, ballast, churn)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("muster", type=Path, help="the program to try")
    parser.add_argument("trials", nargs="*", help=f"of {list(TRIALS)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - set(TRIALS):
        parser.error(f"no such trial: {', '.join(sorted(unknown))}")
    unwind_on_sigterm()
    for name in arguments.trials or TRIALS:
        print(f"\n{name}", flush=True)
        with control_plane() as plane:
            TRIALS[name](plane, arguments.muster.resolve())


if __name__ == "__main__":
    main()
