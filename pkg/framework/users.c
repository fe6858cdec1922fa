/* Opens users on demand, from the job store's sums. */
#include "framework/users.h"

#include "framework/internal.h"
#include "framework/past_usage.h"

static guint hash_user(gconstpointer key)
{
    const struct user_info *user = key;
    return g_direct_hash(user->name) * 31 + user->queue->index;
}

static gboolean are_one_user(gconstpointer left, gconstpointer right)
{
    const struct user_info *a = left;
    const struct user_info *b = right;
    return a->name == b->name && a->queue == b->queue;
}

static void measure(const struct session *session, struct user_info *user,
                    const struct queue_info *queue)
{
    FOR_EACH_IN_VECTOR (child, queue->children)
        measure(session, user, *child);
    const struct user_jobs *jobs =
        queue->jobs
            ? user_jobs_set_find(queue->jobs->users, &(struct user_jobs){.name = user->name})
            : NULL;
    if (!jobs)
        return;
    session_add_resources(session, user->used, jobs->allocated, 1);
    if (user->capability) {
        session_add_resources(session, user->occupied, jobs->allocated, 1);
        session_add_resources(session, user->occupied, jobs->releasing, 1);
        session_add_resources(session, user->lasting, jobs->lasting, 1);
    }
    user->running += jobs->running_count;
    user->leaving += jobs->leaving_count;
}

static const struct queue_info *with_users(const struct queue_info *queue)
{
    while (queue && !queue->spec->per_user)
        queue = queue->parent;
    return queue;
}

static struct user_info *find_or_open(struct session *session, const struct queue_info *queue,
                                      atom name)
{
    session->users = session->users ?: g_hash_table_new(hash_user, are_one_user);
    struct user_info *user =
        g_hash_table_lookup(session->users, &(struct user_info){.name = name, .queue = queue});
    if (user)
        return user;
    const struct user_limits *limits = queue->spec->per_user;
    const struct queue_info *above = with_users(queue->parent);
    user = ARENA_NEW(&session->arena, struct user_info, 1);
    *user = (struct user_info){.name = name,
                               .queue = queue,
                               .parent = above ? find_or_open(session, above, name) : NULL,
                               .used = session_new_amounts(session),
                               .occupied = session_new_amounts(session),
                               .lasting = session_new_amounts(session),
                               .debt = session_new_amounts(session),
                               .demanded = session_new_amounts(session),
                               .capability =
                                   session_new_limits(session, limits ? limits->capability : NULL),
                               .level = -1};
    user->index = g_hash_table_size(session->users);
    measure(session, user, queue);
    past_usage_add(session, queue->name, name, user->debt);
    g_hash_table_add(session->users, user);
    return user;
}

struct user_info *user_info_of(struct session *session, const struct queue_info *leaf, atom name)
{
    return with_users(leaf) ? find_or_open(session, leaf, name) : NULL;
}

uint32_t session_user_count(const struct session *session)
{
    return session->users ? g_hash_table_size(session->users) : 0;
}

static bool is_leaving(const struct job_info *gang)
{
    return gang->present == 0 && (gang->job->usage->allocated || gang->job->usage->releasing);
}

void users_book_gang(const struct session *session, const struct job_info *gang, int sign)
{
    for (struct user_info *user = gang->user; user; user = user->parent) {
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            user->used[column] += sign * gang_usage(gang, column);
        user->running += gang->present > 0 ? sign : 0;
        user->leaving += is_leaving(gang) ? sign : 0;
        user->level = -1;
    }
}

void users_book_member(const struct task_info *member, struct charges charges, int now)
{
    for (struct user_info *user = member->gang->user; user; user = user->parent)
        FOR_EACH_IN_VECTOR (charge, charges)
            user->occupied[charge->column] += now * (total)charge->amount;
}

static total level_of(const struct session *session, struct user_info *user)
{
    if (user->level >= 0)
        return user->level;
    user->level = 0;
    for (uint32_t column = 0; column < session->nodes->column_count; column++) {
        total share =
            fraction_of(user->used[column] + user->debt[column], session->cluster[column]);
        user->level = MAX(user->level, share);
    }
    return user->level;
}

int users_compare(const struct session *session, struct user_info *a, struct user_info *b)
{
    if (a == b || !a || !b)
        return 0;
    total left = level_of(session, a);
    total right = level_of(session, b);
    return COMPARE(left, right);
}

struct shortage users_check(const struct job_info *gang, uint32_t column, total rise)
{
    for (const struct user_info *user = gang->user; user; user = user->parent) {
        if (!user->capability)
            continue;
        bool yields = user->reserved && user->waiting != gang;
        total left =
            user->capability[column] - user->used[column] - (yields ? user->reserved[column] : 0);
        if (rise > left)
            return (struct shortage){true, user->queue, column, rise, left, .user = user};
    }
    return (struct shortage){0};
}

struct shortage users_check_now(const struct job_info *gang, uint32_t column, total more)
{
    for (const struct user_info *user = gang->user; user; user = user->parent) {
        total left = user->capability ? user->capability[column] - user->occupied[column] : more;
        if (more > left)
            return (struct shortage){true, user->queue, column, more, left, .user = user};
    }
    return (struct shortage){0};
}

/* The first of the gang's user's entries that could not have so many more jobs running. */
static const struct user_info *at_job_limit(const struct job_info *gang, int64_t more,
                                            enum view view)
{
    for (const struct user_info *user = gang->user; user; user = user->parent) {
        const struct user_limits *limits = user->queue->spec->per_user;
        int64_t leaving = view == VIEW_NOW ? user->leaving - is_leaving(gang) : 0;
        if (limits && limits->max_running_jobs &&
            user->running + leaving + more > limits->max_running_jobs)
            return user;
    }
    return NULL;
}

struct shortage users_check_start(const struct job_info *gang, enum view view)
{
    const struct user_info *user = gang->present == 0 ? at_job_limit(gang, 1, view) : NULL;
    return user ? (struct shortage){true, user->queue, .user = user, .counts_jobs = true}
                : (struct shortage){0};
}

bool users_allow_start(const struct job_info *gang)
{
    return gang->job->state != JOB_QUEUED || !at_job_limit(gang, 0, VIEW_FUTURE);
}

void users_reserve(struct session *session, const struct job_info *gang, const total *amounts)
{
    uint32_t columns = session->nodes->column_count;
    for (const struct user_info *user = gang->user; user; user = user->parent)
        for (uint32_t column = 0; user->capability && column < columns; column++)
            if (amounts[column] > MAX(user->capability[column] - user->lasting[column], 0))
                return;
    total *kept = memcpy(session_new_amounts(session), amounts, columns * sizeof *amounts);
    for (struct user_info *user = gang->user; user; user = user->parent)
        if (!user->waiting) {
            user->waiting = gang;
            user->reserved = kept;
        }
}
