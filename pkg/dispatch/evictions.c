/* Removes pods. Each batch goes through these stages, and a stage ends before the next begins:
 *
 *     dry run ─► nominate ─► mark ─► remove
 *
 * A pod gets a dry run and is evicted. If its budget is overridden, it is marked and deleted,
 * or only deleted if its job was cancelled. The pods of a Job that is suspended are marked, and its
 * controller deletes them. The dry run finds a refusal before anybody is harmed.
 * Nominations and marks come first so that a restart at any later point finishes the same work.
 */
#include "dispatch/evictions.h"

enum {
    /* Evictions under one disruption budget conflict on the server, so more would be no faster. */
    MAX_OPEN = 16,
    /* Victim jobs go one by one, so that a refusal stops the rest. Each time this many have gone,
     * one more may go at once. */
    JOBS_PER_STEP = 8,
    /* After this many, an eviction counts as refused, and a nomination or a mark is done
     * without. */
    MAX_RETRIES = 5,
};

enum stage {
    STAGE_DRY_RUN,
    STAGE_NOMINATE,
    STAGE_MARK,
    STAGE_REMOVE,
};

struct batch_progress {
    GList link;
    struct eviction_writes *writes;
    const struct eviction_batch *batch;
    enum stage stage;
    uint32_t next; /* the index of the stage's next write */
    uint32_t unfinished;
    uint32_t jobs_opened;
    bool halted;
    const struct task *refused; /* the first; borrowed from the eviction batch */
    bool evicted[];             /* or gone anyway; parallel to the evictions */
};

static const struct eviction *eviction_of(const struct write *write)
{
    return &write->progress->batch->evictions[write->index];
}

static const struct task *task_of(const struct write *write)
{
    const struct batch_progress *progress = write->progress;
    return progress->stage == STAGE_NOMINATE ? progress->batch->nominees[write->index].task
                                             : eviction_of(write)->task;
}

static void send_step(struct write *write)
{
    struct evictor *evictor = write->queue->writers.evictor;
    struct reporter *reporter = write->queue->writers.reporter;
    enum write_kind kind = write->type->kind;
    if (kind == WRITE_NOMINATE)
        reporter->nominate(reporter, write, task_of(write));
    else if (kind == WRITE_MARK)
        evictor->mark(evictor, write, eviction_of(write));
    else if (kind == WRITE_SUSPEND)
        evictor->suspend(evictor, write, eviction_of(write)->suspends);
    else if (kind == WRITE_DELETE)
        evictor->delete (evictor, write, eviction_of(write));
    else
        evictor->evict(evictor, write, eviction_of(write), kind == WRITE_DRY_RUN);
}

static void describe_step(const struct write *write, struct attempt *attempt)
{
    attempt->task = task_of(write);
    attempt->detail = write->progress->stage == STAGE_NOMINATE ? attempt->task->wait->nomination
                                                               : eviction_of(write)->why;
}

static void end_step(struct write *write);

#define STEP(name)                                                                        \
    {                                                                                     \
        .kind = (name), .rank = RANK_ORDER, .send = send_step, .describe = describe_step, \
        .end = end_step                                                                   \
    }

/* The write that the batch's stage calls for next, or NULL if it passes that pod over. */
static const struct write_type *next_step(const struct batch_progress *progress)
{
    static const struct write_type dry_run = STEP(WRITE_DRY_RUN), nominate = STEP(WRITE_NOMINATE),
                                   mark = STEP(WRITE_MARK), evict = STEP(WRITE_EVICT),
                                   deletion = STEP(WRITE_DELETE), suspend = STEP(WRITE_SUSPEND);
    if (progress->stage == STAGE_NOMINATE)
        return &nominate;
    const struct eviction *eviction = &progress->batch->evictions[progress->next];
    if (progress->stage == STAGE_REMOVE && eviction->suspends)
        return eviction->opens_suspension ? &suspend : NULL;
    if (progress->stage == STAGE_REMOVE)
        return eviction->overrides_pdb ? &deletion : &evict;
    if (progress->stage == STAGE_DRY_RUN)
        return eviction->overrides_pdb ? NULL : &dry_run;
    bool is_deleted = eviction->overrides_pdb || eviction->suspends;
    return is_deleted && eviction->cause != CAUSE_CANCEL ? &mark : NULL;
}

static size_t stage_length(const struct batch_progress *progress)
{
    return progress->stage == STAGE_NOMINATE ? list_length(progress->batch->nominees)
                                             : list_length(progress->batch->evictions);
}

/* Halts the batch if its preemptor no longer waits for the room. */
static bool may_continue(struct batch_progress *progress)
{
    const struct eviction_batch *batch = progress->batch;
    if (!batch->preemptor)
        return true;
    if (progress->halted || progress->unfinished == MAX_OPEN)
        return false;
    bool opens_job = progress->stage == STAGE_REMOVE && batch->evictions[progress->next].opens_job;
    if (opens_job && progress->unfinished > progress->jobs_opened / JOBS_PER_STEP)
        return false;
    progress->jobs_opened += opens_job;
    if (opens_job || progress->next == 0)
        progress->halted =
            progress->writes->is_winding_down ||
            !cache_job_is_nominated(progress->writes->queue->cache, batch->preemptor);
    return !progress->halted;
}

/* In one call, so that no session sees some of them spared and others not. */
static void spare_survivors(const struct batch_progress *progress)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct eviction) survivors = {0};
    const struct eviction *evictions = progress->batch->evictions;
    for (size_t i = 0; i < list_length(evictions); i++)
        if (!progress->evicted[i])
            PUSH(&arena, survivors, evictions[i]);
    cache_spare(progress->writes->queue->cache, survivors.items, survivors.count,
                progress->refused);
}

static void progress_free(struct batch_progress *progress)
{
    g_queue_unlink(&progress->writes->batches, &progress->link);
    shared_unref(progress->batch);
    g_free(progress);
}

/* A preemptor's writes go ahead of a backlog of binds, which they would otherwise wait out once for
 * each step. Frees the batch at its end. */
static void advance(struct batch_progress *progress)
{
    enum place place = progress->batch->preemptor ? PLACE_AHEAD : PLACE_LAST;
    for (;; progress->stage++, progress->next = 0) {
        for (; progress->next < stage_length(progress) && may_continue(progress);
             progress->next++) {
            struct write step = {
                .type = next_step(progress), .progress = progress, .index = progress->next};
            if (!step.type)
                continue;
            write_queue_add(progress->writes->queue, step, place);
            progress->unfinished++;
        }
        if (progress->unfinished > 0)
            return;
        if (progress->halted || progress->stage == STAGE_REMOVE)
            break;
    }
    if (progress->halted)
        spare_survivors(progress);
    progress_free(progress);
}

static bool deserves_retry(const struct write *write)
{
    const struct batch_progress *progress = write->progress;
    bool is_teardown = !progress->batch->preemptor;
    bool patient = write->retries < MAX_RETRIES || (is_teardown && progress->stage == STAGE_REMOVE);
    return patient && (write->outcome == OUTCOME_UNKNOWN ||
                       (write->outcome == OUTCOME_REFUSED && is_teardown));
}

static void note_removal(const struct write *write)
{
    const struct eviction *evictions = write->progress->batch->evictions;
    const struct owner *job = eviction_of(write)->suspends;
    size_t end = job ? list_length(evictions) : write->index + 1;
    for (size_t i = write->index; i < end; i++) {
        if (evictions[i].suspends != job)
            continue;
        write->progress->evicted[i] = true;
        /* A pod that is gone on a retry was most likely removed by the try before. */
        if (write->outcome == OUTCOME_STALE && write->retries == 0)
            continue;
        cache_count_eviction(write->queue->cache, &evictions[i]);
        events_announce_eviction(write->progress->writes->events, &evictions[i]);
    }
}

static void end_step(struct write *write)
{
    if (deserves_retry(write)) {
        write_retry(write);
        return;
    }
    struct batch_progress *progress = write->progress;
    bool failed = write->outcome == OUTCOME_REFUSED || write->outcome == OUTCOME_UNKNOWN;
    if (progress->stage == STAGE_NOMINATE) {
        /* The nominated pod is gone. Until the watch shows that, every session would make this plan
         * again, so count a victim as refused to have it left alone. */
        if (write->outcome == OUTCOME_STALE) {
            progress->halted = true;
            progress->refused = progress->batch->evictions->task;
        }
    } else if (failed && progress->batch->preemptor && progress->stage != STAGE_MARK) {
        progress->halted = true;
        progress->refused = progress->refused ?: task_of(write);
    } else if (progress->stage == STAGE_REMOVE) {
        note_removal(write);
    }
    progress->unfinished--;
    advance(progress);
}

void eviction_writes_add(struct eviction_writes *writes, const struct eviction_batch *batch)
{
    size_t count = list_length(batch->evictions);
    if (count == 0)
        return;
    struct batch_progress *progress =
        g_malloc0(sizeof *progress + count * sizeof *progress->evicted);
    progress->link.data = progress;
    progress->writes = writes;
    progress->batch = REF(batch);
    g_queue_push_tail_link(&writes->batches, &progress->link);
    advance(progress);
}

void eviction_writes_clear(struct eviction_writes *writes)
{
    for (struct batch_progress *progress; (progress = g_queue_peek_head(&writes->batches));)
        progress_free(progress);
}
