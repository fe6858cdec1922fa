"""A stand-in for every node's kubelet: it starts bound pods and ends deleted ones."""

import contextlib
import json
import threading
import time
from collections import Counter
from fractions import Fraction

from harness.api import UNAVAILABLE, Api, Object, Watch, collection
from harness.objects import JOB

PODS = collection("v1", "Pod")


def cores(quantity: str) -> Fraction:
    return Fraction(int(quantity[:-1]), 1000) if quantity.endswith("m") else Fraction(quantity)


def cores_asked(pod: Object) -> Fraction:
    requests = (each["resources"].get("requests", {}) for each in pod["spec"]["containers"])
    return sum((cores(request.get("cpu", "0")) for request in requests), Fraction())


def job_of(pod: Object) -> str:
    """The job label, or the name of the Job that made the pod."""
    labels = pod["metadata"].get("labels", {})
    return str(labels.get(JOB) or labels.get("batch.kubernetes.io/job-name"))


def holds_room(pod: Object) -> bool:
    return "nodeName" in pod["spec"] and pod["status"]["phase"] in ("Pending", "Running")


class Kubelets:
    """Follows the pods of the default namespace on a thread, from construction until `stop`.

    A watch shows every state in order, so even a passing overfill of a node is caught.
    """

    def __init__(self, api: Api) -> None:
        # A deleted pod of these jobs stays Terminating, until someone else removes it.
        self.slow_to_stop: set[str] = set()
        self._api = api
        self._holders: dict[str, Object] = {}  # by UID
        self._deleted: dict[str, str] = {}  # from UID to job
        self._faults: list[str] = []
        self._watch: Watch | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def terminations(self) -> dict[str, int]:
        """How many bound pods of each job have been told to stop."""
        return dict(Counter(self._deleted.copy().values()))

    def stop(self) -> None:
        """Fails if a node was ever overfilled."""
        self._stopping.set()
        while self._thread.is_alive():
            if self._watch:
                self._watch.interrupt()
            self._thread.join(0.05)
        if self._faults:
            raise AssertionError("; ".join(self._faults))

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._follow()
            except UNAVAILABLE:
                # An outage, or a write that lost a race. A new list repairs either.
                self._stopping.wait(0.05)
            except Exception as error:
                self._faults.append(f"the kubelets broke: {error!r}")
                return

    def _follow(self) -> None:
        listing = self._api.get(PODS)
        self._holders = {}
        for pod in listing["items"]:
            self._sync(pod)
        self._watch = self._api.watch(
            PODS, f"resourceVersion={listing['metadata']['resourceVersion']}"
        )
        with contextlib.closing(self._watch) as watch:
            for line in watch:
                event = json.loads(line) if line.endswith(b"\n") else None
                if not event or event["type"] == "ERROR":
                    return
                self._sync(event["object"], gone=event["type"] == "DELETED")

    def _sync(self, pod: Object, gone: bool = False) -> None:
        uid = pod["metadata"]["uid"]
        if gone or not holds_room(pod):
            self._holders.pop(uid, None)
            return
        if uid not in self._holders:
            self._admit(pod)
        path = f"{PODS}/{pod['metadata']['name']}"
        if "deletionTimestamp" in pod["metadata"]:
            self._deleted[uid] = job_of(pod)
            if job_of(pod) not in self.slow_to_stop:
                self._api.delete(path, gracePeriodSeconds=0, preconditions={"uid": uid})
        elif pod["status"]["phase"] == "Pending":
            self._start(pod, path)

    def _admit(self, pod: Object) -> None:
        self._holders[pod["metadata"]["uid"]] = pod
        node = pod["spec"]["nodeName"]
        room = self._api.get(f"/api/v1/nodes/{node}")["status"]["allocatable"]["cpu"]
        used = sum(cores_asked(p) for p in self._holders.values() if p["spec"]["nodeName"] == node)
        if used > cores(room):
            self._faults.append(
                f"{pod['metadata']['name']} overfills {node}: {used} of {room} CPUs"
            )

    def _start(self, pod: Object, path: str) -> None:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        conditions = [*pod["status"].get("conditions", []), {"type": "Ready", "status": "True"}]
        changes = {
            "metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]},
            "status": {"phase": "Running", "startTime": now, "conditions": conditions},
        }
        self._api.patch(f"{path}/status", changes)
