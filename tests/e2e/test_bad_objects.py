"""A bad object harms only itself, whether it arrives in the first list or by the watch."""

from e2e.case import Case
from harness.objects import owned_by_job, queue


class BadObjects(Case):
    def assert_harmless(self, **bad_fields):
        """Puts a bad pod ahead of a good gang, first in the list and then in the watch."""
        self.cluster.add_nodes(1, cpu=8)
        self.cluster.add_pods("bad", **bad_fields)
        self.cluster.add_gang("listed", 2)
        self.start_scheduler()
        self.cluster.await_running(listed=2)
        self.cluster.add_pods("bad", **bad_fields)
        self.cluster.add_gang("watched", 2)
        self.cluster.await_running(listed=2, watched=2)

    def test_a_malformed_annotation(self):
        annotations = {"scheduling.k8s.io/group-min-member": "several"}
        self.assert_harmless(metadata=owned_by_job("bad") | {"annotations": annotations})
        self.cluster.await_reason("bad", "InvalidSpec", mentioning="group-min-member")
        self.assertEqual(self.cluster.bound("bad"), 0)

    def test_a_quantity_that_overflows(self):
        self.assert_harmless(requests={"cpu": "1", "memory": "1e30"})
        self.cluster.await_reason("bad", "InvalidSpec", mentioning="memory")
        self.assertEqual(self.cluster.bound("bad"), 0)

    def test_a_nul_character_in_a_string(self):
        self.assert_harmless(metadata={"annotations": {"note": "before\0after"}})

    def test_a_queue_whose_parent_is_missing(self):
        self.cluster.add_nodes(1, cpu=2)
        orphan = self.create(queue("orphan", parent="nobody"))
        self.create(queue("sound"))
        self.cluster.add_gang("work", 2, queue="sound")
        self.start_scheduler()
        self.cluster.await_running(work=2)
        invalid = self.cluster.await_condition(orphan, "Invalid")
        self.assertIn("nobody", invalid["message"])
