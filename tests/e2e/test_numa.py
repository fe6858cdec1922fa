"""Guaranteed pods are bound only as far as a node's NUMA zones hold them."""

from e2e.case import Case
from harness import objects

TOPOLOGY = "topology.node.k8s.io/v1alpha2"


def zones(*available):
    def zone(number, left):
        cpu = {"name": "cpu", "capacity": "5", "allocatable": "5", "available": str(left)}
        return {"name": f"node-{number}", "type": "Node", "resources": [cpu]}

    return [zone(number, left) for number, left in enumerate(available)]


class Numa(Case):
    def test_a_stale_report_lets_no_zone_be_overfilled(self):
        self.cluster.add_nodes(1, cpu=10)
        self.install_crd(TOPOLOGY, "NodeResourceTopology")
        policy = [{"name": "topologyManagerPolicy", "value": "single-numa-node"}]
        fields = {"attributes": policy, "zones": zones(5, 5)}
        report = self.create(objects.resource(TOPOLOGY, "NodeResourceTopology", "node-0", **fields))
        limits = {"limits": {"cpu": "3", "memory": "1Gi"}}
        guaranteed = [{"name": "worker", "image": "worker", "resources": limits}]
        self.start_scheduler()
        self.cluster.add_pods("first", 2, containers=guaranteed)
        self.cluster.await_running(first=2)
        self.cluster.add_pods("second", containers=guaranteed)
        self.cluster.await_reason("second", "Unschedulable", "NUMA zone")

        self.kill_scheduler()
        self.start_scheduler()
        self.cluster.add_pods("burstable")
        self.cluster.await_running(burstable=1, second=0)
        self.api.patch(report, {"zones": zones(2, 2)})
        self.cluster.finish("first")
        self.api.patch(report, {"zones": zones(5, 5)})
        self.cluster.await_running(second=1)
