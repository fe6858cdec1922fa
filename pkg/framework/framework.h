/* Opens and closes sessions. */
#pragma once

#include "framework/session.h"

/* The reasons that a session renews. */
struct renewals {
    VECTOR(const struct job *) followers; /* jobs that are in a class, and not its first */
    bool is_brief;                        /* the others keep their messages where they can */
};

/* Borrows all four, and uses up the snapshot's state. With `renewals`, it opens only those and the
 * first job of each class, and the others as it comes to them. With NULL, it opens every job. */
struct session *session_open(const struct policy *policy, struct memo *memo,
                             struct snapshot *snapshot, const struct renewals *renewals);

void session_close(struct session *session);
