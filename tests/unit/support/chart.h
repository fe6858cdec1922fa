/* The checker's own picture of who sits where in a world. It calls nothing of the scheduler. */
#pragma once

#include "support/world.h"

/* Pods of one job, by part. */
struct crew {
    int pods[2];
};

/* A zeroed chart, given its world, has only other schedulers' pods. */
struct chart {
    const struct world *world;
    int on_host[WORLD_MAX_HOSTS][GOOD_COUNT];
    int ports[WORLD_MAX_HOSTS];
    int in_team[WORLD_MAX_TEAMS][GOOD_COUNT];                  /* with the teams below */
    int of_team[WORLD_MAX_TEAMS][WORLD_MAX_HOSTS][GOOD_COUNT]; /* these two without them */
    int unevictable[WORLD_MAX_TEAMS][GOOD_COUNT];

    /* As far as it is known. A report does not say which zone a victim would free. */
    int numa_free[WORLD_MAX_HOSTS][WORLD_NUMA_ZONES][GOOD_COUNT];

    struct {
        struct crew seated;
        struct crew placed[WORLD_MAX_HOSTS];
        int occupied[WORLD_MAX_HOSTS]; /* by pods that are leaving too */
        struct crew succeeded;
        int on_host[WORLD_MAX_HOSTS];
        int in_zone[WORLD_ZONES];
        bool volume_zones[WORLD_ZONES]; /* where its unbound claim would surely get a volume */

        /* What is held back for it. Only the searches heed these. */
        bool claims;             /* the rest of its minResources */
        struct crew reserved;    /* the pods from which a reservation takes its minimum */
        uint32_t reserved_nodes; /* one bit each */
    } members[WORLD_MAX_ENTRIES];
};

/* Books a pod that holds room and is no member, or with -1 takes it out. */
void chart_occupy(struct chart *chart, const struct part *part, int host, int sign);
/* The same for a member. */
void chart_seat(struct chart *chart, const struct part *part, int host, int sign);

void chart_unseat_all(struct chart *chart, const struct world_job *entry);

/* Holds back the job's minResources, on the hosts that it may use. */
void chart_claim(struct chart *chart, const struct world_job *entry);

/* The CPUs that minResources hold back for the queue's own jobs, or with NOT_GIVEN for all. */
int chart_claimed(const struct chart *chart, int queue);

/* The most quota of the queue that reservations keep from the job. */
int chart_reserved(const struct chart *chart, const struct world_job *job, int queue,
                   enum good good);

bool chart_is_reserved(const struct chart *chart, int node);

/* Whether the crew leaves whole all that is held back in queues and in the cluster's sums. */
bool chart_limits_allow(const struct chart *chart, const struct world_job *entry, struct crew crew);

/* Seated and succeeded. */
int chart_member_count(const struct chart *chart, const struct world_job *entry);

/* What would be wrong with one more such pod there, or NULL. */
const char *chart_objection(const struct chart *chart, const struct part *part, int host);

/* Whether the pod's required affinity holds there. Like spread, that counts only when it is placed.
 */
bool chart_has_affinity(const struct chart *chart, const struct world_job *job, int node);

/* Whether some order of seating could keep to maxSkew. `added` says how many of the job's pods in
 * each zone are new, and `more` how many are still to come. */
bool chart_is_spread(const struct chart *chart, const struct world_job *job, const int *added,
                     int more);

/* Whether one more such pod has room in a NUMA zone, whichever zones the others have. */
bool chart_is_surely_aligned(const struct chart *chart, const struct part *part, int node);

/* Whether the job has its minimum, and whether it has that or no pod on any node. */
bool chart_is_whole(const struct chart *chart, const struct world_job *entry);
bool chart_is_whole_or_absent(const struct chart *chart, const struct world_job *entry);

/* Whether there is any way to seat all of the crew. Tries every one, and changes nothing. */
bool chart_can_seat(struct chart *chart, const struct world_job *entry, struct crew crew);

/* Whether seating some of the waiting pods, at least one, could leave the job whole. */
bool chart_can_grow(struct chart *chart, const struct world_job *entry, struct crew waiting);

static inline int part_index(const struct part *part)
{
    return (int)(part - part->entry->parts);
}
