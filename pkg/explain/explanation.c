/* One session tells how things stand, and more of them what would change that. */
#include "explain/explanation.h"

#include "explain/what_if.h"
#include "framework/framework.h"

static void measure_line(struct explanation *explanation, struct prospects prospects)
{
    FOR_EACH_IN_VECTOR (other, prospects) {
        explanation->line_length += other->place > 0;
        explanation->queue_length +=
            other->place > 0 && other->job->queue == explanation->prospect.job->queue;
    }
}

static void examine(struct session *session, struct predicament *predicament,
                    struct explanation *explanation)
{
    struct arena *arena = &explanation->arena;
    struct job_info *gang = job_info_find(session, predicament->job, NULL);
    explanation->is_stuck = gang && job_count(gang->job, TASK_PENDING) > 0 &&
                            gang->allocated_count + gang->pipelined_count == 0;
    if (!explanation->is_stuck || !gang->is_valid)
        return;
    struct bottleneck *bottleneck = &predicament->bottleneck;
    *bottleneck = bottleneck_find(session, gang, arena);
    explanation->constraint = bottleneck->text;
    explanation->holders = holders_find(session, gang, bottleneck, arena);
    if (explanation->holders.count > 0)
        explanation->resource = session_nodes(session)->columns[bottleneck->column];
    predicament->in_the_way =
        holders_in_the_way(session, gang, bottleneck, explanation->holders, arena);
}

bool explain_job(struct engine *engine, const struct snapshot *snapshot, atom job_id,
                 struct explanation *explanation)
{
    struct predicament predicament = {
        .engine = engine, .snapshot = snapshot, .bottleneck.column = NOWHERE};
    struct snapshot copy = snapshot_copy(snapshot);
    struct session *session = engine_open(engine, &copy);
    struct prospects prospects = prospects_by_session(session, &explanation->arena);
    const struct prospect *prospect = prospects_find(prospects, job_id);
    if (prospect) {
        explanation->prospect = *prospect;
        predicament.job = prospect->job;
        measure_line(explanation, prospects);
        examine(session, &predicament, explanation);
    }
    session_close(session);
    snapshot_clear(&copy);
    if (explanation->is_stuck)
        explanation->remedies = remedies_find(&predicament, &explanation->arena);
    return prospect != NULL;
}
