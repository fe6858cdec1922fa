/* The first pod of each role that has the annotations speaks for that role. */
#include "cache/pod_sets.h"

#include "base/arena.h"

static int by_role(const void *a, const void *b)
{
    return atom_compare((*(const struct task *const *)a)->role,
                        (*(const struct task *const *)b)->role);
}

static atom joined(struct arena *arena, atom list, atom more)
{
    if (!list || !more || strstr(list, more))
        return list ?: more;
    return KEEP(arena, atom_printf("%s, %s", list, more));
}

void pod_sets_apply(struct job *draft)
{
    if (draft->usage->pod_set_count == 0)
        return;
    ARENA_AUTO struct arena arena = {0};
    g_autoptr(GHashTable) roles = g_hash_table_new(NULL, NULL);
    VECTOR(const struct task *) speakers = {0};
    for (enum task_state state = TASK_PENDING; state <= TASK_ACTIVE; state++)
        FOR_EACH_IN_SET (task, draft->tasks[state])
            if (task->membership->pod_set && g_hash_table_add(roles, (gpointer)task->role))
                PUSH(&arena, speakers, task);
    SORT(speakers, by_role);

    struct job_spec spec = *draft->spec;
    VECTOR(struct sub_group) rules = {0};
    FOR_EACH_IN_VECTOR (speaker, speakers) {
        const struct task *task = *speaker;
        const struct job_spec *pod_set = task->membership->pod_set;
        spec.required_topology = spec.required_topology ?: pod_set->required_topology;
        spec.preferred_topology = spec.preferred_topology ?: pod_set->preferred_topology;
        spec.ignored = joined(&arena, spec.ignored, pod_set->ignored);
        FOR_EACH (rule, pod_set->sub_groups) {
            struct sub_group own = *rule;
            own.roles = task->role ? KEEP(&arena, atom_list_new(&task->role, 1)) : NULL;
            PUSH(&arena, rules, own);
        }
    }
    spec.sub_groups = spec.sub_groups ?: KEEP(&arena, INTERN_LIST(rules.items, rules.count));
    HAND_OVER(draft->spec, INTERN(&spec));
}
