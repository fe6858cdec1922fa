"""Flags and both configuration forms: what is accepted takes effect, and the rest is named."""

import subprocess

from e2e.case import PROGRAM, Case
from harness.objects import resource, with_metadata
from harness.waiting import PATIENCE_S

TIERS = """\
actions: "{actions}"
tiers:
- plugins:
  - name: priority
  - name: gang
- plugins:
  - name: drf
  - name: predicates
  - name: proportion
  - name: nodeorder
"""


class CommandLine(Case):
    def run_to_end(self, *flags, kubeconfig=None):
        kubeconfig = kubeconfig or self.plane.kubeconfig(self.plane.muster_token())
        argv = [PROGRAM, f"--kubeconfig={kubeconfig}", "--listen-address=127.0.0.1:0", *flags]
        result = subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE_S)
        self.assertNotRegex(result.stderr, "Sanitizer|runtime error")
        return result

    def refusal(self, *flags, kubeconfig=None):
        """What the scheduler says as it declines to start."""
        result = self.run_to_end(*flags, kubeconfig=kubeconfig)
        self.assertGreater(result.returncode, 0, result.stderr)
        return result.stderr

    def test_help_lists_the_flags(self):
        result = self.run_to_end("--help")
        self.assertEqual(result.returncode, 0)
        self.assertIn("--scheduler-conf", result.stdout)

    def test_version_prints_one(self):
        result = self.run_to_end("--version")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stdout, r"\d+\.\d+\.\d+")

    def test_an_unknown_flag_is_named(self):
        self.assertIn("--make-coffee", self.refusal("--make-coffee"))

    def test_a_bad_value_is_named_with_its_flag(self):
        message = self.refusal("--schedule-period=soon")
        self.assertIn("--schedule-period", message)
        self.assertIn("soon", message)

    def test_a_record_directory_that_cannot_be_made_is_named(self):
        path = self.plane.file("occupied", "")
        self.assertIn(f"--record-dir: {path}: ", self.refusal(f"--record-dir={path}"))

    def test_an_unknown_plugin_is_named_with_its_file_and_line(self):
        text = TIERS.format(actions="allocate").replace("drf", "astrology")
        path = self.plane.file("scheduler.yaml", text)
        self.assertRegex(self.refusal(f"--scheduler-conf={path}"), f"{path}:7:.*astrology")

    def test_an_unknown_action_is_named_with_its_file_and_line(self):
        path = self.plane.file("scheduler.yaml", TIERS.format(actions="allocate, juggle"))
        self.assertRegex(self.refusal(f"--scheduler-conf={path}"), f"{path}:1:.*juggle")

    def test_a_missing_config_map_is_named(self):
        self.assertIn("absent", self.refusal("--scheduler-conf=kube-system/absent"))

    def test_a_missing_kubeconfig_is_named(self):
        path = self.plane.folder / "absent"
        self.assertRegex(self.refusal(kubeconfig=path), f"{path}.*No such file")

    def test_a_malformed_kubeconfig_is_named_with_its_line(self):
        path = self.plane.file("kubeconfig", "apiVersion: v1\nkind: Config\nclusters: a: b\n")
        self.assertIn(f"{path}:3:", self.refusal(kubeconfig=path))


class Configuration(Case):
    def assert_actions_decide_preemption(self, flag_for):
        """`flag_for` turns a list of actions into the flag that configures them."""
        self.cluster.add_nodes(1, cpu=2)
        self.cluster.add_gang("filler", 2, priorityClassName="low")
        self.start_scheduler(flag_for("allocate, backfill"))
        self.cluster.await_running(filler=2)
        self.cluster.add_gang("urgent", 2, priorityClassName="high")
        self.cluster.await_reason("urgent", "Unschedulable")
        self.stop_scheduler()
        self.cluster.await_running(filler=2, urgent=0)

        self.start_scheduler(flag_for("allocate, backfill, preempt"))
        self.cluster.await_running(filler=0, urgent=2)

    def test_a_file_of_tiers(self):
        def flag_for(actions):
            path = self.plane.file("scheduler.yaml", TIERS.format(actions=actions))
            return f"--scheduler-conf={path}"

        self.assert_actions_decide_preemption(flag_for)

    def test_a_config_map(self):
        def flag_for(actions):
            name = actions.replace(", ", "-")
            data = {
                "actions": actions,
                "plugins": "gang, priority, drf, predicates, proportion",
                "plugin.gang.jobready": "true",
                "plugin.gang.preemptable": "true",
                "plugin.priority.joborder": "true",
            }
            config_map = resource("v1", "ConfigMap", name, data=data)
            path = self.create(with_metadata(config_map, namespace="kube-system"))
            self.addCleanup(self.api.delete, path)
            return f"--scheduler-conf=kube-system/{name}"

        self.assert_actions_decide_preemption(flag_for)
