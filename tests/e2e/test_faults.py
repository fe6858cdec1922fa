"""Outages, crashes and refusals leave no gang half started."""

from e2e.admission import binding_refused
from e2e.case import PROGRAM, Case
from harness.api import path_of
from harness.objects import pod, pod_group
from harness.scheduler import Scheduler
from harness.waiting import until


class Faults(Case):
    def test_a_start_before_the_api_server_is_up(self):
        self.cluster.add_nodes(1, cpu=2)
        self.cluster.add_gang("patient", 2)
        scheduler = Scheduler(self.plane, PROGRAM)
        with self.plane.outage():
            scheduler.start()
            self.supervise(scheduler.process)
            scheduler.await_ok("/healthz")
            self.assertEqual(scheduler.get("/readyz")[0], 503)
        scheduler.await_ok("/readyz")
        self.cluster.await_running(patient=2)

    def test_a_restart_of_the_api_server(self):
        self.cluster.add_nodes(1, cpu=2)
        scheduler = self.start_scheduler()
        self.cluster.add_gang("before", 2)
        self.cluster.await_running(before=2)
        with self.plane.outage():
            self.assertEqual(scheduler.get("/healthz")[0], 200)
        self.cluster.remove("before")
        self.cluster.add_gang("after", 2)
        self.cluster.await_running(after=2)

    def test_a_gang_cut_short_by_kill_9_is_completed_before_an_older_one(self):
        self.cluster.add_nodes(2, cpu=3)
        self.create(pod_group("ahead", minMember=2))
        self.cluster.add_members("ahead")
        self.cluster.add_gang("cut", 6)
        # The refusal holds the gang half bound, so the kill needs no lucky timing.
        with binding_refused(self.api, "cut-5"):
            self.start_scheduler()
            until(lambda: self.cluster.bound("cut"), bool, "a first bind")
            self.kill_scheduler()
        self.assertLess(self.cluster.bound("cut"), 6)
        self.cluster.add_members("ahead")
        self.cluster.add_nodes(1, cpu=1)  # Now either gang would fit, but not both.
        self.start_scheduler()
        self.cluster.await_running(cut=6, ahead=0)
        self.assertEqual(self.kubelets.terminations(), {})

    def test_a_gang_whose_bind_is_refused_is_released(self):
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.add_gang("refused", 3)
        with binding_refused(self.api, "refused-2"):
            self.start_scheduler("--gang-repair-timeout=2s")
            until(self.kubelets.terminations, bool, "the bound members to be released")
            self.cluster.add_gang("next", 3)
            self.cluster.await_running(refused=0, next=3)

    def test_a_gang_that_loses_a_member_is_degraded_and_keeps_running(self):
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.add_gang("whole", 3)
        self.start_scheduler()
        group = path_of(pod_group("whole"))
        self.cluster.await_status(group, phase="Running", running=3)
        self.api.delete(path_of(pod("whole", 0)), gracePeriodSeconds=0)
        self.cluster.await_condition(group, "Degraded")
        self.cluster.await_running(whole=2)
        self.cluster.add_members("whole")
        self.cluster.await_running(whole=3)
