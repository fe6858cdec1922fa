/* What users declare about a gang, on a PodGroup or on its pods, and what they are told back. */
#pragma once

#include "api/resources.h"
#include "status/condition.h"

/* Whose API an object is written in. Where two share a name, the earlier one counts. */
enum dialect {
    DIALECT_MUSTER,
    DIALECT_KUBE_BATCH,
    DIALECT_KUBE_BATCH_V1ALPHA2,
    DIALECT_VOLCANO,
    DIALECT_COSCHEDULING, /* pods join its groups by label, so its names are apart */
    DIALECT_COUNT,
};

enum phase {
    PHASE_NONE, /* nothing has been written, or nothing that we know */
    PHASE_PENDING,
    PHASE_ADMITTED, /* Volcano's Inqueue; coscheduling's Scheduling */
    PHASE_RUNNING,
    PHASE_SUCCEEDED,
    PHASE_FAILED,
    PHASE_CANCELLED,
};

BEGIN_INTERNED

struct role_minimum {
    atom role;
    PLAIN_DATA;
    int64_t count;
};

/* Zero and NULL mean "not given". */
struct job_spec {
    atom queue;
    atom priority_class;
    atom job_set;
    const struct role_minimum *roles;
    const struct amount *min_resources; /* has no zeros */
    atom required_topology;
    atom preferred_topology;
    const struct verdict *problem; /* a field that makes no sense */
    atom ignored;                  /* the fields that have no effect, comma-separated */
    PLAIN_DATA;
    millis repair_timeout;
    millis queue_ttl;
    millis max_runtime;
    uint32_t min_member;
    int32_t queue_priority;
    uint32_t max_per_node;
    uint32_t max_attempts;
    uint16_t cancel;
    uint16_t cancelled_with_set;
    uint32_t opts_out; /* annotated as not preemptible, which binds only its own queue */
};

/* Members that succeeded, remembered beyond their pods. A count of 0 says that the pods which
 * still exist belong to an earlier job. Lists are sorted by controller, then role. */
struct success {
    atom controller; /* its UID; NULL for bare pods */
    atom role;       /* NULL for none */
    PLAIN_DATA;
    int64_t count;
};

struct group_status {
    const struct verdict *waiting; /* the condition Unschedulable, if it is true */
    atom degraded;                 /* the message of the condition Degraded, if it is true */
    const struct success *successes;
    PLAIN_DATA;
    millis estimate; /* of its start; 0 for none */
    uint32_t phase;  /* enum phase */
    uint32_t running;
    uint32_t succeeded;
    uint32_t failed;
    uint32_t attempts; /* runs that bound a pod */
    uint32_t releases; /* runs that were released as broken */
};

END_INTERNED

/* A PodGroup. */
struct group {
    atom namespace;
    atom name;
    atom uid;
    atom version;
    const struct job_spec *spec;
    const struct group_status *status; /* as last seen; never NULL */
    atom conditions; /* status.conditions as last seen, kept for the writer; opaque here */
    PLAIN_DATA;
    millis created;
    enum dialect dialect;
};
