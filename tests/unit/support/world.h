/* A random cluster, tree of queues and stream of jobs, all from one seed. A world describes itself
 * in plain numbers, so that it can be judged without the scheduler's types and arithmetic. */
#pragma once

#include "support/cluster.h"

enum good {
    GOOD_CPU,
    GOOD_MEMORY,
    GOOD_GPU,
    GOOD_SLOT,
    GOOD_COUNT,
};

enum {
    WORLD_MAX_SCALE = 4,
    WORLD_MAX_NODES = 6 * WORLD_MAX_SCALE,
    WORLD_MAX_JOBS = 14 * WORLD_MAX_SCALE,
    WORLD_MAX_QUEUES = 5,
    WORLD_ZONES = 2,
    WORLD_MODELS = 3,
    WORLD_POOLS = WORLD_MODELS,
    WORLD_USERS = 3,
    WORLD_NUMA_ZONES = 2,
    WORLD_MAX_VOLUMES = 3,
    WORLD_MIN_RESOURCES = 4, /* the CPUs of every minResources */
    NOT_GIVEN = -1,
};

#define WORLD_LONGEST_GRACE (8 * SECOND)

struct world_node {
    char name[16];
    int offers[GOOD_COUNT];
    int zone;
    int model;
    int pool; /* its model if the world has pools, or else 0 */
    bool tainted;
    bool has_numa;           /* its CPUs and GPUs are split between NUMA zones */
    bool has_one_attachment; /* else it has no limit */
    int foreign[GOOD_COUNT]; /* what another scheduler's pod uses there */
};

struct world_queue {
    char name[16];
    int parent;                 /* an earlier queue, or NOT_GIVEN */
    int capability[GOOD_COUNT]; /* each may be NOT_GIVEN */
    int guarantee[GOOD_COUNT];  /* within every limit above it */
    int weight;
    bool reclaimable;
    millis min_runtime;
    struct world_terms {
        int capability[GOOD_COUNT];
        int guarantee[GOOD_COUNT];
        int weight;
    } pools[WORLD_POOLS]; /* as above, within each pool */
    bool names_pools;
    bool has_users;
    int user_capability[GOOD_COUNT]; /* each may be NOT_GIVEN */
    int user_jobs;                   /* 0 for no limit, as is the next */
    millis max_runtime;
    bool is_held;
};

/* The equal pods of one job. */
struct part {
    char name[32];
    const struct world_job *job;
    int count;
    int request[GOOD_COUNT];
};

/* How a job's claim gets its volume. */
enum binding {
    BINDING_DONE,
    BINDING_STATIC, /* these two wait for the first consumer */
    BINDING_PROVISIONED,
};

/* A job. Its victims are submitted again. */
struct world_job {
    char name[16];
    int index;
    int queue;
    int user;
    int priority;
    struct part parts[2]; /* the second may be empty */
    int minimum;
    int leaders;   /* how many of the minimum must be of the first part */
    int zone;      /* that it selects, or NOT_GIVEN */
    int models;    /* that it selects, one bit each */
    int shuns;     /* the job whose nodes it keeps off, or NOT_GIVEN */
    int per_node;  /* 0 for no limit */
    bool has_disk; /* one for all its pods, which is then what ties it to its zone */
    enum binding binding;
    bool awaits_volume; /* the checker clears it, and sets `zone`, once the claim has a volume or a
                           node */
    int joins;          /* the job beside whose pods it must run, or NOT_GIVEN */
    bool joins_zone;    /* these two rules are about zones, not nodes */
    bool shuns_zone;
    int max_skew;   /* of its pods over the zones; 0 for no limit */
    bool pins_cpus; /* GPUs are always pinned */
    bool has_min_resources;
    bool opts_out;
    bool in_one_zone;
    bool tolerant;
    bool has_port;
    bool unevictable; /* by its PriorityClass */
    bool never_preempts;
    bool is_held;
};

struct world;
struct job_recipe;

/* Stands between the jobs' owners and the cluster. */
struct tenant {
    void (*submits)(struct tenant *self, const struct world_job *job, struct job_recipe *recipe);
    /* After each incident, once time has passed. May be NULL. */
    void (*looks)(struct tenant *self);
};

struct world {
    GRand *dice;
    int node_count;
    int queue_count;
    int job_count;
    struct world_node nodes[WORLD_MAX_NODES];
    struct world_queue queues[WORLD_MAX_QUEUES];
    struct world_job jobs[WORLD_MAX_JOBS];
    int palette[4][GOOD_COUNT]; /* the requests; few, so that jobs share shapes */
    int volume_count;           /* of the static volumes, which are called v0 and so on */
    int volume_zones[WORLD_MAX_VOLUMES];
    bool has_unbound_claims;
    bool has_pools;
    bool has_users;
    bool has_scavengers;
    bool has_holds;
    bool has_time_limits;
    bool has_past_use;
    bool has_numa;
    bool has_pod_rules;      /* beyond anti-affinity on a node */
    bool has_min_resources;  /* some jobs have minResources */
    bool has_volcano_groups; /* every job has one, with minResources; only a test sets this */
    bool is_gpu_bound;     /* most nodes and jobs have GPUs, and many queues are guaranteed some */
    bool goes_by_weight;   /* no queue has a guarantee, and most jobs are elastic */
    bool replaces_victims; /* a test may clear this before it plays */
    struct tenant *tenant; /* or set this */
    millis reclaim_grace;
    millis degraded_timeout;
    int submitted; /* jobs so far */
    int incidents; /* submissions and lost pods so far */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `job_` is a name to declare */
#define FOR_EACH_JOB(job_, world)                                                                 \
    for (const struct world_job *job_ = (world)->jobs; job_ < (world)->jobs + (world)->job_count; \
         job_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A queue is below itself, and all are below NOT_GIVEN. */
static inline bool world_queue_is_below(const struct world *world, int queue, int ancestor)
{
    while (queue != NOT_GIVEN && queue != ancestor)
        queue = world->queues[queue].parent;
    return queue == ancestor;
}

/* Static volumes are local, and no driver attaches them. */
static inline bool job_needs_attachment(const struct world_job *job)
{
    return job->has_disk && job->binding != BINDING_STATIC;
}

/* What each of the pods must get from one NUMA zone. */
static inline int pinned_amount(const struct part *part, enum good good)
{
    return good == GOOD_GPU || (good == GOOD_CPU && part->job->pins_cpus) ? part->request[good] : 0;
}

/* Of an odd amount, the first zone has more. */
static inline int numa_zone_size(const struct world_node *node, int zone, enum good good)
{
    return good == GOOD_CPU || good == GOOD_GPU ? (node->offers[good] + 1 - zone) / 2 : 0;
}

static inline bool job_may_use(const struct world_job *job, const struct world_node *node,
                               bool with_volume)
{
    return (!node->tainted || job->tolerant) && (job->models >> node->model & 1) &&
           (job->zone == NOT_GIVEN || job->zone == node->zone || (job->has_disk && !with_volume));
}

/* Adds nodes and queues to an empty cluster. `scale` is from 1 to WORLD_MAX_SCALE. */
struct world *world_new(struct cluster *cluster, uint32_t seed, int scale);
void world_free(struct world *world);

typedef struct world world_auto;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(world_auto, world_free)

/* Submits the jobs over some minutes, and loses a few pods. False on a livelock. */
MUST_USE bool world_play(struct world *world, struct cluster *cluster);

/* Before it is played: makes most jobs copies of the first few, as in a sweep of parameters. */
void world_add_twins(struct world *world);

/* Runs until nothing has been bound or evicted for longer than any timer, and on to a moment when
 * nothing is being written. False if that never happens. */
MUST_USE bool world_come_to_rest(struct cluster *cluster);
