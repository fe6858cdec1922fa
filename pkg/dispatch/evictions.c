/* Removes pods. A sweep takes one clearance through its stages, and a stage ends before the next
 * begins:
 *
 *     rehearse ─► nominate ─► mark ─► remove
 *
 * A pod is rehearsed and evicted, unless its budget is overridden. Then it is marked and deleted,
 * or only deleted if its job was cancelled. The pods of a Job that is suspended are marked, and its
 * controller deletes them. The rehearsal finds a refusal before anybody is harmed.
 * Nominations and marks come first so that a restart at any later point finishes the same work.
 */
#include "dispatch/state.h"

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

struct sweep {
    GList link;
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
    return &write->sweep->clearance->evictions[write->index];
}

static const struct task *task_of(const struct write *write)
{
    const struct sweep *sweep = write->sweep;
    return sweep->stage == STAGE_NOMINATE ? sweep->clearance->nominees[write->index].task
                                          : eviction_of(write)->task;
}

static void send_step(struct dispatch *dispatch, struct write *write)
{
    struct evictor *evictor = dispatch->writers.evictor;
    struct reporter *reporter = dispatch->writers.reporter;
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
        write->sweep->stage == STAGE_NOMINATE ? attempt->task->nomination : eviction_of(write)->why;
}

static void end_step(struct dispatch *dispatch, struct write *write);

#define STEP(name)                                                                        \
    {                                                                                     \
        .kind = (name), .rank = RANK_ORDER, .send = send_step, .describe = describe_step, \
        .end = end_step                                                                   \
    }

/* The write that the sweep's stage calls for next, or NULL if it passes that pod over. */
static const struct write_type *next_step(const struct sweep *sweep)
{
    static const struct write_type rehearse = STEP(WRITE_REHEARSE), nominate = STEP(WRITE_NOMINATE),
                                   mark = STEP(WRITE_MARK), evict = STEP(WRITE_EVICT),
                                   deletion = STEP(WRITE_DELETE), suspend = STEP(WRITE_SUSPEND);
    if (sweep->stage == STAGE_NOMINATE)
        return &nominate;
    const struct eviction *eviction = &sweep->clearance->evictions[sweep->next];
    if (sweep->stage == STAGE_REMOVE && eviction->suspends)
        return eviction->opens_suspension ? &suspend : NULL;
    if (sweep->stage == STAGE_REMOVE)
        return eviction->overrides_budget ? &deletion : &evict;
    if (sweep->stage == STAGE_REHEARSE)
        return eviction->overrides_budget ? NULL : &rehearse;
    bool is_deleted = eviction->overrides_budget || eviction->suspends;
    return is_deleted && eviction->cause != CAUSE_CANCEL ? &mark : NULL;
}

static size_t stage_length(const struct sweep *sweep)
{
    return sweep->stage == STAGE_NOMINATE ? list_length(sweep->clearance->nominees)
                                          : list_length(sweep->clearance->evictions);
}

/* Halts the sweep if its gainer no longer waits for the room. */
static bool may_continue(struct dispatch *dispatch, struct sweep *sweep)
{
    const struct clearance *clearance = sweep->clearance;
    if (!clearance->gainer)
        return true;
    if (sweep->halted || sweep->unfinished == MAX_OPEN)
        return false;
    bool opens_job = sweep->stage == STAGE_REMOVE && clearance->evictions[sweep->next].opens_job;
    if (opens_job && sweep->unfinished > sweep->jobs_opened / JOBS_PER_STEP)
        return false;
    sweep->jobs_opened += opens_job;
    if (opens_job || sweep->next == 0)
        sweep->halted =
            dispatch->winding_down || !cache_job_is_nominated(dispatch->cache, clearance->gainer);
    return !sweep->halted;
}

/* In one call, so that no session sees some of them spared and others not. */
static void spare_survivors(struct dispatch *dispatch, const struct sweep *sweep)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct eviction) survivors = {0};
    const struct eviction *evictions = sweep->clearance->evictions;
    for (size_t i = 0; i < list_length(evictions); i++)
        if (!sweep->evicted[i])
            PUSH(&arena, survivors, evictions[i]);
    cache_spare(dispatch->cache, survivors.items, survivors.count, sweep->refused);
}

static void sweep_free(struct dispatch *dispatch, struct sweep *sweep)
{
    g_queue_unlink(&dispatch->sweeps, &sweep->link);
    shared_unref(sweep->clearance);
    g_free(sweep);
}

/* A gainer's writes go ahead of a backlog of binds, which they would otherwise wait out once for
 * each step. Frees the sweep at its end. */
static void advance(struct dispatch *dispatch, struct sweep *sweep)
{
    enum place place = sweep->clearance->gainer ? PLACE_AHEAD : PLACE_LAST;
    for (;; sweep->stage++, sweep->next = 0) {
        for (; sweep->next < stage_length(sweep) && may_continue(dispatch, sweep); sweep->next++) {
            struct write step = {.type = next_step(sweep), .sweep = sweep, .index = sweep->next};
            if (!step.type)
                continue;
            write_queue(dispatch, step, place);
            sweep->unfinished++;
        }
        if (sweep->unfinished > 0)
            return;
        if (sweep->halted || sweep->stage == STAGE_REMOVE)
            break;
    }
    if (sweep->halted)
        spare_survivors(dispatch, sweep);
    sweep_free(dispatch, sweep);
}

static bool deserves_retry(const struct write *write)
{
    const struct sweep *sweep = write->sweep;
    bool is_teardown = !sweep->clearance->gainer;
    bool patient = write->retries < MAX_RETRIES || (is_teardown && sweep->stage == STAGE_REMOVE);
    return patient && (write->outcome == OUTCOME_UNKNOWN ||
                       (write->outcome == OUTCOME_REFUSED && is_teardown));
}

static void note_removal(struct dispatch *dispatch, const struct write *write)
{
    const struct eviction *evictions = write->sweep->clearance->evictions;
    const struct owner *job = eviction_of(write)->suspends;
    size_t end = job ? list_length(evictions) : write->index + 1;
    for (size_t i = write->index; i < end; i++) {
        if (evictions[i].suspends != job)
            continue;
        write->sweep->evicted[i] = true;
        /* A pod that is gone on a retry was most likely removed by the try before. */
        if (write->outcome == OUTCOME_STALE && write->retries == 0)
            continue;
        cache_count_eviction(dispatch->cache, &evictions[i]);
        events_announce_eviction(dispatch, &evictions[i]);
    }
}

static void end_step(struct dispatch *dispatch, struct write *write)
{
    if (deserves_retry(write)) {
        write_retry(write);
        return;
    }
    struct sweep *sweep = write->sweep;
    bool failed = write->outcome == OUTCOME_REFUSED || write->outcome == OUTCOME_UNKNOWN;
    if (sweep->stage == STAGE_NOMINATE) {
        /* Until the watch shows that the pod is gone, every session would make this plan again. */
        if (write->outcome == OUTCOME_STALE) {
            sweep->halted = true;
            sweep->refused = sweep->clearance->evictions->task;
        }
    } else if (failed && sweep->clearance->gainer && sweep->stage != STAGE_MARK) {
        sweep->halted = true;
        sweep->refused = sweep->refused ?: task_of(write);
    } else if (sweep->stage == STAGE_REMOVE) {
        note_removal(dispatch, write);
    }
    sweep->unfinished--;
    advance(dispatch, sweep);
}

void clearances_begin(struct dispatch *dispatch, const struct clearance *clearance)
{
    size_t count = list_length(clearance->evictions);
    if (count == 0)
        return;
    struct sweep *sweep = g_malloc0(sizeof *sweep + count * sizeof *sweep->evicted);
    sweep->link.data = sweep;
    sweep->clearance = REF(clearance);
    g_queue_push_tail_link(&dispatch->sweeps, &sweep->link);
    advance(dispatch, sweep);
}

void clearances_clear(struct dispatch *dispatch)
{
    for (struct sweep *sweep; (sweep = g_queue_peek_head(&dispatch->sweeps));)
        sweep_free(dispatch, sweep);
}
