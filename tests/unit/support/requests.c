/* The scheduler's writes: how they travel, and how the model API server answers them. */
#include "allocators/volumes/objects.h"
#include "support/devices.h"
#include "support/server.h"

/* An API server gives up on a request after a minute, so none is served later than that. */
#define LATEST_SERVICE (50 * SECOND)

/* The arena keeps the arguments, since a request may be served after it has timed out. */
struct request {
    struct arena arena;
    enum verb verb;
    struct write *write;
    const struct task *task;
    const struct owner *owner;
    const struct assumed_volume *assumed_volume;
    const struct assumed_devices *assumed_devices;
    const struct condition *condition;
    enum cause cause; /* these two are an eviction's */
    millis grace;
    const struct group *group;
    const struct group_status *group_status;
    const struct queue *queue;
    const struct queue_status *queue_status;
    const struct event *event;

    struct pod *pod; /* from here on, the server's */
    atom detail;
    enum outcome outcome;
    bool to_serve;
    bool to_answer;
    bool reply_lost;
};

/* Serving. */

static enum outcome serve_bind(struct cluster *cluster, struct request *request)
{
    struct pod *pod = request->pod;
    request->detail = request->task->node;
    if (pod->conduct.bind_refused || server_chance(cluster, cluster->faults.refused_bind))
        return OUTCOME_REFUSED;
    if (pod->removal)
        return OUTCOME_STALE;
    if (pod->task->gated)
        return OUTCOME_REFUSED;
    if (!pod->task->node)
        pods_bind(cluster, pod, request->task);
    return OUTCOME_DONE;
}

static enum outcome serve_claim(struct cluster *cluster, struct request *request)
{
    if (request->assumed_devices)
        return devices_serve(cluster, request->assumed_devices);
    const struct assumed_volume *assumed_volume = request->assumed_volume;
    request->detail = assumed_volume->volume ? assumed_volume->volume->name : assumed_volume->node;
    return storage_serve(cluster, assumed_volume);
}

/* Counts the budgets that guard the pod, and points `found` at one of them. */
static size_t find_pdbs(const struct cluster *cluster, const struct task *task,
                        const struct change **found)
{
    size_t count = 0;
    for (GTreeNode *at =
             g_tree_lower_bound(cluster->server->objects, &(struct change){.kind = KIND_PDB});
         at; at = g_tree_node_next(at)) {
        const struct change *change = g_tree_node_value(at);
        if (change->kind != KIND_PDB)
            break;
        if (change->namespace == task->namespace &&
            selector_matches(change->pdb->selector, task->labels, NULL)) {
            *found = change;
            count++;
        }
    }
    return count;
}

static void spend_pdb(struct cluster *cluster, struct change change, atom pod_name)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(atom) disrupted = {0};
    FOR_EACH (name, change.pdb->disrupted)
        PUSH(&arena, disrupted, *name);
    PUSH(&arena, disrupted, pod_name);
    struct pdb *draft = KEEP(&arena, SHARE(change.pdb));
    HAND_OVER(draft->disrupted, atom_list_new(disrupted.items, disrupted.count));
    draft->allowed--;
    change.pdb = draft;
    cluster_apply(cluster, &change);
}

void requests_forget_disruption(struct cluster *cluster, const struct task *task)
{
    const struct change *known = NULL;
    if (find_pdbs(cluster, task, &known) != 1 || !known->pdb->disrupted)
        return;
    ARENA_AUTO struct arena arena = {0};
    VECTOR(atom) disrupted = {0};
    FOR_EACH (name, known->pdb->disrupted)
        if (*name != task->name)
            PUSH(&arena, disrupted, *name);
    struct pdb *draft = KEEP(&arena, SHARE(known->pdb));
    HAND_OVER(draft->disrupted, atom_list_new(disrupted.items, disrupted.count));
    struct change change = *known;
    change.pdb = draft;
    cluster_apply(cluster, &change);
}

static enum outcome serve_eviction(struct cluster *cluster, struct request *request)
{
    struct pod *pod = request->pod;
    const struct change *pdb = NULL;
    bool guarded = pod->task->phase == POD_RUNNING && !pod->removal;
    size_t pdbs = guarded ? find_pdbs(cluster, pod->task, &pdb) : 0;
    if (pdbs == 1 && !pod->task->ready && pdb->pdb->unready_go_free)
        pdb = NULL;
    if (pod->conduct.eviction_refused || pdbs > 1 || (pdb && pdb->pdb->allowed <= 0))
        return OUTCOME_REFUSED;
    if (request->verb == VERB_TRY_EVICTION)
        return OUTCOME_DONE;
    if (pdb)
        spend_pdb(cluster, *pdb, pod->task->name);
    pod->is_disruption_target = true;
    pods_shorten_grace(cluster, pod, request->grace);
    pods_delete(cluster, pod, REMOVAL_EVICTED);
    return OUTCOME_DONE;
}

static enum outcome serve_deletion(struct cluster *cluster, struct request *request)
{
    pods_shorten_grace(cluster, request->pod, request->grace);
    pods_delete(cluster, request->pod, REMOVAL_DELETED);
    return OUTCOME_DONE;
}

static enum outcome serve_search(struct cluster *cluster, struct request *request)
{
    ASSERT(request->task);
    const struct membership *membership = request->task->membership;
    const struct change *known = cluster_find(cluster, KIND_OWNER, membership->controller_name);
    return known && known->uid == membership->controller ? OUTCOME_DONE : OUTCOME_STALE;
}

static enum outcome serve_job(struct cluster *cluster, struct request *request)
{
    return batch_job_serve(cluster, request->verb, request->owner);
}

static enum outcome serve_grant(struct cluster *cluster, struct request *request)
{
    struct task *draft = SHARE(request->pod->task);
    ASSIGN(EDIT(draft->life)->reported_grant, request->task->life->grant);
    cluster_update_pod(cluster, request->pod, draft);
    return OUTCOME_DONE;
}

static enum outcome serve_mark(struct cluster *cluster, struct request *request)
{
    struct task *draft = SHARE(request->pod->task);
    request->pod->is_disruption_target = true;
    draft->released = request->cause == CAUSE_RELEASE;
    cluster_update_pod(cluster, request->pod, draft);
    return OUTCOME_DONE;
}

static enum outcome serve_pod_status(struct cluster *cluster, struct request *request)
{
    const struct condition *condition = request->condition;
    request->detail = condition ? condition->message : request->task->wait->nomination;
    if (condition && request->task->version != request->pod->task->version)
        return OUTCOME_STALE;
    struct task *draft = SHARE(request->pod->task);
    ASSIGN(draft->reported, condition ?: draft->reported);
    ASSIGN(EDIT(draft->wait)->reported_nomination, request->task->wait->nomination);
    cluster_update_pod(cluster, request->pod, draft);
    return OUTCOME_DONE;
}

static enum outcome serve_group_status(struct cluster *cluster, struct request *request)
{
    const struct change *known = cluster_find(cluster, KIND_GROUP, request->group->name);
    if (!known || known->group->version != request->group->version)
        return OUTCOME_STALE;
    struct change change = *known;
    SHARED_AUTO struct group *draft = SHARE(known->group);
    ASSIGN(draft->status, request->group_status);
    ASSIGN(draft->version, server_new_version(cluster));
    change.group = draft;
    cluster_apply(cluster, &change);
    return OUTCOME_DONE;
}

static enum outcome serve_queue_status(struct cluster *cluster, struct request *request)
{
    const struct change *known = cluster_find(cluster, KIND_QUEUE, request->queue->name);
    if (!known || known->queue->version != request->queue->version)
        return OUTCOME_STALE;
    struct change change = *known;
    SHARED_AUTO struct queue *draft = SHARE(known->queue);
    ASSIGN(draft->status, request->queue_status);
    ASSIGN(draft->version, server_new_version(cluster));
    change.queue = draft;
    cluster_apply(cluster, &change);
    return OUTCOME_DONE;
}

static enum outcome serve_event(struct cluster *cluster, struct request *request)
{
    const struct event *event = request->event;
    atom uid = event_subject_uid(event);
    atom key = KEEP(&cluster->arena, atom_printf("%s %s %s", uid, event->reason, event->note));
    request->detail = event->note;
    if (g_hash_table_add(cluster->server->event_keys, (gpointer)key))
        PUSH(&cluster->arena, cluster->events, KEEP(&cluster->arena, SHARE(event)));
    return OUTCOME_DONE;
}

static atom subject_of(const struct request *request)
{
    if (request->owner)
        return request->owner->name;
    if (request->assumed_devices)
        return request->assumed_devices->claim->name;
    if (request->assumed_volume)
        return request->assumed_volume->claim->name;
    const struct event *event = request->event;
    if (event && event->node)
        return event->node->name;
    const struct task *task = event ? event->task : request->task;
    const struct group *group = event ? event->group : request->group;
    return task ? task->name : group ? group->name : (event ? event->queue : request->queue)->name;
}

static enum outcome serve(struct cluster *cluster, struct request *request)
{
    static enum outcome (*const handlers[VERB_COUNT])(struct cluster *, struct request *) = {
        [VERB_BIND] = serve_bind,
        [VERB_BIND_CLAIM] = serve_claim,
        [VERB_EVICT] = serve_eviction,
        [VERB_TRY_EVICTION] = serve_eviction,
        [VERB_MARK] = serve_mark,
        [VERB_REPORT_GRANT] = serve_grant,
        [VERB_DELETE] = serve_deletion,
        [VERB_FIND_OWNER] = serve_search,
        [VERB_SUSPEND] = serve_job,
        [VERB_RESET_START] = serve_job,
        [VERB_RESUME] = serve_job,
        [VERB_REPORT_TASK] = serve_pod_status,
        [VERB_NOMINATE] = serve_pod_status,
        [VERB_REPORT_GROUP] = serve_group_status,
        [VERB_REPORT_QUEUE] = serve_queue_status,
        [VERB_RECORD_EVENT] = serve_event,
    };
    if (request->task)
        request->pod = g_hash_table_lookup(cluster->server->pods_by_uid, request->task->uid);
    struct journal_entry entry = {.at = cluster->now, .verb = request->verb, .pod = request->pod};
    bool gone = request->pod && request->pod->gone && request->verb != VERB_FIND_OWNER;
    entry.outcome = gone ? OUTCOME_STALE : handlers[request->verb](cluster, request);
    entry.subject = KEEP(&cluster->arena, REF(subject_of(request)));
    entry.detail = KEEP(&cluster->arena, REF(request->detail));
    PUSH(&cluster->arena, cluster->journal, entry);
    if (cluster->observer && cluster->observer->served)
        cluster->observer->served(cluster->observer, &entry);
    return entry.outcome;
}

/* Travel. The cluster's arena keeps the request itself, so that an appointment can outlive it. */

static void close_if_done(struct cluster *cluster, struct request *request)
{
    if (request->to_serve || request->to_answer)
        return;
    g_queue_remove(&cluster->server->requests, request);
    arena_clear(&request->arena);
}

static void answer(struct cluster *cluster, const struct appointment *appointment)
{
    static const char *const messages[] = {NULL, "conflict", "denied", "too many requests",
                                           "timed out"};
    struct request *request = appointment->request;
    if (!request->to_answer)
        return;
    request->to_answer = false;
    write_finish(request->write, request->outcome, messages[request->outcome],
                 request->outcome == OUTCOME_THROTTLED ? SECOND : 0);
    process_wake_dispatch(cluster);
    close_if_done(cluster, request);
}

static void send_reply(struct cluster *cluster, struct request *request, enum outcome outcome)
{
    request->outcome = outcome;
    server_schedule(cluster, (struct appointment){.at = cluster->now + server_delay(cluster),
                                                  .keep = answer,
                                                  .request = request});
}

static void arrive(struct cluster *cluster, const struct appointment *appointment)
{
    struct request *request = appointment->request;
    if (!request->to_serve)
        return;
    request->to_serve = false;
    enum outcome outcome = serve(cluster, request);
    if (!request->reply_lost)
        send_reply(cluster, request,
                   server_chance(cluster, cluster->faults.lost_reply) ? OUTCOME_UNKNOWN : outcome);
    close_if_done(cluster, request);
}

static void send(struct cluster *cluster, struct request fields)
{
    struct request *request = ARENA_NEW(&cluster->arena, struct request, 1);
    *request = fields;
    const void *arguments[] = {fields.task,         fields.condition,      fields.group,
                               fields.group_status, fields.queue,          fields.queue_status,
                               fields.event,        fields.assumed_volume, fields.assumed_devices,
                               fields.owner};
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        KEEP(&request->arena, shared_ref(arguments[i]));
    g_queue_push_tail(&cluster->server->requests, request);
    request->to_answer = true;

    bool throttled = server_chance(cluster, cluster->faults.throttle);
    if (throttled || server_chance(cluster, cluster->faults.lost_request)) {
        send_reply(cluster, request, throttled ? OUTCOME_THROTTLED : OUTCOME_UNKNOWN);
        return;
    }
    millis delay = server_delay(cluster);
    request->to_serve = true;
    request->reply_lost = server_chance(cluster, cluster->faults.late_request);
    if (request->reply_lost) {
        send_reply(cluster, request, OUTCOME_UNKNOWN);
        delay = g_rand_int_range(cluster->faults.dice, 0, LATEST_SERVICE);
    }
    server_schedule(cluster, (struct appointment){
                                 .at = cluster->now + delay, .keep = arrive, .request = request});
}

void requests_abandon(struct cluster *cluster)
{
    for (struct request *request; (request = g_queue_peek_head(&cluster->server->requests));) {
        if (request->to_serve && server_chance(cluster, 500))
            serve(cluster, request);
        request->to_serve = request->to_answer = false;
        close_if_done(cluster, request);
    }
}

/* The three interfaces. */

struct gateway {
    struct binder binder;
    struct evictor evictor;
    struct reporter reporter;
    struct cluster *cluster;
};

#define CLUSTER_OF(self, member) (CONTAINER_OF(self, struct gateway, member)->cluster)

static void bind_pod(struct binder *self, struct write *write, const struct task *task)
{
    send(CLUSTER_OF(self, binder),
         (struct request){.verb = VERB_BIND, .write = write, .task = task});
}

static void bind_claim(struct binder *self, struct write *write, const struct choice *choice)
{
    const struct assumed_volume *assumed_volume = choice->assumed_volume;
    send(CLUSTER_OF(self, binder), (struct request){.verb = VERB_BIND_CLAIM,
                                                    .write = write,
                                                    .assumed_volume = assumed_volume,
                                                    .assumed_devices = choice->assumed_devices});
}

static void remove_pod(struct evictor *self, struct write *write, const struct eviction *eviction,
                       enum verb verb)
{
    send(CLUSTER_OF(self, evictor), (struct request){.verb = verb,
                                                     .write = write,
                                                     .task = eviction->task,
                                                     .cause = eviction->cause,
                                                     .grace = eviction->grace});
}

static void evict_pod(struct evictor *self, struct write *write, const struct eviction *eviction,
                      bool dry_run)
{
    remove_pod(self, write, eviction, dry_run ? VERB_TRY_EVICTION : VERB_EVICT);
}

static void mark_pod(struct evictor *self, struct write *write, const struct eviction *eviction)
{
    remove_pod(self, write, eviction, VERB_MARK);
}

static void delete_pod(struct evictor *self, struct write *write, const struct eviction *eviction)
{
    remove_pod(self, write, eviction, VERB_DELETE);
}

static void find_owner(struct binder *self, struct write *write, const struct task *task)
{
    send(CLUSTER_OF(self, binder),
         (struct request){.verb = VERB_FIND_OWNER, .write = write, .task = task});
}

static void suspend_job(struct evictor *self, struct write *write, const struct owner *job)
{
    send(CLUSTER_OF(self, evictor),
         (struct request){.verb = VERB_SUSPEND, .write = write, .owner = job});
}

static void reset_start(struct evictor *self, struct write *write, const struct owner *job)
{
    send(CLUSTER_OF(self, evictor),
         (struct request){.verb = VERB_RESET_START, .write = write, .owner = job});
}

static void resume_job(struct evictor *self, struct write *write, const struct owner *job)
{
    send(CLUSTER_OF(self, evictor),
         (struct request){.verb = VERB_RESUME, .write = write, .owner = job});
}

static void report_grant(struct reporter *self, struct write *write, const struct task *task)
{
    send(CLUSTER_OF(self, reporter),
         (struct request){.verb = VERB_REPORT_GRANT, .write = write, .task = task});
}

static void report_task(struct reporter *self, struct write *write, const struct task *task,
                        const struct condition *condition)
{
    send(CLUSTER_OF(self, reporter),
         (struct request){
             .verb = VERB_REPORT_TASK, .write = write, .task = task, .condition = condition});
}

static void nominate(struct reporter *self, struct write *write, const struct task *task)
{
    send(CLUSTER_OF(self, reporter),
         (struct request){.verb = VERB_NOMINATE, .write = write, .task = task});
}

static void report_group(struct reporter *self, struct write *write, const struct group *group,
                         const struct group_status *status)
{
    send(CLUSTER_OF(self, reporter),
         (struct request){
             .verb = VERB_REPORT_GROUP, .write = write, .group = group, .group_status = status});
}

static void report_queue(struct reporter *self, struct write *write, const struct queue *queue,
                         const struct queue_status *status)
{
    send(CLUSTER_OF(self, reporter),
         (struct request){
             .verb = VERB_REPORT_QUEUE, .write = write, .queue = queue, .queue_status = status});
}

static void record_event(struct reporter *self, struct write *write, const struct event *event)
{
    send(CLUSTER_OF(self, reporter),
         (struct request){.verb = VERB_RECORD_EVENT, .write = write, .event = event});
}

struct writers requests_writers(struct cluster *cluster)
{
    struct gateway *gateway = ARENA_NEW(&cluster->arena, struct gateway, 1);
    *gateway = (struct gateway){
        .binder = {.bind = bind_pod, .bind_claim = bind_claim, .find_owner = find_owner},
        .evictor = {.evict = evict_pod,
                    .mark = mark_pod,
                    .delete = delete_pod,
                    .suspend = suspend_job,
                    .reset_start = reset_start,
                    .resume = resume_job},
        .reporter = {.report_task = report_task,
                     .nominate = nominate,
                     .report_grant = report_grant,
                     .report_group = report_group,
                     .report_queue = report_queue,
                     .record_event = record_event},
        .cluster = cluster,
    };
    return (struct writers){&gateway->binder, &gateway->evictor, &gateway->reporter};
}
