/* Counts each chosen member as pipelined for a moment, so that the parts say what they still lack.
 */
#include "scheduler/placement/part_choice.h"

struct chooser {
    struct arena *arena;
    struct job_info *gang;
    struct task_list *members;
    bool *is_chosen; /* by pending member */
};

enum preference {
    PREFER_BEGUN,
    PREFER_NOMINATED,
    PREFER_PLAIN,
    PREFER_PASSED_OVER,
    PREFERENCE_COUNT,
};

static void count(const struct task_info *member, int sign)
{
    part_add(member->part, PARTS_PIPELINED, sign);
    sub_job_add(member->sub_job, sign, false);
}

static enum preference preference_of(const struct task_info *member)
{
    if (gang_part_info(member->gang, member->part)->is_passed_over)
        return PREFER_PASSED_OVER;
    if (member->part->parent && member->part->counts[PARTS_PIPELINED].all > 0 &&
        !part_is_ready(member->part, PARTS_PIPELINED))
        return PREFER_BEGUN;
    return member->task->wait->nomination ? PREFER_NOMINATED : PREFER_PLAIN;
}

typedef bool wish(const struct job_part *top, const struct task_info *member);

static bool wants_role(const struct job_part *top G_GNUC_UNUSED, const struct task_info *member)
{
    return member->sub_job->parent && sub_job_deficit(member->sub_job) > 0;
}

static bool wants_child(const struct job_part *top, const struct task_info *member)
{
    const struct job_part *child = member->part;
    while (child && child->parent != top)
        child = child->parent;
    return child && top->counts[PARTS_PIPELINED].children < top->min_children &&
           !part_is_ready(child, PARTS_PIPELINED);
}

static bool wants_pod(const struct job_part *top, const struct task_info *member G_GNUC_UNUSED)
{
    return top->counts[PARTS_PIPELINED].pods < top->minimum;
}

static void complete(struct chooser *chooser, const struct job_part *part);

/* Completes its parts below `top`. */
static void choose(struct chooser *chooser, struct task_info *member, const struct job_part *top)
{
    chooser->is_chosen[member - chooser->gang->pending.items] = true;
    PUSH(chooser->arena, *chooser->members, member);
    count(member, 1);
    for (const struct job_part *part = member->part; part != top; part = part->parent)
        complete(chooser, part);
}

static void choose_while(struct chooser *chooser, const struct job_part *top, wish *wants)
{
    for (enum preference preference = 0; preference < PREFERENCE_COUNT; preference++)
        FOR_EACH_IN_VECTOR (entry, gang_part_info(chooser->gang, top)->members) {
            struct task_info *member = *entry;
            if (member->status == STATUS_PENDING &&
                !chooser->is_chosen[member - chooser->gang->pending.items] && wants(top, member) &&
                preference_of(member) <= preference && !part_incomplete(member->part))
                choose(chooser, member, top);
        }
}

static void complete(struct chooser *chooser, const struct job_part *part)
{
    if (part_is_ready(part, PARTS_PIPELINED))
        return;
    if (part->min_children > 0)
        choose_while(chooser, part, wants_child);
    choose_while(chooser, part, wants_pod);
}

static void uncount(const struct chooser *chooser)
{
    FOR_EACH_IN_VECTOR (member, *chooser->members)
        count(*member, -1);
}

/* Leaves them uncounted if so. */
static bool can_do_without(const struct job_info *gang, struct task_info *const *members,
                           size_t length)
{
    for (size_t i = 0; i < length; i++)
        count(members[i], -1);
    bool can = gang_deficit(gang) == 0;
    for (const struct job_part *part = members[0]->part; part->parent; part = part->parent)
        can &= part_is_ready(part, PARTS_PIPELINED) || part->counts[PARTS_PIPELINED].all == 0;
    for (size_t i = 0; !can && i < length; i++)
        count(members[i], 1);
    return can;
}

/* A large part may have made a small one needless that was chosen before it. */
static void drop_needless(const struct chooser *chooser)
{
    struct task_list *list = chooser->members;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        const struct job_part *part = list->items[end++]->part;
        while (part->parent && end < list->count && list->items[end]->part == part)
            end++;
        if (can_do_without(chooser->gang, list->items + first, end - first))
            continue;
        memmove(list->items + kept, list->items + first, (end - first) * sizeof *list->items);
        kept += end - first;
    }
    list->count = kept;
}

void choose_minimum_parts(struct arena *arena, struct job_info *gang, struct task_list *members)
{
    g_autofree bool *is_chosen = g_new0(bool, gang->pending.count);
    struct chooser chooser = {arena, gang, members, is_chosen};
    FOR_EACH_IN_VECTOR (required, gang->parts->list)
        if ((*required)->parent && (*required)->rule->is_required)
            for (const struct job_part *part = *required; part->parent; part = part->parent)
                complete(&chooser, part);
    choose_while(&chooser, gang_root_part(gang), wants_role);
    complete(&chooser, gang_root_part(gang));
    drop_needless(&chooser);
    uncount(&chooser);
}

void choose_with_part(struct arena *arena, struct task_info *member, struct task_list *members)
{
    if (!member->part || !member->part->parent) {
        PUSH(arena, *members, member);
        return;
    }
    g_autofree bool *is_chosen = g_new0(bool, member->gang->pending.count);
    struct chooser chooser = {arena, member->gang, members, is_chosen};
    choose(&chooser, member, gang_root_part(member->gang));
    uncount(&chooser);
}
