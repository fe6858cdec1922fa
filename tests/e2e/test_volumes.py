"""A gang's claims are bound before any of its pods, by the real volume controller."""

from e2e.case import Case
from harness import objects
from harness.api import collection
from harness.waiting import until_equal

STORAGE = "storage.k8s.io/v1"
CLAIMS = collection("v1", "PersistentVolumeClaim")
VOLUMES = collection("v1", "PersistentVolume")
SELECTED_NODE = "volume.kubernetes.io/selected-node"
DRIVER = "disk.example.com"
DISK = {"storageClassName": "disk", "accessModes": ["ReadWriteOnce"]}


def storage_class(provisioner):
    fields = {"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"}
    return objects.resource(STORAGE, "StorageClass", "disk", **fields)


def volume(name, node, **spec):
    near = {"matchExpressions": [{"key": objects.HOSTNAME, "operator": "In", "values": [node]}]}
    spec |= DISK | {
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": DRIVER, "volumeHandle": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [near]}},
    }
    return objects.resource("v1", "PersistentVolume", name, spec=spec)


class Volumes(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(self.empty_storage)
        self.start_controllers("persistentvolume-binder")

    def empty_storage(self):
        self.stop_scheduler()
        for path in (CLAIMS, VOLUMES):
            # The controllers that would remove the finalizers do not run.
            for item in self.api.items(path):
                name = item["metadata"]["name"]
                self.api.patch(f"{path}/{name}", {"metadata": {"finalizers": None}})
            self.api.delete(path)
        for kind in ("StorageClass", "CSIDriver", "CSIStorageCapacity"):
            self.api.delete(collection(STORAGE, kind))

    def add_gang_with_claims(self, *claims):
        self.create(objects.pod_group("train", minMember=len(claims)))
        for claim in claims:
            spec = DISK | {"resources": {"requests": {"storage": "1Gi"}}}
            self.create(objects.resource("v1", "PersistentVolumeClaim", claim, spec=spec))
            mount = {"name": "data", "persistentVolumeClaim": {"claimName": claim}}
            self.cluster.add_members("train", volumes=[mount])

    def provision(self, claim, node):
        uid = self.api.get(f"{CLAIMS}/{claim}")["metadata"]["uid"]
        reference = {"namespace": "default", "name": claim, "uid": uid}
        self.create(volume(claim, node, claimRef=reference))

    def nodes_of_gang(self):
        return [pod["spec"].get("nodeName") for pod in self.cluster.pods("train")]

    def selected_nodes(self):
        claims = self.api.items(CLAIMS)
        return [claim["metadata"].get("annotations", {}).get(SELECTED_NODE) for claim in claims]

    def test_a_gang_takes_existing_volumes_all_or_none(self):
        self.cluster.add_nodes(3, cpu=1)
        self.create(storage_class("kubernetes.io/no-provisioner"))
        first = self.create(volume("first", "node-2"))
        self.cluster.await_status(first, phase="Available")
        self.add_gang_with_claims("left", "right")
        self.start_scheduler()
        self.cluster.await_reason("train", "Unschedulable", "available persistent volumes")
        self.assertNotIn("claimRef", self.api.get(first)["spec"])

        self.create(volume("second", "node-1"))
        self.cluster.await_running(train=2)
        self.assertEqual(self.nodes_of_gang(), ["node-1", "node-2"])
        bound_to = [claim["spec"]["volumeName"] for claim in self.api.items(CLAIMS)]
        self.assertEqual(bound_to, ["second", "first"])

    def test_provisioning_keeps_within_capacity_and_outlasts_a_crash(self):
        self.cluster.add_nodes(3, cpu=4)
        self.create(storage_class(DRIVER))
        self.create(objects.resource(STORAGE, "CSIDriver", DRIVER, spec={"storageCapacity": True}))
        for node in ("node-1", "node-2"):
            topology = {"matchLabels": {objects.HOSTNAME: node}}
            pool = {"storageClassName": "disk", "capacity": "1500Mi", "nodeTopology": topology}
            self.create(objects.resource(STORAGE, "CSIStorageCapacity", node, **pool))
        self.add_gang_with_claims("left", "right")
        self.start_scheduler()
        until_equal(self.selected_nodes, ["node-1", "node-2"], "the claims' nodes")
        self.cluster.await_reason("train", "WaitingForMembers", "to be bound")

        self.kill_scheduler()
        self.provision("left", "node-1")
        self.cluster.await_status(f"{CLAIMS}/left", phase="Bound")
        self.start_scheduler()
        self.cluster.add_pods("plain")
        self.cluster.await_running(plain=1, train=0)

        self.provision("right", "node-2")
        self.cluster.await_running(train=2)
        self.assertEqual(self.nodes_of_gang(), ["node-1", "node-2"])
