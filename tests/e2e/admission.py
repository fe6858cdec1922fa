"""Makes the API server refuse to bind one pod, as a cluster's admission policy might."""

import contextlib

from harness.api import ApiError, path_of
from harness.kubelets import PODS
from harness.objects import resource
from harness.waiting import until_equal

ADMISSION = "admissionregistration.k8s.io/v1"
DENIAL = "this pod may not be bound"


def is_refused(api, pod):
    """Tries a dry run, which admission judges even if the pod does not exist."""
    binding = resource("v1", "Binding", pod, target={"kind": "Node", "name": "any"})
    try:
        api.post(f"{PODS}/{pod}/binding?dryRun=All", binding)
    except ApiError as error:
        return DENIAL in str(error)
    return False


@contextlib.contextmanager
def binding_refused(api, pod):
    """The refusal is in force from the first line of the block, and gone after the last."""
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "resources": ["pods/binding"],
        "operations": ["CREATE"],
        "resourceNames": [pod],
    }
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "false", "message": DENIAL}],
    }
    enforcement = {"policyName": pod, "validationActions": ["Deny"]}
    items = [
        resource(ADMISSION, "ValidatingAdmissionPolicy", pod, spec=policy),
        resource(ADMISSION, "ValidatingAdmissionPolicyBinding", pod, spec=enforcement),
    ]
    try:
        for item in items:
            api.create(item)
        until_equal(lambda: is_refused(api, pod), True, "the refusal")
        yield
    finally:
        for item in items:
            api.delete(path_of(item))
        until_equal(lambda: is_refused(api, pod), False, "the refusal")
