"""Two replicas share one Lease, and only its holder writes."""

import signal

from e2e.case import PROGRAM, Case
from e2e.proxy import Lag, spoiling_proxy
from harness import objects
from harness.api import collection
from harness.scheduler import ELECTION, Scheduler
from harness.waiting import until, until_equal

LEASE = f"{collection('coordination.k8s.io/v1', 'Lease', 'kube-system')}/muster"


class Election(Case):
    def setUp(self):
        super().setUp()
        self.cluster.add_nodes(1, cpu=6)
        self.first = Scheduler(self.plane, PROGRAM, *ELECTION)
        self.first.start()
        self.addCleanup(self.api.delete, LEASE)
        self.addCleanup(self.first.process.kill)
        self.cluster.add_gang("one", 2)
        self.cluster.await_running(one=2)
        self.second = self.start_scheduler(*ELECTION)
        self.addCleanup(self.stop_scheduler)

    def await_binds(self, scheduler, count):
        until_equal(lambda: scheduler.metrics()["muster_binds_total"], count, "its binds")

    def test_the_standby_only_watches_until_the_lease_is_handed_over(self):
        self.cluster.add_gang("two", 2)
        self.await_binds(self.first, 4)
        metrics = until(self.second.metrics, lambda now: now["muster_pods"] == 4, "a warm cache")
        self.assertEqual((metrics["muster_leader"], metrics["muster_binds_total"]), (0, 0))

        self.first.process.stop()
        self.cluster.add_gang("three", 2)
        self.await_binds(self.second, 2)
        self.stop_scheduler()
        spec = self.api.get(LEASE)["spec"]
        self.assertEqual((spec["holderIdentity"], spec["leaseTransitions"]), ("", 1))

    def test_a_frozen_leader_is_replaced_and_wakes_as_a_standby(self):
        self.await_binds(self.first, 2)
        self.first.process.send(signal.SIGSTOP)
        self.cluster.add_gang("two", 2)
        self.await_binds(self.second, 2)

        self.first.process.send(signal.SIGCONT)
        until(self.first.process.output, lambda log: "lost the Lease" in log, "it to notice")
        self.stop_scheduler()
        self.cluster.add_gang("three", 2)
        self.cluster.await_running(one=2, two=2, three=2)
        self.await_binds(self.first, 4)
        self.first.process.stop()


class Takeover(Case):
    def test_a_standby_that_lags_catches_up_without_listing_again(self):
        # More than it would simply list again.
        elsewhere = {"metadata": {"namespace": "kube-public"}, "schedulerName": "other"}
        self.addCleanup(self.api.delete, collection("v1", "Pod", "kube-public"))
        self.api.create_all(objects.pod("ballast", n, **elsewhere) for n in range(2001))
        leader = Scheduler(self.plane, PROGRAM, *ELECTION)
        leader.start()
        self.addCleanup(self.api.delete, LEASE)
        self.addCleanup(leader.process.kill)
        self.cluster.add_pods("patient")
        self.cluster.await_reason("patient", "Unschedulable")
        lag = Lag()
        self.addCleanup(lag.end)
        url = self.enterContext(spoiling_proxy(self.plane, {}, lag=lag))
        standby = self.start_scheduler(*ELECTION, f"--master={url}")
        self.addCleanup(self.stop_scheduler)

        # The standby sees the node, and not the pod that fills it.
        lag.begin()
        self.cluster.add_pods("urgent", priorityClassName="high")
        self.cluster.await_reason("urgent", "Unschedulable")
        self.cluster.add_nodes(1, cpu=1)
        self.cluster.await_running(urgent=1, patient=0)
        lag.queries.clear()
        leader.process.stop()
        until(lambda: str(lag.queries), lambda seen: "timeoutSeconds=3&" in seen, "a brief watch")
        self.assertNotIn("scheduling\n", standby.process.output())

        # With an old etcd, only an event shows that the watch has caught up.
        self.cluster.add_pods("late")
        lag.end()
        self.cluster.await_reason("late", "Unschedulable")
        self.cluster.await_running(urgent=1, patient=0)
        self.assertEqual([query for query in lag.queries if "limit" in query], ["limit=1"])
