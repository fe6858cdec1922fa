"""The scheduler as its pod runs it: not root, the Deployment's arguments, and no kubeconfig."""

import http.client
import os
import socket
import subprocess
import sys
from pathlib import Path

from e2e.case import DEPLOYMENT, PROGRAM, Case
from e2e.relay import relay
from harness.api import Api
from harness.objects import resource, with_metadata
from harness.scheduler import http_get
from harness.waiting import PATIENCE_S, until_equal

UNSHARE = ["unshare", "--mount", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]


class InCluster(Case):
    def setUp(self):
        super().setUp()
        trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
        if trial.returncode != 0:
            why = f"this system allows no new namespaces: {trial.stderr.strip()}"
            self.assertFalse(os.environ.get("CI"), why)
            self.skipTest(why)
        self.pod = self.api.get(DEPLOYMENT)["spec"]["template"]["spec"]
        (self.container,) = self.pod["containers"]
        self.secrets = self.plane.folder / "serviceaccount"
        self.secrets.mkdir()
        self.secrets.chmod(0o755)
        self.project("ca.crt", self.plane.certificate.read_text())
        self.project("namespace", "kube-system")

    def project(self, name, text):
        """Replaces a file of the volume in one step, as a kubelet does."""
        draft = self.plane.file(name, text)
        draft.chmod(0o644)
        draft.replace(self.secrets / name)

    def start_container(self):
        """Returns the process, and a socket in its network for each probe."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                uid = self.pod["securityContext"]["runAsUser"]
                script = Path(__file__).with_name("container.py")
                words = [sys.executable, script, theirs.fileno(), self.secrets, uid, PROGRAM]
                argv = [*UNSHARE, *map(str, words), *self.container["args"]]
                process = self.plane.run("muster", argv, pass_fds=[theirs.fileno()])
            self.supervise(process)
            ours.settimeout(PATIENCE_S)
            descriptors = socket.recv_fds(ours, 1, 3)[1]
        listener, *probes = (self.enterContext(socket.socket(fileno=fd)) for fd in descriptors)
        self.enterContext(relay(listener, self.plane.port))
        return process, probes

    def probe(self, kind, through):
        request = self.container[kind]["httpGet"]
        ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        through.settimeout(PATIENCE_S)
        through.connect(("127.0.0.1", ports[request["port"]]))
        connection = http.client.HTTPConnection("127.0.0.1")
        connection.sock = through
        return http_get(connection, request["path"])[0]

    def await_rejection(self, token):
        """The API server remembers a good token for some seconds."""
        api = Api(self.plane.port, self.plane.certificate, token)
        self.addCleanup(api.disconnect)
        until_equal(lambda: api.status_of("/api/v1/nodes"), 401, "the old token's answer")

    def test_it_binds_before_and_after_its_token_is_rotated(self):
        anchor = with_metadata(resource("v1", "Secret", "token-anchor"), namespace="kube-system")
        anchor_path = self.create(anchor)
        old_token = self.plane.muster_token(bound_to=anchor)
        self.project("token", old_token)
        self.cluster.add_nodes(2, cpu=2)
        process, probes = self.start_container()

        self.cluster.add_gang("before", 2)
        self.cluster.await_running(before=2)
        self.assertNotEqual(process.kernel_status("Uid"), "0")
        self.assertEqual(self.probe("livenessProbe", probes[0]), 200)
        self.assertEqual(self.probe("readinessProbe", probes[1]), 200)

        self.project("token", self.plane.muster_token())
        self.api.delete(anchor_path)
        self.await_rejection(old_token)
        self.cluster.add_gang("after", 2)
        self.cluster.await_running(before=2, after=2)
