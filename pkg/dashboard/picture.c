/* Every count of jobs comes from the survey's one list, so no two of them can disagree. */
#include "dashboard/picture.h"

enum stage stage_of(const struct job_summary *summary)
{
    if (summary->outlook == OUTLOOK_RUNNING)
        return STAGE_RUNNING;
    return summary->outlook < OUTLOOK_RUNNING ? STAGE_WAITING : STAGE_ENDED;
}

const char *stage_name(enum stage stage)
{
    static const char *const names[STAGE_COUNT] = {"waiting", "running", "ended"};
    return names[stage];
}

json_t *with_stage_counts(json_t *object, const uint32_t *counts)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        json_object_set_new(object, stage_name(stage), json_integer(counts[stage]));
    return object;
}

struct queue_line *picture_queue(const struct picture *picture, atom name)
{
    return g_hash_table_lookup(picture->queues_by_name, name);
}

static struct queue_line *add_queue(struct picture *picture, atom name,
                                    const struct queue_entry *entry)
{
    struct queue_line *line = ARENA_NEW(&picture->survey.arena, struct queue_line, 1);
    *line = (struct queue_line){.name = name, .entry = entry};
    if (entry && entry->depth > 0)
        line->parent = picture_queue(picture, entry->spec->parent);
    PUSH(&picture->survey.arena, picture->queues, line);
    g_hash_table_insert(picture->queues_by_name, (gpointer)name, line);
    return line;
}

static void count_job(struct picture *picture, const struct job_summary *summary)
{
    enum stage stage = stage_of(summary);
    atom name = summary->job->queue;
    picture->jobs[stage]++;
    for (struct queue_line *line = picture_queue(picture, name) ?: add_queue(picture, name, NULL);
         line; line = line->parent)
        line->jobs[stage]++;
}

static void note_claim(struct picture *picture, const struct job *job, atom name)
{
    uint32_t node = name ? node_table_find(picture->snapshot.state->nodes, name) : NOWHERE;
    if (node != NOWHERE)
        picture->claimants[node] = job;
}

static void note_claims(struct picture *picture, const struct job_summary *summary)
{
    FOR_EACH (name, summary->reserved_nodes)
        note_claim(picture, summary->job, *name);
    if (summary->job->usage->nominated_count == 0)
        return;
    FOR_EACH_IN_SET (task, summary->job->tasks[TASK_PENDING])
        note_claim(picture, summary->job, task->wait->nomination);
}

struct picture *picture_take(struct engine *engine, struct snapshot *snapshot,
                             struct eviction_log *evictions)
{
    struct picture *picture = g_new(struct picture, 1);
    *picture = (struct picture){
        .engine = engine, .snapshot = *snapshot, .queues_by_name = g_hash_table_new(NULL, NULL)};
    *snapshot = (struct snapshot){0};
    survey_take(engine, &picture->snapshot, &picture->survey);
    struct arena *arena = &picture->survey.arena;
    picture->nodes = occupancies_of(&picture->snapshot, arena);
    picture->claimants =
        ARENA_NEW(arena, const struct job *, picture->snapshot.state->nodes->node_count);
    picture->evictions = eviction_log_copy(evictions, arena);
    FOR_EACH_IN_VECTOR (entry, picture->survey.queues)
        add_queue(picture, entry->name, entry);
    FOR_EACH_IN_VECTOR (summary, picture->survey.jobs) {
        count_job(picture, summary);
        note_claims(picture, summary);
    }
    return picture;
}

void picture_free(struct picture *picture)
{
    if (!picture)
        return;
    g_hash_table_unref(picture->queues_by_name);
    arena_clear(&picture->survey.arena);
    snapshot_clear(&picture->snapshot);
    g_free(picture);
}
