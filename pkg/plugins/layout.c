/* A gang's rules about its own members: maxPerNode, and one domain of its required topology. */
#include "framework/job_info.h"
#include "plugins/plugins.h"

struct layout_record {
    GHashTable *on_node;             /* node to number of members; NULL without maxPerNode */
    const struct topology *topology; /* NULL without a required one */
    uint32_t domain;                 /* of the members that are in one */
    uint32_t in_domain;
};

struct plugin_state {
    GHashTable *records; /* by gang */
    const struct layout_record *prepared;
};

static bool has_layout(const struct job_info *gang)
{
    return gang->job->spec->max_per_node || gang->job->spec->required_topology;
}

static uint32_t members_on(const struct layout_record *record, uint32_t node)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(record->on_node, GUINT_TO_POINTER(node)));
}

static void count_member(struct layout_record *record, uint32_t node, int sign)
{
    if (node == NOWHERE)
        return;
    if (record->on_node)
        g_hash_table_insert(record->on_node, GUINT_TO_POINTER(node),
                            GUINT_TO_POINTER(members_on(record, node) + (uint32_t)sign));
    if (!record->topology || record->topology->domain_of[node] == NOWHERE)
        return;
    if (record->in_domain == 0)
        record->domain = record->topology->domain_of[node];
    record->in_domain += (uint32_t)sign;
}

static void clear_record(gpointer data)
{
    struct layout_record *record = data;
    g_clear_pointer(&record->on_node, g_hash_table_unref);
}

static struct layout_record *record_of(struct plugin_context *self, const struct job_info *gang)
{
    struct session *session = self->session;
    if (!self->state) {
        self->state = ARENA_NEW(session_arena(session), struct plugin_state, 1);
        self->state->records = g_hash_table_new_full(NULL, NULL, NULL, clear_record);
    }
    struct layout_record *record = g_hash_table_lookup(self->state->records, gang);
    if (record)
        return record;

    const struct job_spec *spec = gang->job->spec;
    record = ARENA_NEW(session_arena(session), struct layout_record, 1);
    if (spec->max_per_node)
        record->on_node = g_hash_table_new(NULL, NULL);
    if (spec->required_topology)
        record->topology = state_topology(session_state(session), spec->required_topology);
    FOR_EACH_IN_SET (task, gang->job->tasks[TASK_ACTIVE])
        count_member(record, node_table_find(session_nodes(session), task->node), 1);
    /* An eviction that has not been seen yet may still be refused, so its pod still counts. */
    FOR_EACH_IN_SET (task, gang->job->tasks[TASK_LEAVING])
        if (!task->deletion_began)
            count_member(record, node_table_find(session_nodes(session), task->node), 1);
    g_hash_table_insert(self->state->records, (gpointer)gang, record);
    return record;
}

static void close_records(struct plugin_context *self)
{
    if (self->state)
        g_hash_table_unref(self->state->records);
}

/* A gang that loses a running member gets no more turns, so only pending ones are followed. */
static void moved(struct plugin_context *self, const struct task_info *member, int sign)
{
    if (has_layout(member->gang) && !member->task->node)
        count_member(record_of(self, member->gang), member->node, sign);
}

static unsigned pre_filter(struct plugin_context *self, const struct task_info *member,
                           enum view view G_GNUC_UNUSED)
{
    if (!has_layout(member->gang))
        return 0;
    const struct layout_record *record = record_of(self, member->gang);
    self->state->prepared = record;
    return WILL_FILTER;
}

static const char *filter(struct plugin_context *self, const struct task_info *member,
                          uint32_t node, enum view view G_GNUC_UNUSED)
{
    const struct layout_record *record = self->state->prepared;
    if (record->topology) {
        uint32_t domain = record->topology->domain_of[node];
        if (domain == NOWHERE)
            return "node(s) lacked the label of the gang's required topology";
        if (record->in_domain > 0 && domain != record->domain)
            return "node(s) were outside the gang's topology domain";
    }
    if (record->on_node && members_on(record, node) >= member->gang->job->spec->max_per_node)
        return "node(s) had the gang's maxPerNode";
    return NULL;
}

static bool confines(struct plugin_context *self, const struct task_info *member, uint32_t node)
{
    atom key = member->gang->job->spec->required_topology;
    const struct topology *topology =
        key ? state_topology(session_state(self->session), key) : NULL;
    if (!topology || topology->starts[topology->domain_count] == session_node_count(self->session))
        return false;
    return node == NOWHERE || topology->domain_of[node] == NOWHERE;
}

const struct plugin layout_plugin = {
    .name = "layout",
    .close = close_records,
    .moved = moved,
    .pre_filter = pre_filter,
    .filter = filter,
    .confines = confines,
};
