/* Removes pods. Each batch goes through these stages, and a stage ends before the next
 * begins:
 *
 *     rehearse ─► nominate ─► mark ─► remove
 *
 * A pod is rehearsed and evicted, unless its budget is overridden. Then it is marked and deleted,
 * or only deleted if its job was cancelled. The pods of a Job that is suspended are marked, and its
 * controller deletes them. The rehearsal finds a refusal before anybody is harmed.
 * Nominations and marks come first so that a restart at any later point finishes the same work.
 */
#include "dispatch/evictions.h"

enum {
    /* Evictions under one disruption budget conflict on the server, so more would be no faster. */
    MAX_OPEN = 16,
    /* Victim jobs go one by one, so that a refusal stops the rest. Each time this many have gone,
     * one more may go at once. */
    JOBS_PER_STEP = 8,
    /* Then an eviction counts as refused, and a nomination or a mark is done without. */
    MAX_RETRIES = 5,
};

enum stage {
    STAGE_REHEARSE,
    STAGE_NOMINATE,
    STAGE_MARK,
    STAGE_REMOVE,
};

struct batch_progress {
    GList link;
    struct eviction_writes *writes;
    const struct clearance *clearance;
    enum stage stage;
    uint32_t next; /* the index of the stage's next write */
    uint32_t unfinished;
    uint32_t jobs_opened;
    bool halted;
    const struct task *refused; /* the first; borrowed from the clearance */
    bool evicted[];             /* or gone anyway; parallel to the evictions */
};

static const struct eviction *eviction_of(const struct write *write)
{
    return &write->batch->clearance->evictions[write->index];
}

static const struct task *task_of(const struct write *write)
{
    const struct batch_progress *batch = write->batch;
    return batch->stage == STAGE_NOMINATE ? batch->clearance->nominees[write->index].task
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
        evictor->evict(evictor, write, eviction_of(write), kind == WRITE_REHEARSE);
}

static void describe_step(const struct write *write, struct attempt *attempt)
{
    attempt->task = task_of(write);
    attempt->detail =
        write->batch->stage == STAGE_NOMINATE ? attempt->task->nomination : eviction_of(write)->why;
}

static void end_step(struct write *write);

#define STEP(name)                                                                        \
    {                                                                                     \
        .kind = (name), .rank = RANK_ORDER, .send = send_step, .describe = describe_step, \
        .end = end_step                                                                   \
    }

/* The write that the batch's stage calls for next, or NULL if it passes that pod over. */
static const struct write_type *next_step(const struct batch_progress *batch)
{
    static const struct write_type rehearse = STEP(WRITE_REHEARSE), nominate = STEP(WRITE_NOMINATE),
                                   mark = STEP(WRITE_MARK), evict = STEP(WRITE_EVICT),
                                   deletion = STEP(WRITE_DELETE), suspend = STEP(WRITE_SUSPEND);
    if (batch->stage == STAGE_NOMINATE)
        return &nominate;
    const struct eviction *eviction = &batch->clearance->evictions[batch->next];
    if (batch->stage == STAGE_REMOVE && eviction->suspends)
        return eviction->opens_suspension ? &suspend : NULL;
    if (batch->stage == STAGE_REMOVE)
        return eviction->overrides_budget ? &deletion : &evict;
    if (batch->stage == STAGE_REHEARSE)
        return eviction->overrides_budget ? NULL : &rehearse;
    bool is_deleted = eviction->overrides_budget || eviction->suspends;
    return is_deleted && eviction->cause != CAUSE_CANCEL ? &mark : NULL;
}

static size_t stage_length(const struct batch_progress *batch)
{
    return batch->stage == STAGE_NOMINATE ? list_length(batch->clearance->nominees)
                                          : list_length(batch->clearance->evictions);
}

/* Halts the batch if its gainer no longer waits for the room. */
static bool may_continue(struct batch_progress *batch)
{
    const struct clearance *clearance = batch->clearance;
    if (!clearance->gainer)
        return true;
    if (batch->halted || batch->unfinished == MAX_OPEN)
        return false;
    bool opens_job = batch->stage == STAGE_REMOVE && clearance->evictions[batch->next].opens_job;
    if (opens_job && batch->unfinished > batch->jobs_opened / JOBS_PER_STEP)
        return false;
    batch->jobs_opened += opens_job;
    if (opens_job || batch->next == 0)
        batch->halted = batch->writes->is_winding_down ||
                        !cache_job_is_nominated(batch->writes->queue->cache, clearance->gainer);
    return !batch->halted;
}

/* In one call, so that no session sees some of them spared and others not. */
static void spare_survivors(const struct batch_progress *batch)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct eviction) survivors = {0};
    const struct eviction *evictions = batch->clearance->evictions;
    for (size_t i = 0; i < list_length(evictions); i++)
        if (!batch->evicted[i])
            PUSH(&arena, survivors, evictions[i]);
    cache_spare(batch->writes->queue->cache, survivors.items, survivors.count, batch->refused);
}

static void batch_free(struct batch_progress *batch)
{
    g_queue_unlink(&batch->writes->batches, &batch->link);
    shared_unref(batch->clearance);
    g_free(batch);
}

/* A gainer's writes go ahead of a backlog of binds, which they would otherwise wait out once for
 * each step. Frees the batch at its end. */
static void advance(struct batch_progress *batch)
{
    enum place place = batch->clearance->gainer ? PLACE_AHEAD : PLACE_LAST;
    for (;; batch->stage++, batch->next = 0) {
        for (; batch->next < stage_length(batch) && may_continue(batch); batch->next++) {
            struct write step = {.type = next_step(batch), .batch = batch, .index = batch->next};
            if (!step.type)
                continue;
            write_queue_add(batch->writes->queue, step, place);
            batch->unfinished++;
        }
        if (batch->unfinished > 0)
            return;
        if (batch->halted || batch->stage == STAGE_REMOVE)
            break;
    }
    if (batch->halted)
        spare_survivors(batch);
    batch_free(batch);
}

static bool deserves_retry(const struct write *write)
{
    const struct batch_progress *batch = write->batch;
    bool is_teardown = !batch->clearance->gainer;
    bool patient = write->retries < MAX_RETRIES || (is_teardown && batch->stage == STAGE_REMOVE);
    return patient && (write->outcome == OUTCOME_UNKNOWN ||
                       (write->outcome == OUTCOME_REFUSED && is_teardown));
}

static void note_removal(const struct write *write)
{
    const struct eviction *evictions = write->batch->clearance->evictions;
    const struct owner *job = eviction_of(write)->suspends;
    size_t end = job ? list_length(evictions) : write->index + 1;
    for (size_t i = write->index; i < end; i++) {
        if (evictions[i].suspends != job)
            continue;
        write->batch->evicted[i] = true;
        /* A pod that is gone on a retry was most likely removed by the try before. */
        if (write->outcome == OUTCOME_STALE && write->retries == 0)
            continue;
        cache_count_eviction(write->queue->cache, &evictions[i]);
        events_announce_eviction(write->batch->writes->events, &evictions[i]);
    }
}

static void end_step(struct write *write)
{
    if (deserves_retry(write)) {
        write_retry(write);
        return;
    }
    struct batch_progress *batch = write->batch;
    bool failed = write->outcome == OUTCOME_REFUSED || write->outcome == OUTCOME_UNKNOWN;
    if (batch->stage == STAGE_NOMINATE) {
        /* Until the watch shows that the pod is gone, every session would make this plan again. */
        if (write->outcome == OUTCOME_STALE) {
            batch->halted = true;
            batch->refused = batch->clearance->evictions->task;
        }
    } else if (failed && batch->clearance->gainer && batch->stage != STAGE_MARK) {
        batch->halted = true;
        batch->refused = batch->refused ?: task_of(write);
    } else if (batch->stage == STAGE_REMOVE) {
        note_removal(write);
    }
    batch->unfinished--;
    advance(batch);
}

void eviction_writes_add(struct eviction_writes *writes, const struct clearance *clearance)
{
    size_t count = list_length(clearance->evictions);
    if (count == 0)
        return;
    struct batch_progress *batch = g_malloc0(sizeof *batch + count * sizeof *batch->evicted);
    batch->link.data = batch;
    batch->writes = writes;
    batch->clearance = REF(clearance);
    g_queue_push_tail_link(&writes->batches, &batch->link);
    advance(batch);
}

void eviction_writes_clear(struct eviction_writes *writes)
{
    for (struct batch_progress *batch; (batch = g_queue_peek_head(&writes->batches));)
        batch_free(batch);
}
