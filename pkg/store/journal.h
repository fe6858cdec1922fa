/* Makes each job's record of transitions, and keeps the records until they are taken. */
#pragma once

#include "jobdb/transitions.h"
#include "store/transaction.h"

/* The arena keeps the records. A zeroed one is empty. */
struct records {
    struct arena arena;
    VECTOR(const struct transitions *) list; /* oldest first */
    uint64_t lost;                           /* records that there was no room for */
};

struct journal_writer {
    const struct transaction *transaction;
    GHashTable *moves; /* by draft */
    struct arena moves_arena;
    struct records records;
    uint64_t transitions[TRANSITION_COUNT];
};

void journal_init(struct journal_writer *journal, const struct transaction *transaction);
void journal_clear(struct journal_writer *journal);

/* The first hears of each task that is replaced in a draft, the second of each settled draft. */
void journal_note_task(struct journal_writer *journal, const struct job *draft,
                       const struct task *old, const struct task *task);
void journal_note_job(struct journal_writer *journal, const struct job *before,
                      const struct job *draft);
