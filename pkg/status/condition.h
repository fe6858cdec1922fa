/* Why something waits, as users are told. */
#pragma once

#include "base/shared.h"

enum reason {
    REASON_UNSCHEDULABLE, /* only where more nodes would help, since autoscalers act on it */
    REASON_WAITING_FOR_MEMBERS,
    REASON_GROUP_NOT_FOUND,
    REASON_QUEUE_NOT_FOUND,
    REASON_QUEUE_FORBIDDEN,
    REASON_QUEUE_LIMIT,
    REASON_PREEMPTING,
    REASON_RESERVED,
    REASON_CANCELLED,
    REASON_UNSUPPORTED,
    REASON_INVALID_SPEC,
    REASON_COUNT, /* also stands for a reason that somebody else wrote */
};

/* What follows this in a message is a detail, and no part of its gist. */
#define NOTHING_RECLAIMED "; nothing is reclaimed: "

BEGIN_INTERNED

struct verdict {
    atom message;
    atom gist; /* the message without its numbers; names are kept, since they are quoted */
    PLAIN_DATA;
    int64_t reason; /* enum reason */
};

END_INTERNED

/* Returns a new reference. A message is cut to 1,000 bytes, so that it fits an Event. */
const struct verdict *verdict_new(enum reason reason, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same reason with more said, ahead of any details that there are. Returns a new reference. */
const struct verdict *verdict_extend(const struct verdict *verdict, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Whether the two differ at most in numbers. Accepts NULL. */
bool verdicts_agree(const struct verdict *a, const struct verdict *b);

const char *reason_name(enum reason reason);

/* REASON_COUNT if `name` is none of ours, or NULL. */
enum reason reason_named(const char *name);
