/* What a pod asks of its node, added up as kube-scheduler and the kubelet add it. */
#pragma once

#include "codec/quantity.h"

/* The pod's effective request, with one of "pods". The arena keeps it. A total above INT64_MAX
 * saturates, and `*overflow` then names its resource. */
const struct amount *request_of(struct arena *arena, json_t *pod, atom *overflow);

/* Whether an init container goes on running beside the others. */
static inline bool is_sidecar(json_t *init_container)
{
    return text_is(AT(init_container, "restartPolicy"), "Always");
}
