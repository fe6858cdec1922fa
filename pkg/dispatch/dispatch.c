/* Moves writes from their lanes to the writers, and their outcomes back. */
#include "dispatch/state.h"

/* An API server allows 100 streams on a connection, unless it is told otherwise. */
static const uint32_t widths[RANK_COUNT] = {
    [RANK_ORDER] = 64, [RANK_STATUS] = 16, [RANK_EVENT] = 4};

#define FIRST_RETRY (SECOND / 2)
#define LONGEST_REST (32 * SECOND)

struct dispatch *dispatch_new(struct cache *cache, struct writers writers, struct clock *clock)
{
    struct dispatch *dispatch = g_new(struct dispatch, 1);
    *dispatch = (struct dispatch){
        .cache = cache, .writers = writers, .clock = clock, .unsent_events = events_table_new()};
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        dispatch->lanes[rank].window = window_new(widths[rank]);
    return dispatch;
}

static void free_writes(GQueue *line)
{
    for (struct write *write; (write = g_queue_peek_head(line));)
        write_free(write);
}

void dispatch_free(struct dispatch *dispatch)
{
    if (!dispatch)
        return;
    g_hash_table_unref(dispatch->unsent_events);
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (enum place place = 0; place < PLACE_COUNT; place++)
            free_writes(&dispatch->lanes[rank].queued[place]);
    free_writes(&dispatch->open);
    free_writes(&dispatch->finished);
    free_writes(&dispatch->resting);
    clearances_clear(dispatch);
    shared_unref(dispatch->last_bound_job);
    g_free(dispatch);
}

void dispatch_set_witness(struct dispatch *dispatch, struct witness *witness)
{
    dispatch->witness = witness;
}

static struct lane *lane_of(const struct write *write)
{
    return &write->dispatch->lanes[write->type->rank];
}

static struct write *foremost(struct lane *lane)
{
    return g_queue_peek_head(&lane->queued[PLACE_AHEAD])
               ?: g_queue_peek_head(&lane->queued[PLACE_LAST]);
}

static void leave_line(struct write *write)
{
    if (write->line)
        g_queue_unlink(g_steal_pointer(&write->line), &write->link);
}

static void move(struct write *write, GQueue *line)
{
    leave_line(write);
    write->line = line;
    g_queue_push_tail_link(line, &write->link);
}

struct write *write_queue(struct dispatch *dispatch, struct write draft, enum place place)
{
    struct write *write = g_memdup2(&draft, sizeof draft);
    write->link.data = write;
    write->dispatch = dispatch;
    move(write, &lane_of(write)->queued[place]);
    return write;
}

void write_free(struct write *write)
{
    leave_line(write);
    shared_unref(write->subject);
    g_free(write->message);
    g_free(write);
}

void write_rest(struct write *write, millis span)
{
    leave_line(write);
    write->due = write->dispatch->now + MIN(span, LONGEST_REST);
    write->line = &write->dispatch->resting;
    GList *before = write->line->tail;
    while (before && ((const struct write *)before->data)->due > write->due)
        before = before->prev;
    g_queue_insert_after_link(write->line, before, &write->link);
}

void write_retry(struct write *write)
{
    write_rest(write, FIRST_RETRY << MIN(write->retries, 16));
    write->retries++;
}

void write_finish(struct write *write, enum outcome outcome, const char *message,
                  millis retry_after)
{
    ASSERT(write->line == &write->dispatch->open);
    write->outcome = outcome;
    write->retry_after = retry_after;
    g_free(write->message);
    write->message = outcome == OUTCOME_DONE ? NULL : g_strdup(message ?: "no reason was given");
    move(write, &write->dispatch->finished);
}

static void testify(const struct dispatch *dispatch, const struct write *write)
{
    if (!dispatch->witness)
        return;
    struct attempt attempt = {
        .kind = write->type->kind, .outcome = write->outcome, .message = write->message};
    write->type->describe(write, &attempt);
    dispatch->witness->see(dispatch->witness, &attempt);
}

static void end_finished(struct dispatch *dispatch)
{
    for (struct write *write; (write = g_queue_peek_head(&dispatch->finished));) {
        bool throttled = write->outcome == OUTCOME_THROTTLED;
        leave_line(write);
        window_leave(&lane_of(write)->window, write->ticket, throttled, dispatch->now);
        testify(dispatch, write);
        if (throttled)
            write_rest(write, write->retry_after > 0 ? write->retry_after : SECOND);
        else
            write->type->end(dispatch, write);
        if (!write->line)
            write_free(write);
    }
}

static void take_orders(struct dispatch *dispatch)
{
    struct orders orders = cache_take_orders(dispatch->cache);
    FOR_EACH_IN_VECTOR (task, orders.binds)
        binds_queue(dispatch, *task);
    FOR_EACH_IN_VECTOR (order, orders.claims)
        claims_queue(dispatch, *order);
    FOR_EACH_IN_VECTOR (clearance, orders.clearances)
        clearances_begin(dispatch, *clearance);
    FOR_EACH_IN_VECTOR (orphan, orders.orphans)
        owners_queue_search(dispatch, *orphan);
    FOR_EACH_IN_VECTOR (job, orders.resumptions)
        owners_queue_resumption(dispatch, *job);
    FOR_EACH_IN_VECTOR (notice, orders.notices)
        events_announce_notice(dispatch, *notice);
    arena_clear(&orders.arena);
}

/* Returns when the next rest ends. */
static millis wake_rested(struct dispatch *dispatch)
{
    for (struct write *write; (write = g_queue_peek_head(&dispatch->resting));) {
        if (write->due > dispatch->now)
            return write->due;
        if (write->type->expire) {
            write->type->expire(dispatch, write);
            write_free(write);
        } else {
            move(write, &lane_of(write)->queued[PLACE_AHEAD]);
        }
    }
    return NEVER;
}

/* Returns when time alone will let the lane start more. */
static millis start_queued(struct dispatch *dispatch, enum rank rank)
{
    struct lane *lane = &dispatch->lanes[rank];
    while (window_has_room(&lane->window, dispatch->now)) {
        millis due = NEVER;
        bool takes_reports = rank == RANK_STATUS && !dispatch->winding_down;
        if (!foremost(lane) && !(takes_reports && reports_queue_next(dispatch, &due)))
            return due;
        struct write *write = foremost(lane);
        write->ticket = window_enter(&lane->window);
        move(write, &dispatch->open);
        write->type->send(dispatch, write);
    }
    return lane->window.shut_until > dispatch->now ? lane->window.shut_until : NEVER;
}

millis dispatch_step(struct dispatch *dispatch)
{
    millis due;
    do {
        dispatch->now = dispatch->clock->now(dispatch->clock);
        end_finished(dispatch);
        if (!dispatch->winding_down)
            take_orders(dispatch);
        due = wake_rested(dispatch);
        for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
            millis lane_due = start_queued(dispatch, rank);
            due = MIN(due, lane_due);
            if (foremost(&dispatch->lanes[RANK_ORDER]))
                break;
        }
    } while (dispatch->finished.head);
    return due;
}

void dispatch_wind_down(struct dispatch *dispatch)
{
    dispatch->winding_down = true;
    binds_wind_down(dispatch);
}

struct dispatch_figures dispatch_figures(const struct dispatch *dispatch)
{
    struct dispatch_figures figures = {.resting = dispatch->resting.length,
                                       .dropped_events = dispatch->dropped_events};
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        const struct lane *lane = &dispatch->lanes[rank];
        figures.unfinished[rank] = lane->window.open;
        for (enum place place = 0; place < PLACE_COUNT; place++)
            figures.unfinished[rank] += lane->queued[place].length;
    }
    return figures;
}

bool dispatch_has_orders(const struct dispatch *dispatch)
{
    for (const GList *link = dispatch->resting.head; link; link = link->next)
        if (((const struct write *)link->data)->type->rank == RANK_ORDER)
            return true;
    return dispatch_figures(dispatch).unfinished[RANK_ORDER] > 0;
}
