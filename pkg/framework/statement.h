/* The statement: one undo log for every action. Placing, holding, evicting and taking any of them
 * back are all one operation, a move, so there is one way to roll back. */
#pragma once

#include "framework/session.h"

/* Checks nothing. A running or evicted member keeps its node. */
void statement_move(struct session *session, struct member *member, enum task_status standing,
                    uint32_t node);

static inline void statement_unplace(struct session *session, struct member *member)
{
    statement_move(session, member, STATUS_PENDING, NOWHERE);
}

/* Adds to a node's future room on no member's account. It is not logged: the caller takes it back.
 */
void statement_shift_room(struct session *session, uint32_t node, uint32_t column, int64_t amount);

/* A point to roll back to. It lapses with the next commit. */
static inline size_t statement_mark(const struct session *session)
{
    return session->log.count;
}

void statement_roll_back(struct session *session, size_t mark);

/* Keeps every move so far, and notes who has gained and who has lost by them. */
void statement_commit(struct session *session, struct gang *actor);
