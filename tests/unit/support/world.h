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
    WORLD_MAX_HOSTS = 6 * WORLD_MAX_SCALE,
    WORLD_MAX_ENTRIES = 14 * WORLD_MAX_SCALE,
    WORLD_MAX_TEAMS = 5,
    WORLD_ZONES = 2,
    NOT_GIVEN = -1,
};

#define WORLD_LONGEST_GRACE (8 * SECOND)

/* A node. */
struct host {
    char name[16];
    int offers[GOOD_COUNT];
    int zone;
    bool tainted;
    int foreign[GOOD_COUNT]; /* what another scheduler's pod uses there */
};

/* A queue. */
struct team {
    char name[16];
    int parent;                 /* an earlier team, or NOT_GIVEN */
    int capability[GOOD_COUNT]; /* each may be NOT_GIVEN */
    millis min_runtime;
};

/* The equal pods of one job. */
struct part {
    char name[32];
    const struct entry *entry;
    int count;
    int request[GOOD_COUNT];
};

/* A job. Its victims are submitted again. */
struct entry {
    char name[16];
    int index;
    int team;
    int priority;
    struct part parts[2]; /* the second may be empty */
    int minimum;
    int leaders;  /* how many of the minimum must be of the first part */
    int zone;     /* that it selects, or NOT_GIVEN */
    int per_node; /* 0 for no limit */
    bool in_one_zone;
    bool tolerant;
    bool has_port;
    bool unevictable;
    bool never_preempts;
};

struct world {
    GRand *dice;
    int host_count;
    int team_count;
    int entry_count;
    struct host hosts[WORLD_MAX_HOSTS];
    struct team teams[WORLD_MAX_TEAMS];
    struct entry entries[WORLD_MAX_ENTRIES];
    int palette[4][GOOD_COUNT]; /* the requests; few, so that jobs share shapes */
    bool has_claims;            /* some jobs have minResources */
    int submitted;              /* entries so far */
    int incidents;              /* submissions and lost pods so far */
};

/* Adds nodes and queues to an empty cluster. `scale` is from 1 to WORLD_MAX_SCALE. */
struct world *world_new(struct cluster *cluster, uint32_t seed, int scale);
void world_free(struct world *world);

typedef struct world world_auto;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(world_auto, world_free)

/* Submits the jobs over some minutes, and loses a few pods. False on a livelock. */
MUST_USE bool world_play(struct world *world, struct cluster *cluster);

/* Runs until nothing has been written for longer than any timer. False if that never happens. */
MUST_USE bool world_come_to_rest(struct cluster *cluster);
