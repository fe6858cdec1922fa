/* Two plans are compared pod by pod, by UID. */
#include "explain/consequences.h"

#include "explain/what_if.h"

static struct plan plan_for(struct engine *engine, const struct snapshot *snapshot)
{
    struct snapshot copy = snapshot_copy(snapshot);
    struct plan plan = {0};
    engine_decide(engine, &copy, &plan);
    snapshot_clear(&copy);
    return plan;
}

/* The UIDs of the pods that the plan places or evicts. */
static GHashTable *pods_moved_by(const struct plan *plan)
{
    GHashTable *moved = g_hash_table_new(NULL, NULL);
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        FOR_EACH_IN_VECTOR (bind, decision->binds)
            g_hash_table_add(moved, (gpointer)bind->task->uid);
        FOR_EACH_IN_VECTOR (nomination, decision->nominations)
            g_hash_table_add(moved, (gpointer)nomination->task->uid);
        FOR_EACH_IN_VECTOR (victim, decision->victims)
            g_hash_table_add(moved, (gpointer)victim->task->uid);
    }
    return moved;
}

static void note_start(struct consequences *consequences, const struct decision *decision,
                       GHashTable *anyway)
{
    struct start start = {.job = decision->job};
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        if (!g_hash_table_contains(anyway, bind->task->uid))
            PUSH(&consequences->arena, start.placements, *bind);
    start.after_others_leave = start.placements.count == 0;
    FOR_EACH_IN_VECTOR (nomination, decision->nominations)
        if (!g_hash_table_contains(anyway, nomination->task->uid) &&
            !nomination->task->wait->nomination)
            PUSH(&consequences->arena, start.placements, *nomination);
    if (start.placements.count > 0)
        PUSH(&consequences->arena, consequences->starts, start);
}

static void note_losses(struct consequences *consequences, const struct decision *decision,
                        GHashTable *anyway)
{
    struct loss *loss = NULL;
    FOR_EACH_IN_VECTOR (victim, decision->victims) {
        if (g_hash_table_contains(anyway, victim->task->uid))
            continue;
        if (!loss || loss->job != victim->job) {
            PUSH(&consequences->arena, consequences->losses,
                 (struct loss){
                     .job = victim->job, .preemptor = decision->job, .cause = victim->cause});
            loss = &consequences->losses.items[consequences->losses.count - 1];
        }
        PUSH(&consequences->arena, loss->tasks, victim->task);
    }
}

void consequences_find(struct engine *engine, const struct snapshot *before,
                       const struct snapshot *after, struct consequences *consequences)
{
    struct plan without = plan_for(engine, before);
    struct plan with = plan_for(engine, after);
    g_autoptr(GHashTable) anyway = pods_moved_by(&without);
    FOR_EACH_IN_VECTOR (decision, with.decisions) {
        note_start(consequences, decision, anyway);
        note_losses(consequences, decision, anyway);
    }
    plan_clear(&with);
    plan_clear(&without);
}
