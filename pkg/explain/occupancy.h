/* Which queues fill each node, in the one resource that tells most about it. */
#pragma once

#include "state/snapshot.h"

struct portion {
    atom queue;
    int64_t amount;
};

struct occupancy {
    const struct node_row *row;
    uint32_t column; /* its first accelerator, or else CPU; NOWHERE if it offers neither */
    int64_t capacity;
    int64_t idle;
    VECTOR(struct portion) portions; /* by name; the rest is leaving, or another scheduler's */
};

/* One for each node of the snapshot, from which they borrow. They live in the arena. */
const struct occupancy *occupancies_of(const struct snapshot *snapshot, struct arena *arena);
