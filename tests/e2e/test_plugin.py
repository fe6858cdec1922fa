"""`kubectl muster`, run through kubectl, with the rights of a viewer, a tenant and nobody."""

import json
import os
import pty
import subprocess
import textwrap
from unittest import mock

from e2e.case import DEPLOYMENT, PROGRAM, Case
from harness import objects
from harness.api import collection, path_of
from harness.control_plane import MANIFESTS
from harness.objects import pod_group, queue, with_metadata
from harness.waiting import until

USAGE, NOT_FOUND, FORBIDDEN, WOULD_WAIT = 2, 3, 4, 5
SET = {"muster.dev/job-set": "sweep"}
EXEC_API = "client.authentication.k8s.io/v1beta1"
CREDENTIAL = json.dumps(
    {"apiVersion": EXEC_API, "kind": "ExecCredential", "status": {"token": "%s"}}
)
PROMPT = f"""echo "$KUBERNETES_EXEC_INFO Token:" >&2; read token && printf '{CREDENTIAL}' $token"""


class PluginCase(Case):
    def muster(self, *arguments, status=0, **options):
        result = self.plane.kubectl_muster(PROGRAM.parent, *arguments, **options)
        self.assertEqual(result.returncode, status, f"{result.stdout}{result.stderr}")
        return result

    def json(self, *arguments, **options):
        return json.loads(self.muster(*arguments, "-ojson", **options).stdout)

    def user(self, name, binding=None, *rights):
        """The kubeconfig of a new ServiceAccount, with a role bound to it."""
        self.make("serviceaccount", name)
        if binding:
            self.make(binding, name, f"--serviceaccount=default:{name}", *rights)
            until(lambda: self.may_list_pods(name), bool, "the binding to take effect")
        path = f"{collection('v1', 'ServiceAccount')}/{name}/token"
        return self.plane.kubeconfig(self.api.post(path, {"spec": {}})["status"]["token"])

    def may_list_pods(self, account):
        asked = {"namespace": "default", "verb": "list", "resource": "pods"}
        spec = {"user": f"system:serviceaccount:default:{account}", "resourceAttributes": asked}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.api.post(path, {"spec": spec})["status"]["allowed"]

    def make(self, kind, name, *flags):
        self.plane.kubectl("create", kind, name, *flags)
        self.addCleanup(self.plane.kubectl, "delete", kind, name)

    def crowd(self):
        """Leaves one CPU free on each of two nodes, and two jobs waiting."""
        self.cluster.add_nodes(2, cpu=4)
        self.create(queue("science", reclaimable=False))
        self.create(queue("vision", parent="science", capability={"cpu": 8}))
        self.create(pod_group("old", minMember=2, queue="vision", maxRuntime="1h"))
        self.cluster.add_members("old", 2, requests={"cpu": "3"})
        self.start_scheduler()
        self.cluster.await_running(old=2)
        for name in ("wide", "wider"):
            self.create(pod_group(name, minMember=1))
            self.cluster.add_members(name, requests={"cpu": "2"})
            self.cluster.await_reason(name, "Unschedulable")


class Login(PluginCase):
    def setUp(self):
        super().setUp()
        self.keyboard, self.terminal = pty.openpty()
        self.addCleanup(os.close, self.keyboard)
        self.addCleanup(os.close, self.terminal)

    def login(self, mode):
        """A kubeconfig whose plugin asks for the token."""
        config = json.loads(self.plane.admin_kubeconfig.read_text())
        plugin = {"apiVersion": EXEC_API, "command": "sh", "args": ["-c", PROMPT]}
        config["users"][0]["user"] = {"exec": plugin | {"interactiveMode": mode}}
        return self.plane.file("kubeconfig", json.dumps(config))

    def test_a_credential_plugin_asks_at_the_terminal(self):
        for mode in ("Always", "IfAvailable", None):
            os.write(self.keyboard, f"{self.plane.admin_token}\n".encode())
            said = self.muster("jobs", user=self.login(mode), stdin=self.terminal).stderr
            self.assertIn('"interactive":true', said)
            self.assertEqual(said.count("Token:"), 1)

    def test_a_credential_plugin_gets_no_input_unless_a_terminal_is_free_and_wanted(self):
        piped = {"input": f"{self.plane.admin_token}\n"}
        typed = {"stdin": self.terminal}
        for mode, arguments, options, wanted in (
            ("Never", ["jobs"], typed, '"interactive":false'),
            ("IfAvailable", ["jobs"], piped, '"interactive":false'),
            ("IfAvailable", ["what-if", "-f", "-"], typed, '"interactive":false'),
            ("Always", ["jobs"], piped, "standard input is not a terminal"),
            ("Always", ["what-if", "-f", "-"], typed, "standard input is taken by a manifest"),
        ):
            result = self.muster(*arguments, status=1, user=self.login(mode), **options)
            self.assertIn(wanted, result.stderr)


class Reading(PluginCase):
    def test_a_viewer_sees_the_engine_and_a_tenant_what_was_written(self):
        self.crowd()
        viewer = self.user("viewer", "clusterrolebinding", "--clusterrole=muster-viewer")
        why = self.muster("why", "wide", user=viewer)
        self.assertEqual(why.stderr, "")
        for line in (
            "Constraint: +needs 2 cpu on one node; 2 are free, at most 1 on any one",
            "Place: +1 of 2 in line",
            'Held by: +default/old \\(queue "vision"\\): 6 cpu',
            "Starts with: +the end of default/old\n +or a request of 1 cpu a pod instead of 2",
        ):
            self.assertRegex(why.stdout, line)
        self.assertEqual(self.json("why", "pod/wider-0", user=viewer)["place"], 2)
        self.assertRegex(
            self.muster("queues", user=viewer).stdout,
            "CPU \\(USED/DESERVED\\)\nscience +1 +0 +1 +6/4\n  vision +1 +0 +1 +6/4 max 8\n",
        )
        jobs = self.muster("jobs", "-A", user=viewer).stdout.splitlines()
        self.assertEqual([row.split()[2] for row in jobs], ["NAME", "wide", "wider", "old"])
        self.assertEqual(jobs[0].index("REASON"), jobs[1].index("Unschedulable"))

        resources = "--resource=pods,podgroups.scheduling.muster.dev"
        self.make("role", "tenant", "--verb=list", resources)
        tenant = self.user("tenant", "rolebinding", "--role=tenant")
        why = self.muster("why", "wide", user=tenant)
        self.assertRegex(why.stdout, "Reason: +Unschedulable: 0/2 nodes are available")
        self.assertNotRegex(why.stdout, r"\bold\b")
        self.assertIn("muster-viewer", why.stderr)
        self.assertNotIn("warning", why.stderr)
        refusal = self.muster("cancel", "wide", user=tenant, status=FORBIDDEN).stderr
        self.assertIn("patch podgroups.scheduling.muster.dev/wide -n default", refusal)
        refusal = self.muster("queues", "--scheduler-flags=", user=tenant, status=FORBIDDEN).stderr
        self.assertIn("list pods -A, list nodes -A", refusal)
        refusal = self.muster("why", "wide", user=self.user("nobody"), status=FORBIDDEN).stderr
        self.assertIn("list pods -n default", refusal)

    def test_the_engine_runs_with_the_flags_and_configuration_of_the_deployment(self):
        self.crowd()
        self.assertNotIn("reservedNodes", self.json("why", "wide"))
        conf = objects.resource("v1", "ConfigMap", "muster", data={"conf": "actions: nonsense"})
        self.addCleanup(self.api.delete, self.create(with_metadata(conf, namespace="kube-system")))
        original = self.api.get(DEPLOYMENT)["spec"]["template"]["spec"]

        def deploy(*flags, **more):
            container = original["containers"][0] | {"args": list(flags)} | more
            volumes = [{"name": "conf", "configMap": {"name": "muster"}}] if more else None
            spec = {"containers": [container], "volumes": volumes}
            self.api.patch(DEPLOYMENT, {"spec": {"template": {"spec": spec}}})

        self.addCleanup(deploy, *original["containers"][0]["args"])
        deploy("--reserve-after=1ms")
        until(lambda: self.json("why", "wide"), lambda it: "reservedNodes" in it, "a reservation")
        self.assertRegex(self.muster("jobs").stdout, r"wide .* in (59|60)m ")

        deploy("--scheduler-conf=/etc/m/conf")
        self.assertIn("which no ConfigMap holds", self.muster("jobs", status=1).stderr)
        mount = {"name": "conf", "mountPath": "/etc/m"}
        deploy("--scheduler-conf=/etc/m/conf", volumeMounts=[mount])
        self.assertIn("nonsense", self.muster("jobs", status=1).stderr)
        self.assertIn("no Deployment", self.muster("jobs", "--scheduler-namespace=x").stderr)

    def test_the_habits_of_kubectl(self):
        hostile = {"armadaproject.io/gangId": "a\x1b[2Jb", "armadaproject.io/gangCardinality": "2"}
        self.cluster.add_pods("odd", metadata={"annotations": hostile})
        self.cluster.add_pods("plain")
        listing = self.muster("jobs", "-o", "wide").stdout
        self.assertIn("a\\u001b[2Jb", listing)
        self.assertNotIn("\x1b", listing)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.enterContext(mock.patch.dict(os.environ, TERM="xterm", NO_COLOR=""))
        self.muster("jobs", stdout=terminal)
        self.assertIn(b"\x1b[1mPLACE", os.read(screen, 4096))

        config = json.loads(self.plane.admin_kubeconfig.read_text())
        elsewhere = config["contexts"][0]["context"] | {"namespace": "kube-public"}
        config["contexts"].append({"name": "other", "context": elsewhere})
        flags = [f"--kubeconfig={self.plane.file('kubeconfig', json.dumps(config))}"]
        flags += ["--context", "other"]
        self.assertIn("No jobs found in kube-public", self.muster("jobs", *flags).stderr)
        self.assertEqual(len(self.json("jobs", *flags, "-n", "default")["items"]), 2)
        self.assertIn('context named "x"', self.muster("jobs", "--context=x", status=1).stderr)
        self.muster("why", "absent", status=NOT_FOUND)
        self.muster("why", status=USAGE)

        environment = os.environ | {
            "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
            "KUBECONFIG": str(self.plane.admin_kubeconfig),
        }
        for words, offer in (
            (["wh"], "what-if"),
            (["why", ""], "plain-0"),
            (["jobs", "--a"], "--all"),
        ):
            argv = ["kubectl", "__complete", "muster", *words]
            offers = subprocess.run(argv, env=environment, capture_output=True, text=True).stdout
            self.assertIn(offer, offers)
            self.assertNotIn("\x1b", offers)


class Steering(PluginCase):
    def test_reprioritize_and_cancel_a_job(self):
        self.crowd()
        self.muster("reprioritize", "wider", "--to", "-1")
        self.assertEqual([job["name"] for job in self.json("jobs")["items"]][:2], ["wider", "wide"])
        self.muster("cancel", "wide", "typo", status=NOT_FOUND)
        self.assertNotIn("cancel", self.api.get(path_of(pod_group("wide")))["spec"])
        self.assertEqual(self.muster("cancel", "old").stdout, "job default/old cancelled\n")
        self.cluster.await_running(old=0, wide=1, wider=1)

        self.cluster.add_pods("bare", requests={"cpu": "9"})
        self.muster("cancel", "bare-0")
        self.cluster.await_reason("bare", "Cancelled")

    def test_a_job_set_is_of_one_queue_and_in_any_dialect(self):
        self.plane.install(MANIFESTS / "kube-batch")
        self.create(queue("other"))
        kube_batch = "scheduling.incubator.k8s.io/v1alpha1"
        groups = [pod_group("a"), pod_group("b", kube_batch), pod_group("c", queue="other")]
        for group in groups:
            self.create(with_metadata(group, labels=SET))
            self.cluster.add_members(group["metadata"]["name"])
        self.start_scheduler()
        self.assertIn("--queue", self.muster("cancel", "--job-set=sweep", status=USAGE).stderr)
        chosen = ["--job-set=sweep", "--queue=default"]
        self.muster("reprioritize", *chosen, "--to=7")
        self.assertEqual(
            [job["queuePriority"] for job in self.json("jobs", *chosen)["items"]], [7, 7]
        )
        self.muster("cancel", "-A", *chosen)
        for name in "ab":
            self.cluster.await_reason(name, "Cancelled", mentioning='job set "sweep"')
        self.cluster.await_reason("c", "Unschedulable")
        written = self.api.get(path_of(groups[0]))
        self.assertIs(written["spec"]["cancel"], True)
        self.assertEqual(written["metadata"]["annotations"], {"muster.dev/cancelled-by": "job-set"})


class WhatIf(PluginCase):
    JOB = textwrap.dedent("""\
        apiVersion: batch/v1
        kind: Job
        metadata: {name: urgent}
        spec:
          parallelism: 2
          template:
            metadata:
              annotations: {scheduling.k8s.io/group-min-member: "2"}
            spec:
              schedulerName: muster
              priorityClassName: high
              restartPolicy: Never
              containers:
                - {name: main, image: main, resources: {limits: {cpu: 2}}}
        """)

    def test_the_forecast_writes_nothing_and_comes_true(self):
        self.cluster.add_nodes(2, cpu=2)
        self.start_scheduler()
        self.cluster.add_gang("idle", 3, priorityClassName="low")
        self.cluster.await_running(idle=3)
        viewer = self.user("viewer", "clusterrolebinding", "--clusterrole=muster-viewer")
        told = self.muster("what-if", "-f", "-", input=self.JOB, user=viewer).stdout
        self.assertRegex(told, "Would start: +default/urgent: 2 pods on node-., node-., once other")
        self.assertRegex(told, "Would evict: +default/idle: 3 of its 3 pods \\(preempt")
        modest = self.JOB.replace("high", "low")
        told = self.muster("what-if", "-f-", input=modest, status=WOULD_WAIT).stdout
        self.assertIn("needs 2 cpu for each of 2 pods; 1 is free, at most 1 on any one", told)
        self.assertEqual(self.kubelets.terminations(), {})

        self.start_controllers("job")
        self.plane.kubectl("apply", "-f", self.plane.file("job.yaml", self.JOB))
        self.cluster.await_running(idle=0, urgent=2)

    def test_a_changed_queue_or_group_starts_what_waits(self):
        self.cluster.add_nodes(1, cpu=4)
        self.create(queue("capped", capability={"cpu": 1}))
        self.cluster.add_gang("held", 2, queue="capped")
        for change, pods in (
            (queue("capped", capability={"cpu": "2"}), ["held-0", "held-1"]),
            (objects.pod_group("held", minMember=1, queue="capped"), ["held-0"]),
        ):
            (start,) = self.json("what-if", "-f", "-", input=json.dumps(change))["starts"]
            self.assertEqual(start["pods"], dict.fromkeys(pods, "node-0"))
        self.muster("what-if", "-f", MANIFESTS / "examples/gang.yaml")
