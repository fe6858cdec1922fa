/* Policy: a plugin is a constant table of hooks, all of them optional. A hook decides from the
 * session alone. Where several plugins have one, they are asked in the configured order. */
#pragma once

#include "api/plan.h"
#include "framework/obstacle.h"
#include "framework/policy.h"
#include "state/node_set.h"
#include "state/node_table.h"

struct queue_info;
struct shape_info;
struct job_info;
struct task_info;

/* Each plugin defines this as it likes, and allocates it in the session's arena. */
struct plugin_state;

/* One plugin within one session. */
struct plugin_context {
    struct session *session;
    const int32_t *arguments; /* parallel to the plugin's own list */
    struct plugin_state *state;
};

/* A score runs from 0 to this, and is then multiplied by its weight. */
#define SCORE_MAX INT64_C(1000)

/* What `pre_filter` says about a member. */
enum {
    WILL_FILTER = 1,
    WILL_SCORE = 2,
};

/* What one turn asks of its queue's share. The arrays are by column. */
struct share_request {
    const struct job_info *gang;
    const struct queue_info *queue;
    total *amounts;
    const struct node_set **nodes; /* that the pods which ask for the resource may use */
    millis since;                  /* when it began to wait */
};

/* Where a request would leave its queue. */
enum share {
    SHARE_WITHIN, /* its guarantee or its deserved */
    SHARE_OVER,
    SHARE_OVERDUE, /* over, but the queue is below it now and the request has waited long */
};

/* A job, or one pod of it, that might be evicted. */
struct eviction_case {
    enum cause cause;
    const struct share_request *request; /* NULL unless it is a reclaim */
    const struct queue_info *queue;
    const struct job *job;
    const struct task *task; /* NULL to ask about all of its pods at once */
    millis at;
};

/* One step of a search for victims. The arrays are by column. */
struct reclaim {
    const struct share_request *request;
    const total *rest; /* of the request: what its queue's use does not include yet */
    const total *goal; /* all that its job will have */
    const struct task_info *preemptor; /* the pod that wants the victim's node; NULL for a limit */
    const bool *lacks;
    const struct task_info *victim;
    const total *freed;
    bool is_whole; /* the victim's gang goes with it */
};

struct plugin {
    const char *name;
    const struct plugin_argument *arguments; /* ended by an empty entry; NULL for none */
    const struct plugin *const *parts; /* ended by NULL; they share its arguments and switches */
    enum reason_code keeps_room_for;   /* if its filter keeps free room back for other pods */
    bool ignores_other_jobs; /* its filter gives the same answer whoever else is on the nodes */
    bool is_mandatory;       /* it runs even if the configuration leaves it out */

    /* Runs once the waiting jobs are known and checked, before anything has moved. Unschedulable
     * jobs have no gang, and show only in their queue's `demand` and their shapes' `pending`. */
    void (*open)(struct plugin_context *self);
    /* Releases what the arena does not. */
    void (*close)(struct plugin_context *self);
    /* The event handler: -1 just before a member leaves its status, 1 once it has the next. */
    void (*moved)(struct plugin_context *self, const struct task_info *member, int sign);

    /* Why a job cannot be tried, as a new reference, or NULL. Asked before `open`. */
    const struct reason *(*job_invalid)(const struct job *job);

    /* The first answer that is not 0 decides. Jobs are compared only within their queue. */
    int (*queue_order)(struct plugin_context *self, const struct queue_info *a,
                       const struct queue_info *b);
    int (*job_order)(struct plugin_context *self, const struct job_info *a,
                     const struct job_info *b);
    int (*task_order)(const struct task *a, const struct task *b);

    /* These two may read only the nodes, the shape's node rules and whether it is best-effort,
     * since their answers outlive the session. `static_filter` returns a static reason to refuse
     * the node, or NULL. `prefer` adds to each node's score. Both may be asked before `open`. */
    const char *(*static_filter)(const struct plugin_context *self, const struct shape *shape,
                                 const struct node *node);
    void (*prefer)(const struct plugin_context *self, const struct shape *shape, int64_t *scores);

    /* For a node that has the room. Of the node it may read only the capacity and the room in that
     * view, since the answer stands for every node with the same. Never negative. */
    int64_t (*score)(struct plugin_context *self, const struct shape_info *shape_info,
                     uint32_t node, enum view view);

    /* For rules that look beyond one shape on one node. `pre_filter` returns the WILL_* bits, and
     * the other two are then asked about that member alone, until the next `pre_filter`. Other
     * members may move between calls of `filter`, which returns a reason that outlives the session,
     * or NULL. `score_nodes` adds to the scores of the nodes that passed. */
    unsigned (*pre_filter)(struct plugin_context *self, const struct task_info *member,
                           enum view view);
    const char *(*filter)(struct plugin_context *self, const struct task_info *member,
                          uint32_t node, enum view view);
    void (*score_nodes)(struct plugin_context *self, const struct task_info *member,
                        const uint32_t *nodes, size_t count, int64_t *scores);

    /* Whether the member could not use the node even if that were empty, for a reason that its
     * shape does not show. With NOWHERE: whether there may be any such node. */
    bool (*confines)(struct plugin_context *self, const struct task_info *member, uint32_t node);

    /* The share hooks. `ceiling` lowers, by column, the most that the request's queue may hold for
     * it to reclaim. `has_precedence` says whether it goes before another queue's reservation. */
    enum share (*share_after)(struct plugin_context *self, const struct share_request *request);
    void (*ceiling)(struct plugin_context *self, const struct share_request *request, total *most);
    bool (*has_precedence)(struct plugin_context *self, const struct share_request *request,
                           const struct share_request *owner);

    /* One obstacle is enough to spare a queue, a pod, or that pod at that step. Without
     * `may_reclaim`, nothing is reclaimed. It is first asked with no victim queue, for an obstacle
     * that stands before them all. */
    struct obstacle (*may_reclaim)(struct plugin_context *self, const struct share_request *request,
                                   const struct queue_info *victim_queue);
    /* Without a request, the answer holds for the whole session. */
    struct obstacle (*evictable)(struct plugin_context *self, const struct eviction_case *eviction);
    struct obstacle (*reclaimable)(struct plugin_context *self, const struct reclaim *reclaim);
    /* Among the jobs of one queue. The first answer that is not 0 decides. */
    int (*victim_order)(const struct job *a, const struct job *b);
    /* One "yes" lets a job take an elastic pod from an equal in its own queue. `goal` is all that
     * the job would then have, by column. */
    bool (*rebalances)(struct plugin_context *self, const total *goal,
                       const struct task_info *victim);
};

/* Removes the hooks that the switch governs. False if the switch makes no difference to the plugin.
 */
bool plugin_switch_off(struct plugin *hooks, enum hook_switch hook);

/* The hooks that FOR_EACH_HOOK can ask for. */
#define PLUGIN_HOOKS(X) \
    X(open)             \
    X(close)            \
    X(moved)            \
    X(job_invalid)      \
    X(queue_order)      \
    X(job_order)        \
    X(task_order)       \
    X(static_filter)    \
    X(prefer)           \
    X(score)            \
    X(pre_filter)       \
    X(score_nodes)      \
    X(confines)         \
    X(share_after)      \
    X(ceiling)          \
    X(has_precedence) X(may_reclaim) X(evictable) X(reclaimable) X(victim_order) X(rebalances)
