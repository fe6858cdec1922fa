"""What a user does on a cluster and sees there, in terms of jobs in the default namespace."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from harness import objects
from harness.api import Api, Object, collection
from harness.kubelets import PODS, holds_room, job_of
from harness.waiting import until, until_equal


def condition(item: Object, kind: str) -> Object:
    """The condition of that type, or an empty one."""
    conditions: list[Object] = item.get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == kind), {})


class Cluster:
    """`check` runs before every look, so that a wait ends as soon as it has become hopeless."""

    def __init__(self, api: Api, check: Callable[[], None]) -> None:
        self._api = api
        self._check = check
        self._serials: Counter[str] = Counter()

    def add_nodes(self, count: int, cpu: int) -> None:
        for _ in range(count):
            self._api.create(objects.node(f"node-{self._next('node')}", cpu))

    def add_pods(self, job: str, count: int = 1, **fields: Any) -> None:
        for _ in range(count):
            self._api.create(objects.pod(job, self._next(job), **fields))

    def add_members(self, job: str, count: int = 1, **fields: Any) -> None:
        self.add_pods(job, count, metadata=objects.member_of(job), **fields)

    def add_gang(self, job: str, size: int, **spec: Any) -> None:
        """A PodGroup and its pods of one CPU each. The minimum is all of them by default."""
        spec.setdefault("minMember", size)
        self._api.create(objects.pod_group(job, **spec))
        self.add_members(job, size, priorityClassName=spec.get("priorityClassName"))

    def finish(self, job: str) -> None:
        for pod in filter(holds_room, self.pods(job)):
            path = f"{PODS}/{pod['metadata']['name']}/status"
            self._api.patch(path, {"status": {"phase": "Succeeded"}})

    def remove(self, job: str) -> None:
        """Takes the job's pods away at once, whatever state they are in."""
        self._api.delete(f"{PODS}?labelSelector={objects.JOB}%3D{job}", gracePeriodSeconds=0)

    def pods(self, job: str) -> list[Object]:
        return [pod for pod in self._items(PODS) if job_of(pod) == job]

    def bound(self, job: str) -> int:
        return sum(map(holds_room, self.pods(job)))

    def events(self, reason: str) -> list[Object]:
        events = self._items(collection("events.k8s.io/v1", "Event"))
        return [event for event in events if event.get("reason") == reason]

    def await_running(self, **wanted: int) -> None:
        """Waits until each job has that many pods bound, and all of those run."""

        def states() -> dict[str, list[str]]:
            found: dict[str, list[str]] = {job: [] for job in wanted}
            for pod in filter(holds_room, self._items(PODS)):
                leaving = "deletionTimestamp" in pod["metadata"]
                if job_of(pod) in found:
                    found[job_of(pod)].append("Terminating" if leaving else pod["status"]["phase"])
            return found

        until_equal(states, {job: ["Running"] * count for job, count in wanted.items()}, "pods")

    def await_reason(self, job: str, reason: str | None, mentioning: str = "") -> str:
        """Waits until every unbound pod of the job gives the reason, or with None any reason.

        Returns the first pod's message.
        """

        def verdicts() -> list[Object]:
            unbound = (pod for pod in self.pods(job) if "nodeName" not in pod["spec"])
            return [condition(pod, "PodScheduled") for pod in unbound]

        def right(verdict: Object) -> bool:
            return (
                verdict.get("status") == "False"
                and reason in (None, verdict.get("reason"))
                and mentioning in verdict.get("message", "")
            )

        what = f"{job} to wait as {reason}, mentioning {mentioning!r}"
        return str(until(verdicts, lambda seen: seen and all(map(right, seen)), what)[0]["message"])

    def await_object(self, path: str, accept: Callable[[Object], object], what: str) -> Object:
        return until(lambda: self._get(path), accept, f"{path} to have {what}")

    def await_status(self, path: str, **wanted: object) -> Object:
        """Waits until the object's status has these fields, and returns the object."""
        return self.await_object(
            path, lambda item: wanted.items() <= item.get("status", {}).items(), f"status {wanted}"
        )

    def await_condition(self, path: str, kind: str) -> Object:
        """Waits until the object's condition of that type is True, and returns the condition."""
        item = self.await_object(path, lambda it: condition(it, kind).get("status") == "True", kind)
        return condition(item, kind)

    def _next(self, name: str) -> int:
        self._serials[name] += 1
        return self._serials[name] - 1

    def _get(self, path: str) -> Object:
        self._check()
        return self._api.get(path)

    def _items(self, path: str) -> list[Object]:
        return list(self._get(path)["items"])
