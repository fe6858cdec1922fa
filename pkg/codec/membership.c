/* The ways to join a gang, in the order in which they are tried. The last way, through a disruption
 * budget, takes more than the pod to see, so the cache finds it among the lone pods. */
#include "codec/membership.h"

#include "codec/owner_kind.h"
#include "codec/pod_set.h"
#include "codec/spec.h"

#define JOBSET "jobset.sigs.k8s.io/"
#define ARMADA_GANG_ID "armadaproject.io/gangId"

enum {
    MAX_JOB_INDEX = INT32_MAX / RANKS_PER_JOB
};

static const char *const coscheduling_labels[] = {
    "scheduling.x-k8s.io/pod-group",
    "pod-group.scheduling.sigs.k8s.io",
    NULL,
};

static const char *const role_keys[] = {ROLE_KEYS(), NULL};

static const char *const leading_roles[] = {
    "chief", "driver", "head", "launcher", "leader", "master", NULL,
};

static const char *const job_index_keys[] = {
    JOBSET "job-global-index",
    JOBSET "job-index",
    NULL,
};

/* An operator's own index goes before that of the Job or StatefulSet which it works through. */
static const char *const pod_index_keys[] = {
    (ANNOTATION_PREFIX "rank"),
    "training.kubeflow.org/replica-index",
    "leaderworkerset.sigs.k8s.io/worker-index",
    "volcano.sh/task-index",

    "batch.kubernetes.io/job-completion-index",
    "apps.kubernetes.io/pod-index",
    NULL,
};

static const char *first_label(json_t *metadata, const char *const *keys)
{
    json_t *labels = AT(metadata, "labels");
    const char *value = NULL;
    for (; !value && *keys; keys++)
        value = text_of(AT(labels, *keys));
    return value;
}

json_t *controller_of(json_t *metadata)
{
    json_t *owners = AT(metadata, "ownerReferences");
    size_t i;
    json_t *owner;
    json_array_foreach (owners, i, owner)
        if (json_is_true(AT(owner, "controller")))
            return owner;
    return NULL;
}

bool runs_a_service(json_t *controller)
{
    static const char *const kinds[] = {"ReplicaSet", "StatefulSet", "DaemonSet", NULL};
    return g_strv_contains(kinds, text_of(AT(controller, "kind")) ?: "");
}

/* The value of the next role key that the pod has, from `*key` on; NULL after the last. */
static const char *next_role(json_t *metadata, const char *const **key)
{
    json_t *annotations = AT(metadata, "annotations");
    json_t *labels = AT(metadata, "labels");
    const char *role = NULL;
    for (; !role && **key; ++*key)
        role = text_of(AT(annotations, **key) ?: AT(labels, **key));
    return role;
}

static const char *role_text(json_t *metadata)
{
    return next_role(metadata, &(const char *const *){role_keys});
}

atom role_of(struct arena *arena, json_t *metadata)
{
    const char *role = role_text(metadata);
    return role && strlen(role) <= MAX_OBJECT_NAME_LENGTH ? KEEP(arena, atom_new(role)) : NULL;
}

/* Any of the keys may say so: KubeRay's head also has its group's name for a role. */
bool is_leader(json_t *metadata)
{
    const char *const *key = role_keys;
    for (const char *role; (role = next_role(metadata, &key));)
        for (const char *const *leading = leading_roles; *leading; leading++)
            if (g_ascii_strcasecmp(role, *leading) == 0)
                return true;
    return text_is(AT(metadata, "labels", "leaderworkerset.sigs.k8s.io/worker-index"), "0");
}

static int32_t parse_index(const char *text, int32_t most)
{
    gint64 index;
    if (!text || !g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &index, NULL))
        return 0;
    return (int32_t)MIN(index, most);
}

int32_t rank_of(json_t *metadata)
{
    /* Before Kubernetes 1.28, a Job gave the index only as an annotation. */
    const char *pod_index =
        first_label(metadata, pod_index_keys)
            ?: text_of(AT(metadata, "annotations", "batch.kubernetes.io/job-completion-index"));
    /* Spark counts its executors from 1. */
    int32_t executor = parse_index(text_of(AT(metadata, "labels", "spark-exec-id")), INT32_MAX);
    if (!pod_index && executor > 0)
        return executor - 1;
    const char *job_index = first_label(metadata, job_index_keys);
    if (!job_index)
        return parse_index(pod_index, INT32_MAX);
    return parse_index(job_index, MAX_JOB_INDEX) * RANKS_PER_JOB +
           parse_index(pod_index, RANKS_PER_JOB - 1);
}

/* The pods of a JobSet, else those of `owner`, which has a name and a UID. */
static void name_annotated_gang(struct arena *arena, json_t *metadata, json_t *owner,
                                struct membership *membership)
{
    json_t *labels = AT(metadata, "labels");
    atom jobset = atom_of(arena, AT(labels, JOBSET "jobset-name"));
    if (jobset) {
        /* A restart replaces every Job, so the pods of two attempts must not make up one gang. */
        const char *id = text_of(AT(labels, JOBSET "jobset-uid")) ?: jobset;
        const char *attempt = text_of(AT(labels, JOBSET "restart-attempt")) ?: "0";
        membership->name = jobset;
        membership->key = KEEP(arena, atom_printf("jobset/%s/%s", id, attempt));
    } else {
        membership->name = atom_of(arena, AT(owner, "name"));
        membership->key = atom_of(arena, AT(owner, "uid"));
    }
}

static void find_job(struct declaration *declaration, json_t *metadata, json_t *owner,
                     struct membership *membership)
{
    struct arena *arena = declaration->arena;
    json_t *annotations = AT(metadata, "annotations");
    const char *group = text_of(AT(annotations, GROUP_NAME_ANNOTATION));
    const char *labelled = first_label(metadata, coscheduling_labels);
    const char *gang_id = text_of(AT(annotations, ARMADA_GANG_ID));
    const struct given *given = declaration->given;

    if (strlen(group ?: labelled ?: gang_id ?: "") > MAX_OBJECT_NAME_LENGTH) {
        declaration_fault(declaration,
                          reason_printf(REASON_INVALID_SPEC, "%s is longer than %d bytes",
                                        group      ? GROUP_NAME_ANNOTATION
                                        : labelled ? "the label that names its PodGroup"
                                                   : ARMADA_GANG_ID,
                                        MAX_OBJECT_NAME_LENGTH));
    } else if (group || labelled) {
        membership->kind = JOB_GROUP;
        membership->key = group_job_id(arena, group ? DIALECT_MUSTER : DIALECT_COSCHEDULING,
                                       text_of(AT(metadata, "namespace")), group ?: labelled);
        membership->name = KEEP(arena, atom_new(group ?: labelled));
    } else if (gang_id) {
        membership->kind = JOB_ANNOTATED;
        membership->name = KEEP(arena, atom_new(gang_id));
        membership->key = KEEP(arena, atom_printf("armada/%s", gang_id));
        declare_aliases(declaration, annotations, armada_annotations);
        if (!given[SETTING_MIN_MEMBER].value)
            declaration_fault(declaration,
                              reason_printf(REASON_INVALID_SPEC, ARMADA_GANG_ID
                                            " needs armadaproject.io/gangCardinality"));
    } else if (given[SETTING_MIN_MEMBER].value || given[SETTING_MIN_TASK_MEMBER].value) {
        membership->kind = JOB_ANNOTATED;
        name_annotated_gang(arena, metadata, owner, membership);
    }
}

bool is_object_name(const char *name)
{
    size_t length = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.") : 0;
    return length > 0 && length <= MAX_OBJECT_NAME_LENGTH && !name[length] && *name != '.';
}

static struct membership declared_by(struct arena *arena, json_t *metadata, json_t *owner,
                                     const struct reason **problem)
{
    struct membership membership = {.kind = JOB_LONE};
    struct declaration declaration = {.arena = arena};
    declare_annotations(&declaration, AT(metadata, "annotations"), job_annotations);
    declare_aliases(&declaration, AT(metadata, "labels"), job_labels);
    find_job(&declaration, metadata, owner, &membership);
    if (strlen(role_text(metadata) ?: "") > MAX_OBJECT_NAME_LENGTH)
        declaration_fault(&declaration,
                          reason_printf(REASON_INVALID_SPEC, "the role is longer than %d bytes",
                                        MAX_OBJECT_NAME_LENGTH));

    struct job_spec spec = job_spec_of(&declaration, DIALECT_MUSTER);
    membership.spec = KEEP(arena, INTERN(&spec));
    membership.pod_set = pod_set_of(&declaration, metadata);
    *problem = declaration.problem;
    return membership;
}

const struct membership *membership_of(struct arena *arena, json_t *pod,
                                       const struct workload_ref *workload,
                                       const struct reason **problem)
{
    json_t *metadata = AT(pod, "metadata");
    json_t *controller = controller_of(metadata);
    struct membership membership = declared_by(arena, metadata, controller ?: metadata, problem);
    membership.controller = atom_of(arena, AT(controller, "uid"));
    membership.controller_name = atom_of(arena, AT(controller, "name"));
    membership.service = runs_a_service(controller);
    membership.workload = AT(metadata, "annotations", ARMADA_GANG_ID) ? NULL : workload;
    membership.scheduling_group_name =
        atom_of(arena, AT(pod, "spec", "schedulingGroup", "podGroupName"));
    membership.scheduling_group =
        group_job_id(arena, DIALECT_NATIVE_V1, text_of(AT(metadata, "namespace")),
                     membership.scheduling_group_name);
    /* Nothing checks the name in an owner reference, and one that no object could have is never
     * asked for. */
    if (membership.controller && is_object_name(membership.controller_name))
        membership.owner_kind = (uint16_t)owner_kind_of(controller);
    if (membership.kind == JOB_LONE)
        membership.name = membership.controller_name;
    return KEEP(arena, INTERN(&membership));
}

const struct membership *membership_of_owner(struct arena *arena, json_t *metadata,
                                             enum owner_kind kind, const struct reason **problem)
{
    /* A rolling update adds a few pods to a new ReplicaSet, and waits for those to run. They could
     * never make a minimum of their own, so the gang is the Deployment's. */
    json_t *owner = (kind == OWNER_REPLICA_SET ? controller_of(metadata) : NULL) ?: metadata;
    struct membership membership = declared_by(arena, metadata, owner, problem);
    if (membership.kind == JOB_LONE)
        name_annotated_gang(arena, metadata, owner, &membership);
    return KEEP(arena, INTERN(&membership));
}
