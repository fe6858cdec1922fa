/* A Queue as it is declared, and what is reported about it. */
#pragma once

#include "api/group.h"
#include "base/set.h"

enum {
    QUEUE_MAX_WEIGHT = 1000000,
    QUEUE_MAX_DEPTH = 64
};

BEGIN_INTERNED

struct queue_spec {
    atom parent;
    const struct amount *guarantee;
    const struct amount *capability; /* a zero is a limit too */
    const atom *namespaces;
    const struct reason *problem; /* a field that makes no sense */
    atom ignored;                 /* the fields that have no effect, comma-separated */
    PLAIN_DATA;
    millis min_runtime;
    uint32_t weight; /* from 1 to QUEUE_MAX_WEIGHT */
    uint16_t reclaimable;
    uint16_t restricted; /* `namespaces` was given */
};

struct queue_status {
    const struct amount *allocated; /* interned, without zeros and without "pods" */
    const struct amount *deserved;
    atom problem; /* the message of the condition Invalid, if it is true */
    PLAIN_DATA;
    uint32_t pending; /* jobs, in this queue and those below it */
    uint32_t running;
};

END_INTERNED

struct queue {
    atom name;
    atom uid;
    atom version;
    const struct queue_spec *spec;
    const struct queue_status *status; /* as last seen; never NULL */
    atom conditions; /* status.conditions as last seen, kept for the writer; opaque here */
    PLAIN_DATA;
    millis created;
    unsigned dialect;
    bool is_read_only; /* its status is another scheduler's to write */
};

static inline int queue_compare(const struct queue *a, const struct queue *b)
{
    return atom_compare(a->name, b->name);
}

DEFINE_SET(queue_set, struct queue, queue_compare);
