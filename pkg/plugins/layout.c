/* A gang's rules about its own members: maxPerNode, and one domain of each required topology, the
 * job's and its parts'. */
#include "framework/fit.h"
#include "framework/job_info.h"
#include "plugins/plugins.h"

/* The one domain that the job, or a part of it, is in. */
struct home {
    const struct topology *topology; /* NULL without a required one */
    uint32_t domain;
    uint32_t members;
};

struct layout_record {
    GHashTable *on_node; /* node to number of members; NULL without maxPerNode */
    struct home *homes;  /* by part; the first is the job's */
};

struct plugin_state {
    GHashTable *records; /* by gang */
    const struct layout_record *prepared;
};

static bool has_layout(const struct job_info *gang)
{
    const struct job_spec *spec = gang->job->spec;
    FOR_EACH (rule, spec->sub_groups)
        if (rule->required_topology)
            return true;
    return spec->max_per_node || spec->required_topology;
}

static uint32_t members_on(const struct layout_record *record, uint32_t node)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(record->on_node, GUINT_TO_POINTER(node)));
}

static void count_at_home(struct home *home, uint32_t node, int sign)
{
    if (!home->topology || home->topology->domain_of[node] == NOWHERE)
        return;
    if (home->members == 0)
        home->domain = home->topology->domain_of[node];
    home->members += (uint32_t)sign;
}

static void count_member(struct layout_record *record, const struct job_part *part, uint32_t node,
                         int sign)
{
    if (node == NOWHERE)
        return;
    if (record->on_node)
        g_hash_table_insert(record->on_node, GUINT_TO_POINTER(node),
                            GUINT_TO_POINTER(members_on(record, node) + (uint32_t)sign));
    for (; part && part->parent; part = part->parent)
        count_at_home(&record->homes[part->index], node, sign);
    count_at_home(record->homes, node, sign);
}

static void clear_record(gpointer data)
{
    struct layout_record *record = data;
    g_clear_pointer(&record->on_node, g_hash_table_unref);
}

static struct layout_record *record_new(struct session *session, const struct job_info *gang)
{
    const struct job *job = gang->job;
    size_t count = gang->parts ? gang->parts->list.count : 1;
    struct layout_record *record = ARENA_NEW(session_arena(session), struct layout_record, 1);
    record->on_node = job->spec->max_per_node ? g_hash_table_new(NULL, NULL) : NULL;
    record->homes = ARENA_NEW(session_arena(session), struct home, count);
    for (size_t index = 0; index < count; index++) {
        atom key = index == 0 ? job->spec->required_topology
                              : gang->parts->list.items[index]->rule->required_topology;
        record->homes[index].topology = key ? session_domains(session, key) : NULL;
    }
    /* An eviction that has not been seen yet may still be refused, so its pod still counts. */
    for (enum task_state state = TASK_ACTIVE; state <= TASK_LEAVING; state++)
        FOR_EACH_IN_SET (task, job->tasks[state])
            if (!task->life->deletion_began)
                count_member(record, gang->parts ? parts_find(gang->parts, task) : NULL,
                             node_table_find(session_nodes(session), task->node), 1);
    return record;
}

static struct layout_record *record_of(struct plugin_context *self, const struct job_info *gang)
{
    if (!self->state) {
        self->state = ARENA_NEW(session_arena(self->session), struct plugin_state, 1);
        self->state->records = g_hash_table_new_full(NULL, NULL, NULL, clear_record);
    }
    struct layout_record *record = g_hash_table_lookup(self->state->records, gang);
    if (!record) {
        record = record_new(self->session, gang);
        g_hash_table_insert(self->state->records, (gpointer)gang, record);
    }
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
    if (!member->task->node && has_layout(member->gang))
        count_member(record_of(self, member->gang), member->part, member->node, sign);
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

static const char *check_home(const struct home *home, uint32_t node)
{
    if (!home->topology)
        return NULL;
    uint32_t domain = home->topology->domain_of[node];
    if (domain == NOWHERE)
        return "node(s) lacked the label of the gang's required topology";
    return home->members > 0 && domain != home->domain
               ? "node(s) were outside the gang's topology domain"
               : NULL;
}

static const char *filter(struct plugin_context *self, const struct task_info *member,
                          uint32_t node, enum view view G_GNUC_UNUSED)
{
    const struct layout_record *record = self->state->prepared;
    const char *reason = check_home(record->homes, node);
    for (const struct job_part *part = member->part; !reason && part && part->parent;
         part = part->parent)
        reason = check_home(&record->homes[part->index], node);
    if (!reason && record->on_node &&
        members_on(record, node) >= member->gang->job->spec->max_per_node)
        reason = "node(s) had the gang's maxPerNode";
    return reason;
}

static bool lacks_label(struct session *session, atom key, uint32_t node)
{
    const struct topology *topology = key ? session_domains(session, key) : NULL;
    if (!topology || topology->starts[topology->domain_count] == session_node_count(session))
        return false;
    return node == NOWHERE || topology->domain_of[node] == NOWHERE;
}

static bool confines(struct plugin_context *self, const struct task_info *member, uint32_t node)
{
    bool lacks = lacks_label(self->session, member->gang->job->spec->required_topology, node);
    for (const struct job_part *part = member->part; !lacks && part && part->parent;
         part = part->parent)
        lacks = lacks_label(self->session, part->rule->required_topology, node);
    return lacks;
}

const struct plugin layout_plugin = {
    .name = "layout",
    .ignores_other_jobs = true,
    .close = close_records,
    .moved = moved,
    .pre_filter = pre_filter,
    .filter = filter,
    .confines = confines,
};
