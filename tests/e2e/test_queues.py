"""Queues divide the cluster, and report how."""

from e2e.case import Case
from harness.objects import queue


class Queues(Case):
    def test_weights_divide_the_cluster_and_status_shows_it(self):
        self.cluster.add_nodes(2, cpu=4)
        light, heavy = self.create(queue("light")), self.create(queue("heavy", weight=3))
        self.cluster.add_gang("minor", 8, minMember=1, queue="light")
        self.cluster.add_gang("major", 8, minMember=1, queue="heavy")
        self.start_scheduler()
        self.cluster.await_running(minor=2, major=6)
        for path, cpus in ((light, "2"), (heavy, "6")):
            self.await_share(path, cpus)
        heading, row = self.plane.kubectl("get", "mq", "heavy").splitlines()
        self.assertRegex(heading, "WEIGHT +PENDING +RUNNING +ALLOCATED +DESERVED")
        self.assertRegex(row, r'3 +0 +1 +\S*"cpu":"6"\S* +\S*"cpu":"6"')

    def await_share(self, path, cpus):
        def shown(item):
            status = item.get("status", {})
            shares = [status.get(field, {}).get("cpu") for field in ("allocated", "deserved")]
            return shares == [cpus, cpus] and status.get("running") == 1

        self.cluster.await_object(path, shown, f"one job on the {cpus} CPUs that it deserves")

    def test_capability_holds_a_job_back_although_nodes_are_idle(self):
        self.cluster.add_nodes(1, cpu=8)
        capped = self.create(queue("capped", capability={"cpu": 3}))
        self.start_scheduler()
        self.cluster.add_gang("first", 2, queue="capped")
        self.cluster.await_running(first=2)
        self.cluster.add_gang("second", 2, queue="capped")
        self.cluster.await_reason("second", "QueueLimit", mentioning="capped")
        self.api.patch(capped, {"spec": {"capability": {"cpu": 4}}})
        self.cluster.await_running(first=2, second=2)

    def test_a_job_waits_for_its_queue_to_exist_and_to_admit_it(self):
        self.cluster.add_nodes(1, cpu=1)
        self.start_scheduler()
        self.cluster.add_gang("guest", 1, queue="club")
        self.cluster.await_reason("guest", "QueueNotFound", mentioning="club")
        club = self.create(queue("club", namespaces=["members"]))
        self.cluster.await_reason("guest", "QueueForbidden")
        self.api.patch(club, {"spec": {"namespaces": ["members", "default"]}})
        self.cluster.await_running(guest=1)
