/* Hands each of the cache's orders to the component that writes it, and drives the write queue. */
#include "dispatch/dispatch.h"

#include "dispatch/binds.h"
#include "dispatch/evictions.h"
#include "dispatch/owners.h"
#include "dispatch/pre_binds.h"
#include "dispatch/reports.h"

struct dispatch {
    struct clock *clock;
    bool is_winding_down;
    struct write_queue queue;
    struct events events;
    struct bind_writes binds;
    struct eviction_writes evictions;
};

struct dispatch *dispatch_new(struct cache *cache, struct writers writers, struct clock *clock)
{
    struct dispatch *dispatch = g_new(struct dispatch, 1);
    *dispatch = (struct dispatch){
        .clock = clock,
        .binds = {.queue = &dispatch->queue, .events = &dispatch->events},
        .evictions = {.queue = &dispatch->queue, .events = &dispatch->events},
    };
    write_queue_init(&dispatch->queue, cache, writers);
    events_init(&dispatch->events, &dispatch->queue);
    return dispatch;
}

void dispatch_free(struct dispatch *dispatch)
{
    if (!dispatch)
        return;
    events_clear(&dispatch->events);
    write_queue_clear(&dispatch->queue);
    eviction_writes_clear(&dispatch->evictions);
    shared_unref(dispatch->binds.last_job);
    g_free(dispatch);
}

void dispatch_set_witness(struct dispatch *dispatch, struct witness *witness)
{
    dispatch->queue.witness = witness;
}

static void take_orders(struct dispatch *dispatch)
{
    struct orders orders = cache_take_orders(dispatch->queue.cache);
    FOR_EACH_IN_VECTOR (task, orders.binds)
        bind_writes_add(&dispatch->binds, *task);
    FOR_EACH_IN_VECTOR (order, orders.claims)
        pre_bind_writes_add(&dispatch->queue, *order);
    FOR_EACH_IN_VECTOR (batch, orders.batches)
        eviction_writes_add(&dispatch->evictions, *batch);
    FOR_EACH_IN_VECTOR (orphan, orders.orphans)
        owner_writes_find(&dispatch->queue, *orphan);
    FOR_EACH_IN_VECTOR (job, orders.resumptions)
        owner_writes_resume(&dispatch->queue, *job);
    FOR_EACH_IN_VECTOR (notice, orders.notices)
        events_announce_notice(&dispatch->events, *notice);
    arena_clear(&orders.arena);
}

/* Returns when time alone will let the lane send more. */
static millis send_queued(struct dispatch *dispatch, enum rank rank)
{
    struct write_queue *queue = &dispatch->queue;
    const struct window *window = &queue->lanes[rank].window;
    bool takes_reports = rank == RANK_STATUS && !dispatch->is_winding_down;
    while (window_has_room(window, queue->now)) {
        millis due = NEVER;
        if (!write_queue_front(queue, rank) &&
            !(takes_reports && report_writes_add_next(queue, &dispatch->events, &due)))
            return due;
        write_send(write_queue_front(queue, rank));
    }
    return window->shut_until > queue->now ? window->shut_until : NEVER;
}

millis dispatch_step(struct dispatch *dispatch)
{
    struct write_queue *queue = &dispatch->queue;
    millis due;
    do {
        queue->now = dispatch->clock->now(dispatch->clock);
        write_queue_end_finished(queue);
        if (!dispatch->is_winding_down)
            take_orders(dispatch);
        due = write_queue_end_backoffs(queue);
        for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
            millis lane_due = send_queued(dispatch, rank);
            due = MIN(due, lane_due);
            if (write_queue_front(queue, RANK_ORDER))
                break;
        }
    } while (queue->finished.head);
    return due;
}

void dispatch_wind_down(struct dispatch *dispatch)
{
    dispatch->is_winding_down = dispatch->evictions.is_winding_down = true;
    bind_writes_wind_down(&dispatch->binds);
}

struct dispatch_figures dispatch_figures(const struct dispatch *dispatch)
{
    struct dispatch_figures figures = {.resting = dispatch->queue.backing_off.length,
                                       .dropped_events = dispatch->events.dropped};
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        const struct lane *lane = &dispatch->queue.lanes[rank];
        figures.unfinished[rank] = lane->window.open;
        for (enum place place = 0; place < PLACE_COUNT; place++)
            figures.unfinished[rank] += lane->queued[place].length;
    }
    return figures;
}

bool dispatch_awaits_replies(const struct dispatch *dispatch)
{
    const struct write_queue *queue = &dispatch->queue;
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        if (!window_has_room(&queue->lanes[rank].window, queue->now))
            return true;
    /* The other orders are steps of a sequence. */
    for (const GList *link = queue->open.head; link; link = link->next) {
        const struct write_type *type = ((const struct write *)link->data)->type;
        if (type->rank == RANK_ORDER && type->kind != WRITE_BIND)
            return true;
    }
    return false;
}

bool dispatch_has_orders(const struct dispatch *dispatch)
{
    for (const GList *link = dispatch->queue.backing_off.head; link; link = link->next)
        if (((const struct write *)link->data)->type->rank == RANK_ORDER)
            return true;
    return dispatch_figures(dispatch).unfinished[RANK_ORDER] > 0;
}
