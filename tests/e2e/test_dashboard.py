"""The dashboard, in headless Chromium and as a server."""

import http.client
import json

from e2e.case import Case
from harness import objects
from harness.browser import browser_page
from harness.objects import GPU, pod_group, queue
from harness.process import unused_port
from harness.waiting import PATIENCE_S

MARKUP = '<img src=x onerror="document.title=1"><b>&amp;'
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def has(*parts):
    return lambda text: all(part in text for part in parts)


class Dashboard(Case):
    def start(self, *flags):
        self.address = f"127.0.0.1:{unused_port()}"
        return self.start_scheduler(f"--dashboard-address={self.address}", *flags)

    def test_the_page_follows_the_cluster_and_shows_markup_as_text(self):
        for name in "ab":
            self.create(objects.node(name, cpu=8, gpus=8))
        self.create(queue("lab", capability={GPU: 16}))
        self.start("--reserve-after=1ms")
        page = self.enterContext(browser_page())
        page.open(f"http://{self.address}/")
        page.await_text("#line", has("No job is waiting"))
        page.await_text("#idle", has("16 of 16", "No demand 16"))

        self.create(pod_group("old", minMember=2, queue="lab", maxRuntime="1h"))
        self.cluster.add_members("old", 2, requests={GPU: 5})
        self.cluster.await_running(old=2)
        gang = {"armadaproject.io/gangId": MARKUP, "armadaproject.io/gangCardinality": "1"}
        metadata = {"annotations": gang | {"muster.dev/queue": "lab"}}
        self.cluster.add_pods("odd", requests={GPU: 6}, metadata=metadata)
        self.cluster.add_pods("lost", metadata={"annotations": {"muster.dev/queue": MARKUP}})
        page.await_text("#line tr", has(f"1 default/{MARKUP} lab 6 GPUs", " min Unschedulable"))
        page.await_text("#line tr:last-child", has(f"lost-0 {MARKUP}"))
        page.await_text("#queues", has("lab 1 1 10 / 16"))
        page.await_text("#idle", has("6 of 16", "Reserved 3", "Fragmented 3"))
        page.point_at("#map")
        page.await_text("#tip", has("lab: 5", "3 of 8 GPUs idle"))
        page.point_at("#line button", click=True)
        page.await_text("#line dl", has("6 are free, at most 3 on any one", "end of default/old"))

        self.cluster.finish("old")
        self.cluster.await_running(odd=1)
        self.create(pod_group("urgent", minMember=2, queue="lab"))
        self.cluster.add_members("urgent", 2, requests={GPU: 8}, priorityClassName="high")
        page.await_text("#evictions", has(f"{MARKUP} 1 pod Preempted for job default/urgent"))
        self.assertEqual(page.evaluate("document.querySelectorAll('main img').length"), 0)
        self.assertEqual(page.evaluate("document.title"), "Muster")
        self.assertEqual(page.complaints, [])
        self.assertEqual({url.split("/")[2] for url in page.requests}, {self.address})
        with self.assertRaisesRegex(AssertionError, "TrustedHTML"):
            page.evaluate(f"document.body.innerHTML = {json.dumps(MARKUP)}")

        self.stop_scheduler()
        page.await_text("#status", has("Connection lost"))
        self.start_scheduler(f"--dashboard-address={self.address}")
        page.await_text("#status", has("Live"))

    def test_it_answers_only_its_own_pages_and_the_public_port_has_none(self):
        scheduler = self.start()
        own = f"http://{self.address}"
        for path, headers, status in (
            ("/", {}, 200),
            ("/", {"Host": "localhost:9"}, 200),
            ("/", {"Host": "rebound.test"}, 403),
            ("/feed", UPGRADE | {"Origin": own}, 101),
            ("/feed", UPGRADE | {"Origin": "http://other.test"}, 403),
            ("/feed", UPGRADE | {"Host": "rebound.test", "Origin": "http://rebound.test"}, 403),
            ("/feed", UPGRADE | {"Sec-WebSocket-Protocol": "chat"}, 404),
        ):
            connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_S)
            self.addCleanup(connection.close)
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            self.assertEqual(response.status, status, headers)
            if status != 101:
                self.assertIn("default-src 'none'", response.headers["Content-Security-Policy"])
        self.assertEqual([scheduler.get(path)[0] for path in ("/", "/feed")], [404, 404])
