/* A reservation withholds plain resources. This keeps off its nodes the pods that could take what
 * no column counts: a NUMA zone, an attach slot, or the holder's right to be there. */
#include "allocators/affinity/terms.h"
#include "allocators/volumes/binder.h"
#include "framework/session.h"
#include "plugins/plugins.h"

static bool repels(const struct session *session, const struct task *task, const struct task *other)
{
    FOR_EACH (term, task->shape->pod_terms)
        if (pod_term_is_required(term, true) &&
            pod_query_matches(term->query, other->namespace, other->labels,
                              session->snapshot->namespaces))
            return true;
    return false;
}

static bool competes(const struct session *session, const struct task *task,
                     const struct task *held)
{
    const struct snapshot *snapshot = session->snapshot;
    return (task->shape->pins && held->shape->pins && SET_SIZE(snapshot->numa_nodes) > 0) ||
           (task->mounts && held->mounts && mounts_compete(snapshot->storage, task, held)) ||
           repels(session, task, held);
}

static unsigned prepare(struct plugin_context *self, const struct member *member,
                        enum view view G_GNUC_UNUSED)
{
    const struct session *session = self->session;
    const struct task *task = member->task;
    if (!session->reserved || !(task->shape->pins || task->mounts || task->shape->pod_terms))
        return 0;
    FOR_EACH_IN_VECTOR (held, session->root->holder->pending)
        if (competes(session, task, held->task))
            return WILL_FILTER;
    return 0;
}

static const char *filter(struct plugin_context *self, const struct member *member G_GNUC_UNUSED,
                          uint32_t node, enum view view G_GNUC_UNUSED)
{
    return self->session->reserved[node] ? "node(s) were reserved" : NULL;
}

const struct plugin reserved_plugin = {
    .name = "reserved",
    .prepare = prepare,
    .filter = filter,
};
