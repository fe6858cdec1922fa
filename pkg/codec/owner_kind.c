/* The API of each kind of controller. */
#include "codec/owner_kind.h"

#include "codec/decode.h"

const struct owner_api owner_apis[OWNER_KIND_COUNT] = {
    [OWNER_JOB] = {"batch/v1", "Job", "jobs"},
    [OWNER_REPLICA_SET] = {"apps/v1", "ReplicaSet", "replicasets"},
    [OWNER_STATEFUL_SET] = {"apps/v1", "StatefulSet", "statefulsets"},
    [OWNER_DAEMON_SET] = {"apps/v1", "DaemonSet", "daemonsets"},
};

enum owner_kind owner_kind_of(json_t *reference)
{
    for (enum owner_kind kind = OWNER_JOB; kind < OWNER_KIND_COUNT; kind++)
        if (text_is(AT(reference, "apiVersion"), owner_apis[kind].api_version) &&
            text_is(AT(reference, "kind"), owner_apis[kind].kind))
            return kind;
    return OWNER_OTHER;
}
