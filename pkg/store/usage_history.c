/* Keeps the meters, and turns them into a status and back. */
#include "store/usage_history.h"

#include "base/arena.h"

enum {
    MAX_USERS = 200,      /* in one status, which is rewritten as often as every second */
    FORGOTTEN_AFTER = 20, /* half-lives without use */
};

static millis half_life_of(const struct usage_history *history)
{
    return history->transaction->settings.usage_half_life;
}

static void book(struct usage_history *history, const struct job *job, int sign)
{
    if (!job || !job->usage->allocated)
        return;
    const atom keys[] = {NULL, job->user};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        struct meter *meter = meters_advance(&history->meters, job->queue, keys[i],
                                             history->transaction->now, half_life_of(history));
        resources_add(&meter->rate, job->usage->allocated, sign);
    }
    reports_touch(history->reports, SUBJECT_QUEUE, job->queue);
}

static void prune(struct usage_history *history)
{
    millis now = history->transaction->now;
    if (history->pruned_at + half_life_of(history) > now)
        return;
    history->pruned_at = now;
    struct meter_set all = {.root = REF(history->meters.root)};
    FOR_EACH_IN_SET (meter, all)
        if (!meter->rate && meter->at + FORGOTTEN_AFTER * half_life_of(history) < now)
            meter_set_remove(&history->meters, meter);
    SET_CLEAR(all);
}

void usage_history_follow(struct usage_history *history, const struct job *before,
                          const struct job *job)
{
    const struct amount *held = before ? before->usage->allocated : NULL;
    const struct amount *holds = job ? job->usage->allocated : NULL;
    bool is_same = resources_cover(held, holds) && resources_cover(holds, held) &&
                   (!held || !holds || (before->queue == job->queue && before->user == job->user));
    if (!half_life_of(history) || is_same)
        return;
    book(history, before, -1);
    book(history, job, 1);
    prune(history);
}

static void restore(struct usage_history *history, atom queue, atom user, const struct amount *used,
                    millis at)
{
    struct meter *meter = meters_advance(&history->meters, queue, user, 0, 0);
    HAND_OVER(meter->sum, NULL);
    resources_add(&meter->sum, used, SECOND);
    meter->at = MIN(at, history->transaction->now);
}

void usage_history_restore(struct usage_history *history, struct queue_set queues)
{
    FOR_EACH_IN_SET (queue, queues) {
        const struct past_usage *past = half_life_of(history) ? queue->status->past_usage : NULL;
        if (!past)
            continue;
        restore(history, queue->name, NULL, past->used, past->at);
        FOR_EACH (user, past->users)
            restore(history, queue->name, user->name, user->used, past->at);
    }
}

/* Returns a new reference. */
static const struct amount *seconds_at(const struct usage_history *history,
                                       const struct meter *meter, millis at)
{
    SHARED_AUTO const struct amount *sum = meter_read(meter, at, half_life_of(history));
    g_autofree struct amount *seconds = g_new(struct amount, list_length(sum));
    size_t count = 0;
    FOR_EACH (amount, sum)
        if (amount->value >= SECOND)
            seconds[count++] =
                (struct amount){.name = amount->name, .value = amount->value / SECOND};
    return INTERN_LIST(seconds, count);
}

struct ranked_user {
    struct user_usage usage;
    double share; /* the greatest, of any resource that its queue has used */
};

static int by_name(const void *left, const void *right)
{
    return atom_compare(((const struct ranked_user *)left)->usage.name,
                        ((const struct ranked_user *)right)->usage.name);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked_user *a = left;
    const struct ranked_user *b = right;
    return COMPARE(b->share, a->share) ?: by_name(a, b);
}

const struct past_usage *usage_history_of(const struct usage_history *history, atom queue)
{
    const struct meter *own = meters_find(history->meters, queue, NULL);
    if (!own)
        return NULL;
    ARENA_AUTO struct arena arena = {0};
    struct past_usage past = {.at = (own->at + SECOND - 1) / SECOND * SECOND};
    past.used = KEEP(&arena, seconds_at(history, own, past.at));

    VECTOR(struct ranked_user) ranked = {0};
    FOR_EACH_KEYED_METER(meter, history->meters, queue)
    {
        struct ranked_user user = {
            .usage = {.name = meter->key,
                      .used = KEEP(&arena, seconds_at(history, meter, past.at))}};
        FOR_EACH (amount, user.usage.used) {
            total all = MAX(resources_get(past.used, amount->name), amount->value);
            user.share = MAX(user.share, (double)amount->value / (double)all);
        }
        PUSH(&arena, ranked, user);
    }
    SORT(ranked, heaviest_first);
    ranked.count = MIN(ranked.count, MAX_USERS);
    SORT(ranked, by_name);

    VECTOR(struct user_usage) users = {0};
    FOR_EACH_IN_VECTOR (user, ranked)
        PUSH(&arena, users, user->usage);
    past.users = KEEP(&arena, INTERN_LIST(users.items, users.count));
    return INTERN(&past);
}
