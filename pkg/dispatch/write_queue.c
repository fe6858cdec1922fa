/* Moves writes from their lanes to the writers, and their outcomes back. */
#include "dispatch/write_queue.h"

/* An API server allows 100 streams on a connection, unless it is told otherwise. */
static const uint32_t widths[RANK_COUNT] = {
    [RANK_ORDER] = 64, [RANK_STATUS] = 16, [RANK_EVENT] = 4};

#define FIRST_RETRY (SECOND / 2)
#define LONGEST_BACKOFF (32 * SECOND)

void write_queue_init(struct write_queue *queue, struct cache *cache, struct writers writers)
{
    *queue = (struct write_queue){.cache = cache, .writers = writers};
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        queue->lanes[rank].window = window_new(widths[rank]);
}

static void free_writes(GQueue *list)
{
    for (struct write *write; (write = g_queue_peek_head(list));)
        write_free(write);
}

void write_queue_clear(struct write_queue *queue)
{
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (enum place place = 0; place < PLACE_COUNT; place++)
            free_writes(&queue->lanes[rank].queued[place]);
    free_writes(&queue->open);
    free_writes(&queue->finished);
    free_writes(&queue->backing_off);
}

static struct lane *lane_of(const struct write *write)
{
    return &write->queue->lanes[write->type->rank];
}

struct write *write_queue_front(struct write_queue *queue, enum rank rank)
{
    struct lane *lane = &queue->lanes[rank];
    return g_queue_peek_head(&lane->queued[PLACE_AHEAD])
               ?: g_queue_peek_head(&lane->queued[PLACE_LAST]);
}

static void leave_list(struct write *write)
{
    if (write->list)
        g_queue_unlink(g_steal_pointer(&write->list), &write->link);
}

static void move(struct write *write, GQueue *list)
{
    leave_list(write);
    write->list = list;
    g_queue_push_tail_link(list, &write->link);
}

struct write *write_queue_add(struct write_queue *queue, struct write draft, enum place place)
{
    struct write *write = g_memdup2(&draft, sizeof draft);
    write->link.data = write;
    write->queue = queue;
    move(write, &lane_of(write)->queued[place]);
    return write;
}

void write_free(struct write *write)
{
    leave_list(write);
    shared_unref(write->subject);
    g_free(write->message);
    g_free(write);
}

void write_back_off(struct write *write, millis span)
{
    leave_list(write);
    write->due = write->queue->now + MIN(span, LONGEST_BACKOFF);
    write->list = &write->queue->backing_off;
    GList *before = write->list->tail;
    while (before && ((const struct write *)before->data)->due > write->due)
        before = before->prev;
    g_queue_insert_after_link(write->list, before, &write->link);
}

void write_retry(struct write *write)
{
    write_back_off(write, FIRST_RETRY << MIN(write->retries, 16));
    write->retries++;
}

void write_send(struct write *write)
{
    write->ticket = window_enter(&lane_of(write)->window);
    move(write, &write->queue->open);
    write->type->send(write);
}

void write_finish(struct write *write, enum outcome outcome, const char *message,
                  millis retry_after)
{
    ASSERT(write->list == &write->queue->open);
    write->outcome = outcome;
    write->retry_after = retry_after;
    g_free(write->message);
    write->message = outcome == OUTCOME_DONE ? NULL : g_strdup(message ?: "no reason was given");
    move(write, &write->queue->finished);
}

static void tell_witness(const struct write_queue *queue, const struct write *write)
{
    if (!queue->witness)
        return;
    struct attempt attempt = {
        .kind = write->type->kind, .outcome = write->outcome, .message = write->message};
    write->type->describe(write, &attempt);
    queue->witness->see(queue->witness, &attempt);
}

void write_queue_end_finished(struct write_queue *queue)
{
    for (struct write *write; (write = g_queue_peek_head(&queue->finished));) {
        bool throttled = write->outcome == OUTCOME_THROTTLED;
        leave_list(write);
        window_leave(&lane_of(write)->window, write->ticket, throttled, queue->now);
        tell_witness(queue, write);
        if (throttled)
            write_back_off(write, write->retry_after > 0 ? write->retry_after : SECOND);
        else
            write->type->end(write);
        if (!write->list)
            write_free(write);
    }
}

millis write_queue_end_backoffs(struct write_queue *queue)
{
    for (struct write *write; (write = g_queue_peek_head(&queue->backing_off));) {
        if (write->due > queue->now)
            return write->due;
        if (write->type->expire) {
            write->type->expire(write);
            write_free(write);
        } else {
            move(write, &lane_of(write)->queued[PLACE_AHEAD]);
        }
    }
    return NEVER;
}
