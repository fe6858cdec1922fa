/* A job is a gang of our pods; a lone pod is a gang of one. A run is one stay on the cluster.
 * Both are shared values. Only a draft, which nobody else can see yet, is ever edited. */
#pragma once

#include "api/task.h"

/* How long a lost member's resources are kept for its replacement. The Job controller's first
 * back-offs are 10, 20 and 40 s. */
#define REPLACEMENT_TIME MINUTE

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING, /* has an active task */
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_CANCELLED,
};

enum run_state {
    RUN_LEASED, /* its minimum has never been seen bound */
    RUN_WHOLE,  /* it has, though members may have been lost since */
    RUN_SUCCEEDED,
    RUN_FAILED,
    RUN_CANCELLED,
    RUN_RETURNED, /* the job went back to its queue */
};

/* What can happen to a job. */
enum transition {
    TRANSITION_QUEUED, /* at first, or again */
    TRANSITION_SCHEDULED,
    TRANSITION_RUNNING, /* its run has become whole */
    TRANSITION_PREEMPTED,
    TRANSITION_RELEASED,
    TRANSITION_SUCCEEDED,
    TRANSITION_FAILED,
    TRANSITION_CANCELLED,
    TRANSITION_COUNT,
};

struct run {
    atom id;
    const struct run_note *note; /* NULL if a crash cannot cut it */
    PLAIN_DATA;
    enum run_state state;
    bool attempted; /* a pod of it has been seen bound */
    bool cut;       /* a bind of it came to nothing, or came too late */
    bool adopted;   /* it began without this process */
    millis started;
    millis noticed;      /* when this process learnt of it; timers restart here */
    millis broken_since; /* 0 while it has its minimum */
    millis hold_until;   /* its unused minResources are kept for it until then; 0 if none are */
};

BEGIN_INTERNED

/* A waiting job's reservation, or what is remembered of the last. A time that it lacks is 0. */
struct reservation {
    const atom *nodes; /* NULL while it holds none */
    atom queue;        /* in whose capability it holds room instead of on nodes, or NULL */
    PLAIN_DATA;
    millis start;       /* by declared run times */
    millis promised_at; /* when it first had a start */
    millis progress_at; /* without a start: when `lack` last fell */
    int64_t lack;
    millis lapsed_at;
    millis defeated_at;
    int32_t lapses;
    int32_t defeats; /* how often another job has taken it over */
};

END_INTERNED

static inline bool reservation_is_held(const struct reservation *reservation)
{
    return reservation && (reservation->nodes || reservation->queue);
}

/* What is remembered once it has ended. Returns a new reference. Accepts NULL. */
const struct reservation *reservation_ended(const struct reservation *reservation);

/* The pending tasks from one on, which wait for another reason than the rest of their job. */
struct excess {
    const struct task *first; /* NULL if there are none */
    const struct reason *reason;
};

static inline bool excesses_agree(struct excess a, struct excess b)
{
    return a.reason == b.reason &&
           (a.first ? a.first->uid : NULL) == (b.first ? b.first->uid : NULL);
}

/* A million jobs may wait, and most have none of what these three sections hold, or share it. */
BEGIN_INTERNED

/* What a job's tasks add up to, other than those that merely wait. */
struct job_usage {
    const struct amount *allocated; /* to its active tasks, and to those stuck terminating */
    const struct amount *releasing;
    const struct amount *lasting;      /* the part of `allocated` that is not known to end */
    const struct amount *active_roles; /* numbers of active tasks, with roles for names */
    PLAIN_DATA;
    millis first_start; /* no active task has an earlier start or deadline; 0 if none has one */
    millis first_deadline;
    millis first_loan_end;
    millis last_created;    /* none was created later */
    uint32_t running_count; /* active tasks whose containers run */
    uint32_t assumed_count;
    uint32_t nominated_count;
    uint32_t released_count; /* active tasks that carry the mark of a release */
    uint32_t borrowed_count;
    uint32_t unevictable_count; /* of its active tasks */
    uint32_t ungranted_count;   /* tasks that hold room; 0 once the draft is settled */
    uint32_t lingering_count;
    uint32_t placeholder_count;
    uint32_t placed_count;  /* placeholders that are active */
    uint32_t pod_set_count; /* tasks that have one */
    uint32_t padding;
};

/* Where a job came from, and what its runs have left. */
struct job_history {
    atom owner_kind;           /* of the workload whose name it has, or NULL */
    const struct grant *grant; /* of the run whose pods hold room, or NULL */
    const struct success *successes;
    /* Replacements for members that it has lately lost; see job_note_loss(). */
    struct task_set lost;
    atom warned; /* the last Event about settings that have no effect */
    PLAIN_DATA;
    millis restarted_at; /* of a workload's gang, whose `created` is the workload's; else 0 */
    millis degradation_announced; /* its run's `broken_since`, once an Event has said so */
    uint32_t queued_version;      /* gains one with each lease and each return */
    uint32_t run_count;
    uint32_t attempts; /* runs that bound a pod, in this process or an earlier one */
    uint32_t releases; /* runs that were released as broken */
    uint32_t succeeded;
    uint32_t parts_checked; /* its members when `lacks_part` was worked out */
};

/* What sets a job's wait apart from that of others like it. */
struct job_wait {
    struct excess excess;
    const struct reservation *reservation;
    PLAIN_DATA;
    /* Of its start, as users are told: in whole seconds, and seldom changed; or 0. */
    millis estimate;
    millis estimated_at;
    millis first_estimate;
    millis admitted_at;
    millis unheld_at; /* 0 unless this process saw its hold lifted */
    millis backoff_until;
    millis yielded_at;
    uint32_t yields; /* how often it lost its nominated nodes, since it was last bound */
    uint32_t padding;
};

END_INTERNED

/* Starts the initialiser of every job. */
#define BLANK_JOB .usage = BLANK_SECTION, .history = BLANK_SECTION, .wait = BLANK_SECTION

struct job {
    atom id;
    atom namespace;
    atom name;
    atom queue;
    atom user;
    const struct group *group; /* NULL if it has no PodGroup, or that is missing */
    const struct job_spec *spec;
    const struct role_minimum *roles; /* the minimums by role that bind it */
    const struct run *run;            /* the latest, or NULL */
    struct task_set tasks[TASK_GONE]; /* by state */
    const struct amount *requested;   /* by its pending tasks */
    const struct reason *reason;      /* why they wait; NULL if not known yet */
    const struct scheduling_key *key; /* see jobdb/job_class.h; NULL if it is in no class */
    const struct job_usage *usage;
    const struct job_history *history;
    const struct job_wait *wait;
    PLAIN_DATA;
    millis created;
    millis time_limit; /* after which a run is stopped, or 0 */
    millis waiting_since;
    millis earliest_wait; /* with a key: no pending task has waited since earlier */
    millis reason_at;
    millis due;           /* when time alone will next change it */
    uint32_t minimum;     /* at least 1 */
    uint32_t transitions; /* made in the transaction that drafted it, one bit each */
    int32_t priority;
    enum job_kind kind : 4;
    enum job_state state : 4;
    enum workload_outcome outcome : 4;
    bool ours : 1;            /* its PodGroup is ours to write to */
    bool is_controlled : 1;   /* it is the gang of one controller, so no other can come by its id */
    bool lacks_part : 1;      /* it has its minimum only by counting parts that are not whole */
    bool is_moving : 1;       /* a place is held for it */
    bool has_later_stage : 1; /* whose pods have yet to come */
    bool is_left_over : 1;    /* its workload has finished, and these pods run on */
    bool is_held : 1;
    bool was_preempted : 1;      /* since its last run began */
    bool is_warned_of_limit : 1; /* an Event has said that its run will be stopped */
    bool admitted : 1;           /* its operator may create pods */
    bool shut : 1;               /* cancelled or exhausted: new pods do not reopen it */
    bool has_yielded : 1;        /* its last nominated nodes went to another job */
    bool never_preempts : 1;
    bool unevictable : 1;         /* by its own PriorityClass */
    bool overstates_priority : 1; /* it names a system priority that its pods lack */
};

/* For a draft that is finished: seals its sections. */
void job_seal(struct job *draft);

/* These two keep a draft's sets, sums and counts. A success is tallied apart, as it outlives the
 * task. */
void job_add_task(struct job *draft, const struct task *task);
void job_remove_task(struct job *draft, const struct task *task);

/* Notes a member that has failed or was deleted. Its replacement is nominated to its node, and has
 * the time of the loss for its `ended`. */
void job_note_loss(struct job *draft, const struct task *task, millis at);

/* Sets the tally for one controller and role. */
void job_set_successes(struct job *draft, atom controller, atom role, int64_t count);
void job_count_success(struct job *draft, const struct task *task);

/* NULL if there is no such tally. */
const struct success *successes_find(const struct success *successes, atom controller, atom role);

static inline uint32_t job_count(const struct job *job, enum task_state state)
{
    return SET_SIZE(job->tasks[state]);
}

static inline uint32_t job_unbound_count(const struct job *job)
{
    return job_count(job, TASK_PENDING) + job_count(job, TASK_BLOCKED) + job_count(job, TASK_GATED);
}

/* Active, and no placeholders. */
static inline uint32_t job_bound_count(const struct job *job)
{
    return job_count(job, TASK_ACTIVE) - job->usage->placed_count;
}

/* Active and succeeded. */
static inline uint32_t job_member_count(const struct job *job)
{
    return job_count(job, TASK_ACTIVE) + job->history->succeeded;
}

/* Whether a PriorityClass keeps its run from being evicted whole. */
static inline bool job_is_unevictable(const struct job *job)
{
    return job->unevictable || job->usage->unevictable_count > 0;
}

/* `task` may be NULL. */
static inline bool job_opts_out(const struct job *job, const struct task *task)
{
    return job->spec->opts_out || (task && task->membership->spec->opts_out);
}

/* Since when a pending task has waited. `waiting_since` is lost in a restart, so the pod's age
 * counts too. Time on hold, behind a scheduling gate, or before its PodGroup existed, does not
 * count. */
static inline millis job_waiting_since(const struct job *job, const struct task *task)
{
    millis due =
        MAX(MAX(task->created, task->wait->ungated_at), MAX(job->created, job->wait->unheld_at));
    return MIN(MAX(job->waiting_since, due), due + SECOND);
}

int64_t job_role_member_count(const struct job *job, atom role);

/* Whether it has its minimum, in all and in each role, in whole parts. */
bool job_is_complete(const struct job *job);

static inline bool job_is_finished(const struct job *job)
{
    return job->state >= JOB_SUCCEEDED;
}

/* Its pods name a PodGroup that does not exist. */
static inline bool job_lacks_group(const struct job *job)
{
    return !job->group && job->kind == JOB_GROUP;
}

/* It holds room, but is below its minimum. */
static inline bool job_is_broken(const struct job *job)
{
    return job->state == JOB_RUNNING && job->run->broken_since != 0;
}

/* It is broken, and once was whole. */
static inline bool job_is_degraded(const struct job *job)
{
    return job_is_broken(job) && job->run->state == RUN_WHOLE;
}

/* When to send the Event Degraded, or NEVER. It is delayed, since a job that is being deleted pod
 * by pod also looks degraded for a moment. */
static inline millis job_degradation_is_news_at(const struct job *job)
{
    return job_is_degraded(job) && job->history->degradation_announced != job->run->broken_since
               ? job->run->broken_since + 2 * SECOND
               : NEVER;
}

static inline bool job_needs_admission(const struct job *job)
{
    return job->group && job->group->needs_admission;
}

static inline bool job_awaits_pods(const struct job *job)
{
    return job->ours && job->state == JOB_QUEUED && job_needs_admission(job) &&
           job_unbound_count(job) == 0;
}

/* The nodes that are reserved for it, or NULL. */
static inline const atom *job_reserved_nodes(const struct job *job)
{
    return job->wait->reservation ? job->wait->reservation->nodes : NULL;
}

/* Whether it waits for its minimum. */
static inline bool job_awaits_start(const struct job *job)
{
    return job_count(job, TASK_PENDING) > 0 && (job->state == JOB_QUEUED || job_is_broken(job));
}

static inline millis task_loan(const struct task *task)
{
    return task->life->grant ? task->life->grant->loan : 0;
}

/* What the job or its pod says of its run time, or 0. */
static inline millis job_declared_runtime(const struct job *job, const struct task *task)
{
    return job->spec->max_runtime ?: task->max_runtime;
}

/* How long the task runs at most, by that or by its queue's limit, or 0. A backfilled pod keeps the
 * limit that it was bound with, so that an edit cannot delay the reserved job. */
static inline millis job_task_runtime(const struct job *job, const struct task *task)
{
    millis runtime = MIN(job_declared_runtime(job, task) ?: NEVER, job->time_limit ?: NEVER);
    runtime = MIN(runtime, task_loan(task) ?: NEVER);
    return runtime == NEVER ? 0 : runtime;
}

/* When its run will be stopped, or NEVER. */
static inline millis job_deadline(const struct job *job)
{
    bool is_limited = job->state == JOB_RUNNING && job->time_limit && job->history->grant;
    return is_limited ? job->history->grant->started + job->time_limit : NEVER;
}

/* Maintenance alone takes a pod that declares no run time to need this long. */
#define ASSUMED_RUNTIME (24 * 60 * MINUTE)

/* When the task would end if it began at `start`, as far as maintenance is concerned. A pod that
 * joins a run with a time limit ends with it. */
static inline millis job_task_assumed_end(const struct job *job, const struct task *task,
                                          millis start)
{
    return MIN(start + (job_task_runtime(job, task) ?: ASSUMED_RUNTIME), job_deadline(job));
}

/* When to send the Event that warns of that, or NEVER. */
static inline millis job_deadline_is_news_at(const struct job *job)
{
    if (job_deadline(job) == NEVER || job->is_warned_of_limit)
        return NEVER;
    return job_deadline(job) - MIN(job->time_limit / 4, 15 * MINUTE);
}

/* When an active task is declared to end, or NEVER. */
millis job_task_end(const struct job *job, const struct task *task);

/* None of its active tasks is declared to end sooner. */
millis job_first_end(const struct job *job);

/* The task from which a job without a PodGroup takes its spec; NULL if it has no pod. */
const struct task *job_representative(const struct job *job);

/* Why a task of the job waits; NULL if there is nothing to say. Borrowed from the two. */
const struct reason *job_task_reason(const struct job *job, const struct task *task);

/* Age, then name: the order of jobs in different queues, which nothing that they declare affects.
 */
int job_compare_age(const struct job *a, const struct job *b);

/* queuePriority, then age: the order within a queue where no plugin has an opinion. */
int job_compare_seniority(const struct job *a, const struct job *b);
