"""Each way to form a gang makes one."""

from e2e.case import Case
from harness import objects
from harness.control_plane import MANIFESTS
from harness.objects import pod_group

KUBE_BATCH_V1 = "scheduling.incubator.k8s.io/v1alpha1"
KUBE_BATCH_V2 = "scheduling.sigs.dev/v1alpha2"
VOLCANO = "scheduling.volcano.sh/v1beta1"
COSCHEDULING = "scheduling.x-k8s.io/v1alpha1"
MIN_MEMBER = {"scheduling.k8s.io/group-min-member": "3"}


class Dialects(Case):
    def assert_trio_is_a_gang(self):
        """The three pods of the job `trio` leave two free CPUs alone, and take three."""
        self.cluster.add_nodes(2, cpu=1)
        self.start_scheduler()
        self.cluster.await_reason("trio", "Unschedulable")
        self.assertEqual(self.cluster.bound("trio"), 0)
        self.cluster.add_nodes(1, cpu=1)
        self.cluster.await_running(trio=3)

    def assert_group_forms_a_gang(self, api_version, **pod_fields):
        group = self.create(pod_group("trio", api_version, minMember=3))
        self.cluster.add_pods("trio", 3, **{"metadata": objects.member_of("trio")} | pod_fields)
        self.assert_trio_is_a_gang()
        self.cluster.await_status(group, phase="Running")

    def test_our_pod_group(self):
        self.assert_group_forms_a_gang(objects.MUSTER)

    def test_kube_batchs_first_api_group(self):
        self.plane.install(MANIFESTS / "kube-batch")
        self.assert_group_forms_a_gang(KUBE_BATCH_V1, schedulerName="kube-batch")

    def test_kube_batchs_second_api_group(self):
        self.plane.install(MANIFESTS / "kube-batch")
        self.assert_group_forms_a_gang(KUBE_BATCH_V2, schedulerName="kube-batch")

    def test_volcanos_pod_group_which_has_no_status_subresource(self):
        self.install_crd(VOLCANO, "PodGroup")
        self.assert_group_forms_a_gang(VOLCANO)

    def test_coschedulings_label(self):
        self.install_crd(COSCHEDULING, "PodGroup", status={})
        metadata = {"labels": {"scheduling.x-k8s.io/pod-group": "trio"}}
        self.assert_group_forms_a_gang(COSCHEDULING, metadata=metadata)

    def test_armadas_annotations(self):
        gang = {"armadaproject.io/gangId": "trio", "armadaproject.io/gangCardinality": "3"}
        self.cluster.add_pods("trio", 3, metadata={"annotations": gang})
        self.assert_trio_is_a_gang()

    def test_the_min_member_annotation_on_a_controllers_pods(self):
        metadata = objects.owned_by_job("trio") | {"annotations": MIN_MEMBER}
        self.cluster.add_pods("trio", 3, metadata=metadata)
        self.assert_trio_is_a_gang()

    def test_the_min_member_annotation_across_a_jobset(self):
        jobset = {"jobset.sigs.k8s.io/jobset-name": "trio", "jobset.sigs.k8s.io/jobset-uid": "1"}
        shared = {"labels": jobset, "annotations": jobset | MIN_MEMBER}
        self.cluster.add_pods("trio", 1, metadata=objects.owned_by_job("leader") | shared)
        self.cluster.add_pods("trio", 2, metadata=objects.owned_by_job("workers") | shared)
        self.assert_trio_is_a_gang()

    def test_a_disruption_budget_of_the_pods_controller(self):
        owner = objects.owned_by_job("trio")
        self.create(objects.with_metadata(objects.disruption_budget("trio", 3), **owner))
        self.cluster.add_pods("trio", 3, metadata=owner)
        self.assert_trio_is_a_gang()

    def test_other_pods_are_each_a_job(self):
        self.cluster.add_nodes(2, cpu=1)
        self.cluster.add_pods("loose", 3, metadata=objects.owned_by_job("loose"))
        self.start_scheduler()
        self.cluster.await_running(loose=2)
        self.cluster.await_reason("loose", "Unschedulable")

    def test_a_crd_that_is_installed_after_the_start(self):
        self.cluster.add_nodes(1, cpu=2)
        self.start_scheduler()
        self.cluster.add_members("late", 2)
        self.cluster.await_reason("late", "GroupNotFound")
        self.plane.install(MANIFESTS / "kube-batch")
        self.create(pod_group("late", KUBE_BATCH_V1, minMember=2))
        self.cluster.await_running(late=2)
