/* Reads the model API server's state and journal. */
#include "support/queries.h"

#include "support/notation.h"

struct pod *cluster_pod(const struct cluster *cluster, const char *name)
{
    for (size_t i = cluster->pods.count; i-- > 0;)
        if (pod_is_called(cluster->pods.items[i], name))
            return cluster->pods.items[i];
    g_error("no pod was ever called %s", name);
}

bool pod_is_active(const struct pod *pod)
{
    return !pod->removal && task_holds_room(pod->task);
}

bool pod_is_waiting(const struct pod *pod)
{
    return !pod->removal && !pod->task->node;
}

size_t cluster_count_bound(const struct cluster *cluster, const char *name, const char *node)
{
    size_t count = 0;
    cluster_pod(cluster, name);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        count += pod_is_called(*pod, name) && pod_is_active(*pod) &&
                 (!node || g_str_equal(node, (*pod)->task->node));
    return count;
}

static void append_word(GString *text, const char *word)
{
    g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", word ?: "-");
}

const char *cluster_placement(struct cluster *cluster, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cluster_pod(cluster, name);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        if (pod_is_called(*pod, name) && (pod_is_active(*pod) || pod_is_waiting(*pod)))
            append_word(text, (*pod)->task->node);
    return atom_from(&cluster->arena, text->str);
}

const char *cluster_nominations(struct cluster *cluster, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cluster_pod(cluster, name);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        if (pod_is_called(*pod, name) && pod_is_waiting(*pod))
            append_word(text, (*pod)->task->wait->reported_nomination);
    return atom_from(&cluster->arena, text->str);
}

const char *cluster_removed(struct cluster *cluster, enum removal removal)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        if ((*pod)->removal == removal)
            append_word(text, (*pod)->task->name);
    return atom_from(&cluster->arena, text->str);
}

static bool is_about(const struct cluster *cluster, const struct event *event, const char *name)
{
    if (!event->task)
        return !name || g_str_equal(name, event->group   ? event->group->name
                                          : event->queue ? event->queue->name
                                                         : event->node->name);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        if ((*pod)->task->uid == event->task->uid)
            return pod_is_called(*pod, name);
    return false;
}

const char *cluster_events(struct cluster *cluster, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_IN_VECTOR (event, cluster->events)
        if (is_about(cluster, *event, name))
            g_string_append_printf(text, "%s: %s\n", (*event)->reason, (*event)->note);
    return atom_from(&cluster->arena, text->str);
}

const struct group_status *cluster_group_status(const struct cluster *cluster, const char *name)
{
    const struct change *known = cluster_find(cluster, KIND_GROUP, name);
    ASSERT(known);
    return known->group->status;
}

const struct queue_status *cluster_queue_status(const struct cluster *cluster, const char *name)
{
    const struct change *known = cluster_find(cluster, KIND_QUEUE, name);
    ASSERT(known);
    return known->queue->status;
}

size_t cluster_count_writes(const struct cluster *cluster, enum verb verb)
{
    size_t count = 0;
    FOR_EACH_IN_VECTOR (entry, cluster->journal)
        count += entry->verb == verb;
    return count;
}

const char *cluster_history(struct cluster *cluster)
{
    static const char *const verbs[VERB_COUNT] = {
        "bind",    "bind claim",        "evict",        "try to evict",       "mark",
        "delete",  "find the owner of", "suspend",      "reset the start of", "resume",
        "report",  "nominate",          "report grant", "report group",       "report queue",
        "event on"};
    static const char *const outcomes[] = {"", " (stale)", " (refused)"};
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_IN_VECTOR (entry, cluster->journal)
        g_string_append_printf(text, "%9.3f %s %s%s %s\n",
                               (double)(entry->at - CLUSTER_EPOCH) / SECOND, verbs[entry->verb],
                               entry->subject, outcomes[entry->outcome], entry->detail ?: "");
    return atom_from(&cluster->arena, text->str);
}
