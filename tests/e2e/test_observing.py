"""What an operator can see of a running scheduler."""

import signal

from e2e.case import Case
from harness.waiting import until


def samples(exposition):
    lines = (line for line in exposition.splitlines() if line and not line.startswith("#"))
    return {series: float(value) for series, value in (line.rsplit(" ", 1) for line in lines)}


class Observing(Case):
    def test_only_the_three_endpoints_answer(self):
        scheduler = self.start_scheduler()
        wanted = {"/healthz": 200, "/readyz": 200, "/metrics": 200, "/other": 404}
        self.assertEqual({path: scheduler.get(path)[0] for path in wanted}, wanted)

    def test_metrics_carry_the_prefix_and_follow_the_work(self):
        self.cluster.add_nodes(1, cpu=7)
        scheduler = self.start_scheduler()
        before = samples(scheduler.get("/metrics")[1])
        self.cluster.add_gang("work", 7)
        after = until(
            lambda: samples(scheduler.get("/metrics")[1]),
            lambda now: any(
                value - before.get(name, 0) == 7 for name, value in now.items() if "bind" in name
            ),
            "a metric that counts the 7 binds",
        )
        self.assertEqual([name for name in after if not name.startswith("muster_")], [])

    def test_sigusr2_dumps_the_cache_and_scheduling_goes_on(self):
        self.cluster.add_nodes(1, cpu=1)
        self.cluster.add_gang("waiting", 2)
        process = self.start_scheduler().process
        self.cluster.await_reason("waiting", "Unschedulable")
        logged = len(process.output())
        process.send(signal.SIGUSR2)
        until(
            lambda: process.output()[logged:],
            lambda dump: "node-0" in dump and "waiting" in dump,
            "a dump that names the node and the job",
        )
        self.cluster.add_nodes(1, cpu=1)
        self.cluster.await_running(waiting=2)
