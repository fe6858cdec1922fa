"""Muster and kube-scheduler must give the same answer, and the same reasons, about random pods.

Each node keeps every probe's host port busy but one, so a probe's port chooses its node and leaves
the topology domains as they are. PARITY_SEEDS="2 3 4" tries other clusters.
"""

import os
import random
import re
from collections import Counter

from e2e.case import Case
from harness import objects
from harness.api import collection
from harness.cluster import condition
from harness.objects import HOSTNAME, ZONE
from harness.waiting import until_equal

NODES = 6
PROBES = 40
FIRST_PORT = 9000
RACK = "example.test/rack"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NAMESPACES = ["default", "kube-public"]
APPS = ["api", "batch", "store"]
BOUND = "bound"
TAINTED = "node(s) had untolerated taint"


class Dice(random.Random):
    def maybe(self, chance, **fields):
        return fields if self.random() < chance else {}

    def labels(self):
        return {"app": self.choice(APPS)} | self.maybe(0.5, track=self.choice(["old", "new"]))

    def expression(self, key, values):
        operator = self.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        listed = {"values": self.sample(values, self.randint(1, 2))} if "In" in operator else {}
        return {"key": key, "operator": operator} | listed

    def pod_selection(self):
        selector = self.choice(
            [
                {"matchLabels": self.labels()},
                {"matchLabels": {"app": self.choice([*APPS, "absent"])}},
                {"matchExpressions": [self.expression("app", APPS)]},
                {},
            ]
        )
        if "matchLabels" in selector and "track" in selector["matchLabels"]:
            return {"labelSelector": selector}
        return {"labelSelector": selector} | self.maybe(0.2, matchLabelKeys=["track"])

    def pod_terms(self, count):
        def term():
            # kube-scheduler 1.34 takes NotIn and DoesNotExist here to match every namespace.
            by_name = {"kubernetes.io/metadata.name": self.choice(NAMESPACES)}
            return (
                {"topologyKey": self.choice([HOSTNAME, HOSTNAME, ZONE, RACK])}
                | self.pod_selection()
                | self.maybe(0.2, namespaces=[self.choice(NAMESPACES)])
                | self.maybe(0.2, namespaceSelector=self.maybe(0.7, matchLabels=by_name))
            )

        return {REQUIRED: [term() for _ in range(count)]}

    def spread(self, key):
        return (
            {"topologyKey": key, "maxSkew": self.choice([1, 1, 2])}
            | {"whenUnsatisfiable": "DoNotSchedule"}
            | self.pod_selection()
            | self.maybe(0.2, minDomains=self.randint(2, 4))
            | self.maybe(0.3, nodeAffinityPolicy="Ignore")
            | self.maybe(0.3, nodeTaintsPolicy="Honor")
        )

    def rules(self):
        near = {"nodeSelectorTerms": [{"matchExpressions": [self.expression(RACK, "123")]}]}
        affinity = (
            self.maybe(0.2, nodeAffinity={REQUIRED: near})
            | self.maybe(0.35, podAffinity=self.pod_terms(self.randint(1, 2)))
            | self.maybe(0.3, podAntiAffinity=self.pod_terms(self.randint(1, 2)))
        )
        spreads = [self.spread(key) for key in self.sample([HOSTNAME, ZONE], self.randint(1, 2))]
        return (
            {"affinity": affinity}
            | self.maybe(0.5, topologySpreadConstraints=spreads)
            | self.maybe(0.6, tolerations=[{"key": "busy", "operator": "Exists"}])
        )

    def node(self, index):
        node = objects.node(f"node-{index}", 8, self.choice("abc"))
        labels = node["metadata"]["labels"]
        labels |= self.maybe(0.8, **{RACK: self.choice("123")})
        if index == 0:
            del labels[ZONE]
        return node | self.maybe(0.25, spec={"taints": [{"key": "busy", "effect": "NoSchedule"}]})


def small_pod(job, index, ports=(), **fields):
    pod = objects.pod(job, index, {"cpu": "10m"}, **fields)
    numbers = [FIRST_PORT + port for port in ports]
    pod["spec"]["containers"][0]["ports"] = [{"containerPort": n, "hostPort": n} for n in numbers]
    return pod


def is_bound(pod):
    return "nodeName" in pod["spec"]


def reasons_in(pod):
    """How many nodes gave each reason."""
    if is_bound(pod):
        return Counter([BOUND])
    message = condition(pod, "PodScheduled")["message"]
    reasons = Counter()
    for count, reason in re.findall(r"(\d+) (node\(s\) [^,.]+)", message.split(". ")[0]):
        reasons[TAINTED if reason.startswith(TAINTED) else reason] += int(count)
    return reasons


class Parity(Case):
    def furnish(self, dice):
        for index in range(NODES):
            self.api.create(dice.node(index))
            others = set(range(NODES)) - {index}
            self.settle(small_pod("guard", index, others, nodeName=f"node-{index}"), NAMESPACES[1])
        residents = []
        for index in range(2 * NODES):
            pod = small_pod(
                "resident",
                index,
                metadata={"labels": dice.labels()},
                nodeName=f"node-{dice.randrange(NODES)}",
                affinity=dice.maybe(0.15, podAntiAffinity=dice.pod_terms(1)),
            )
            residents.append(self.settle(pod, dice.choice(["default", *NAMESPACES])))
        return residents

    def settle(self, pod, namespace):
        pods = collection("v1", "Pod", namespace)
        self.api.post(pods, pod)
        path = f"{pods}/{pod['metadata']['name']}"
        if namespace != "default":
            self.addCleanup(self.api.delete, path, gracePeriodSeconds=0)
        return path

    def ask(self, scheduler, node, labels, rules):
        """The probe, once it has an answer."""
        self.asked += 1
        fields = {"metadata": {"labels": labels}, "schedulerName": scheduler} | rules
        path = self.create(small_pod("probe", self.asked, [node], **fields))
        pod = self.cluster.await_object(path, lambda it: condition(it, "PodScheduled"), "an answer")
        self.api.delete(path, gracePeriodSeconds=0)
        return pod

    def compare(self, dice, read):
        """kube-scheduler may not have seen its last probe go, so it is asked until it agrees."""
        question = dice.randrange(NODES), dice.labels(), dice.rules()
        ours = read(self.ask("muster", *question))
        what = f"kube-scheduler's answer about {question}"
        until_equal(lambda: read(self.ask("default-scheduler", *question)), ours, what)
        return ours

    def check_cluster(self, seed):
        dice = Dice(seed)
        self.asked = 0
        self.kubelets.slow_to_stop.add("resident")
        residents = self.furnish(dice)
        flags = ["--leader-elect=false", "--secure-port=0"]
        argv = ["kube-scheduler", f"--kubeconfig={self.plane.admin_kubeconfig}", *flags]
        self.enterContext(self.plane.run("kube-scheduler", argv))
        self.start_scheduler()
        seen = sum((self.compare(dice, reasons_in) for _ in range(PROBES)), Counter())
        self.assertGreaterEqual(len(seen), 5, seen)

        # Muster's reasons are those that will remain once terminating pods have gone.
        for path in dice.sample(residents, NODES):
            self.api.delete(path, gracePeriodSeconds=3600)
        binds = seen[BOUND] + sum(self.compare(dice, is_bound) for _ in range(PROBES // 2))
        self.assertGreater(binds, 0)


for seed in os.environ.get("PARITY_SEEDS", "1").split():
    setattr(Parity, f"test_cluster_{seed}", lambda self, seed=seed: self.check_cluster(int(seed)))
