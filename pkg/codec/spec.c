/* Which setting goes into which field of the model, and the few rules that a table cannot state. */
#include "codec/spec.h"

static void refuse(struct declaration *declaration, enum setting setting)
{
    declaration_fault(declaration,
                      reason_printf(REASON_UNSUPPORTED, "%s", declaration->given[setting].source));
}

/* A wish may be ignored, but not a demand. */
static void check_volcano_constraints(struct declaration *declaration)
{
    json_t *network = declaration->given[SETTING_NETWORK_TOPOLOGY].value;
    if (text_is(AT(network, "mode"), "soft"))
        declaration_ignore(declaration, SETTING_NETWORK_TOPOLOGY);
    else if (!is_blank(network))
        refuse(declaration, SETTING_NETWORK_TOPOLOGY);
    if (!is_blank(declaration->given[SETTING_SUBGROUPS].value))
        refuse(declaration, SETTING_SUBGROUPS);
}

static int64_t sum_of_roles(const struct role_minimum *roles)
{
    int64_t sum = 0;
    FOR_EACH (role, roles)
        sum += role->count;
    return sum;
}

struct job_spec job_spec_of(struct declaration *declaration, enum dialect dialect)
{
    struct job_spec spec = {0};
    spec.min_member = declared_count(declaration, SETTING_MIN_MEMBER);
    spec.roles = declared_roles(declaration, SETTING_MIN_TASK_MEMBER);
    spec.min_resources = declared_demand(declaration, SETTING_MIN_RESOURCES);
    spec.queue = declared_name(declaration, SETTING_QUEUE);
    spec.priority_class = declared_name(declaration, SETTING_PRIORITY_CLASS);
    spec.queue_priority = declared_integer(declaration, SETTING_QUEUE_PRIORITY);
    spec.queue_ttl = declared_duration(declaration, SETTING_QUEUE_TTL);
    spec.max_attempts = declared_count(declaration, SETTING_MAX_ATTEMPTS);
    spec.repair_timeout = declared_duration(declaration, SETTING_REPAIR_TIMEOUT);
    spec.max_runtime = declared_duration(declaration, SETTING_MAX_RUNTIME);
    spec.max_per_node = declared_count(declaration, SETTING_MAX_PER_NODE);
    spec.required_topology = declared_name(declaration, SETTING_REQUIRED_TOPOLOGY);
    spec.preferred_topology = declared_name(declaration, SETTING_PREFERRED_TOPOLOGY);
    spec.cancel = declared_flag(declaration, SETTING_CANCEL, false);
    spec.cancelled_with_set = text_is(declaration->given[SETTING_CANCELLED_BY].value, "job-set");
    spec.job_set = declared_name(declaration, SETTING_JOB_SET);
    spec.opts_out = !declared_flag(declaration, SETTING_PREEMPTABLE, true);

    if (dialects[dialect].roles_within_minimum && sum_of_roles(spec.roles) > spec.min_member) {
        spec.roles = NULL;
        declaration_ignore(declaration, SETTING_MIN_TASK_MEMBER);
    }
    check_volcano_constraints(declaration);
    spec.ignored = declaration_ignored(declaration);
    return spec;
}

struct queue_spec queue_spec_of(struct declaration *declaration, enum dialect dialect)
{
    struct queue_spec spec = {0};
    uint32_t weight = declared_count(declaration, SETTING_WEIGHT);
    spec.weight = CLAMP(weight, 1, QUEUE_MAX_WEIGHT);
    spec.parent = declared_name(declaration, SETTING_PARENT);
    if (g_strcmp0(spec.parent, dialects[dialect].root_queue) == 0)
        spec.parent = NULL;
    /* Volcano lends a queue's `deserved` out and takes it back, as we do a guarantee. */
    const struct amount *guarantee = declared_demand(declaration, SETTING_GUARANTEE);
    const struct amount *deserved = declared_demand(declaration, SETTING_DESERVED);
    spec.guarantee = KEEP(declaration->arena, resources_most(guarantee, deserved));
    spec.capability = declared_limit(declaration, SETTING_CAPABILITY);
    spec.reclaimable = declared_flag(declaration, SETTING_RECLAIMABLE, true);
    spec.min_runtime = declared_duration(declaration, SETTING_MIN_RUNTIME);
    spec.namespaces = declared_names(declaration, SETTING_NAMESPACES);
    spec.restricted = declaration->given[SETTING_NAMESPACES].value != NULL;
    spec.problem = declaration->problem;
    spec.ignored = declaration_ignored(declaration);
    return spec;
}
