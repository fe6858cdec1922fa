/* Makes each job's record of transitions, and hands it to those who read it. */
#include "cache/state.h"

void journal_note_task(struct cache *cache, const struct task *old, const struct task *task)
{
    /* What a standby sees is not its own doing, and would pile up until it led. */
    if (!cache->synced || !task_moves_concern(old, task))
        return;
    const struct job *draft = jobs_draft(cache, old->job);
    struct task_moves *moves = g_hash_table_lookup(cache->moves, draft);
    if (!moves) {
        moves = ARENA_NEW(&cache->moves_arena, struct task_moves, 1);
        g_hash_table_insert(cache->moves, (gpointer)draft, moves);
    }
    task_moves_note(moves, &cache->moves_arena, draft, old, task);
}

static void publish(struct cache *cache, const struct transitions *record)
{
    for (enum transition transition = 0; transition < TRANSITION_COUNT; transition++)
        cache->figures.transitions[transition] += transitions_include(record, transition);
    struct journal *journal = &cache->journal;
    if (journal->records.count < cache->settings.journal_length)
        PUSH(&journal->arena, journal->records, KEEP(&journal->arena, REF(record)));
    else
        journal->lost++;
}

void journal_note_job(struct cache *cache, const struct job *before, const struct job *draft)
{
    gpointer moves = NULL;
    g_hash_table_steal_extended(cache->moves, draft, NULL, &moves);
    SHARED_AUTO const struct transitions *record =
        transitions_new(before, draft, moves, cache->now);
    if (record)
        publish(cache, record);
    if (g_hash_table_size(cache->moves) == 0)
        arena_clear(&cache->moves_arena);
}

static struct journal take(struct cache *cache)
{
    struct journal journal = cache->journal;
    cache->journal = (struct journal){0};
    struct arena *arena = &journal.arena;
    nodes_refresh(cache);
    journal.now = cache->now;
    journal.jobs = KEEP(arena, REF(cache->jobs));
    journal.nodes = KEEP(arena, REF(cache->table));
    journal.queues.root = KEEP(arena, REF(cache->queues.root));
    KEEP(arena, REF(cache->findings.root));
    FOR_EACH_IN_SET (finding, cache->findings)
        PUSH(arena, journal.findings, (struct queue_report){finding->name, finding->status});
    return journal;
}

struct journal cache_take_journal(struct cache *cache)
{
    cache_lock(cache);
    struct journal journal = take(cache);
    cache_unlock(cache);
    return journal;
}

struct journal cache_take_journal_with_tasks(struct cache *cache)
{
    cache_lock(cache);
    struct journal journal = take(cache);
    if (cache->synced)
        FOR_EACH_IN_TABLE (const struct task, task, cache->tasks)
            if (task->job && task->node && !task->assumed)
                PUSH(&journal.arena, journal.bound, KEEP(&journal.arena, REF(task)));
    cache_unlock(cache);
    return journal;
}
