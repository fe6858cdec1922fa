/* What follows from the nodes alone, kept from one session to the next. It is forgotten when a node
 * changes, and never alters a plan. */
#pragma once

#include "api/shape.h"
#include "state/node_table.h"

struct session;

/* A zeroed memo is empty. */
struct memo {
    const struct node_table *nodes;
    GHashTable *screenings[2]; /* by node rules; the second for best-effort shapes */
    GHashTable *topologies;    /* for each session's state */
};

enum {
    SCREENING_MAX_REASONS = 16
};

/* The plugins' `screen` and `prefer`, for every node. A shared value. */
struct screening {
    const struct node_rules *rules;
    const uint8_t *barriers;    /* by node: 0 if it is eligible, else an index into `reasons` */
    const int64_t *preferences; /* by node; NULL if all are equal */
    PLAIN_DATA;
    uint32_t eligible_count;
    const char *reasons[SCREENING_MAX_REASONS];
};

void memo_clear(struct memo *memo);

/* Forgets everything if the table is another one, or the memo has grown large. */
void memo_prepare(struct memo *memo, const struct node_table *nodes);

/* Valid for the rest of the session. */
const struct screening *memo_screening(struct session *session, const struct shape *shape);
