/* Policy: a plugin is a constant table of hooks, all of them optional. A hook decides from the
 * session alone. Where several plugins have one, they are asked in the configured order. */
#pragma once

#include "framework/policy.h"
#include "model/plan.h"

struct account;
struct footprint;
struct gang;
struct member;

/* Each plugin defines this as it likes, and allocates it in the session's arena. */
struct plugin_state;

/* One plugin within one session. */
struct plugin_context {
    struct session *session;
    const int32_t *arguments; /* parallel to the plugin's own list */
    struct plugin_state *state;
};

/* Which room a question is about. */
enum view {
    VIEW_NOW,    /* idle, and not held for anybody */
    VIEW_FUTURE, /* once the terminating pods and this session's victims have gone */
    /* Filters are never asked about these two. */
    VIEW_DRAINED, /* if only services and other schedulers' pods were left */
    VIEW_EMPTY,   /* if only other schedulers' pods were left */
};

/* A score runs from 0 to this, and is then multiplied by its weight. */
#define SCORE_MAX INT64_C(1000)

/* What `prepare` says about a member. */
enum {
    WILL_FILTER = 1,
    WILL_RATE = 2,
};

struct plugin {
    const char *name;
    const struct plugin_argument *arguments; /* ended by an empty entry; NULL for none */
    const struct plugin *const *parts; /* ended by NULL; they share its arguments and switches */
    bool is_mandatory;                 /* it runs even if the configuration leaves it out */

    /* Runs once the waiting jobs are known and checked, before anything has moved. Dormant jobs
     * have no gang, and show only in their account's `demand` and their footprints' `pending`. */
    void (*open)(struct plugin_context *self);
    /* Releases what the arena does not. */
    void (*close)(struct plugin_context *self);
    /* The event handler: -1 just before a member leaves its standing, 1 once it has the next. */
    void (*moved)(struct plugin_context *self, const struct member *member, int sign);

    /* Why a job cannot be tried, as a new reference, or NULL. Asked before `open`. */
    const struct verdict *(*job_invalid)(const struct job *job);

    /* The first answer that is not 0 decides. */
    int (*queue_order)(struct plugin_context *self, const struct account *a,
                       const struct account *b);
    int (*job_order)(struct plugin_context *self, const struct gang *a, const struct gang *b);
    int (*task_order)(const struct task *a, const struct task *b);

    /* These two may read only the nodes, the shape's node rules and whether it is best-effort,
     * since their answers outlive the session. `screen` returns a static reason to refuse the
     * node, or NULL. `prefer` adds to each node's score. Both may be asked before `open`. */
    const char *(*screen)(const struct plugin_context *self, const struct shape *shape,
                          const struct node *node);
    void (*prefer)(const struct plugin_context *self, const struct shape *shape, int64_t *scores);

    /* For a node that has the room. Of the node it may read only the capacity and the room in that
     * view, since the answer stands for every node with the same. Never negative. */
    int64_t (*score)(struct plugin_context *self, const struct footprint *footprint, uint32_t node,
                     enum view view);

    /* For rules that look beyond one shape on one node. `prepare` returns the WILL_* bits, and the
     * other two are then asked about that member alone, until the next `prepare`. Other members
     * may move between calls of `filter`, which returns a reason that outlives the session, or
     * NULL. `rate` adds to the scores of the nodes that passed. */
    unsigned (*prepare)(struct plugin_context *self, const struct member *member, enum view view);
    const char *(*filter)(struct plugin_context *self, const struct member *member, uint32_t node,
                          enum view view);
    void (*rate)(struct plugin_context *self, const struct member *member, const uint32_t *nodes,
                 size_t count, int64_t *scores);

    /* Adds the plugin's own choices to a bind. The arena is the plan's, and must keep them. */
    void (*complete)(struct plugin_context *self, const struct member *member,
                     struct placement *bind, struct arena *arena);

    /* One "yes" shields a pod from preemption, or from reclaim. */
    bool (*shields_from_preempt)(const struct task *task);
    bool (*shields_from_reclaim)(const struct task *task);
    /* One "yes" lets a job take an elastic pod from an equal in its own queue. `goal` is all that
     * the job would then have, by column. */
    bool (*rebalances)(struct plugin_context *self, const total *goal, const struct member *victim);
    /* One "yes" lets other queues reclaim a resource from this one. They need a `deserved`. */
    bool (*is_above_share)(const struct account *account, uint32_t column);
};

/* The hooks that FOR_EACH_HOOK can ask for. */
#define PLUGIN_HOOKS(X) \
    X(open)             \
    X(close)            \
    X(moved)            \
    X(job_invalid)      \
    X(queue_order)      \
    X(job_order)        \
    X(task_order)       \
    X(screen)           \
    X(prefer)           \
    X(score)            \
    X(prepare)          \
    X(rate)             \
    X(complete)         \
    X(rebalances)       \
    X(is_above_share)
