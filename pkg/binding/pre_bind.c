/* Holds back the binds of a gang until all of its claims are bound.
 *
 * The members behind a gate are assumed, so their room is taken, but no bind has been ordered. The
 * gate has the promises written, and then either opens for all or sends all back to wait. It lives
 * only here: after a restart, what was written constrains the next plan, which writes the rest.
 */
#include "allocators/volumes/binder.h"
#include "cache/state.h"

#define REWRITE_DELAY SECOND
/* Time for a volume to be bound, however short the repair time-out is. */
#define LEAST_PATIENCE (10 * SECOND)

/* A promise, and how far writing it has got. */
struct errand {
    const struct promise *promise;
    atom member; /* the UID of a task that relies on it */
    const struct claim_order *sent;
    const struct reason *refusal;
    millis write_at; /* NEVER while it is with dispatch, and once it is written */
    bool written;
};

struct detainee {
    atom uid;
    bool ignores_cordon; /* its node was cordoned already */
};

struct gate {
    GList link;
    struct arena arena;
    atom job;
    millis deadline;
    VECTOR(struct detainee) members;
    VECTOR(struct errand *) errands;
    GHashTable *errands_by_claim;
};

/* What a look at a gate has found. */
struct finding {
    atom member;                  /* the UID of the task that it is about */
    const struct reason *verdict; /* a new reference; NULL if there is nothing to say */
    bool is_failure;
};

static millis patience(const struct cache *cache)
{
    return MAX(cache->settings.repair_timeout, LEAST_PATIENCE);
}

static struct gate *gate_new(struct cache *cache, atom job)
{
    struct gate *gate = g_new(struct gate, 1);
    *gate = (struct gate){.link.data = gate,
                          .deadline = cache->now + patience(cache),
                          .errands_by_claim = g_hash_table_new(NULL, NULL)};
    gate->job = KEEP(&gate->arena, REF(job));
    g_queue_push_tail_link(&cache->gates, &gate->link);
    g_hash_table_insert(cache->gates_by_job, (gpointer)job, gate);
    return gate;
}

static void gate_free(struct cache *cache, struct gate *gate)
{
    g_queue_unlink(&cache->gates, &gate->link);
    g_hash_table_remove(cache->gates_by_job, gate->job);
    g_hash_table_unref(gate->errands_by_claim);
    arena_clear(&gate->arena);
    g_free(gate);
}

void gates_clear(struct cache *cache)
{
    while (cache->gates.head)
        gate_free(cache, cache->gates.head->data);
    g_hash_table_unref(cache->gates_by_job);
}

static void add_member(struct gate *gate, const struct placement *bind)
{
    struct arena *arena = &gate->arena;
    atom uid = KEEP(arena, REF(bind->task->uid));
    PUSH(arena, gate->members, (struct detainee){uid, bind->node->cordoned});
    KEEP(arena, REF(bind->promises));
    FOR_EACH (promise, bind->promises) {
        if (g_hash_table_contains(gate->errands_by_claim, promise->claim->id))
            continue;
        struct errand *errand = ARENA_NEW(arena, struct errand, 1);
        *errand = (struct errand){.promise = promise, .member = uid};
        PUSH(arena, gate->errands, errand);
        g_hash_table_insert(gate->errands_by_claim, (gpointer)promise->claim->id, errand);
    }
}

static bool has_unbound_claim(const struct cache *cache, const struct decision *decision)
{
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        FOR_EACH (mount, bind->task->mounts)
            if (mount->claim &&
                (bind->promises || !listing_of(cache->storage->claims, mount->id)->claim->bound))
                return true;
    return false;
}

bool gates_detain(struct cache *cache, const struct decision *decision)
{
    /* A later member must not be bound ahead of the minimum. */
    struct gate *gate = g_hash_table_lookup(cache->gates_by_job, decision->job->id);
    if (decision->binds.count == 0 || (!gate && !has_unbound_claim(cache, decision)))
        return false;
    gate = gate ?: gate_new(cache, decision->job->id);
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        add_member(gate, bind);
    cache->gates_due = cache->now;
    return true;
}

void gates_book(const struct cache *cache, struct storage *storage)
{
    for (const GList *link = cache->gates.head; link; link = link->next)
        FOR_EACH_IN_VECTOR (errand, ((const struct gate *)link->data)->errands) {
            const struct promise *promise = (*errand)->promise;
            const struct volume_claim *claim =
                listing_of(storage->claims, promise->claim->id)->claim;
            /* The watch of volumes may be behind that of claims. */
            if (promise->volume || (claim && !claim->bound))
                storage_book(storage, promise, 1);
        }
}

static struct finding failure(atom member, atom claim, const struct reason *why)
{
    SHARED_AUTO const struct reason *cause = why;
    return (struct finding){member, REASON(REASON_PVC_NOT_BOUND, .name = claim, .cause = cause),
                            true};
}

static atom version_of(const struct promise *promise)
{
    return promise->volume ? promise->volume->version : promise->claim->version;
}

static struct finding run_errand(struct cache *cache, struct gate *gate, struct errand *errand)
{
    const struct storage *storage = cache->storage;
    struct promise promise = *errand->promise;
    atom name = promise.claim->name;
    enum promise_state state = storage_judge(storage, &promise);
    if (state == PROMISE_BROKEN)
        return failure(errand->member, name, REASON(REASON_PVC_CHANGED));
    if (state == PROMISE_SHOWN) {
        *errand =
            (struct errand){errand->promise, errand->member, .write_at = NEVER, .written = true};
        return (struct finding){0};
    }
    if (errand->refusal)
        return failure(errand->member, name, REF(errand->refusal));

    promise.claim = listing_of(storage->claims, promise.claim->id)->claim;
    if (promise.volume)
        promise.volume = listing_of(storage->volumes, promise.volume->name)->volume;
    /* The write was conditional, so every other version than the one that it named follows it. */
    if (errand->written &&
        (!errand->sent || version_of(errand->sent->promise) != version_of(&promise)))
        return failure(errand->member, name, REASON(REASON_PRE_BIND_WITHDRAWN));
    if (errand->write_at <= cache->now) {
        SHARED_AUTO const struct promise *current = SHARE(&promise);
        errand->sent =
            KEEP(&gate->arena, SHARE(&(struct claim_order){
                                   .task = tasks_find(cache, errand->member), .promise = current}));
        errand->write_at = NEVER;
        PUSH(&cache->orders.arena, cache->orders.claims,
             KEEP(&cache->orders.arena, REF(errand->sent)));
        cache->outbox_grew = true;
    }
    cache->gates_due = MIN(cache->gates_due, errand->write_at);
    return (struct finding){0};
}

static struct finding examine_mount(const struct cache *cache, const struct task *task,
                                    const struct mount *mount, const struct node *node)
{
    const struct volume_claim *claim = listing_of(cache->storage->claims, mount->id)->claim;
    if (!claim || claim->deleting || claim->lost)
        return failure(task->uid, mount->claim, REASON(REASON_PVC_GONE));
    const struct volume *volume =
        claim->bound ? listing_of(cache->storage->volumes, claim->volume)->volume : NULL;
    if (!volume)
        return (struct finding){.member = task->uid,
                                .verdict = REASON(REASON_PVC_BINDING, .name = mount->claim)};
    if (volume_refusal(volume, node))
        return failure(task->uid, mount->claim, REASON(REASON_VOLUME_OUT_OF_REACH));
    return (struct finding){0};
}

/* Keeps the first failure, or else the first reason to wait. */
static void note(struct finding *kept, struct finding next)
{
    if (kept->is_failure || (kept->verdict && !next.is_failure)) {
        shared_unref(next.verdict);
        return;
    }
    shared_unref(kept->verdict);
    *kept = next;
}

static bool is_still_welcome(const struct detainee *member, const struct node_rules *rules,
                             const struct node *node)
{
    return (!node->cordoned || member->ignores_cordon) && node_rules_tolerate_node(rules, node) &&
           node_rules_select(rules, node);
}

static struct finding examine(struct cache *cache, struct gate *gate)
{
    struct finding finding = {0};
    FOR_EACH_IN_VECTOR (member, gate->members) {
        const struct task *task = tasks_find(cache, member->uid);
        bool is_member = task && task->job == gate->job && task_state(task) == TASK_ACTIVE;
        const struct node *node = is_member ? nodes_find(cache, task->node) : NULL;
        if (!node || (task->assumed && !is_still_welcome(member, task->shape->node_rules, node))) {
            note(&finding, (struct finding){.is_failure = true});
            continue;
        }
        FOR_EACH (mount, task->mounts)
            if (mount->claim)
                note(&finding, examine_mount(cache, task, mount, node));
    }
    FOR_EACH_IN_VECTOR (errand, gate->errands)
        if (!finding.is_failure)
            note(&finding, run_errand(cache, gate, *errand));
    return finding;
}

static void tell_members(struct cache *cache, const struct gate *gate, const struct reason *verdict)
{
    FOR_EACH_IN_VECTOR (member, gate->members) {
        const struct task *task = tasks_find(cache, member->uid);
        if (!task->assumed || task->volume_wait == verdict)
            continue;
        struct task *draft = SHARE(task);
        ASSIGN(draft->volume_wait, verdict);
        tasks_store(cache, draft);
    }
}

static void let_through(struct cache *cache, const struct gate *gate)
{
    tell_members(cache, gate, NULL);
    FOR_EACH_IN_VECTOR (member, gate->members) {
        const struct ledger_entry *entry = ledger_find(&cache->ledger, member->uid);
        if (entry)
            outcomes_order_bind(cache, entry->task);
    }
}

static void send_back(struct cache *cache, const struct gate *gate, struct finding finding,
                      millis least_backoff)
{
    FOR_EACH_IN_VECTOR (member, gate->members)
        if (ledger_find(&cache->ledger, member->uid))
            outcomes_unassume(cache, member->uid,
                              member->uid == finding.member ? finding.verdict : NULL,
                              least_backoff);
}

static void review(struct cache *cache, struct gate *gate)
{
    struct finding finding = examine(cache, gate);
    if (finding.is_failure) {
        send_back(cache, gate, finding, 0);
    } else if (!finding.verdict) {
        let_through(cache, gate);
    } else if (gate->deadline <= cache->now) {
        HAND_OVER(finding.verdict, REASON(REASON_PRE_BIND_TIMEOUT));
        /* Others get the room for as long as this gang has had it. */
        send_back(cache, gate, finding, patience(cache));
    } else {
        /* One message for the whole wait: a gang's claims are bound one by one. */
        const struct task *last =
            tasks_find(cache, gate->members.items[gate->members.count - 1].uid);
        tell_members(cache, gate, last->volume_wait ?: finding.verdict);
        cache->gates_due = MIN(cache->gates_due, gate->deadline);
        shared_unref(finding.verdict);
        return;
    }
    shared_unref(finding.verdict);
    gate_free(cache, gate);
}

void gates_review(struct cache *cache)
{
    cache->gates_due = NEVER;
    for (GList *link = cache->gates.head, *next; link; link = next) {
        next = link->next;
        review(cache, link->data);
    }
}

void cache_end_claim_order(struct cache *cache, const struct claim_order *order,
                           enum order_result result, const char *message)
{
    cache_lock(cache);
    struct gate *gate = g_hash_table_lookup(cache->gates_by_job, order->task->job);
    struct errand *errand =
        gate ? g_hash_table_lookup(gate->errands_by_claim, order->promise->claim->id) : NULL;
    if (errand && errand->sent == order) {
        errand->written = result == ORDER_ACCEPTED;
        if (result == ORDER_REFUSED)
            errand->refusal =
                KEEP(&gate->arena, reason_printf(REASON_PRE_BIND_REFUSED, "%s", message));
        else if (result == ORDER_IN_DOUBT)
            errand->write_at = cache->now + REWRITE_DELAY;
        cache->gates_due = cache->now;
    }
    cache_unlock(cache);
}
