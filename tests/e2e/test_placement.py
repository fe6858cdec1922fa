"""Where pods land under the default configuration: preferences, packing and gang topology."""

from collections import Counter

from e2e.case import Case
from harness import objects
from harness.kubelets import PODS
from harness.objects import GPU, HOSTNAME, JOB, ZONE

RACK = "example.test/rack"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
RANK = "batch.kubernetes.io/job-completion-index"


def near(job):
    term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {JOB: job}}}
    return {PREFERRED: [{"weight": 1, "podAffinityTerm": term}]}


class Placement(Case):
    def add_racks(self, *names, cpu=1, gpus=0, **fields):
        """A node's rack is the first letter of its name."""
        for name in names:
            node = objects.node(name, cpu, gpus=gpus) | fields
            node["metadata"]["labels"][RACK] = name[0]
            self.api.create(node)

    def hosts(self, job, count):
        """In the order of the pods' names, once that many run."""
        self.cluster.await_running(**{job: count})
        return [pod["spec"]["nodeName"] for pod in self.cluster.pods(job)]

    def racks(self, job, count):
        return Counter(host[0] for host in self.hosts(job, count))

    def test_preferences_outweigh_load(self):
        self.add_racks("a1", cpu=8)
        self.add_racks("b1", cpu=64)
        shy = {"taints": [{"key": "spare", "effect": "PreferNoSchedule"}]}
        self.add_racks("c1", cpu=128, spec=shy)
        self.start_scheduler()
        self.cluster.add_pods("plain")
        self.assertEqual(self.hosts("plain", 1), ["b1"])
        in_a = {"matchExpressions": [{"key": RACK, "operator": "In", "values": ["a"]}]}
        wish = {PREFERRED: [{"weight": 1, "preference": in_a}]}
        self.cluster.add_pods("picky", affinity={"nodeAffinity": wish})
        self.assertEqual(self.hosts("picky", 1), ["a1"])
        self.cluster.add_pods("fond", affinity={"podAffinity": near("picky")})
        self.cluster.add_pods("averse", affinity={"podAntiAffinity": near("plain")})
        self.assertEqual(self.hosts("fond", 1) + self.hosts("averse", 1), ["a1", "a1"])

    def test_schedule_anyway_spreads_while_there_is_room(self):
        self.add_racks("a1", cpu=2)
        self.add_racks("b1", cpu=64)
        self.start_scheduler()
        spread = {
            "topologyKey": RACK,
            "maxSkew": 1,
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": {JOB: "web"}},
        }
        self.cluster.add_pods("web", 7, topologySpreadConstraints=[spread])
        self.assertEqual(self.racks("web", 7), {"a": 2, "b": 5})

    def test_gpus_are_packed_and_keep_their_cpus(self):
        self.add_racks("a1", "b1", cpu=16, gpus=4)
        self.add_racks("c1", cpu=8)
        self.start_scheduler()
        self.cluster.add_pods("train", 3, requests={"cpu": "4", GPU: "1"})
        self.assertEqual(self.racks("train", 3), {"a": 3})
        self.cluster.add_pods("plain", 2, requests={"cpu": "4"})
        self.assertEqual(self.racks("plain", 2), {"c": 2})

    def test_a_required_domain_is_the_tightest_and_keeps_later_members(self):
        self.add_racks("a1", "a2", "a3", "a4", "a5", "b1", "b2", "b3", "c1")
        self.start_scheduler()
        self.cluster.add_gang("train", 2, topology={"required": RACK})
        self.assertEqual(self.racks("train", 2), {"b": 2})
        self.api.delete(f"{PODS}/train-0", gracePeriodSeconds=0)
        self.cluster.add_members("train", 2)
        self.assertEqual(self.racks("train", 3), {"b": 3})
        self.cluster.add_members("train")
        self.cluster.await_reason("train", "Unschedulable", "outside the gang's topology domain")

    def test_a_gang_that_no_domain_holds_is_told_so(self):
        self.add_racks("a1", "a2", "b1", "b2")
        self.start_scheduler()
        self.cluster.add_gang("train", 3, topology={"required": RACK})
        self.cluster.await_reason("train", "Unschedulable", RACK)

    def test_a_preferred_topology_spans_few_domains_with_ranks_side_by_side(self):
        for name in ("a1", "b1", "b2", "b3", "c1", "c2", "d1", "d2", "d3", "d4"):
            self.add_racks(name)
        self.start_scheduler()
        topology = {"required": ZONE, "preferred": RACK}
        self.api.create(objects.pod_group("train", minMember=6, topology=topology))
        ranks = [3, 0, 5, 2, 4, 1]
        for rank in ranks:
            metadata = {"annotations": {objects.GROUP_NAME: "train", RANK: str(rank)}}
            self.cluster.add_pods("train", metadata=metadata)
        by_rank = [host for _, host in sorted(zip(ranks, self.hosts("train", 6), strict=True))]
        self.assertEqual(by_rank, ["c1", "c2", "d1", "d2", "d3", "d4"])

    def test_preemption_clears_one_domain(self):
        self.add_racks("a1", "b1", "b2", "c1")
        self.cluster.add_pods("filler", 4, priorityClassName="low")
        self.start_scheduler()
        self.cluster.await_running(filler=4)
        self.cluster.add_gang("urgent", 2, priorityClassName="high", topology={"required": RACK})
        self.assertEqual(self.racks("urgent", 2), {"b": 2})
        self.assertEqual(self.kubelets.terminations(), {"filler": 2})

    def test_max_per_node_counts_in_the_choice_of_a_domain(self):
        self.add_racks("a1", cpu=4)
        self.add_racks("b1", "b2", cpu=8)
        self.start_scheduler()
        self.cluster.add_gang("train", 4, maxPerNode=2, topology={"required": RACK})
        self.assertEqual(Counter(self.hosts("train", 4)), {"b1": 2, "b2": 2})
