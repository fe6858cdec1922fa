/* Sums up what a transaction did to each job. */
#include "store/journal.h"

void journal_init(struct journal_writer *journal, const struct transaction *transaction)
{
    *journal = (struct journal_writer){transaction, .moves = g_hash_table_new(NULL, NULL)};
}

void journal_clear(struct journal_writer *journal)
{
    g_hash_table_unref(journal->moves);
    arena_clear(&journal->moves_arena);
    arena_clear(&journal->records.arena);
}

void journal_note_task(struct journal_writer *journal, const struct job *draft,
                       const struct task *old, const struct task *task)
{
    struct task_moves *moves = g_hash_table_lookup(journal->moves, draft);
    if (!moves) {
        moves = ARENA_NEW(&journal->moves_arena, struct task_moves, 1);
        g_hash_table_insert(journal->moves, (gpointer)draft, moves);
    }
    task_moves_note(moves, &journal->moves_arena, draft, old, task);
}

static void publish(struct journal_writer *journal, const struct transitions *record)
{
    for (enum transition transition = 0; transition < TRANSITION_COUNT; transition++)
        journal->transitions[transition] += transitions_include(record, transition);
    struct records *records = &journal->records;
    if (records->list.count < journal->transaction->settings.journal_length)
        PUSH(&records->arena, records->list, KEEP(&records->arena, REF(record)));
    else
        records->lost++;
}

void journal_note_job(struct journal_writer *journal, const struct job *before,
                      const struct job *draft)
{
    gpointer moves = NULL;
    g_hash_table_steal_extended(journal->moves, draft, NULL, &moves);
    SHARED_AUTO const struct transitions *record =
        transitions_new(before, draft, moves, journal->transaction->now);
    if (record)
        publish(journal, record);
    if (g_hash_table_size(journal->moves) == 0)
        arena_clear(&journal->moves_arena);
}
