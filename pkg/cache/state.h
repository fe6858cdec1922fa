/* The inside of the cache, shared by its files. Every function here needs the mutex held. */
#pragma once

#include "store/journal.h"
#include "store/outbox.h"
#include "store/pending_usage.h"

/* A node, or only its name if pods are all that is known of it. */
struct node_record {
    atom name;
    const struct node *node;
    const struct amount *staying;
    const struct amount *releasing;
    const struct amount *foreign; /* the part of `staying` that other schedulers placed */
    const struct amount *lasting; /* the part of `staying` that is not known to end */
};

/* The objects of one name, by dialect. Both are shared values. */
struct group_choice {
    atom job;
    const struct group *groups[MAX_DIALECTS];
    PLAIN_DATA;
};

struct queue_choice {
    atom name;
    const struct queue *queues[MAX_DIALECTS];
    PLAIN_DATA;
};

/* A reminder to look at a task again. It may no longer be needed. */
struct alarm {
    atom uid;
    PLAIN_DATA;
    millis at;
};

static inline int alarm_compare(const struct alarm *a, const struct alarm *b)
{
    return COMPARE(a->at, b->at) ?: atom_compare(a->uid, b->uid);
}

DEFINE_SET(alarm_set, struct alarm, alarm_compare);

/* What the last session said about a queue. */
struct queue_finding {
    atom name;
    const struct queue_status *status;
    PLAIN_DATA;
};

static inline int queue_finding_compare(const struct queue_finding *a,
                                        const struct queue_finding *b)
{
    return atom_compare(a->name, b->name);
}

DEFINE_SET(queue_finding_set, struct queue_finding, queue_finding_compare);

/* A claim whose volume is being provisioned, or has been so lately that its pool may not show it.
 */
struct provision {
    const struct volume_claim *claim;
    PLAIN_DATA;
    millis lapses;
};

static inline int provision_compare(const struct provision *a, const struct provision *b)
{
    return atom_compare(a->claim->id, b->claim->id);
}

DEFINE_SET(provision_set, struct provision, provision_compare);

enum subject {
    SUBJECT_TASK,  /* by UID */
    SUBJECT_GRANT, /* by its task's UID */
    SUBJECT_JOB,   /* by id */
    SUBJECT_QUEUE, /* by name */
    SUBJECT_COUNT,
};

struct cache {
    GMutex mutex;
    GCond stirred;
    struct cache_settings settings;
    atom default_queue;
    millis now; /* read once for each hold of the mutex */
    bool synced;
    bool has_settled; /* the jobs of the first lists */
    bool stopping;
    bool outbox_grew;

    uint64_t version;         /* gains one with each change that could alter a plan */
    uint64_t decided_version; /* the one that the last committed plan was made from */
    millis plan_expires;
    millis sleeps_until; /* 0 unless a thread is in cache_wait() */

    struct jobdb *jobdb;
    const struct job_view *jobs; /* as last committed, so without the drafts */
    GHashTable *drafts_by_id;
    GQueue drafts;
    GHashTable *foreign_members; /* by job id: how many other schedulers' pods name its group */
    size_t drafts_after_pruning;
    GHashTable *moves; /* draft to task_moves */
    struct arena moves_arena;
    GQueue retired; /* ids of jobs that are kept only for their successes, oldest first */

    GHashTable *tasks;   /* by UID */
    GHashTable *victims; /* the tasks with `evicted_at` */
    struct alarm_set alarms;
    struct census *census;
    struct ledger ledger;
    bool is_deciding;         /* between a snapshot and its commit */
    struct task_set arrivals; /* on nodes meanwhile, or relabelled there */
    struct task_set foreign_nominees;
    struct task_set new_nominees; /* those of them that changed meanwhile */

    GHashTable *nodes;              /* name to node_record */
    GHashTable *label_counts;       /* label key to the number of nodes that have it */
    const struct node_table *table; /* NULL after a node has changed */
    struct room room;               /* valid with `table` */

    struct storage *storage; /* as observed, so without promises */
    struct provision_set provisioning;
    struct task_set mounters; /* our tasks that have mounts and no node */
    bool storage_changed;     /* since they were last judged */
    millis volumes_due;
    GQueue gates; /* oldest first */
    GHashTable *gates_by_job;
    millis gates_due;

    struct numa_node_set numa_nodes;

    struct owner_set owners;
    GHashTable *suspensions; /* by the Job's UID */
    millis suspensions_due;

    GHashTable *group_choices;
    GHashTable *queue_choices;
    struct queue_set queues;
    struct queue_finding_set findings;
    struct budget_set budgets;
    struct budget_set gang_budgets; /* those that make a gang of their controller's pods */
    struct priority_class_set priority_classes;
    struct namespace_set namespaces;
    struct drain_set drains;

    struct orders orders;
    struct journal journal; /* only the records */
    struct reports *reports;
    struct cache_figures figures; /* only the counters */
};

/* cache.c. Every public function runs between these two. The second settles the drafts. */
void cache_lock(struct cache *cache);
void cache_unlock(struct cache *cache);

static inline struct moment cache_moment(const struct cache *cache)
{
    return (struct moment){.now = cache->now, .repair_timeout = cache->settings.repair_timeout};
}

/* In a shared table of numbers by atom, which has no zeros. */
static inline void counts_add(GHashTable *counts, atom key, int step)
{
    const struct amount *known = g_hash_table_lookup(counts, key);
    SHARED_AUTO const struct amount *count =
        SHARE(&(struct amount){.name = key, .value = (known ? known->value : 0) + step});
    shared_table_set(counts, key, count->value > 0 ? count : NULL);
}

/* tasks.c. The first is borrowed until the task is replaced, and NULL if there is none. */
const struct task *tasks_find(const struct cache *cache, atom uid);
void tasks_observe(struct cache *cache, atom uid, const struct task *observed);
/* Takes over a draft of a task, and puts it in the place of the one with its UID. */
void tasks_store(struct cache *cache, struct task *draft);
/* After a change to the budget that makes a gang of this controller's pods. */
void tasks_regroup(struct cache *cache, atom controller);
/* After a change to whether this PriorityClass is preemptible. */
void tasks_reclassify(struct cache *cache, atom priority_class);
/* Derives again what follows from other objects. Clears the set. */
void tasks_reconsider(struct cache *cache, struct task_set members);
void tasks_sound_alarms(struct cache *cache);

/* owners.c. What is found is borrowed, and NULL if there is none. A draft ends in a store. */
const struct owner_info *owners_find(const struct cache *cache, atom uid);
struct owner_info *owners_draft(const struct cache *cache, atom uid);
void owners_store(struct cache *cache, struct owner_info *draft);
void owners_observe(struct cache *cache, const struct change *change);
void owners_hand_down(const struct cache *cache, struct task *draft);
void owners_update_tasks(struct cache *cache, atom uid);
void owners_replace_task(struct cache *cache, const struct task *old, const struct task *task);
void owners_search_for_missing(struct cache *cache);

/* suspensions.c */
/* Whether each Job that the decision takes from loses all its pods, or has the retries. */
bool suspensions_allow(const struct cache *cache, const struct decision *decision);
/* Says of each eviction whether its Job is suspended for it. The list owns references. */
void suspensions_choose(struct cache *cache, struct eviction *evictions, size_t count);
/* The Job's pending pods will be deleted too. Blocking them drafts their jobs, which must not
 * happen while jobs are being settled. */
void suspensions_begin(struct cache *cache, const struct owner *job, bool blocks_pods);
void suspensions_spare(struct cache *cache, const struct eviction *eviction);
/* `job` is NULL if it is gone. */
void suspensions_observe(struct cache *cache, atom uid, const struct owner *job);
/* Takes over those of earlier processes. */
void suspensions_adopt(struct cache *cache);
void suspensions_replace_task(struct cache *cache, const struct task *old, const struct task *task);
void suspensions_review(struct cache *cache);

/* grants.c. The first two serve a decision's binds, before its job is leased. The second takes a
 * draft of the task. */
void grants_issue(struct job *draft, const struct decision *decision);
void grants_stamp(const struct job *job, struct task *draft);
/* Settling a draft calls these in order: the terms are found on its pods, override what it
 * declares, and are given to the pods that were bound without any. */
void grants_recall(struct job *draft);
void grants_enforce(struct job *draft);
void grants_adopt(struct cache *cache, struct job *draft);

/* warnings.c. Returns a new reference, or NULL if there is nothing to say. */
#define IGNORED_FIELDS "Muster ignores these fields: "
atom warnings_of(const struct cache *cache, const struct job *job);

/* jobs.c. A draft is valid until jobs_settle(). The ids are new references. */
atom jobs_id_of_task(const struct cache *cache, const struct task *task);
struct job *jobs_draft(struct cache *cache, atom id);
void jobs_count_foreign_member(struct cache *cache, const struct task *task, int sign);
void jobs_settle(struct cache *cache);
/* Drops the drafts of jobs that are gone, while nothing may be settled. */
void jobs_prune(struct cache *cache);
void jobs_clear(struct cache *cache);

/* journal.c. The first hears of each task that is replaced, the second of each settled draft. */
void journal_note_task(struct cache *cache, const struct task *old, const struct task *task);
void journal_note_job(struct cache *cache, const struct job *before, const struct job *draft);

/* nodes.c */
GHashTable *nodes_new(void);
void nodes_observe(struct cache *cache, atom name, const struct node *node);
/* Borrowed, and NULL if there is none. */
const struct node *nodes_find(const struct cache *cache, atom name);
/* Whether there are nodes, and none of them has the label. */
bool nodes_lack_label(const struct cache *cache, atom key);
void nodes_charge(struct cache *cache, const struct task *task, int sign);
/* Makes `table` and `room` valid. */
void nodes_refresh(struct cache *cache);
void nodes_clear(struct cache *cache);

/* objects.c. What is returned is borrowed, and NULL if there is none. */
void objects_observe(struct cache *cache, const struct change *change);
const struct group *objects_group(const struct cache *cache, atom job);
const struct priority_class *objects_priority_class(const struct cache *cache, atom name);
const struct budget *objects_gang_budget(const struct cache *cache, const struct task *task);
/* Copies the notice into the outbox. */
void objects_notice(struct cache *cache, const struct notice *notice);

/* volumes.c */
void volumes_observe(struct cache *cache, const struct change *change);
void volumes_replace_task(struct cache *cache, const struct task *old, const struct task *task);
/* Acts on what has changed or run out. */
void volumes_review(struct cache *cache);
/* The storage with every promise booked, as a new reference. */
struct storage *volumes_net(const struct cache *cache);
/* Books a decision's promises in `*net`, all or none, if its volumes still allow its binds. `*net`
 * owns a reference, and is NULL until a decision needs it. */
bool volumes_book(const struct cache *cache, const struct decision *decision, struct storage **net);

/* gates.c */
/* Whether the decision's binds must wait for volumes. If so, the gate will order them. */
bool gates_detain(struct cache *cache, const struct decision *decision);
void gates_review(struct cache *cache);
void gates_book(const struct cache *cache, struct storage *storage);
void gates_clear(struct cache *cache);

/* numa.c. A task is replaced here after it is in the census. */
void numa_observe(struct cache *cache, const struct change *change);
void numa_replace_task(struct cache *cache, const struct task *old, const struct task *task);
/* Whether the kubelets would still admit the decision's binds. */
bool numa_allows(const struct cache *cache, const struct decision *decision);

/* reports.c. Touching an object says that what it shows may be out of date. */
struct reports *reports_new(void);
void reports_free(struct reports *reports);
void reports_touch(struct cache *cache, enum subject subject, atom key);
void reports_forget(struct cache *cache, enum subject subject, atom key);

/* outcomes.c */
void outcomes_order_bind(struct cache *cache, const struct task *task);
/* Takes an assumed task off its node. With a `refusal`, it backs off for at least `least`. */
void outcomes_unassume(struct cache *cache, atom uid, const struct reason *refusal, millis least);
/* Takes back the task's eviction. If that was refused, it is left alone for a while. */
void outcomes_spare(struct cache *cache, atom uid, bool was_refused);
/* Marks the tasks as leaving. `gainer` and `nominees` are those of struct clearance. */
void outcomes_order_clearance(struct cache *cache, atom gainer, const struct nominee *nominees,
                              const struct eviction *evictions, size_t count);
