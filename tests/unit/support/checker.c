/* The promises, as they can be seen from outside. */
#include "support/checker.h"

#include "cache/cache.h"

G_GNUC_PRINTF(3, 4)
static void find(struct checker *checker, const char *kind, const char *format, ...)
{
    if (checker->finding)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    checker->finding = g_strdup_printf(
        "%s at %.3f: %s", kind, (double)(checker->cluster->now - CLUSTER_EPOCH) / SECOND, detail);
    checker->scene = checker->cluster->cache ? cache_dump(checker->cluster->cache) : NULL;
}

/* A world's names are a letter, an index and, for a part, another letter. */
static const struct part *part_of(const struct checker *checker, const struct pod *pod)
{
    char *rest;
    guint64 index = g_ascii_strtoull(pod->family + 1, &rest, 10);
    return &checker->world->entries[index].parts[*rest - 'a'];
}

static bool belongs(const struct checker *checker, const struct pod *pod, const struct entry *entry)
{
    return pod->task->membership && part_of(checker, pod)->entry == entry;
}

static int host_called(const char *name)
{
    return (int)g_ascii_strtoull(name + 1, NULL, 10);
}

static const struct pod *pod_of(const struct checker *checker, const struct task *task)
{
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        if ((*pod)->task->uid == task->uid)
            return *pod;
    g_error("the scheduler has made up the pod %s", task->name);
}

static bool waits(const struct pod *pod)
{
    return !pod->removal && !pod->task->node;
}

/* The pods as they are, with or without those that are terminating. */
static struct chart chart_of(const struct checker *checker, bool with_leavers)
{
    struct chart chart = {.world = checker->world};
    FOR_EACH_IN_VECTOR (item, checker->cluster->pods) {
        const struct pod *pod = *item;
        if (!pod->task->membership || !pod->task->node)
            continue;
        const struct part *part = part_of(checker, pod);
        if (pod->task->phase == POD_SUCCEEDED)
            chart.members[part->entry->index].succeeded.pods[part_index(part)]++;
        else if (!pod->removal)
            chart_seat(&chart, part, host_called(pod->task->node), 1);
        else if (!pod->gone && with_leavers)
            chart_occupy(&chart, part, host_called(pod->task->node), 1);
    }
    return chart;
}

static int count_surprises(const struct checker *checker)
{
    int count = checker->world->incidents;
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        count += (*pod)->task->phase == POD_SUCCEEDED;
    return count;
}

static int count_removals(const struct checker *checker, const struct entry *entry)
{
    int count = 0;
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        count += (*pod)->removal && belongs(checker, *pod, entry);
    return count;
}

/* Writes. */

static void check_bind(struct checker *checker, const struct pod *pod, const char *node)
{
    const struct part *part = part_of(checker, pod);
    if (!g_str_equal(node, pod->task->node)) {
        find(checker, "double bind", "%s, which is on %s, was sent to %s", pod->task->name,
             pod->task->node, node);
        return;
    }
    if (pod->task->phase == POD_SUCCEEDED)
        return;
    struct chart chart = chart_of(checker, true);
    struct dossier *dossier = &checker->dossiers[part->entry->index];
    dossier->was_whole |= chart_is_whole(&chart, part->entry);
    dossier->owed_since = 0;
    chart_seat(&chart, part, host_called(node), -1);
    const char *objection = chart_objection(&chart, part, host_called(node));
    if (objection)
        find(checker, objection, "%s was bound to %s", pod->task->name, node);
}

static void served(struct observer *self, const struct journal_entry *write)
{
    struct checker *checker = (struct checker *)self;
    if (write->outcome != OUTCOME_DONE || (write->verb != VERB_BIND && write->verb != VERB_EVICT))
        return;
    const struct entry *entry = part_of(checker, write->pod)->entry;
    checker->dossiers[entry->index].touched = true;
    if (write->verb == VERB_EVICT)
        checker->last_eviction = checker->cluster->now;
    if (write->verb == VERB_BIND)
        check_bind(checker, write->pod, write->detail);
    else if (entry->unevictable)
        find(checker, "forbidden eviction", "%s is not preemptible", write->subject);
}

/* A pod that went just before the first bind landed may have been one of that run's. */
static void note_removals(struct checker *checker, const struct entry *entry, bool is_absent)
{
    struct dossier *dossier = &checker->dossiers[entry->index];
    if (dossier->was_absent && dossier->last_removal + 10 * SECOND <= checker->cluster->now)
        dossier->removals = dossier->all_removals;
    int count = count_removals(checker, entry);
    if (count != dossier->all_removals)
        dossier->last_removal = checker->cluster->now;
    dossier->all_removals = count;
    dossier->was_absent = is_absent;
    dossier->was_whole &= !is_absent;
}

static void rested(struct observer *self)
{
    struct checker *checker = (struct checker *)self;
    struct chart chart = chart_of(checker, false);
    for (int index = 0; index < checker->world->entry_count; index++) {
        const struct entry *entry = &checker->world->entries[index];
        struct dossier *dossier = &checker->dossiers[index];
        if (dossier->touched && !checker->cluster->faults.dice &&
            !chart_is_whole_or_absent(&chart, entry))
            find(checker, "partial gang", "%s", entry->name);
        dossier->touched = false;
        const int *seated = chart.members[index].seated.pods;
        note_removals(checker, entry, seated[0] + seated[1] == 0);

        if (dossier->owed_since && dossier->owed_amid != count_surprises(checker))
            dossier->owed_since = 0;
        if (dossier->owed_since &&
            checker->cluster->now >
                MAX(dossier->owed_since, checker->last_eviction) + WORLD_LONGEST_GRACE)
            find(checker, "eviction without a start", "%s still waits", entry->name);
    }
}

/* Plans. */

static const struct entry *entry_of(const struct checker *checker, const struct job *job)
{
    return &checker->world->entries[g_ascii_strtoull(job->name + 1, NULL, 10)];
}

static void note_holds(struct checker *checker, const struct decision *decision)
{
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        if (belongs(checker, *pod, entry_of(checker, decision->job)))
            g_hash_table_remove(checker->holds, *pod);
    FOR_EACH_IN_VECTOR (hold, decision->holds)
        g_hash_table_insert(checker->holds, (gpointer)pod_of(checker, hold->task),
                            (gpointer)&checker->world->hosts[host_called(hold->node->name)]);
}

static void seat_task(const struct checker *checker, struct chart *chart, const struct task *task,
                      const char *node, int sign)
{
    chart_seat(chart, part_of(checker, pod_of(checker, task)), host_called(node), sign);
}

/* The cluster as it will be once the plan is carried out and all held room is taken. */
static struct chart chart_after(struct checker *checker, const struct plan *plan)
{
    struct chart chart = chart_of(checker, false);
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        FOR_EACH_IN_VECTOR (victim, decision->victims)
            seat_task(checker, &chart, victim->task, victim->task->node, -1);
        FOR_EACH_IN_VECTOR (bind, decision->binds) {
            seat_task(checker, &chart, bind->task, bind->node->name, 1);
            g_hash_table_remove(checker->holds, pod_of(checker, bind->task));
        }
    }
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods) {
        const struct host *host = g_hash_table_lookup(checker->holds, *pod);
        if (host && waits(*pod))
            chart_seat(&chart, part_of(checker, *pod), host_called(host->name), 1);
    }
    return chart;
}

/* Whether the gainer could have its held pods seated, anywhere, with that victim left in peace: by
 * itself if its job can do with that, and otherwise with the job's other victims. */
static bool could_be_spared(const struct checker *checker, struct chart chart,
                            const struct decision *decision, const struct victim *victim)
{
    struct crew held = {0};
    FOR_EACH_IN_VECTOR (hold, decision->holds) {
        held.pods[part_index(part_of(checker, pod_of(checker, hold->task)))]++;
        seat_task(checker, &chart, hold->task, hold->node->name, -1);
    }
    const struct entry *loser = entry_of(checker, victim->job);
    bool is_alone = chart_is_whole(&chart, loser);
    FOR_EACH_IN_VECTOR (other, decision->victims) {
        if (is_alone ? other != victim : other->job != victim->job)
            continue;
        const struct part *part = part_of(checker, pod_of(checker, other->task));
        if (chart_objection(&chart, part, host_called(other->task->node)))
            return false;
        chart_seat(&chart, part, host_called(other->task->node), 1);
    }
    return chart_is_whole(&chart, loser) &&
           chart_can_seat(&chart, entry_of(checker, decision->job), held);
}

static bool may_evict(const struct entry *gainer, const struct entry *loser)
{
    return !gainer->never_preempts &&
           (gainer->team != loser->team || gainer->priority > loser->priority);
}

static void owe(struct checker *checker, const struct decision *decision)
{
    struct dossier *dossier = &checker->dossiers[entry_of(checker, decision->job)->index];
    dossier->owed_since = checker->cluster->now;
    dossier->owed_amid = count_surprises(checker);
}

/* Held room yields to a job that could evict its holder, and then it is that job which must start.
 */
static void pass_on_debt(struct checker *checker, const struct plan *plan,
                         const struct entry *loser)
{
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        const struct entry *gainer = entry_of(checker, decision->job);
        bool holds_anew = decision->renominate && decision->holds.count > 0;
        if (!may_evict(gainer, loser) || !(holds_anew || decision->binds.count > 0))
            continue;
        checker->dossiers[loser->index].owed_since = 0;
        if (holds_anew)
            owe(checker, decision);
    }
}

/* Whether pods or held room of another queue may have gone to the job. To earn that, it may have to
 * preempt until its own queue is within its share, whether or not it needs the room. */
static bool may_have_reclaimed(const struct plan *plan, const struct decision *decision)
{
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        if (victim->job->queue != decision->job->queue)
            return true;
    FOR_EACH_IN_VECTOR (other, plan->decisions)
        if (other->yields && other->renominate && other->job->queue != decision->job->queue)
            return true;
    return false;
}

/* Reserved room is idle, but not for every job. */
static bool is_reserving(const struct checker *checker)
{
    for (int index = 0; index < checker->world->entry_count; index++)
        if (checker->dossiers[index].has_reservation)
            return true;
    return false;
}

static void check_victims(struct checker *checker, const struct chart *after,
                          const struct plan *plan, const struct decision *decision)
{
    const struct entry *gainer = entry_of(checker, decision->job);
    if (decision->holds.count == 0 || !chart_is_whole(after, gainer))
        find(checker, "eviction without a start", "no room is held for %s", gainer->name);
    owe(checker, decision);
    FOR_EACH_IN_VECTOR (victim, decision->victims) {
        if (victim->cause != CAUSE_OVERSTAY && !may_evict(gainer, entry_of(checker, victim->job)))
            find(checker, "forbidden eviction", "%s for %s", victim->task->name, gainer->name);
        bool is_excused =
            is_reserving(checker) || checker->world->has_claims ||
            (victim->job->queue == decision->job->queue && may_have_reclaimed(plan, decision));
        if (!is_excused && could_be_spared(checker, *after, decision, victim))
            find(checker, "victim that could be spared", "%s for %s", victim->task->name,
                 gainer->name);
    }
}

static void planned(struct observer *self, const struct snapshot *snapshot G_GNUC_UNUSED,
                    const struct plan *plan)
{
    struct checker *checker = (struct checker *)self;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        const struct entry *entry = entry_of(checker, decision->job);
        if (decision->renominate)
            note_holds(checker, decision);
        checker->dossiers[entry->index].has_reservation |=
            decision->reservation && decision->reservation->nodes;
        if (decision->renominate && decision->holds.count == 0 &&
            checker->dossiers[entry->index].owed_since)
            pass_on_debt(checker, plan, entry);
    }
    struct chart after = chart_after(checker, plan);
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        if (decision->victims.count > 0)
            check_victims(checker, &after, plan, decision);
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        checker->dossiers[entry_of(checker, decision->job)->index].has_reservation &=
            decision->reservation && decision->reservation->nodes;
}

/* The end. */

static bool shows_reservation(const struct checker *checker)
{
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        if (waits(*pod) && (*pod)->task->reported &&
            strstr((*pod)->task->reported->message, "reserved"))
            return true;
    return false;
}

static void check_job_at_rest(struct checker *checker, struct chart *chart,
                              const struct entry *entry)
{
    struct crew waiting = {0};
    bool is_knowable = !checker->world->has_claims && !shows_reservation(checker);
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods) {
        if (!belongs(checker, *pod, entry))
            continue;
        /* A pod that succeeds and is deleted while the scheduler is down leaves no trace. */
        is_knowable &= !((*pod)->gone && (*pod)->task->phase == POD_SUCCEEDED);
        if (!waits(*pod))
            continue;
        waiting.pods[part_index(part_of(checker, *pod))]++;
        if (!(*pod)->task->reported || (*pod)->task->reported_nomination)
            find(checker, "wrong status", "%s shows no reason, or held room", (*pod)->task->name);
    }
    /* A gang that has lost a pod on the way gets the benefit of the doubt. */
    const struct dossier *dossier = &checker->dossiers[entry->index];
    bool is_in_doubt = dossier->removals != count_removals(checker, entry);
    if (!chart_is_whole_or_absent(chart, entry) && !dossier->was_whole && !is_in_doubt)
        find(checker, "stranded gang", "%s", entry->name);
    /* Of all the ways to choose a minimum from unequal pods, the scheduler tries only some. */
    is_knowable &= waiting.pods[0] == 0 || waiting.pods[1] == 0 ||
                   entry->minimum == entry->parts[0].count + entry->parts[1].count;
    if (is_knowable && chart_can_grow(chart, entry, waiting))
        find(checker, "idle room", "%s would fit", entry->name);
}

void checker_conclude(struct checker *checker, bool has_played)
{
    struct cluster *cluster = checker->cluster;
    cluster->faults = (struct faults){.dice = cluster->faults.dice};
    if (!has_played || !world_come_to_rest(cluster))
        find(checker, "no rest", "%zu writes so far", cluster->journal.count);
    if (checker->finding)
        return;

    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    if (figures.assumed_pods > 0)
        find(checker, "leaked ledger entry", "%zu are left", figures.assumed_pods);
    arena_clear(&figures.arena);
    struct chart chart = chart_of(checker, true);
    for (int index = 0; index < checker->world->entry_count; index++)
        check_job_at_rest(checker, &chart, &checker->world->entries[index]);
}

struct checker *checker_new(struct cluster *cluster, const struct world *world)
{
    struct checker *checker = g_new(struct checker, 1);
    *checker = (struct checker){
        .observer = {served, cluster->faults.dice ? NULL : planned, rested},
        .cluster = cluster,
        .world = world,
        .holds = g_hash_table_new(NULL, NULL),
    };
    cluster->observer = &checker->observer;
    return checker;
}

void checker_free(struct checker *checker)
{
    checker->cluster->observer = NULL;
    g_hash_table_unref(checker->holds);
    g_free(checker->finding);
    g_free(checker->scene);
    g_free(checker);
}
