"""Reservations, backfill and start estimates, as users see them."""

from datetime import datetime

from e2e.case import Case
from harness import objects
from harness.api import path_of
from harness.cluster import condition


class Reservations(Case):
    def test_a_short_job_borrows_the_room_and_is_deleted_for_overstaying(self):
        self.cluster.add_nodes(1, cpu=4)
        self.cluster.add_pods("running", requests={"cpu": "2"}, activeDeadlineSeconds=3600)
        self.start_scheduler("--reserve-after=1s")
        self.cluster.await_running(running=1)
        self.cluster.add_gang("train", 4)
        train = path_of(objects.pod_group("train"))
        status = self.cluster.await_object(
            train, lambda group: group.get("status", {}).get("estimatedStartTime"), "an estimate"
        )["status"]
        bound = condition(self.cluster.pods("running")[0], "PodScheduled")["lastTransitionTime"]
        wait = datetime.fromisoformat(status["estimatedStartTime"]) - datetime.fromisoformat(bound)
        self.assertAlmostEqual(wait.total_seconds(), 3600, delta=60)

        self.cluster.add_pods("long", activeDeadlineSeconds=7200)
        self.cluster.await_reason("long", "Reserved", mentioning="train")
        self.cluster.add_gang("liar", 1, maxRuntime="1s")
        self.cluster.await_running(liar=1, long=0, train=0)

        self.cluster.finish("running")
        self.cluster.await_running(train=4, liar=0, long=0)
        started = self.cluster.await_status(train, phase="Running")
        self.assertNotIn("estimatedStartTime", started["status"])
