"""Preemption and reclaim take what the gaining job needs, and no more."""

import json

from e2e.case import Case
from harness.api import path_of
from harness.cluster import condition
from harness.objects import disruption_budget, pod_group, queue
from harness.waiting import until, until_equal


class Eviction(Case):
    def nominations(self, job):
        return sorted(p["status"].get("nominatedNodeName", "") for p in self.cluster.pods(job))

    def preempt_a_slow_victim(self):
        """Ends with `urgent` nominated to both nodes, and the victim on one of them Terminating."""
        self.kubelets.slow_to_stop.add("victim")
        self.cluster.add_nodes(2, cpu=1)
        self.cluster.add_pods("victim", priorityClassName="low")
        self.start_scheduler()
        self.cluster.await_running(victim=1)
        self.cluster.add_gang("urgent", 2, priorityClassName="high")
        until_equal(lambda: self.nominations("urgent"), ["node-0", "node-1"], "the nominations")
        until_equal(self.kubelets.terminations, {"victim": 1}, "the evictions")

    def test_a_preemptor_is_nominated_and_binds_whole_once_the_victim_is_gone(self):
        self.preempt_a_slow_victim()
        self.cluster.await_reason("urgent", "Preempting")
        (event,) = until(lambda: self.cluster.events("Preempted"), bool, "the victim's Event")
        self.assertEqual(event["regarding"]["name"], "victim-0")
        self.assertIn("urgent", event["note"])
        self.assertEqual(self.cluster.bound("urgent"), 0)
        self.cluster.remove("victim")
        self.cluster.await_running(urgent=2)

    def test_held_room_outlives_a_crash(self):
        self.preempt_a_slow_victim()
        self.kill_scheduler()
        self.cluster.add_pods("latecomer", priorityClassName="low")
        self.start_scheduler()
        self.cluster.await_reason("latecomer", None)
        self.cluster.remove("victim")
        self.cluster.await_running(urgent=2, latecomer=0)

    def test_nobody_is_evicted_for_a_gang_that_would_still_not_fit(self):
        self.cluster.add_nodes(1, cpu=2)
        self.cluster.add_pods("filler", 2, priorityClassName="low")
        self.start_scheduler()
        self.cluster.await_running(filler=2)
        self.cluster.add_gang("oversized", 3, priorityClassName="high")
        self.cluster.await_reason("oversized", "Unschedulable")
        self.stop_scheduler()
        self.cluster.await_running(filler=2, oversized=0)

    def test_a_queue_reclaims_its_share_from_elastic_pods(self):
        self.cluster.add_nodes(1, cpu=4)
        self.create(queue("borrower"))
        self.create(queue("lender"))
        self.cluster.add_gang("sprawl", 4, minMember=1, queue="borrower")
        self.start_scheduler()
        self.cluster.await_running(sprawl=4)
        self.cluster.add_gang("owner", 2, queue="lender")
        self.cluster.await_running(sprawl=2, owner=2)
        self.assertEqual(self.kubelets.terminations(), {"sprawl": 2})

    def test_reclaim_overrides_a_disruption_budget_after_the_grace(self):
        self.start_controllers("disruption")
        self.kubelets.slow_to_stop.add("guarded")
        self.cluster.add_nodes(1, cpu=2)
        self.create(queue("borrower"))
        self.create(queue("lender"))
        self.cluster.add_gang("guarded", 2, minMember=1, queue="borrower")
        budget = self.create(disruption_budget("guarded", min_available=2))
        self.start_scheduler("--reclaim-grace=1s")
        self.cluster.await_status(budget, currentHealthy=2, disruptionsAllowed=0)
        self.cluster.add_gang("owner", 1, queue="lender")
        until_equal(self.kubelets.terminations, {"guarded": 1}, "the deletion")
        (victim,) = (
            p for p in self.cluster.pods("guarded") if "deletionTimestamp" in p["metadata"]
        )
        self.assertEqual(condition(victim, "DisruptionTarget")["reason"], "PreemptionByScheduler")

    def test_a_run_keeps_its_queue_through_an_edit_and_a_crash(self):
        self.cluster.add_nodes(1, cpu=4)
        self.create(queue("capped", capability={"cpu": "1"}))
        self.cluster.add_gang("first", 1, queue="capped")
        self.start_scheduler()
        granted = until(
            lambda: condition(self.cluster.pods("first")[0], "muster.dev/Granted"),
            bool,
            "the grant",
        )
        self.assertEqual(json.loads(granted["message"])["queue"], "capped")
        self.kill_scheduler()
        self.api.patch(path_of(pod_group("first")), {"spec": {"queue": "default"}})
        self.cluster.add_gang("second", 1, queue="capped")
        self.start_scheduler()
        self.cluster.await_reason("second", "QueueLimit")

    def test_a_disruption_budget_is_named_and_obeyed_until_it_allows_enough(self):
        self.start_controllers("disruption")
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.add_pods("guarded", 3, priorityClassName="low")
        budget = self.create(disruption_budget("guarded", min_available=2))
        self.start_scheduler()
        self.cluster.await_status(budget, disruptionsAllowed=1)
        self.cluster.add_gang("urgent", 2, priorityClassName="high")
        self.cluster.await_reason("urgent", None, mentioning="guarded")
        self.cluster.await_running(guarded=3, urgent=0)
        self.api.patch(budget, {"spec": {"minAvailable": 1}})
        self.cluster.await_running(guarded=1, urgent=2)
        self.assertEqual(self.kubelets.terminations(), {"guarded": 2})
