/* Follows each waiting gang's writes and pods. */
#include "binding/pre_bind.h"

#include "state/rules.h"

#define REWRITE_DELAY SECOND
/* Time for a claim to be bound, however short the repair time-out is. */
#define LEAST_PATIENCE (10 * SECOND)

/* A choice, and how far writing it has got. */
struct pre_bind_write {
    const struct choice *choice;
    atom member; /* the UID of a task that relies on it */
    const struct claim_order *sent;
    const struct reason *refusal;
    millis write_at; /* NEVER while it is with dispatch, and once it is written */
    bool is_written;
};

struct waiting_task {
    atom uid;
    bool ignores_cordon; /* its node was cordoned already */
};

struct waiting_gang {
    GList link;
    struct arena arena;
    struct pre_binds *owner;
    struct task_store *tasks;
    atom job;
    millis deadline;
    /* A gang whose wait is brief is not looked at until then, or until the cache has a later
     * version. */
    millis due;
    uint64_t version;
    VECTOR(struct waiting_task) members;
    VECTOR(struct pre_bind_write *) writes;
    GHashTable *writes_by_key;
};

/* The gang's status, and the UID of the task that it is about. */
struct finding {
    struct pre_bind_status status;
    atom member;
};

static millis patience(const struct transaction *transaction)
{
    return MAX(transaction->settings.repair_timeout, LEAST_PATIENCE);
}

static struct waiting_gang *gang_new(struct pre_binds *pre_binds, atom job)
{
    const struct transaction *transaction = pre_binds->binds->transaction;
    struct waiting_gang *gang = g_new(struct waiting_gang, 1);
    *gang = (struct waiting_gang){.link.data = gang,
                                  .owner = pre_binds,
                                  .tasks = pre_binds->binds->tasks,
                                  .deadline = transaction->now + patience(transaction),
                                  .writes_by_key = g_hash_table_new(NULL, NULL)};
    gang->job = KEEP(&gang->arena, REF(job));
    g_queue_push_tail_link(&pre_binds->gangs, &gang->link);
    g_hash_table_insert(pre_binds->by_job, (gpointer)job, gang);
    return gang;
}

static void gang_free(struct waiting_gang *gang)
{
    g_queue_unlink(&gang->owner->gangs, &gang->link);
    g_hash_table_remove(gang->owner->by_job, gang->job);
    g_hash_table_unref(gang->writes_by_key);
    arena_clear(&gang->arena);
    g_free(gang);
}

void pre_binds_init(struct pre_binds *pre_binds, struct binds *binds)
{
    *pre_binds = (struct pre_binds){binds, .by_job = g_hash_table_new(NULL, NULL), .due = NEVER};
}

void pre_binds_clear(struct pre_binds *pre_binds)
{
    while (pre_binds->gangs.head)
        gang_free(pre_binds->gangs.head->data);
    g_hash_table_unref(pre_binds->by_job);
}

static void add_member(struct waiting_gang *gang, const struct placement *bind)
{
    struct arena *arena = &gang->arena;
    atom uid = KEEP(arena, REF(bind->task->uid));
    PUSH(arena, gang->members, (struct waiting_task){uid, bind->node->cordoned});
    FOR_EACH (choice, KEEP(arena, REF(bind->choices))) {
        if (g_hash_table_contains(gang->writes_by_key, choice->key))
            continue;
        struct pre_bind_write *write = ARENA_NEW(arena, struct pre_bind_write, 1);
        *write = (struct pre_bind_write){.choice = choice, .member = uid};
        PUSH(arena, gang->writes, write);
        g_hash_table_insert(gang->writes_by_key, (gpointer)choice->key, write);
    }
}

static bool must_wait(struct state *state, const struct decision *decision)
{
    FOR_EACH_IN_VECTOR (bind, decision->binds) {
        SHARED_AUTO const struct reason *reason =
            task_has_claims(bind->task) ? state_pre_bind(state, bind->task, bind->node).reason
                                        : NULL;
        if (reason || bind->choices)
            return true;
    }
    return false;
}

bool pre_binds_begin(struct pre_binds *pre_binds, const struct decision *decision)
{
    /* A later member joins a gang that waits, or it would be bound ahead of the minimum. */
    struct waiting_gang *gang = g_hash_table_lookup(pre_binds->by_job, decision->job->id);
    if (decision->binds.count == 0 ||
        (!gang && !must_wait(pre_binds->binds->tasks->state, decision)))
        return false;
    gang = gang ?: gang_new(pre_binds, decision->job->id);
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        add_member(gang, bind);
    pre_binds_stir(pre_binds, gang->job);
    return true;
}

void pre_binds_stir(struct pre_binds *pre_binds, atom job)
{
    struct waiting_gang *gang = g_hash_table_lookup(pre_binds->by_job, job);
    if (gang)
        pre_binds->due = gang->due = pre_binds->binds->transaction->now;
}

struct state *pre_binds_snapshot(const struct pre_binds *pre_binds)
{
    ARENA_AUTO struct arena arena = {0};
    struct choices unwritten = {0};
    for (const GList *link = pre_binds->gangs.head; link; link = link->next)
        FOR_EACH_IN_VECTOR (write, ((const struct waiting_gang *)link->data)->writes)
            PUSH(&arena, unwritten, (*write)->choice);
    return state_snapshot(pre_binds->binds->tasks->state, unwritten);
}

/* Takes over `why`. */
static struct pre_bind_status failure(const struct choice *choice, const struct reason *why)
{
    SHARED_AUTO const struct reason *cause = why;
    return (struct pre_bind_status){
        REASON(choice->when_failed, .name = choice->name, .cause = cause), .has_failed = true};
}

static struct pre_bind_status advance_write(struct waiting_gang *gang, struct pre_bind_write *write)
{
    const struct choice *choice = write->choice;
    SHARED_AUTO const struct choice *current = NULL;
    enum choice_state state = state_check_choice(gang->tasks->state, choice, &current);
    if (state == CHOICE_BROKEN)
        return failure(choice, REASON(choice->when_broken));
    if (state == CHOICE_SHOWN) {
        *write =
            (struct pre_bind_write){choice, write->member, .write_at = NEVER, .is_written = true};
        return (struct pre_bind_status){0};
    }
    if (write->refusal)
        return failure(choice, REF(write->refusal));
    /* The write was conditional, so any other version than the one that it named came after it. If
     * that does not show the choice, either the next step is due or somebody has undone it. */
    bool has_moved_on =
        write->sent ? write->sent->choice->version != current->version : write->is_written;
    if (has_moved_on && choice->has_steps)
        *write = (struct pre_bind_write){choice, .member = write->member};
    else if (has_moved_on && write->is_written)
        return failure(choice, REASON(REASON_PRE_BIND_WITHDRAWN));

    if (write->write_at <= gang->tasks->transaction->now) {
        write->sent = KEEP(&gang->arena,
                           SHARE(&(struct claim_order){
                               .task = tasks_find(gang->tasks, write->member), .choice = current}));
        write->write_at = NEVER;
        OUTBOX_ADD(gang->owner->binds->outbox, claims, REF(write->sent));
    }
    gang->due = MIN(gang->due, write->write_at);
    return (struct pre_bind_status){0};
}

static struct pre_bind_status status_of(const struct waiting_gang *gang,
                                        const struct waiting_task *member)
{
    const struct task *task = tasks_find(gang->tasks, member->uid);
    bool is_member = task && task->job == gang->job && task_state(task) == TASK_ACTIVE;
    const struct node *node = is_member ? state_find_node(gang->tasks->state, task->node) : NULL;
    if (!node)
        return (struct pre_bind_status){.has_failed = true};
    const struct node_rules *rules = task->shape->node_rules;
    if (task->assumed &&
        ((node->cordoned && !member->ignores_cordon) || !node_rules_tolerate_node(rules, node) ||
         !node_rules_select(rules, node)))
        return (struct pre_bind_status){.has_failed = true};
    return state_pre_bind(gang->tasks->state, task, node);
}

static struct finding examine(struct waiting_gang *gang)
{
    struct finding finding = {0};
    FOR_EACH_IN_VECTOR (member, gang->members)
        if (pre_bind_status_merge(&finding.status, status_of(gang, member)))
            finding.member = member->uid;
    FOR_EACH_IN_VECTOR (write, gang->writes)
        if (!finding.status.has_failed &&
            pre_bind_status_merge(&finding.status, advance_write(gang, *write)))
            finding.member = (*write)->member;
    return finding;
}

static void tell_members(const struct waiting_gang *gang, const struct reason *reason)
{
    FOR_EACH_IN_VECTOR (member, gang->members) {
        const struct task *task = tasks_find(gang->tasks, member->uid);
        if (!task->assumed || task->wait->claim_wait == reason)
            continue;
        struct task *draft = SHARE(task);
        ASSIGN(EDIT(draft->wait)->claim_wait, reason);
        tasks_store(gang->tasks, draft);
    }
}

static void send_back(const struct waiting_gang *gang, atom culprit, const struct reason *reason,
                      millis least_backoff)
{
    FOR_EACH_IN_VECTOR (member, gang->members)
        if (pending_usage_find(&gang->tasks->pending_usage, member->uid))
            binds_unassume(gang->owner->binds, member->uid, member->uid == culprit ? reason : NULL,
                           least_backoff);
}

/* True if the gang waits no more. */
static bool review(struct waiting_gang *gang)
{
    const struct transaction *transaction = gang->tasks->transaction;
    gang->due = gang->deadline;
    struct finding finding = examine(gang);
    SHARED_AUTO const struct reason *reason = finding.status.reason;
    if (finding.status.has_failed) {
        send_back(gang, finding.member, reason, 0);
    } else if (!reason) {
        tell_members(gang, NULL);
        FOR_EACH_IN_VECTOR (member, gang->members)
            binds_order(gang->owner->binds, member->uid);
    } else if (gang->deadline <= transaction->now) {
        /* It backs off for as long as it has kept the nodes, so that others get a turn. */
        HAND_OVER(reason, REASON(REASON_PRE_BIND_TIMEOUT));
        send_back(gang, finding.member, reason, patience(transaction));
    } else if (finding.status.is_brief) {
        gang->version = transaction->version;
        return false;
    } else {
        /* Claims are bound one by one. Keep the first message, or each claim would cost a status
         * write for every pod. */
        const struct task *last =
            tasks_find(gang->tasks, gang->members.items[gang->members.count - 1].uid);
        tell_members(gang, last->wait->claim_wait ?: reason);
        gang->version = 0;
        return false;
    }
    return true;
}

void pre_binds_review(struct pre_binds *pre_binds)
{
    const struct transaction *transaction = pre_binds->binds->transaction;
    pre_binds->due = NEVER;
    for (GList *link = pre_binds->gangs.head, *next; link; link = next) {
        next = link->next;
        struct waiting_gang *gang = link->data;
        bool is_stirred = gang->due <= transaction->now || gang->version != transaction->version;
        if (is_stirred && review(gang))
            gang_free(gang);
        else
            pre_binds->due = MIN(pre_binds->due, gang->due);
    }
}

void pre_binds_end_write(struct pre_binds *pre_binds, const struct claim_order *order,
                         enum order_result result, const char *message)
{
    millis now = pre_binds->binds->transaction->now;
    struct waiting_gang *gang = g_hash_table_lookup(pre_binds->by_job, order->task->job);
    struct pre_bind_write *write =
        gang ? g_hash_table_lookup(gang->writes_by_key, order->choice->key) : NULL;
    if (!write || write->sent != order)
        return;
    write->is_written = result == ORDER_ACCEPTED;
    if (result == ORDER_REFUSED)
        write->refusal = KEEP(&gang->arena, reason_printf(REASON_PRE_BIND_REFUSED, "%s", message));
    else if (result == ORDER_IN_DOUBT)
        write->write_at = now + REWRITE_DELAY;
    pre_binds_stir(pre_binds, gang->job);
}
