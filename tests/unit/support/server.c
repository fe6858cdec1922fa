/* The model API server's store, its watches and its agenda. */
#include "support/server.h"

#include <inttypes.h>

/* A change that holds its references. */
struct news {
    struct change change;
    millis due;
};

/* Every member of a change's union is a shared value, so any one stands for the rest. */
static const void *object_of(const struct change *change)
{
    return change->task;
}

static struct news *news_new(const struct change *change, millis due)
{
    shared_ref(change->namespace);
    shared_ref(change->name);
    shared_ref(change->uid);
    shared_ref(object_of(change));
    return g_memdup2(&(struct news){*change, due}, sizeof(struct news));
}

static void news_free(gpointer data)
{
    struct news *news = data;
    shared_unref(news->change.namespace);
    shared_unref(news->change.name);
    shared_unref(news->change.uid);
    shared_unref(object_of(&news->change));
    g_free(news);
}

static void watch_free(gpointer watch)
{
    g_queue_free_full(watch, news_free);
}

static int by_kind_and_name(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const struct change *left = a;
    const struct change *right = b;
    return COMPARE(left->kind, right->kind) ?: g_strcmp0(left->name, right->name);
}

static int by_number(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return COMPARE(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

static int by_time(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const struct appointment *left = a;
    const struct appointment *right = b;
    return COMPARE(left->at, right->at) ?: COMPARE(left->serial, right->serial);
}

struct server *server_new(void)
{
    struct server *server = g_new0(struct server, 1);
    server->objects = g_tree_new_full(by_kind_and_name, NULL, news_free, NULL);
    server->pods_by_uid = g_hash_table_new(NULL, NULL);
    server->batch_jobs = g_hash_table_new(NULL, NULL);
    server->family_sizes = g_hash_table_new(NULL, NULL);
    server->event_keys = g_hash_table_new(NULL, NULL);
    server->watches = g_tree_new_full(by_number, NULL, NULL, watch_free);
    server->agenda = g_sequence_new(g_free);
    return server;
}

void server_free(struct server *server)
{
    g_tree_unref(server->objects);
    g_hash_table_unref(server->pods_by_uid);
    g_hash_table_unref(server->batch_jobs);
    g_hash_table_unref(server->family_sizes);
    g_hash_table_unref(server->event_keys);
    g_tree_unref(server->watches);
    g_sequence_free(server->agenda);
    g_free(server);
}

atom server_new_uid(struct cluster *cluster)
{
    uint64_t serial = ++cluster->server->serial;
    return KEEP(&cluster->arena, atom_printf("uid-%08" PRIu64, serial));
}

atom server_new_version(struct cluster *cluster)
{
    uint64_t serial = ++cluster->server->serial;
    return KEEP(&cluster->arena, atom_printf("%" PRIu64, serial));
}

bool server_chance(struct cluster *cluster, int thousandths)
{
    GRand *dice = cluster->faults.dice;
    return dice && g_rand_int_range(dice, 0, 1000) < thousandths;
}

millis server_delay(struct cluster *cluster)
{
    /* Mostly none, so that there are races within one instant too. */
    if (!server_chance(cluster, 300))
        return 0;
    return g_rand_int_range(cluster->faults.dice, 0, (int32_t)cluster->faults.longest_delay + 1);
}

/* The agenda. */

void server_schedule(struct cluster *cluster, struct appointment appointment)
{
    appointment.serial = ++cluster->server->serial;
    g_sequence_insert_sorted(cluster->server->agenda, g_memdup2(&appointment, sizeof appointment),
                             by_time, NULL);
}

millis server_next_appointment(const struct cluster *cluster)
{
    GSequenceIter *first = g_sequence_get_begin_iter(cluster->server->agenda);
    return g_sequence_iter_is_end(first) ? NEVER
                                         : ((const struct appointment *)g_sequence_get(first))->at;
}

void server_keep_appointment(struct cluster *cluster)
{
    GSequenceIter *first = g_sequence_get_begin_iter(cluster->server->agenda);
    struct appointment appointment = *(const struct appointment *)g_sequence_get(first);
    g_sequence_remove(first);
    appointment.keep(cluster, &appointment);
}

/* Watches. */

void server_announce(struct cluster *cluster, const struct change *change)
{
    if (!cluster->cache)
        return;
    GQueue *watch = g_tree_lookup(cluster->server->watches, GINT_TO_POINTER(change->kind));
    if (!watch) {
        watch = g_queue_new();
        g_tree_insert(cluster->server->watches, GINT_TO_POINTER(change->kind), watch);
    }
    g_queue_push_tail(watch, news_new(change, cluster->now + server_delay(cluster)));
}

static millis next_news_on(const struct cluster *cluster, GQueue *watch)
{
    const struct news *news = g_queue_peek_head(watch);
    return news && !(cluster->owners_paused && news->change.kind == KIND_OWNER) ? news->due : NEVER;
}

millis server_next_news(const struct cluster *cluster)
{
    millis due = NEVER;
    for (GTreeNode *at = g_tree_node_first(cluster->server->watches); at; at = g_tree_node_next(at))
        due = MIN(due, next_news_on(cluster, g_tree_node_value(at)));
    return cluster->watches_paused ? NEVER : due;
}

static void add_to_batch(struct batch *batch, const struct change *change)
{
    KEEP(&batch->arena, REF(change->namespace));
    KEEP(&batch->arena, REF(change->name));
    KEEP(&batch->arena, REF(change->uid));
    KEEP(&batch->arena, shared_ref(object_of(change)));
    PUSH(&batch->arena, batch->changes, *change);
}

void server_take_news(struct cluster *cluster, struct batch *batch)
{
    for (GTreeNode *at = g_tree_node_first(cluster->server->watches); at;
         at = g_tree_node_next(at)) {
        GQueue *watch = g_tree_node_value(at);
        while (next_news_on(cluster, watch) <= cluster->now && !server_chance(cluster, 300)) {
            struct news *news = g_queue_pop_head(watch);
            add_to_batch(batch, &news->change);
            news_free(news);
        }
    }
}

void server_list(struct cluster *cluster, struct batch *batch)
{
    g_tree_remove_all(cluster->server->watches);
    FOR_EACH_IN_VECTOR (pod, cluster->pods) {
        struct change change = pods_change(*pod);
        if (!(*pod)->gone)
            add_to_batch(batch, &change);
    }
    for (GTreeNode *at = g_tree_node_first(cluster->server->objects); at; at = g_tree_node_next(at))
        add_to_batch(batch, g_tree_node_value(at));
}

/* The store. */

void cluster_apply(struct cluster *cluster, const struct change *change)
{
    ASSERT(change->kind != KIND_POD);
    struct news *news = news_new(change, cluster->now);
    server_announce(cluster, change);
    g_tree_replace(cluster->server->objects, news, &news->change);
    if (!object_of(&news->change))
        g_tree_remove(cluster->server->objects, news);
}

const struct change *cluster_find(const struct cluster *cluster, enum object_kind kind,
                                  const char *name)
{
    return g_tree_lookup(cluster->server->objects, &(struct change){.kind = kind, .name = name});
}

void cluster_delete(struct cluster *cluster, enum object_kind kind, const char *name)
{
    const struct change *known = cluster_find(cluster, kind, name);
    ASSERT(known);
    struct change deletion = *known;
    deletion.task = NULL;
    cluster_apply(cluster, &deletion);
}
