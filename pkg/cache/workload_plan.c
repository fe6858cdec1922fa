/* Counts each role's pods, shares the minimum out among the roles, and writes that as a spec. */
#include "cache/workload_plan.h"

/* An appendix knows too little of its job to speak for it. */
static const struct task *find_speaker(const struct job *job)
{
    const struct task *task = job_representative(job);
    if (!task || !task->ties->workload || !task->ties->workload->is_appendix)
        return task && task->ties->workload ? task : NULL;
    for (enum task_state state = TASK_GONE; state-- > 0;)
        FOR_EACH_IN_SET (other, job->tasks[state])
            if (other->ties->workload && !other->ties->workload->is_appendix &&
                state <= TASK_ACTIVE)
                return other;
    return NULL;
}

struct role_plan *workload_plan_role(const struct workload_plan *plan, const struct task *task)
{
    const struct task *speaker = plan->speaker;
    size_t first = task->ties->workload == speaker->ties->workload
                       ? 0
                       : list_length(speaker->ties->workload->roles);
    bool is_known = task->ties->workload == speaker->ties->workload ||
                    task->ties->workload == speaker->ties->top_workload;
    size_t index = first + task->ties->workload_role - 1;
    return is_known && task->ties->workload_role && index < plan->roles.count
               ? &plan->roles.items[index]
               : NULL;
}

static void count_pods(const struct workload_plan *plan, const struct job *job)
{
    for (enum task_state state = 0; state < TASK_GONE; state++)
        FOR_EACH_IN_SET (task, job->tasks[state]) {
            struct role_plan *role = task->is_placeholder ? NULL : workload_plan_role(plan, task);
            if (!role)
                continue;
            role->first = role->first ?: state <= TASK_ACTIVE ? task : NULL;
            role->bound += state == TASK_ACTIVE;
            role->succeeded += state == TASK_SUCCEEDED;
            role->others += state == TASK_LEAVING || state == TASK_FAILED;
        }
}

static bool has_pods(const struct role_plan *role)
{
    return role->first || role->succeeded > 0 || role->others > 0;
}

/* Templates may name different PodGroups. If none names the job's, something has added the name to
 * the pods: the operator to all, and anything else to who knows which. */
static void mark_elsewhere(const struct workload_plan *plan, const struct job *job)
{
    const struct group *group = job->group;
    bool is_named = !group;
    FOR_EACH_IN_VECTOR (each, plan->roles)
        is_named |= each->role->group == job->id;
    bool is_for_all = group && (group->is_generated ||
                                plan->speaker->ties->workload->membership->key == job->id ||
                                plan->speaker->ties->top_workload->membership->key == job->id);
    FOR_EACH_IN_VECTOR (each, plan->roles) {
        const struct workload_role *role = each->role;
        bool is_here = is_named ? role->group == (group ? job->id : NULL)
                                : !role->group && (is_for_all || role->followers);
        each->is_elsewhere =
            !has_pods(each) &&
            (!is_here || (role->needs_own_group && !(group && group->is_generated)));
    }
}

static bool grant_has_role(const struct grant *grant, atom name)
{
    FOR_EACH (role, grant->roles)
        if (role->role == name)
            return true;
    return false;
}

/* Once all have ended, the stages that have had pods stand for the job. */
static void mark_stages(const struct workload_plan *plan, struct job *draft)
{
    const struct task *speaker = plan->speaker;
    const struct grant *grant = task_state(speaker) == TASK_ACTIVE ? speaker->life->grant : NULL;
    bool has_ended = task_state(speaker) > TASK_ACTIVE;
    FOR_EACH_IN_VECTOR (each, plan->roles) {
        bool is_live = false;
        bool has_begun = false;
        bool is_granted = !grant || each->role->stage == 0;
        FOR_EACH_IN_VECTOR (other, plan->roles)
            if (other->role->stage == each->role->stage) {
                is_live |= other->first != NULL;
                has_begun |=
                    has_pods(other) ||
                    (other->role->name && job_role_member_count(draft, other->role->name) > 0);
                is_granted = is_granted || grant_has_role(grant, other->role->name);
            }
        bool counts = !each->is_elsewhere && (has_ended ? has_begun : is_live);
        each->is_due = counts && is_granted;
        each->is_latecomer = counts && !is_granted;
        draft->has_later_stage |= !each->is_elsewhere && !has_begun && each->role->stage != 0;
    }
}

/* What users have declared. An operator's own PodGroup only counts pods, which the plan does
 * better. */
static struct job_spec declared_spec(struct workload_plan *plan, const struct job *job)
{
    struct job_spec own = job->group ? *job->group->spec : (struct job_spec){0};
    if (job->group && job->group->is_generated) {
        own.min_member = 0;
        own.roles = NULL;
        own.min_resources = NULL;
    }
    const struct job_spec *spec =
        KEEP(&plan->arena, job_spec_inherit(&own, plan->speaker->membership->spec));
    FOR_EACH_IN_VECTOR (each, plan->roles)
        if (each->first && each->first->membership->spec != plan->speaker->membership->spec)
            spec = KEEP(&plan->arena, job_spec_inherit(spec, each->first->membership->spec));
    return *spec;
}

/* Sharing the minimum out. */

struct sharing {
    int64_t wanted;  /* without the appendix */
    int64_t natural; /* what the roles that are due would have by themselves */
    bool is_staged;
    bool binds_roles;
};

static struct sharing measure(const struct workload_plan *plan, const struct job_spec *spec)
{
    struct sharing sharing = {0};
    int64_t all = 0;
    FOR_EACH_IN_VECTOR (each, plan->roles) {
        all += each->is_elsewhere || each->is_in_appendix ? 0 : each->role->minimum;
        sharing.natural += each->is_due && !each->is_in_appendix ? each->role->minimum : 0;
        sharing.is_staged |= !each->is_elsewhere && (each->role->stage || each->role->followers);
    }
    int64_t declared = spec->min_member;
    if (!declared && spec->roles)
        declared = 1;
    declared = declared ?: plan->speaker->membership->workload->size ?: plan->speaker->ties->workload->minimum ?: all;
    /* It may count pods of other stages, or even of other workloads. */
    sharing.wanted =
        declared > all ? declared - all + sharing.natural : MIN(declared, sharing.natural);
    sharing.binds_roles = sharing.is_staged || sharing.wanted >= sharing.natural;
    return sharing;
}

static uint32_t declared_for(const struct job_spec *spec, atom name)
{
    FOR_EACH (role, spec->roles)
        if (role->role == name)
            return (uint32_t)role->count;
    return 0;
}

/* Leaders go first, then the pods that exist from the start, of which one is always needed. */
static void share_out(const struct workload_plan *plan, const struct job_spec *spec,
                      struct sharing sharing)
{
    int64_t left = sharing.wanted;
    bool has_first = false;
    FOR_EACH_IN_VECTOR (each, plan->roles) {
        const struct workload_role *role = each->role;
        if (each->is_latecomer || (each->is_due && (role->is_leader || each->is_in_appendix)))
            each->minimum = role->minimum;
        else if (each->is_due && sharing.binds_roles)
            each->minimum = MIN(role->minimum,
                                declared_for(spec, role->name) ?: !has_first && !role->followers);
        has_first |= each->is_due && each->minimum > 0 && !role->followers;
        left -= each->is_due && !each->is_in_appendix ? each->minimum : 0;
    }
    for (int follows = 0; follows <= 1 && sharing.binds_roles; follows++)
        FOR_EACH_IN_VECTOR (each, plan->roles) {
            if (!each->is_due || (each->role->followers != NULL) != follows)
                continue;
            int64_t more = CLAMP(left, 0, each->role->minimum - each->minimum);
            each->minimum += (uint32_t)more;
            left -= more;
        }
}

/* Writing the spec. */

static int by_role(const void *a, const void *b)
{
    return atom_compare(((const struct role_minimum *)a)->role,
                        ((const struct role_minimum *)b)->role);
}

/* Whether a declared role is the workload's, and in no stage that is due. */
static bool is_put_off(const struct workload_plan *plan, atom name)
{
    bool is_known = false;
    FOR_EACH_IN_VECTOR (each, plan->roles) {
        if (each->role->name == name && (each->is_due || each->is_elsewhere))
            return false;
        is_known |= each->role->name == name;
    }
    return is_known;
}

static const struct role_minimum *role_minimums(struct workload_plan *plan,
                                                const struct job_spec *spec)
{
    VECTOR(struct role_minimum) all = {0};
    FOR_EACH (role, spec->roles)
        if (!is_put_off(plan, role->role))
            PUSH(&plan->arena, all, *role);
    FOR_EACH_IN_VECTOR (each, plan->roles)
        if (each->is_due && each->role->name && each->minimum > 0 &&
            !declared_for(spec, each->role->name))
            PUSH(&plan->arena, all,
                 (struct role_minimum){.role = each->role->name, .count = each->minimum});
    SORT(all, by_role);
    size_t count = 0;
    FOR_EACH_IN_VECTOR (role, all)
        if (count > 0 && all.items[count - 1].role == role->role)
            all.items[count - 1].count += role->count;
        else
            all.items[count++] = *role;
    return KEEP(&plan->arena, INTERN_LIST(all.items, count));
}

/* Its minimum is 0 unless the role is the first of such a stage. */
static struct sub_group latecomers_rule(struct workload_plan *plan, const struct role_plan *first)
{
    VECTOR(atom) names = {0};
    int64_t minimum = 0;
    FOR_EACH_IN_VECTOR (each, plan->roles) {
        if (!each->is_latecomer || each->role->stage != first->role->stage)
            continue;
        if (each < first)
            return (struct sub_group){0};
        PUSH(&plan->arena, names, each->role->name);
        minimum += each->minimum;
    }
    return (struct sub_group){.roles = KEEP(&plan->arena, atom_list_new(names.items, names.count)),
                              .minimum = (uint32_t)MIN(minimum, INT32_MAX)};
}

static const struct sub_group *part_rules(struct workload_plan *plan, const struct job_spec *spec,
                                          bool is_whole)
{
    VECTOR(struct sub_group) rules = {0};
    FOR_EACH_IN_VECTOR (each, plan->roles) {
        struct sub_group rule =
            each->is_latecomer ? latecomers_rule(plan, each) : (struct sub_group){0};
        if (rule.minimum > 0)
            PUSH(&plan->arena, rules, rule);
    }
    FOR_EACH (rule, spec->sub_groups)
        PUSH(&plan->arena, rules, *rule);
    FOR_EACH_IN_VECTOR (each, plan->roles)
        FOR_EACH (rule, !spec->sub_groups && (each->is_due || each->is_latecomer)
                            ? each->role->sub_groups
                            : NULL)
            if (is_whole || !rule->is_required)
                PUSH(&plan->arena, rules, *rule);
    /* A leader without a role can have no minimum by role. */
    FOR_EACH_IN_VECTOR (each, plan->roles)
        if (!is_whole && each->is_due && each->role->is_leader && !each->role->name)
            PUSH(&plan->arena, rules,
                 (struct sub_group){.selector = each->role->selector, .is_required = true});
    return KEEP(&plan->arena, INTERN_LIST(rules.items, rules.count));
}

static void write_spec(struct workload_plan *plan, struct job *draft)
{
    struct job_spec spec = declared_spec(plan, draft);
    struct sharing sharing = measure(plan, &spec);
    share_out(plan, &spec, sharing);
    int64_t shared = 0;
    int64_t appended = 0;
    FOR_EACH_IN_VECTOR (each, plan->roles)
        *(each->is_in_appendix ? &appended : &shared) += each->is_due ? each->minimum : 0;
    spec.min_member = (uint32_t)MIN(MAX(sharing.wanted, shared) + appended, INT32_MAX);
    /* An operator's minResources is right if it has counted the same pods, and all are there. */
    const struct job_spec *given = draft->group ? draft->group->spec : NULL;
    if (given && given->min_member == spec.min_member && !sharing.is_staged)
        spec.min_resources = spec.min_resources ?: given->min_resources;
    spec.sub_groups = part_rules(plan, &spec, sharing.wanted >= sharing.natural);
    spec.roles = role_minimums(plan, &spec);
    spec.required_topology =
        spec.required_topology ?: plan->speaker->ties->workload->required_topology;
    HAND_OVER(draft->spec, INTERN(&spec));
}

static enum workload_outcome outcome_of(const struct workload_plan *plan)
{
    FOR_EACH_IN_VECTOR (each, plan->roles)
        if (each->role->ends_job && each->succeeded > 0 && !each->first)
            return WORKLOAD_SUCCEEDED;
    return plan->speaker->ties->top_workload->outcome ?: plan->speaker->ties->workload->outcome;
}

static void take_identity(const struct task *speaker, struct job *draft)
{
    const struct workload *top = speaker->ties->top_workload;
    atom suffix = speaker->membership->workload->gang_suffix;
    ASSIGN(EDIT(draft->history)->owner_kind, top->kind);
    HAND_OVER(draft->name, suffix ? atom_printf("%s-%s", top->name, suffix) : REF(top->name));
    draft->is_controlled = !draft->group;
    EDIT(draft->history)->restarted_at = draft->group ? draft->group->created : draft->history->restarted_at ?: speaker->created;
    draft->created = MIN(draft->created, top->created ?: NEVER);
}

static void list_roles(struct workload_plan *plan)
{
    const struct task *speaker = plan->speaker;
    FOR_EACH (role, speaker->ties->workload->roles)
        PUSH(&plan->arena, plan->roles, (struct role_plan){.role = role});
    FOR_EACH (role,
              speaker->ties->top_workload->is_appendix ? speaker->ties->top_workload->roles : NULL)
        PUSH(&plan->arena, plan->roles, (struct role_plan){.role = role, .is_in_appendix = true});
}

void workload_plan_apply(struct workload_plan *plan, struct job *draft)
{
    /* Kubernetes' own groups are made for a Job each, and say all that there is to say. */
    bool applies = !job_lacks_group(draft) && !(draft->group && draft->group->is_native);
    plan->speaker = applies ? find_speaker(draft) : NULL;
    plan->roles.count = 0;
    draft->has_later_stage = draft->is_left_over = false;
    draft->outcome = WORKLOAD_UNFINISHED;
    if (!plan->speaker) {
        HAND_OVER(EDIT(draft->history)->owner_kind, NULL);
        return;
    }
    list_roles(plan);
    count_pods(plan, draft);
    mark_elsewhere(plan, draft);
    mark_stages(plan, draft);
    write_spec(plan, draft);
    take_identity(plan->speaker, draft);
    draft->outcome = outcome_of(plan);
    draft->is_left_over = draft->outcome != WORKLOAD_UNFINISHED && job_bound_count(draft) > 0 &&
                          job_count(draft, TASK_PENDING) == 0;
}
