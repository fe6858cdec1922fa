/* A task is a pod: what the API server showed of it, and what has been decided about it since. */
#pragma once

#include "api/grant.h"
#include "api/shape.h"
#include "api/workload.h"
#include "base/set.h"

/* Kubernetes keeps priorities above this for its own critical pods. */
enum {
    HIGHEST_USER_PRIORITY = 1000000000
};

/* A pod chooses its own grace period. Other jobs wait no longer than this for its room. */
#define LONGEST_TERMINATION (10 * MINUTE)
/* The grace period that is left to a pod which has had that time already. */
#define FINAL_GRACE (30 * SECOND)

/* Where a job is made of several Jobs, a rank is the Job's index times this, plus the pod's. An
 * indexed Job runs at most 100,000 pods at once. */
enum {
    RANKS_PER_JOB = 1 << 17
};

enum job_kind {
    JOB_LONE,      /* one pod, unless a disruption budget makes a gang of its controller's */
    JOB_GROUP,     /* names a PodGroup */
    JOB_ANNOTATED, /* the pods alone declare the gang */
};

/* The kinds of controller that Muster reads. */
enum owner_kind {
    OWNER_OTHER, /* or none */
    OWNER_JOB,
    OWNER_REPLICA_SET,
    OWNER_STATEFUL_SET,
    OWNER_DAEMON_SET,
    OWNER_KIND_COUNT,
};

BEGIN_INTERNED

/* What one of our pods says about its job. */
struct membership {
    atom name;       /* of the group or the gang; for a lone pod, of its controller, if any */
    atom key;        /* a group's job id; for JOB_ANNOTATED, unique in the namespace */
    atom controller; /* its UID; NULL for a bare pod */
    atom controller_name;
    const struct job_spec *spec; /* from the annotations; never NULL */
    atom scheduling_group;       /* the id of the native PodGroup that it names, or NULL */
    atom scheduling_group_name;
    const struct workload_ref *workload; /* NULL unless an operator that we know made the pod */
    /* What other projects' annotations say. Its `sub_groups` are for the pod's role alone. May be
     * NULL. */
    const struct job_spec *pod_set;
    PLAIN_DATA;
    uint32_t kind;       /* enum job_kind */
    uint16_t owner_kind; /* enum owner_kind */
    uint16_t service;    /* the controller is some project's ReplicaSet, StatefulSet or DaemonSet */
};

/* Facts about a run that travel on each Binding, so that they outlive the process. */
struct run_note {
    atom id;
    PLAIN_DATA;
    millis started;
    millis newest_member; /* when the youngest pod that the job then had was created */
    uint64_t roster;      /* a digest of the UIDs of the pods that it then had */
};

END_INTERNED

static inline bool pod_set_has_topology(const struct job_spec *pod_set)
{
    return pod_set &&
           (pod_set->sub_groups || pod_set->required_topology || pod_set->preferred_topology);
}

enum pod_phase {
    POD_PENDING,
    POD_RUNNING, /* or Unknown */
    POD_SUCCEEDED,
    POD_FAILED,
};

/* A million pods may wait, and most have none of what these three sections hold, or share it. */
BEGIN_INTERNED

/* A pod's life since it was bound or deleted. */
struct task_life {
    /* Observed. */
    const struct run_note *run_note;
    const struct grant *reported_grant;

    /* Decided. */
    const struct grant *grant;    /* every pod of ours that holds room has one */
    const struct choice *choices; /* while it is assumed; in a simulation, while it runs */

    PLAIN_DATA;

    /* Observed. */
    millis started;        /* when it was bound; 0 if unknown */
    millis ended;          /* when it succeeded or failed; 0 if unknown */
    millis deletion_began; /* 0 unless it is terminating */
    millis deletion_due;   /* when its grace period ends */

    /* Decided. */
    millis evicted_at; /* when we decided to evict or delete it; else 0 */
};

/* What a pod waits for, other than its turn. */
struct task_wait {
    /* Observed. */
    const struct reason *problem; /* why it cannot be scheduled as it is written */
    atom reported_nomination;

    /* Decided. */
    atom nomination;
    const struct reason *owner_wait; /* why its owner keeps it waiting */
    const struct reason *refusal;    /* its last bind was refused; cleared at `retry_at` */
    const struct reason *claim_wait; /* why its claims keep it from any node, or from `node` */
    PLAIN_DATA;
    millis ungated_at; /* 0 unless this process saw its last gate go */
    millis retry_at;   /* until then it is not bound, or if it is bound, not evicted */
    int64_t refusal_count;
};

/* What ties a pod to other objects: to its claims, and to those that made it. */
struct task_ties {
    /* Observed. */
    const struct mount *mounts;
    const struct pod_claims *claims; /* for devices */
    atom foreign_group; /* the job id of the PodGroup that another scheduler's pod names, if any */

    /* Decided. */
    const struct membership
        *own_membership;                 /* as observed, if `membership` has gained its owner's */
    const struct shape *own_shape;       /* as observed, if `shape` has been amended */
    const struct workload *workload;     /* if that makes its gang; else NULL */
    const struct workload *top_workload; /* the one above that, or else the same */
    const struct workload_ref *parent_workload;
    PLAIN_DATA;
    millis own_max_runtime;  /* as observed; `max_runtime` heeds its Job's too */
    uint32_t workload_role;  /* its index among that workload's roles, plus 1; 0 for none */
    uint32_t index_failures; /* observed: of earlier pods of its index, in a Job that counts them */
};

END_INTERNED

/* Starts the initialiser of every task. */
#define BLANK_TASK .life = BLANK_SECTION, .wait = BLANK_SECTION, .ties = BLANK_SECTION

struct task {
    /* Observed. */
    atom uid;
    atom namespace;
    atom name;
    atom version; /* NULL once it is bound, so that a kubelet's reports change nothing */
    const struct label *labels;
    const struct shape *shape;
    const struct membership *membership; /* NULL for another scheduler's pod */
    atom role;
    atom priority_class;
    const struct condition *reported; /* its condition PodScheduled, if that is false */
    atom node;                        /* bound or assumed */

    /* Decided. */
    atom job;

    const struct task_life *life;
    const struct task_wait *wait;
    const struct task_ties *ties;

    PLAIN_DATA;

    /* Observed. */
    millis created;
    millis max_runtime; /* its activeDeadlineSeconds; 0 for none */
    millis grace;       /* its terminationGracePeriodSeconds */
    int32_t priority;
    int32_t rank; /* its index within its job or role; 0 if it has none */
    enum pod_phase phase;
    bool is_leader : 1; /* a driver, head or launcher, for which no other pod can stand in */
    bool has_device_claims : 1;
    bool gated : 1;
    bool ready : 1;
    bool never_preempts : 1;
    bool endless : 1;  /* a service, which ends only when somebody deletes it */
    bool borrowed : 1; /* was backfilled into a reservation, because of its declared run time */
    bool released : 1; /* carries the mark that we set on a whole gang before deleting it */

    /* Decided. */
    bool unevictable : 1;    /* it is system-critical, or its PriorityClass is not preemptible */
    bool assumed : 1;        /* sent to `node`, and not yet seen there */
    bool is_placeholder : 1; /* for a pod that has yet to be created; nothing is ever written of it
                              */
    bool stuck : 1;          /* terminating for so long that nobody should wait for its room */
};

/* For a draft that is finished: seals its sections. */
void task_seal(struct task *draft);

/* What the pod itself says. */
static inline const struct membership *task_own_membership(const struct task *task)
{
    return task->ties->own_membership ?: task->membership;
}

/* Takes over the reference to `membership`, and remembers what the pod itself says. */
void task_set_membership(struct task *draft, const struct membership *membership);

enum task_state {
    TASK_PENDING, /* can be scheduled now */
    TASK_BLOCKED, /* has an obstacle of its own */
    TASK_GATED,
    TASK_ACTIVE,  /* bound or assumed */
    TASK_LEAVING, /* holds room, but is no member */
    TASK_SUCCEEDED,
    TASK_FAILED,
    TASK_GONE, /* is being deleted, and holds no room */
};

enum task_state task_state(const struct task *task);

/* What keeps it from being scheduled, whatever the nodes are like; NULL if nothing does. */
static inline const struct reason *task_obstacle(const struct task *task)
{
    return task->wait->problem ?: task->wait->owner_wait ?: task->wait->claim_wait ?: task->wait->refusal;
}

/* Claims are a pod's own, so with any, what is worked out for its shape may not hold for it. */
static inline bool task_has_claims(const struct task *task)
{
    return task->ties->mounts || task->shape->devices || task->has_device_claims;
}

/* For two of one shape, which shows their claims for devices. */
static inline bool tasks_have_same_claims(const struct task *a, const struct task *b)
{
    return a->ties->mounts == b->ties->mounts;
}

/* Accepts NULL. */
static inline bool task_waits_with_claims(const struct task *task)
{
    return task && task_has_claims(task) && task->job && !task->node;
}

static inline bool task_holds_room(const struct task *task)
{
    return task->node && task->phase < POD_SUCCEEDED;
}

/* Whether its room will soon be free. */
static inline bool task_is_releasing(const struct task *task)
{
    return task_state(task) == TASK_LEAVING && !task->stuck;
}

/* Whether it was deleted long ago, and runs on in a grace period that is longer still. */
static inline bool task_lingers(const struct task *task)
{
    return task->stuck &&
           task->life->deletion_due > task->life->deletion_began + LONGEST_TERMINATION;
}

/* Whether its grant has yet to be written to its status. */
static inline bool task_owes_grant(const struct task *task)
{
    return task->life->grant && !task->life->reported_grant && !task->is_placeholder &&
           !task->assumed && task_holds_room(task);
}

/* The name of the job of one of our pods, for when the job itself is not at hand. */
static inline atom task_job_name(const struct task *task)
{
    return task->job == task->uid || !task->membership ? task->name : task->membership->name ?: task->name;
}

/* On the Event of an eviction, that name, since it outlasts the pod. */
#define EVICTED_JOB_ANNOTATION "muster.dev/evicted-job"

/* A draft of a pending pod like this one, as its controller would make it. */
struct task *task_replacement(const struct task *task);

/* Rank, age, name: the order of a job's pods where no plugin has an opinion. */
int task_compare_seniority(const struct task *a, const struct task *b);

/* Priority, then seniority. */
int task_compare(const struct task *a, const struct task *b);

DEFINE_SET(task_set, struct task, task_compare);
