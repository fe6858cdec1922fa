"""An object past a stated limit is refused with the reason, and one of any size harms no other."""

from e2e.case import Case
from harness.objects import HOSTNAME, pod, pod_group, queue


def laden_pod(job, kinds, **spec):
    """It asks for one CPU, and for that many resources that no node has."""
    exotic = {f"example.com/r{number}": "1" for number in range(kinds)}
    item = pod(job, requests={"cpu": "1"} | exotic, **spec)
    item["spec"]["containers"][0]["resources"]["limits"] = exotic
    return item


def repelling(count):
    selectors = ({"matchLabels": {f"key-{number}": "x"}} for number in range(count))
    terms = [{"topologyKey": HOSTNAME, "labelSelector": each} for each in selectors]
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def spreads(count):
    common = {"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": {}}
    return [common | {"topologyKey": f"key-{number}"} for number in range(count)]


class Limits(Case):
    def setUp(self):
        super().setUp()
        self.cluster.add_nodes(1, cpu=4)
        self.scheduler = self.start_scheduler()

    def test_pods(self):
        self.create(laden_pod("resources", 5000))
        self.cluster.add_pods("terms", affinity=repelling(65))
        self.cluster.add_pods("spreads", topologySpreadConstraints=spreads(65))
        for job in ("resources", "terms", "spreads"):
            self.cluster.await_reason(job, "InvalidSpec", mentioning="the limit is 64")
        self.cluster.add_pods("most", affinity=repelling(64), topologySpreadConstraints=spreads(64))
        self.cluster.await_running(most=1)

    def test_a_pod_that_names_its_own_node_takes_room_and_adds_no_metric(self):
        self.create(laden_pod("resources", 5000, nodeName="node-0", affinity=repelling(2000)))
        self.cluster.add_gang("large", 4)
        self.cluster.await_reason("large", "Unschedulable")
        self.cluster.add_gang("small", 3)
        self.cluster.await_running(resources=1, large=0, small=3)
        self.assertNotIn("example.com", str(self.scheduler.metrics()))

    def test_groups(self):
        self.create(pod_group("roles", minTaskMember={f"r{number}": 1 for number in range(1001)}))
        self.create(pod_group("vast", minMember=2**31 - 1))
        self.cluster.add_members("roles")
        self.cluster.add_members("vast")
        self.cluster.await_reason("roles", "InvalidSpec", mentioning="up to 1000")
        self.cluster.await_reason("vast", "WaitingForMembers", mentioning="2147483647")

    def test_the_depth_of_queues(self):
        self.create(queue("level-1"))
        for level in range(2, 66):
            deepest = self.create(queue(f"level-{level}", parent=f"level-{level - 1}"))
        self.assertIn("64 levels", self.cluster.await_condition(deepest, "Invalid")["message"])
        self.cluster.add_gang("deep", 1, queue="level-64")
        self.cluster.await_running(deep=1)
