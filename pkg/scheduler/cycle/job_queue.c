/* A heap for each queue, of its child queues or of its jobs. Most jobs join in order and take one
 * turn, so they wait in a list instead, of which only the next is in the heap. */
#include "scheduler/cycle/job_queue.h"

#include "base/heap.h"

struct entrant;

static int entrant_compare(const struct entrant *a, const struct entrant *b);

DEFINE_HEAP(entrants, struct entrant *, entrant_compare);

/* A queue or a gang. */
struct entrant {
    struct line *line;
    struct account *account;
    struct gang *gang; /* of a queue: its foremost */
    struct entrant *parent;
    struct entrant *follower; /* of a gang: the next in its list. Of a queue: the last there */
    struct entrants below;
};

struct line {
    struct session *session;
    struct entrant *queues; /* by account */
    struct entrant *current;
    bool is_formed;
    bool has_tied_queues;
};

static int entrant_compare(const struct entrant *a, const struct entrant *b)
{
    if (!a->account)
        return session_compare_jobs(a->line->session, a->gang, b->gang);
    int order = session_compare_queues(a->line->session, a->account, b->account);
    a->line->has_tied_queues |= order == 0;
    return order ?: job_compare_age(a->gang->job, b->gang->job);
}

struct line *line_new(struct session *session)
{
    struct line *line = ARENA_NEW(session_arena(session), struct line, 1);
    line->session = session;
    line->queues =
        ARENA_NEW(session_arena(session), struct entrant, session_accounts(session).count);
    FOR_EACH_IN_VECTOR (account, session_accounts(session)) {
        const struct account *parent = (*account)->parent;
        line->queues[(*account)->index] =
            (struct entrant){.line = line,
                             .account = *account,
                             .parent = parent ? &line->queues[parent->index] : NULL};
    }
    return line;
}

static void enter(struct entrant *entrant)
{
    entrants_push(session_arena(entrant->line->session), &entrant->parent->below, entrant);
}

void line_join(struct line *line, struct gang *gang)
{
    struct entrant *queue = &line->queues[gang->account->index];
    struct entrant *entrant = ARENA_NEW(session_arena(line->session), struct entrant, 1);
    *entrant = (struct entrant){.line = line, .gang = gang, .parent = queue};
    /* A job that has members can lose some, which would change its place. */
    bool keeps_its_place = !gang->is_started;
    if (keeps_its_place && queue->follower && entrant_compare(queue->follower, entrant) < 0)
        queue->follower->follower = entrant;
    else
        enter(entrant);
    if (keeps_its_place)
        queue->follower = entrant;
}

/* False if the queue has nobody left. */
static bool find_foremost(struct entrant *queue)
{
    queue->gang = queue->below.count > 0 ? queue->below.items[0]->gang : NULL;
    return queue->gang != NULL;
}

struct gang *line_front(struct line *line)
{
    for (size_t index = session_accounts(line->session).count - 1; !line->is_formed && index > 0;
         index--)
        if (find_foremost(&line->queues[index]))
            enter(&line->queues[index]);
    line->is_formed = true;
    if (line->queues[0].below.count == 0)
        return NULL;
    for (line->current = &line->queues[0]; line->current->account;)
        line->current = line->current->below.items[0];
    return line->current->gang;
}

bool line_has_tied_queues(const struct line *line)
{
    return line->has_tied_queues;
}

void line_advance(struct line *line, bool goes_again)
{
    struct entrant *current = line->current;
    entrants_pop(&current->parent->below);
    if (current->follower)
        enter(g_steal_pointer(&current->follower));
    if (goes_again)
        enter(current);
    /* The turn has changed the place of every queue on its path. */
    for (struct entrant *queue = current->parent; queue->parent; queue = queue->parent)
        if (find_foremost(queue))
            entrants_sink(&queue->parent->below);
        else
            entrants_pop(&queue->parent->below);
}
