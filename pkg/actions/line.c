/* A heap for each queue, of its child queues or of its jobs. */
#include "actions/line.h"

#include "base/heap.h"

struct entrant;

static int entrant_compare(const struct entrant *a, const struct entrant *b);

DEFINE_HEAP(entrants, struct entrant *, entrant_compare);

/* A queue or a gang. */
struct entrant {
    struct session *session;
    struct account *account;
    struct gang *gang;
    struct entrant *parent;
    struct entrants below;
};

struct line {
    struct session *session;
    struct entrant *queues; /* by account */
    struct entrant *current;
    bool is_formed;
};

static const struct gang *foremost(const struct entrant *entrant)
{
    while (!entrant->gang)
        entrant = entrant->below.items[0];
    return entrant->gang;
}

static int entrant_compare(const struct entrant *a, const struct entrant *b)
{
    int order = a->gang ? 0 : session_compare_queues(a->session, a->account, b->account);
    return order ?: session_compare_jobs(a->session, foremost(a), foremost(b));
}

struct line *line_new(struct session *session)
{
    struct line *line = ARENA_NEW(&session->arena, struct line, 1);
    line->session = session;
    line->queues = ARENA_NEW(&session->arena, struct entrant, session->accounts.count);
    FOR_EACH_IN_VECTOR (account, session->accounts) {
        const struct account *parent = (*account)->parent;
        line->queues[(*account)->index] =
            (struct entrant){.session = session,
                             .account = *account,
                             .parent = parent ? &line->queues[parent->index] : NULL};
    }
    return line;
}

static void enter(struct entrant *entrant)
{
    entrants_push(&entrant->session->arena, &entrant->parent->below, entrant);
}

void line_join(struct line *line, struct gang *gang)
{
    struct entrant *entrant = ARENA_NEW(&line->session->arena, struct entrant, 1);
    *entrant = (struct entrant){
        .session = line->session, .gang = gang, .parent = &line->queues[gang->account->index]};
    enter(entrant);
}

struct gang *line_front(struct line *line)
{
    for (size_t index = line->session->accounts.count - 1; !line->is_formed && index > 0; index--)
        if (line->queues[index].below.count > 0)
            enter(&line->queues[index]);
    line->is_formed = true;
    if (line->queues[0].below.count == 0)
        return NULL;
    /* The whole path comes off, since the turn changes the place of everything on it. */
    for (line->current = &line->queues[0]; !line->current->gang;)
        line->current = entrants_pop(&line->current->below);
    return line->current->gang;
}

void line_advance(struct line *line, bool goes_again)
{
    if (goes_again)
        enter(line->current);
    for (struct entrant *queue = line->current->parent; queue->parent; queue = queue->parent)
        if (queue->below.count > 0)
            enter(queue);
}
