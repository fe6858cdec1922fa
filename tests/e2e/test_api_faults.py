"""The API server misbehaves, or the ground shifts, and the scheduler carries on unaided."""

from e2e.case import CRDS, PROGRAM, Case
from e2e.proxy import FAILED, LOST, THROTTLED, spoiling_proxy
from harness.control_plane import MANIFESTS, make_certificate
from harness.objects import pod_group
from harness.waiting import until

ROLE_BINDING = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/muster"
NODE = "/api/v1/nodes/node-0"


class ApiFaults(Case):
    def test_binds_that_are_throttled_fail_or_go_unanswered(self):
        faults = {"gang-0": [THROTTLED], "gang-1": [FAILED, THROTTLED], "gang-2": [LOST]}
        url = self.enterContext(spoiling_proxy(self.plane, faults))
        self.cluster.add_nodes(1, cpu=3)
        self.cluster.add_gang("gang", 3)
        self.cluster.add_gang("later", 1)
        scheduler = self.start_scheduler(f"--master={url}")
        self.cluster.await_running(gang=3, later=0)
        self.assertEqual(list(faults.values()), [[], [], []])
        until(scheduler.metrics, lambda now: now["muster_assumed_pods"] == 0, "an empty ledger")
        throttled = 'muster_writes_total{kind="bind",outcome="throttled"}'
        self.assertEqual(scheduler.metrics()[throttled], 2)
        self.stop_scheduler()
        self.assertEqual(self.kubelets.terminations(), {})

    def test_a_proxy_that_refuses_protobuf(self):
        url = self.enterContext(spoiling_proxy(self.plane, {}, refuses_protobuf=406))
        self.cluster.add_nodes(1, cpu=2)
        self.start_scheduler(f"--master={url}")
        self.cluster.add_gang("gang", 2)
        self.cluster.await_running(gang=2)

        config = self.plane.kubeconfig("unused")
        config.write_text(config.read_text().replace(f"https://127.0.0.1:{self.plane.port}", url))
        jobs = self.plane.kubectl_muster(PROGRAM.parent, "jobs", user=config)
        self.assertIn("gang", jobs.stdout, jobs.stderr)

    def test_rights_that_are_revoked_and_given_back(self):
        self.cluster.add_nodes(1, cpu=2)
        self.cluster.add_gang("blocker", 2)
        scheduler_log = self.start_scheduler().process.output
        self.cluster.await_running(blocker=2)
        # A watch outlasts the right to it. This shows that the two which matter have begun.
        self.cluster.add_gang("gang", 2)
        self.cluster.await_reason("gang", "Unschedulable")
        subjects = self.api.get(ROLE_BINDING)["subjects"]
        self.addCleanup(self.api.patch, ROLE_BINDING, {"subjects": subjects})
        self.api.patch(ROLE_BINDING, {"subjects": []})
        until(scheduler_log, lambda log: "403" in log, "a refused list")
        self.cluster.remove("blocker")
        until(scheduler_log, lambda log: "bind pod default/gang-1: refused" in log, "a refusal")
        self.api.patch(ROLE_BINDING, {"subjects": subjects})
        self.cluster.await_running(gang=2)

    def test_a_ca_file_that_is_replaced(self):
        stranger = self.plane.folder / "stranger"
        stranger.mkdir()
        authority = self.plane.file("ca.crt", make_certificate(stranger).read_text())
        config = self.plane.kubeconfig(self.plane.muster_token())
        config.write_text(config.read_text().replace(str(self.plane.certificate), str(authority)))
        scheduler = self.launch_scheduler(f"--kubeconfig={config}")
        until(scheduler.process.output, lambda log: "certificate" in log, "a failed handshake")
        authority.write_text(self.plane.certificate.read_text())
        scheduler.await_ok("/readyz")

    def test_a_crd_that_is_deleted_under_running_pods(self):
        self.plane.install(MANIFESTS / "kube-batch")
        self.cluster.add_nodes(1, cpu=3)
        self.create(pod_group("old", "scheduling.incubator.k8s.io/v1alpha1", minMember=2))
        self.cluster.add_members("old", 2)
        self.start_scheduler()
        self.cluster.await_running(old=2)
        self.api.delete(f"{CRDS}/podgroups.scheduling.incubator.k8s.io")
        self.cluster.add_members("old", requests={"cpu": "2"})
        self.cluster.await_reason("old", "GroupNotFound")
        self.cluster.add_gang("new", 1)
        self.cluster.await_running(old=2, new=1)

    def test_a_node_that_shrinks_and_vanishes_under_its_pods(self):
        self.cluster.add_nodes(1, cpu=4)
        self.cluster.add_gang("old", 3)
        self.start_scheduler()
        self.cluster.await_running(old=3)
        self.cluster.add_pods("new", requests={"cpu": "2"})
        self.cluster.await_reason("new", "Unschedulable")
        self.api.patch(f"{NODE}/status", {"status": {"allocatable": {"cpu": "2"}}})
        self.api.delete(NODE)
        self.cluster.add_nodes(1, cpu=2)
        self.cluster.await_running(old=3, new=1)
        self.cluster.remove("old")
        self.cluster.add_nodes(1, cpu=1)
        self.cluster.add_pods("last")
        self.cluster.await_running(new=1, last=1)
