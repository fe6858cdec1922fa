"""Muster beside the real Job, Deployment and disruption controllers."""

import time

from e2e.case import PROGRAM, Case
from harness import objects
from harness.api import collection
from harness.cluster import condition
from harness.kubelets import PODS
from harness.objects import batch_job, template, with_metadata
from harness.waiting import until, until_equal

MINIMUM = "scheduling.k8s.io/group-min-member"
SUSPENDED = "muster.dev/suspended"


class ControllerCase(Case):
    def setUp(self):
        super().setUp()
        self.cluster.add_nodes(1, cpu=8)

    def start_job(self, size, minimum=None, **spec):
        pods = template("train", minimum and {MINIMUM: str(minimum)}, priorityClassName="low")
        path = self.create(batch_job("train", size, pods, **spec))
        self.cluster.await_running(train=size)
        return path

    def preempt(self, cpu):
        self.cluster.add_pods("urgent", requests={"cpu": str(cpu)}, priorityClassName="high")

    def await_resumed(self, path, size):
        """Waits until the Job's status shows new pods, and returns the Job."""

        def is_resumed(job):
            return (
                condition(job, "Suspended").get("status") == "False"
                and job["status"].get("active") == size
            )

        job = self.cluster.await_object(path, is_resumed, "been resumed")
        self.assertFalse(job["spec"]["suspend"])
        self.assertNotIn(SUSPENDED, job["metadata"]["labels"])
        return job


class JobTest(ControllerCase):
    def test_a_preempted_job_is_charged_nothing_and_completes(self):
        self.start_controllers("job")
        self.start_scheduler()
        path = self.start_job(8, minimum=8)
        # Its next start time must differ, which some versions of Kubernetes refuse.
        started = self.cluster.await_status(path, ready=8)["status"]["startTime"]
        until(lambda: time.strftime("%FT%TZ", time.gmtime()), started.__lt__, "the next second")

        self.preempt(8)
        self.cluster.await_running(urgent=1, train=0)
        self.assertNotIn("failed", self.await_resumed(path, 8)["status"])
        until_equal(lambda: len(self.cluster.events("Preempted")), 8, "the victims' Events")
        self.cluster.finish("urgent")
        self.cluster.await_running(train=8)
        self.cluster.finish("train")
        self.cluster.await_condition(path, "Complete")

    def test_single_pods_go_only_while_the_job_has_retries(self):
        self.start_controllers("job")
        self.start_scheduler()
        path = self.start_job(8, backoffLimit=2)
        self.preempt(2)
        self.cluster.await_running(urgent=1, train=6)
        self.cluster.await_status(path, failed=2)
        self.preempt(1)
        self.cluster.await_running(urgent=2)
        job = self.cluster.await_object(
            path, lambda it: condition(it, "Suspended").get("status") == "False", "been resumed"
        )
        self.assertEqual(job["status"]["failed"], 2)
        self.assertEqual(condition(job, "FailureTarget"), {})

    def test_a_successor_resumes_what_a_crash_left_suspended(self):
        with self.plane.run_controllers("job"):
            self.start_scheduler()
            path = self.start_job(2, minimum=2)
        self.preempt(8)
        self.cluster.await_object(path, lambda job: job["spec"]["suspend"], "been suspended")
        self.kill_scheduler()
        for pod in self.cluster.pods("train"):
            self.assertEqual(condition(pod, "DisruptionTarget")["status"], "True")

        self.start_controllers("job")
        self.cluster.await_condition(path, "Suspended")
        self.start_scheduler()
        self.cluster.await_running(urgent=1, train=0)
        self.assertNotIn("failed", self.await_resumed(path, 2)["status"])

    def test_a_budget_holds_and_a_managed_job_is_not_suspended(self):
        self.start_controllers("job", "disruption")
        self.start_scheduler()
        path = self.start_job(2, minimum=2)
        budget = self.create(objects.disruption_budget("train", 1))
        self.cluster.await_status(budget, disruptionsAllowed=1)
        self.preempt(8)
        self.cluster.await_reason("urgent", "Unschedulable", "PodDisruptionBudget")
        self.cluster.remove("urgent")

        self.api.patch(path, {"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}}})
        self.stop_scheduler()
        self.api.delete(budget)
        self.preempt(8)
        self.start_scheduler()
        job = self.cluster.await_status(path, failed=2)
        self.assertEqual(job["metadata"]["generation"], 1)

    def test_what_the_job_itself_says_is_read(self):
        self.start_controllers("job")
        self.start_scheduler("--reserve-after=1ms")
        self.start_job(6, activeDeadlineSeconds=600)
        annotations = {"scheduling.volcano.sh/group-min-member": "8"}
        marked = self.create(with_metadata(batch_job("marked", 8), annotations=annotations))
        self.cluster.await_status(marked, active=8)
        self.cluster.await_reason("marked", "Unschedulable", "room is reserved for it")
        self.assertEqual(self.cluster.bound("marked"), 0)
        self.cluster.add_pods("small")
        self.cluster.await_reason("small", "Reserved", "declares its run time may use it")

    def test_a_cancelled_job_stays_stopped(self):
        self.start_controllers("job")
        self.start_scheduler()
        self.start_job(1)
        result = self.plane.kubectl_muster(PROGRAM.parent, "cancel", "train")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.cluster.await_running(train=0)
        self.kill_scheduler()
        self.start_scheduler()
        self.cluster.await_reason("train", "Cancelled")
        self.assertEqual(self.kubelets.terminations(), {"train": 1})

    def test_a_pod_whose_job_does_not_exist_runs(self):
        self.start_scheduler()
        self.cluster.add_pods("orphan", metadata=objects.owned_by_job("gone"))
        self.create(batch_job("namesake", 0))
        self.cluster.add_pods("stray", metadata=objects.owned_by_job("namesake"))
        self.cluster.await_running(orphan=1, stray=1)


class DeploymentTest(ControllerCase):
    def test_a_rolling_update_ends(self):
        # These controllers also act on Muster's own Deployment.
        for api_version, kind in (("v1", "Pod"), ("apps/v1", "ReplicaSet")):
            self.addCleanup(self.api.delete, collection(api_version, kind, "kube-system"))
        self.start_controllers("deployment", "replicaset")
        self.start_scheduler()
        spec = {
            "replicas": 2,
            "selector": {"matchLabels": {objects.JOB: "serve"}},
            "template": template("serve", restartPolicy="Always"),
        }
        deployment = objects.resource("apps/v1", "Deployment", "serve", spec=spec)
        path = self.create(with_metadata(deployment, annotations={MINIMUM: "2"}))
        self.cluster.await_running(serve=2)
        self.plane.kubectl("set", "image", "deployment/serve", "worker=worker:2")
        self.cluster.await_status(
            path,
            observedGeneration=self.api.get(path)["metadata"]["generation"],
            updatedReplicas=2,
            replicas=2,
        )
        self.assertEqual(len(self.api.items(collection("apps/v1", "ReplicaSet"))), 2)

        self.api.patch(path, {"spec": {"replicas": 1}})
        self.assertIn(
            "1 of the 2",
            until(lambda: self.cluster.events("Degraded"), bool, "an Event")[0]["note"],
        )


class SchedulerTest(ControllerCase):
    def test_room_that_another_scheduler_has_nominated_is_left(self):
        self.cluster.add_pods("theirs", requests={"cpu": "7"}, schedulerName="other")
        self.api.patch(f"{PODS}/theirs-0/status", {"status": {"nominatedNodeName": "node-0"}})
        self.start_scheduler()
        self.cluster.add_pods("ours", 2)
        self.cluster.await_reason("ours", "Reserved", "another scheduler")
        self.cluster.await_running(ours=1)
