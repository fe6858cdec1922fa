"""A gang is bound whole or not at all, and says why it waits."""

from e2e.case import Case
from harness.api import path_of
from harness.cluster import condition
from harness.objects import pod_group
from harness.waiting import until


class Gangs(Case):
    def test_a_gang_waits_whole_and_starts_when_room_frees(self):
        self.cluster.add_nodes(3, cpu=2)
        self.start_scheduler()
        self.cluster.add_gang("first", 4)
        self.cluster.await_running(first=4)
        self.cluster.await_status(path_of(pod_group("first")), phase="Running", running=4)

        self.cluster.add_gang("second", 4)
        self.cluster.await_reason("second", "Unschedulable", mentioning="cpu")
        self.cluster.await_object(
            path_of(pod_group("second")),
            lambda group: condition(group, "Unschedulable").get("reason") == "Unschedulable",
            "the reason that its pods give",
        )
        self.assertEqual(self.cluster.bound("second"), 0)

        self.cluster.finish("first")
        self.cluster.await_running(second=4)
        self.cluster.await_status(path_of(pod_group("first")), phase="Succeeded", succeeded=4)
        self.assertEqual(self.kubelets.terminations(), {})

    def test_a_gang_that_does_not_fit_holds_nothing(self):
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.add_gang("large", 4)
        self.start_scheduler()
        self.cluster.await_reason("large", "Unschedulable")
        self.cluster.add_gang("small", 3)
        self.cluster.await_running(large=0, small=3)

    def test_pods_beyond_the_minimum_take_what_room_there_is(self):
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.add_gang("elastic", 5, minMember=2)
        self.start_scheduler()
        self.cluster.await_running(elastic=3)
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.await_running(elastic=5)

    def test_pods_wait_for_their_group_and_then_for_each_other(self):
        self.cluster.add_nodes(1, cpu=4)
        self.start_scheduler()
        self.cluster.add_members("early", 2)
        self.cluster.await_reason("early", "GroupNotFound", mentioning="early")
        self.create(pod_group("early", minMember=3))
        self.cluster.await_reason("early", "WaitingForMembers")
        self.assertEqual(self.cluster.bound("early"), 0)
        self.cluster.add_members("early")
        self.cluster.await_running(early=3)

    def test_another_schedulers_pods_take_room_and_are_not_touched(self):
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.add_pods("placed", 2, schedulerName="other", nodeName="node-0")
        self.cluster.add_pods("unplaced", schedulerName="other")
        self.cluster.add_gang("ours", 2)
        self.start_scheduler()
        self.cluster.await_reason("ours", "Unschedulable")
        self.cluster.finish("placed")
        self.cluster.await_running(ours=2, unplaced=0)
        self.assertEqual(condition(self.cluster.pods("unplaced")[0], "PodScheduled"), {})

    def test_each_bound_pod_gets_an_event(self):
        self.cluster.add_nodes(1, cpu=2)
        self.cluster.add_gang("pair", 2)
        self.start_scheduler()
        events = until(lambda: self.cluster.events("Scheduled"), lambda e: len(e) >= 2, "Events")
        self.assertCountEqual([e["regarding"]["name"] for e in events], ["pair-0", "pair-1"])

    def test_a_field_that_is_not_acted_on_earns_a_warning(self):
        self.cluster.add_nodes(1, cpu=1)
        self.cluster.add_gang("timed", 1)
        self.plane.kubectl(
            "annotate", "podgroups.scheduling.muster.dev/timed", "muster.dev/max-wait=2h"
        )
        self.start_scheduler()
        self.cluster.await_running(timed=1)
        until(
            lambda: self.plane.kubectl("get", "events", "--field-selector=type=Warning"),
            lambda table: "muster.dev/max-wait" in table,
            "a Warning that names the field",
        )
