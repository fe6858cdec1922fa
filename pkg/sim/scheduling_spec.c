/* Armada's scheduling configuration: its priority classes, and its limits for a round. */
#include "sim/fields.h"
#include "sim/specs.h"

#define ROUND_LIMIT "maximumResourceFractionToSchedule"
#define POOL_LIMITS "maximumResourceFractionToScheduleByPool"

static void add_class(struct scenario *scenario, atom name, int32_t priority, bool preemptible,
                      json_t *tolerations)
{
    const struct priority_class object = {
        .name = name, .value = priority, .unevictable = !preemptible};
    PUSH(&scenario->arena, scenario->classes,
         (struct sim_class){KEEP(&scenario->arena, SHARE(&object)), tolerations});
}

void scheduling_spec_default(struct scenario *scenario)
{
    for (int priority = 0; priority <= 3; priority++) {
        scenario->default_class = KEEP(&scenario->arena, atom_printf("priority-%d", priority));
        add_class(scenario, scenario->default_class, priority, priority < 3, NULL);
    }
}

/* A taint, read as a toleration, tolerates itself. Returns a new reference. */
static json_t *tolerations_for(struct reader *reader, const struct yaml_value *root,
                               const struct yaml_value *away)
{
    EXPECT_FIELDS(reader, away, "an away node type", "wellKnownNodeTypeName");
    field_require(reader, away, "wellKnownNodeTypeName");
    atom name = field_name(reader, away, "wellKnownNodeTypeName");
    const struct yaml_value *types = field(reader, root, "wellKnownNodeTypes", YAML_SEQUENCE);
    for (size_t i = 0; i < yaml_count(types); i++)
        if (field_name(reader, yaml_item(types, i), "name") == name)
            return field_taints(reader, yaml_item(types, i), "taints");
    reader_fail(reader, away, "wellKnownNodeTypeName: wellKnownNodeTypes has no \"%s\"", name);
    return NULL;
}

static void read_class(struct reader *reader, const struct yaml_value *root, atom name,
                       const struct yaml_value *class)
{
    EXPECT_FIELDS(reader, class, "a priority class", "priority", "preemptible", "awayNodeTypes");
    int32_t priority = (int32_t)field_integer(reader, class, "priority", INT32_MIN, INT32_MAX);
    json_t *tolerations = json_array();
    const struct yaml_value *aways = field(reader, class, "awayNodeTypes", YAML_SEQUENCE);
    for (size_t i = 0; !reader->error && i < yaml_count(aways); i++) {
        json_auto_t *more = tolerations_for(reader, root, yaml_item(aways, i));
        json_array_extend(tolerations, more);
    }
    add_class(reader->scenario, name, priority, field_flag(reader, class, "preemptible"),
              tolerations);
}

static void read_classes(struct reader *reader, const struct yaml_value *root,
                         const struct yaml_value *section, const char *default_key)
{
    struct scenario *scenario = reader->scenario;
    const struct yaml_value *classes = field(reader, section, "priorityClasses", YAML_MAPPING);
    for (size_t i = 0; i < yaml_count(classes); i++) {
        atom name = value_name(reader, yaml_key(classes, i), "priorityClasses");
        if (name)
            read_class(reader, root, name, yaml_item(classes, i));
    }
    atom name = field_name(reader, section, default_key);
    if (name && !scenario_find_class(scenario, name))
        reader_fail(reader, field(reader, section, default_key, YAML_SCALAR),
                    "%s: priorityClasses has no \"%s\"", default_key, name);
    scenario->default_class = name ?: scenario->default_class;
}

static void read_round_limits(struct reader *reader, const struct yaml_value *fractions, atom pool)
{
    for (size_t i = 0; i < yaml_count(fractions); i++) {
        atom resource = value_name(reader, yaml_key(fractions, i), ROUND_LIMIT);
        if (resource)
            PUSH(&reader->scenario->arena, reader->scenario->round_limits,
                 (struct round_limit){pool, resource,
                                      field_real(reader, fractions, resource, 0, 1e9)});
    }
}

static void read_root(struct reader *reader, const struct yaml_value *root)
{
    if (yaml_get(root, "tiers") || yaml_get(root, "actions") || yaml_get(root, "kind"))
        reader_fail(reader, root,
                    "this is Muster's own configuration; give it as --scheduler-conf");
    EXPECT_FIELDS(reader, root, "the file", "priorityClasses", "defaultPriorityClassName",
                  "wellKnownNodeTypes", "preemption", ROUND_LIMIT, POOL_LIMITS);
    read_classes(reader, root, root, "defaultPriorityClassName");

    /* Where older versions kept the classes. */
    const struct yaml_value *old = field(reader, root, "preemption", YAML_MAPPING);
    EXPECT_FIELDS(reader, old, "preemption", "priorityClasses", "defaultPriorityClass");
    read_classes(reader, root, old, "defaultPriorityClass");

    read_round_limits(reader, field(reader, root, ROUND_LIMIT, YAML_MAPPING), NULL);
    const struct yaml_value *pools = field(reader, root, POOL_LIMITS, YAML_MAPPING);
    for (size_t i = 0; i < yaml_count(pools); i++) {
        atom pool = value_name(reader, yaml_key(pools, i), POOL_LIMITS);
        if (pool)
            read_round_limits(reader, field(reader, pools, pool, YAML_MAPPING), pool);
    }
}

bool scheduling_spec_read(struct scenario *scenario, const char *path, GError **error)
{
    return reader_run(scenario, path, read_root, error);
}
