/* Whether a run is whole, broken or still has unused minResources.
 *
 * After a restart, a gang below its minimum was either cut while it was being bound or has lost a
 * member since, and only the first kind may be released. Each Binding therefore carries a digest of
 * the pods that the job had. If exactly those still exist, nothing was lost, so it was cut. */
#include "jobdb/run.h"

/* A job whose first pod never runs gives up its unused minResources after this many repair
 * time-outs. */
enum {
    MIN_RESOURCES_PATIENCE = 5
};

static uint64_t digest_of(atom uid)
{
    uint64_t digest = UINT64_C(0xcbf29ce484222325);
    for (const char *at = uid; *at; at++)
        digest = (digest ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    return digest ^ (digest >> 29);
}

/* Of the pods that are or may become members, and are no younger than `cutoff`. */
static struct run_note take_roster(const struct job *job, millis cutoff)
{
    static const enum task_state states[] = {TASK_PENDING, TASK_BLOCKED, TASK_GATED, TASK_ACTIVE,
                                             TASK_SUCCEEDED};
    struct run_note note = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        FOR_EACH_IN_SET (task, job->tasks[states[i]])
            if (task->created <= cutoff && !task->is_placeholder) {
                note.roster += digest_of(task->uid);
                note.newest_member = MAX(note.newest_member, task->created);
            }
    return note;
}

static struct run *run_new(const struct job *job, atom id, millis started, struct moment moment)
{
    struct run *run = SHARE(&(struct run){.id = id, .started = started, .noticed = moment.now});
    if (job->spec->min_resources)
        run->hold_until = started + MIN_RESOURCES_PATIENCE * moment.repair_timeout;
    return run;
}

struct run *run_open(const struct job *job, atom id, struct moment moment)
{
    struct run *run = run_new(job, id, moment.now, moment);
    if (job->minimum > 1) {
        struct run_note note = take_roster(job, NEVER);
        note.id = id;
        note.started = moment.now;
        run->note = INTERN(&note);
    }
    return run;
}

/* A gang can also be short of pods that came only later, which the digest does not cover. */
static bool has_unbound_pod(const struct job *job, millis cutoff)
{
    for (enum task_state state = TASK_PENDING; state < TASK_ACTIVE; state++)
        FOR_EACH_IN_SET (task, job->tasks[state])
            if (task->created <= cutoff && !task->is_placeholder)
                return true;
    return false;
}

static bool was_cut(const struct job *job, const struct run_note *note)
{
    return note && has_unbound_pod(job, note->newest_member) &&
           !(job->group && job->group->status->phase == PHASE_RUNNING) &&
           take_roster(job, note->newest_member).roster == note->roster;
}

/* Whether the job has used all its minResources. Pods that have ended count too, or a restart would
 * set resources aside for it again. */
static bool has_used_min_resources(const struct job *job)
{
    SHARED_AUTO const struct amount *used = REF(job->usage->allocated);
    for (enum task_state state = TASK_LEAVING; state <= TASK_FAILED; state++)
        FOR_EACH_IN_SET (task, job->tasks[state])
            resources_add(&used, task->shape->request, 1);
    return resources_cover(used, job->spec->min_resources);
}

struct run *run_adopt(const struct job *job, struct moment moment)
{
    const struct task *representative = job_representative(job);
    const struct run_note *note = NULL;
    millis started = moment.now;
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE]) {
        note = note ?: task->life->run_note;
        started = MIN(started, task->life->started ?: started);
    }
    /* A tenant can edit the note, and could renew its minRuntime by making the run look younger. So
     * the start is no later than the pods' own, which are in whole seconds. */
    if (note)
        started = CLAMP(note->started, 1, MIN(started + SECOND, moment.now));

    atom id = note ? note->id : representative ? representative->uid : job->id;
    struct run *run = run_new(job, id, started, moment);
    run->note = REF(note);
    run->adopted = true;
    run->cut = !job_is_complete(job) && was_cut(job, note);
    if (job->usage->running_count > 0)
        run->hold_until = MIN(run->hold_until, started + moment.repair_timeout);
    if (run->hold_until && has_used_min_resources(job))
        run->hold_until = 0;
    return run;
}

static millis min_resources_deadline(const struct job *job, struct moment moment)
{
    millis deadline = job->run->hold_until;
    if (job->usage->running_count > 0)
        deadline = MIN(deadline, moment.now + moment.repair_timeout);
    bool is_used = resources_cover(job->usage->allocated, job->spec->min_resources);
    return is_used || deadline <= moment.now ? 0 : deadline;
}

void run_follow(struct job *draft, struct moment moment)
{
    struct run *run = SHARE(draft->run);
    bool complete = job_is_complete(draft);
    /* The gang is short while binds are still unconfirmed. The watch keeps the order of events, so
     * a member left before the last was bound, and the run was never whole. */
    run->cut |=
        run->state == RUN_LEASED && !run->adopted && draft->usage->assumed_count > 0 && !complete;
    if (run->state == RUN_LEASED && draft->usage->assumed_count == 0 && (complete || !run->cut)) {
        run->state = RUN_WHOLE;
        draft->transitions |= 1U << TRANSITION_RUNNING;
    }
    run->broken_since = complete ? 0 : run->broken_since ?: moment.now;
    run->hold_until = min_resources_deadline(draft, moment);
    if (!run->attempted && job_bound_count(draft) > draft->usage->assumed_count) {
        run->attempted = true;
        /* An earlier process has counted the run that it started. */
        EDIT(draft->history)->attempts =
            run->adopted ? MAX(draft->history->attempts, 1) : draft->history->attempts + 1;
    }
    HAND_OVER(draft->run, run);
}

millis run_release_time(const struct job *job, struct moment moment)
{
    if (!job_is_broken(job) || job->usage->assumed_count > 0)
        return NEVER;
    if (!job_is_degraded(job))
        return job->run->noticed + moment.repair_timeout;
    return job->spec->repair_timeout ? job->run->broken_since + job->spec->repair_timeout : NEVER;
}
