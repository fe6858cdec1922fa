/* Pods to tasks. */
#include "allocators/affinity/terms.h"
#include "codec/condition.h"
#include "codec/decode.h"
#include "codec/grant.h"
#include "codec/membership.h"
#include "codec/mounts.h"
#include "codec/operators.h"
#include "codec/pod_claims.h"
#include "codec/pod_set.h"
#include "codec/request.h"
#include "codec/run_note.h"
#include "codec/selector.h"
#include "codec/shape.h"

#define INDEX_FAILURES_ANNOTATION "batch.kubernetes.io/job-index-failure-count"

static const struct skim_field resources_fields[] = {QUANTITY_MAP(2, "requests"), {0}};

static const struct skim_field container_fields[] = {
    TEXT(1, "name"),
    MESSAGES(6, "ports", FIELDS(INTEGER(2, "hostPort"), TEXT(4, "protocol"), TEXT(5, "hostIP"))),
    MESSAGE(8, "resources", resources_fields),
    TEXT(24, "restartPolicy"),
    {0},
};

static const struct skim_field container_status_fields[] = {
    TEXT(1, "name"),
    MESSAGE(2, "state", FIELDS(MESSAGE(3, "terminated", FIELDS(TIME(6, "finishedAt"))))),
    QUANTITY_MAP(10, "allocatedResources"),
    MESSAGE(11, "resources", resources_fields),
    {0},
};

static const struct skim_field annotation_keys[] = {
    JOB_ANNOTATION_FIELDS,
    POD_SET_FIELDS,
    WHOLE("armadaproject.io/gang*"),
    WHOLE("leaderworkerset.sigs.k8s.io/size"),
    ROLE_KEYS(WHOLE),
    WHOLE("batch.kubernetes.io/job-completion-index"),
    WHOLE(INDEX_FAILURES_ANNOTATION),
    {0},
};

static const struct skim_field metadata_fields[] = {
    IDENTITY_FIELDS,
    TIME(8, "creationTimestamp"),
    TIME(9, "deletionTimestamp"),
    INTEGER(10, "deletionGracePeriodSeconds"),
    TEXT_MAP(11, "labels", NULL),
    TEXT_MAP(12, "annotations", annotation_keys),
    OWNER_FIELDS,
    {0},
};

static const struct skim_field volume_source_fields[] = {
    MESSAGE(10, "persistentVolumeClaim", FIELDS(TEXT(1, "claimName"))),
    MESSAGE(29, "ephemeral", (const struct skim_field[]){{0}}),
    DISK_FIELDS,
    {0},
};

static const struct skim_field spec_fields[] = {
    MESSAGES(1, "volumes", FIELDS(TEXT(1, "name"), INLINE(2, volume_source_fields))),
    MESSAGES(2, "containers", container_fields),
    TEXT(3, "restartPolicy"),
    INTEGER(4, "terminationGracePeriodSeconds"),
    INTEGER(5, "activeDeadlineSeconds"),
    TEXT_MAP(7, "nodeSelector", NULL),
    TEXT(10, "nodeName"),
    MESSAGE(18, "affinity", affinity_fields),
    TEXT(19, "schedulerName"),
    MESSAGES(20, "initContainers", container_fields),
    MESSAGES(22, "tolerations", toleration_fields),
    TEXT(24, "priorityClassName"),
    INTEGER(25, "priority"),
    TEXT(31, "preemptionPolicy"),
    QUANTITY_MAP(32, "overhead"),
    MESSAGES(33, "topologySpreadConstraints", spread_fields),
    MESSAGES(38, "schedulingGates", FIELDS(TEXT(1, "name"))),
    MESSAGES(39, "resourceClaims",
             FIELDS(TEXT(1, "name"), TEXT(3, "resourceClaimName"),
                    TEXT(4, "resourceClaimTemplateName"))),
    MESSAGE(40, "resources", resources_fields),
    PRESENCE(42, "workloadRef"),
    MESSAGE(43, "schedulingGroup", FIELDS(TEXT(1, "podGroupName"))),
    {0},
};

static const struct skim_field status_fields[] = {
    TEXT(1, "phase"),
    MESSAGES(2, "conditions",
             FIELDS(TEXT(1, "type"), TEXT(2, "status"), TIME(4, "lastTransitionTime"),
                    TEXT(5, "reason"), TEXT(6, "message"))),
    TIME(7, "startTime"),
    MESSAGES(8, "containerStatuses", container_status_fields),
    TEXT(9, "qosClass"),
    MESSAGES(10, "initContainerStatuses", container_status_fields),
    TEXT(11, "nominatedNodeName"),
    TEXT(14, "resize"),
    MESSAGES(15, "resourceClaimStatuses", FIELDS(TEXT(1, "name"), TEXT(2, "resourceClaimName"))),
    MESSAGE(18, "extendedResourceClaimStatus", FIELDS(TEXT(2, "resourceClaimName"))),
    QUANTITY_MAP(19, "allocatedResources"),
    MESSAGE(20, "resources", resources_fields),
    {0},
};

static const struct skim_field pod_fields[] = {
    MESSAGE(1, "metadata", metadata_fields),
    MESSAGE(2, "spec", spec_fields),
    MESSAGE(3, "status", status_fields),
    {0},
};

/* A hard constraint that no plugin evaluates. Returns a new reference, or NULL. */
static const struct reason *unsupported_constraint(json_t *spec)
{
    json_t *group = AT(spec, "schedulingGroup");
    if (json_is_object(group) && !text_of(AT(group, "podGroupName")))
        return reason_printf(REASON_UNSUPPORTED, "spec.schedulingGroup without a podGroupName");
    if (!is_blank(AT(spec, "workloadRef")))
        return reason_printf(REASON_UNSUPPORTED, "spec.workloadRef");
    return NULL;
}

static enum pod_phase phase_of(json_t *phase)
{
    if (text_is(phase, "Succeeded"))
        return POD_SUCCEEDED;
    if (text_is(phase, "Failed"))
        return POD_FAILED;
    return text_is(phase, "Running") || text_is(phase, "Unknown") ? POD_RUNNING : POD_PENDING;
}

static void read_deletion(json_t *metadata, struct task *task)
{
    json_t *due = AT(metadata, "deletionTimestamp");
    if (!text_of(due))
        return;
    /* A grace period can be long enough to put the timestamp beyond the calendar. */
    EDIT(task->life)->deletion_due = time_of(due) ?: LATEST_TIME;
    int64_t grace = integer_of(AT(metadata, "deletionGracePeriodSeconds"), 0, LATEST_TIME / SECOND);
    EDIT(task->life)->deletion_began = MAX(task->life->deletion_due - grace * SECOND, 1);
}

/* When its last container ended; 0 if none says. A node's clock may lag behind the bind's. */
static millis end_of(json_t *status, millis started)
{
    static const char *const lists[] = {"initContainerStatuses", "containerStatuses"};
    millis ended = 0;
    size_t i;
    json_t *container;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        json_array_foreach (AT(status, lists[list]), i, container) {
            millis finished = time_of(AT(container, "state", "terminated", "finishedAt"));
            ended = MAX(ended, finished);
        }
    return ended ? MAX(ended, started) : 0;
}

static void read_status(struct arena *arena, json_t *status, struct task *task)
{
    json_t *conditions = AT(status, "conditions");
    json_t *disruption = condition_with(conditions, "DisruptionTarget", "True");
    task->phase = phase_of(AT(status, "phase"));
    task->ready = condition_with(conditions, "Ready", "True") != NULL;
    task->released = text_is(AT(disruption, "reason"), RELEASED_REASON);
    if (task->node) {
        json_t *scheduled = condition_with(conditions, "PodScheduled", "True");
        EDIT(task->life)->started =
            time_of(AT(scheduled, "lastTransitionTime")) ?: time_of(AT(status, "startTime"));
        EDIT(task->life)->ended =
            task->phase >= POD_SUCCEEDED ? end_of(status, task->life->started) : 0;
    } else {
        task->reported =
            REF(condition_of(arena, condition_with(conditions, "PodScheduled", "False")));
        EDIT(task->wait)->reported_nomination =
            REF(atom_of(arena, AT(status, "nominatedNodeName")));
    }
}

/* What matters only if the pod is ours. `overflow` is as request_of() left it. */
static void read_ours(struct arena *arena, json_t *pod, atom overflow, struct task *task)
{
    json_t *metadata = AT(pod, "metadata");
    const struct reason *problem;
    task->membership = REF(membership_of(arena, pod, workload_of_pod(arena, metadata), &problem));
    task->role = REF(role_of(arena, metadata));
    task->is_leader = is_leader(metadata);
    task->rank = rank_of(metadata);
    const char *failures = text_of(AT(metadata, "annotations", INDEX_FAILURES_ANNOTATION));
    EDIT(task->ties)->index_failures =
        (uint32_t)MIN(g_ascii_strtoull(failures ?: "", NULL, 10), INT32_MAX);
    task->max_runtime = integer_of(AT(pod, "spec", "activeDeadlineSeconds"), 0, INT32_MAX) * SECOND;
    task->endless = !task->max_runtime && (task->membership->service ||
                                           text_is(AT(pod, "spec", "restartPolicy"), "Always"));
    task->grace =
        integer_of(AT(pod, "spec", "terminationGracePeriodSeconds"), 0, INT32_MAX) * SECOND;
    if (task->node) {
        json_t *granted = condition_with(AT(pod, "status", "conditions"), GRANT_CONDITION, "True");
        EDIT(task->life)->reported_grant = REF(grant_parse(arena, text_of(AT(granted, "message"))));
        task->borrowed = text_is(AT(metadata, "annotations", BORROWED_ANNOTATION), "true");
        /* On a pod that waits, a note could only be a copy of some other pod's. */
        EDIT(task->life)->run_note =
            REF(run_note_parse(arena, text_of(AT(metadata, "annotations", RUN_ANNOTATION))));
    } else if (overflow) {
        EDIT(task->wait)->problem =
            reason_printf(REASON_INVALID_SPEC, "the request for \"%s\" is too large", overflow);
    } else {
        EDIT(task->wait)->problem = REF(problem) ?: shape_excess(task->shape) ?: unsupported_constraint(AT(pod, "spec"));
    }
}

static void decode_pod(const struct decoder *decoder, json_t *pod, struct change *change)
{
    struct arena *arena = decoder->arena;
    json_t *metadata = AT(pod, "metadata");
    json_t *spec = AT(pod, "spec");
    bool ours = g_strv_contains(decoder->scheduler_names, text_of(AT(spec, "schedulerName")) ?: "");

    struct task *task = SHARE(&(struct task){BLANK_TASK, .uid = change->uid,
                                             .namespace = change->namespace, .name = change->name});
    task->node = atom_new(text_of(AT(spec, "nodeName")));
    task->version = task->node ? NULL : atom_new(text_of(AT(metadata, "resourceVersion")));
    task->labels = REF(labels_of(arena, AT(metadata, "labels")));
    task->created = time_of(AT(metadata, "creationTimestamp"));
    task->priority = (int32_t)integer_of(AT(spec, "priority"), INT32_MIN, INT32_MAX);
    task->priority_class = atom_new(text_of(AT(spec, "priorityClassName")));
    task->never_preempts = text_is(AT(spec, "preemptionPolicy"), "Never");
    task->gated = json_array_size(AT(spec, "schedulingGates")) > 0;

    atom overflow;
    task->shape = REF(shape_of(arena, pod, request_of(arena, pod, &overflow), ours));
    struct task_ties *ties = EDIT(task->ties);
    ties->mounts = REF(mounts_of(arena, pod));
    ties->claims =
        REF(pod_claims_of(arena, pod, ours && !task->node ? task->shape->request : NULL));
    task->has_device_claims = ties->claims && ties->claims->references;
    read_deletion(metadata, task);
    read_status(arena, AT(pod, "status"), task);
    if (ours)
        read_ours(arena, pod, overflow, task);
    else
        ties->foreign_group =
            REF(group_job_id(arena, DIALECT_MUSTER, task->namespace,
                             text_of(AT(metadata, "annotations", GROUP_NAME_ANNOTATION))));
    task_seal(task);
    change->task = KEEP(arena, task);
}

const struct object_type pod_type = {KIND_POD, pod_fields, decode_pod};
