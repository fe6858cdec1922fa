/* A session: one snapshot, the changes that are tried on top of it, and the plugins that judge
 * them. Everything here lives in the session's arena. Arrays of amounts are indexed by column. */
#pragma once

#include "framework/memo.h"
#include "framework/plugin.h"
#include "state/snapshot.h"

/* The two views in which pods can be placed. */
enum {
    PLACEMENT_VIEWS = 2
};

enum {
    FIRST_GENERATION = 1
};

/* How often a status is rewritten only because its numbers have changed. */
#define RENUMBER_INTERVAL MINUTE

/* More than any sum of requests. */
#define UNLIMITED ((total)1 << 120)

/* What waiting pods ask for, of those that may use the same nodes. */
struct demand {
    const struct node_set *nodes;
    total *amounts;
};

struct demands {
    struct demand *items;
    size_t count;
    size_t capacity;
};

/* A queue's place in the tree, and what it uses. Only leaves have jobs: a queue with both jobs and
 * children has one more child, of its own name, for the jobs. */
struct account {
    uint32_t index;
    atom name;                     /* NULL for the root */
    const struct queue *queue;     /* NULL if it has no object */
    const struct queue_spec *spec; /* never NULL */
    const struct queue_jobs *jobs; /* NULL if it has none */
    struct account *parent;
    VECTOR(struct account *) children;
    struct jobs_in_order awake;    /* its waiting jobs, without the dormant ones */
    VECTOR(struct gang *) waiting; /* the valid among those, in that order */
    struct demands demand;         /* of all its own waiting jobs that could run */
    const struct reason *problem;  /* for the condition Invalid */
    bool is_detached;              /* the problem leaves its limits unknown */
    total *unevictable;            /* what its own jobs hold that cannot go whole */
    struct gang *holder; /* of the reservation in its capability; the root's is that on nodes */

    /* All of these include the queues below. */
    total *used[PLACEMENT_VIEWS];
    total *capability; /* NULL if it has none; else UNLIMITED where it names none */
    total *reserved;   /* for the holders whose reservations are in force */
    total *guarantee;  /* these two are NULL unless a plugin works them out */
    total *deserved;
};

static inline total account_guarantee(const struct account *account, uint32_t column)
{
    return account->guarantee ? account->guarantee[column] : 0;
}

static inline total account_limit(const struct account *account, uint32_t column)
{
    return account->capability ? account->capability[column] : UNLIMITED;
}

/* Or is the same. */
static inline bool account_is_below(const struct account *account, const struct account *ancestor)
{
    while (account && account != ancestor)
        account = account->parent;
    return account != NULL;
}

/* Whether it or a queue above it has a capability. */
static inline bool account_is_capped(const struct account *account)
{
    while (account && !account->spec->capability)
        account = account->parent;
    return account != NULL;
}

/* A resource in the terms of one session. */
struct column {
    bool is_accelerator;
    bool is_slots;
    bool is_guaranteed; /* to some queue */

    /* For an accelerator, on demand: by column, what its nodes offer, and what cannot be reclaimed
     * there. */
    total *companions;
    total *kept_companions;
};

struct charge {
    uint32_t column;
    int64_t amount;
};

/* How many pods of a shape there was room for, the last time that a gang of it ran out. */
struct shortfall {
    uint64_t generation; /* of the session; 0 for none */
    uint32_t fitted;
    const struct reason *why;
    size_t needed; /* by the last gang that was told, and what it was told */
    const struct reason *verdict;
};

/* A shape in the terms of one session. */
struct footprint {
    uint32_t index;
    const struct shape *shape;
    VECTOR(struct charge) charges;
    atom unoffered;   /* a resource that it asks for and no node has */
    int64_t size;     /* its shares of the cluster's resources, summed; at least 1 */
    unsigned traits;  /* see state_traits() */
    uint32_t pending; /* members of valid jobs, dormant or not, when the session opened */
    struct shortfall shortfall;
    const struct member *first; /* in the last gang that listed one */

    /* Worked out on demand. */
    const struct screening *screening;
    struct ranking *rankings[PLACEMENT_VIEWS];
    uint32_t nodes_counted;
    int64_t slots_counted;
    const struct node_set *usable_nodes;
    total *tolerated; /* what the nodes offer whose taints it tolerates */
    bool has_usable_nodes;
    bool has_drained_slots;
    int64_t drained_slots;
};

static inline int64_t footprint_charge(const struct footprint *footprint, uint32_t column)
{
    FOR_EACH_IN_VECTOR (charge, footprint->charges)
        if (charge->column == column)
            return charge->amount;
    return 0;
}

static inline void footprint_add(const struct footprint *footprint, total *amounts)
{
    FOR_EACH_IN_VECTOR (charge, footprint->charges)
        amounts[charge->column] += charge->amount;
}

/* `part` / `whole`, counted in 2^-32. Of nothing, any part is all. */
static inline total fraction_of(total part, total whole)
{
    return part <= 0 ? 0 : (part << 32) / (whole > 0 ? whole : part);
}

/* How many more evictions a disruption budget permits. */
struct allowance {
    const struct budget *budget;
    int64_t left;
};

/* What a Job has left, as this session's evictions go. */
struct job_retries {
    const struct owner_info *info;
    struct retries retries;
    uint64_t gathered_in; /* the search for victims that last listed its pods */
};

/* A pending or active task. Only statement_move() changes its standing. */
struct member {
    const struct task *task;
    struct gang *gang;
    struct footprint *footprint;
    enum task_status standing;
    uint32_t node; /* NOWHERE if it waits, or its node is unknown */
    uint32_t role; /* an index into the spec's roles, or NOWHERE */
    uint32_t kind; /* if it is pending: the place of the first of its shape in its gang */
    const struct choice *choices; /* while it is allocated or pipelined */
    struct allowance *allowance;  /* what evicting it draws on, or NULL */
    struct job_retries *retries;  /* the same, if its Job would count the eviction */
    uint32_t *like_members;       /* if it is active: how many of its kind run, itself included */
    bool is_lost; /* it stands for a member that the gang has lost, and only holds its room */
    bool has_moved;
};

static inline struct allocation member_allocation(const struct member *member)
{
    return (struct allocation){member->task, member->standing, member->node, member->choices};
}

/* Whether it counts in its node's and its queue's future. */
static inline bool member_is_present(const struct member *member)
{
    return member->standing != STATUS_PENDING && member->standing != STATUS_RELEASING;
}

/* A job that waits, or that may be a victim. */
struct gang {
    uint32_t index;
    const struct job *job;
    struct account *account;
    VECTOR(struct member) pending; /* in task order */
    VECTOR(struct member) active;  /* the first to lose first; empty until gang_list_active() */
    VECTOR(struct member) lost;

    /* These count running, placed and held members. */
    uint32_t present;
    int64_t *role_counts; /* with those that succeeded; NULL if no role has a minimum */
    total *allocated;
    total *floor;                 /* its minResources, while it claims them; else NULL */
    const total *ceiling;         /* during one search, a limit on its queue's use; else NULL */
    const struct node_set *nodes; /* see gang_nodes() */
    uint32_t placed;
    uint32_t held;
    uint32_t kinds_evicted; /* kinds of which it has lost every member */

    bool is_valid;   /* it may be tried */
    bool is_started; /* it had its minimum, or has been given it */
    bool is_admitted;
    bool is_unevictable; /* it has or will have a pod that no eviction can take */
    bool is_lingering;   /* it stands for one deleted pod, and not for its job */
    bool is_overdue;     /* it is degraded, and its replacement has waited --degraded-timeout */
    bool has_nodes;
    bool is_repairing;          /* it is broken, and asks for no more than its run had */
    bool is_beyond_share;       /* a reservation has started it, larger than its queue's share */
    bool has_gained;            /* a placement or a victim, so it is no victim itself */
    bool has_lost;              /* a pod or its held room, so it gets no more turns */
    bool has_shed;              /* it has preempted to bring its queue within its share */
    bool borrows;               /* room that is reserved for another */
    uint64_t stuck_in;          /* the generation in which its minimum was sure not to fit, or 0 */
    struct share_request asked; /* by its minimum, if it is stuck or holds a reservation */
    VECTOR(struct victim) victims;
    const struct reservation *reservation; /* holds no room unless this session grants it */
    const struct reason *verdict; /* why its pending members wait; NULL if nobody has said */
    struct excess excess;
};

struct plugin_instance {
    struct plugin_context context;
    struct plugin hooks; /* without those that are switched off */
    const bool *enabled; /* by switch */
};

/* For each hook, the instances that have it, ended by NULL. Most plugins lack most hooks, and some
 * hooks are asked for every node. */
struct hooked {
#define DECLARE_LIST(hook) struct plugin_instance **hook; /* NOLINT(bugprone-macro-parentheses) */
    PLUGIN_HOOKS(DECLARE_LIST)
#undef DECLARE_LIST
};

struct move {
    struct member *member;
    enum task_status standing; /* before the move */
    uint32_t node;
    const struct choice *choices;
};

struct session {
    struct arena arena;
    const struct policy *policy;
    const struct snapshot *snapshot;
    const struct node_table *nodes;
    struct memo *memo;
    millis now;
    millis wake_at;
    unsigned means; /* of all configured actions */
    unsigned means_used;
    bool has_renewed_holds;
    bool has_overdue;          /* some gang is */
    bool has_limited_scale_up; /* some verdict depends on the jobs ahead */
    bool has_tied_queues;      /* their jobs' age has decided the order of two */
    VECTOR(struct plugin_instance) plugins;
    struct hooked hooked;

    struct state *state;
    bool has_leavers; /* else the present and the future are the same view */
    struct reserve *reserve;
    const bool *reserved; /* by node, while a reservation on nodes is in force; else NULL */
    struct column *columns;
    total *cluster; /* what there is for our pods */
    VECTOR(struct claim_scope) claim_scopes;
    const struct plugin_instance *waived; /* whose filter is not asked, to see what it costs */

    struct account *root;
    VECTOR(struct account *) accounts; /* parents before their children */
    VECTOR(struct gang *) gangs;
    VECTOR(struct gang *) degraded; /* those with a lost member or a replacement */
    VECTOR(struct gang *) gainers;  /* in the order in which they first gained */
    VECTOR(struct member *) moved;  /* at any time, even if that was rolled back */
    VECTOR(struct drain) drains;
    VECTOR(struct footprint *) footprints;
    GHashTable *leaves;       /* the accounts that have jobs, by name */
    GHashTable *gangs_by_job; /* the lingering ones by their task */
    GHashTable *footprints_by_shape;
    GHashTable *allowances;
    GHashTable *retries; /* by the Job's UID */

    VECTOR(struct move) log;
    uint64_t generation; /* gains one whenever room is given back */
    uint64_t gatherings; /* of victims, so far */
    int64_t effort;      /* moves and node checks so far, by which searches are bounded */
    struct rankings *rankings;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names. */
/* Points `plugin` at each instance that has the hook. */
#define FOR_EACH_HOOK(plugin, session, hook)                                            \
    for (struct plugin_instance * plugin, *const *plugin##_at = (session)->hooked.hook; \
         (plugin = *plugin##_at); plugin##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define SESSION_HAS_HOOK(session, hook) ((session)->hooked.hook[0] != NULL)

static inline total *session_new_amounts(struct session *session)
{
    return ARENA_NEW(&session->arena, total, session->nodes->column_count);
}

/* May be negative. */
static inline int64_t session_room(const struct session *session, enum view view, uint32_t column,
                                   uint32_t node)
{
    return state_room(session->state, view, column, node);
}

static inline const struct node *session_node(const struct session *session, uint32_t node)
{
    return session->nodes->rows[node].node;
}

/* Asks for another session at that time, even if nothing changes. */
static inline void session_wake_at(struct session *session, millis time)
{
    session->wake_at = MIN(session->wake_at, time);
}

/* If that time has yet to come, asks for a session then. */
static inline bool session_has_reached(struct session *session, millis time)
{
    if (time > session->now)
        session_wake_at(session, time);
    return time <= session->now;
}

/* Adds `times` * `resources` to `amounts`. Resources that no node offers are left out. */
void session_add_resources(const struct session *session, total *amounts,
                           const struct amount *resources, int times);

/* The plugins' orders. Jobs and tasks fall back on seniority, and queues may tie. What a job
 * declares counts only within its queue, so jobs of two queues are in the order of those. */
int session_compare_queues(struct session *session, const struct account *a,
                           const struct account *b);
int session_compare_jobs(struct session *session, const struct gang *a, const struct gang *b);
int session_compare_tasks(const struct session *session, const struct task *a,
                          const struct task *b);
