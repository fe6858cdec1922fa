/* For a dry run, and for the writes that nobody reads in a simulation. */
#include "dispatch/null_writers.h"

#define UNUSED G_GNUC_UNUSED

static void skip(struct write *write)
{
    write_finish(write, OUTCOME_DONE, NULL, 0);
}

static void bind_pod(struct binder *self UNUSED, struct write *write,
                     const struct task *task UNUSED)
{
    skip(write);
}

static void bind_claim(struct binder *self UNUSED, struct write *write,
                       const struct choice *choice UNUSED)
{
    skip(write);
}

static void find_owner(struct binder *self UNUSED, struct write *write,
                       const struct task *task UNUSED)
{
    write_finish(write, OUTCOME_STALE, "nobody was asked", 0);
}

static void evict_pod(struct evictor *self UNUSED, struct write *write,
                      const struct eviction *eviction UNUSED, bool dry_run UNUSED)
{
    skip(write);
}

static void mark_or_delete(struct evictor *self UNUSED, struct write *write,
                           const struct eviction *eviction UNUSED)
{
    skip(write);
}

static void patch_job(struct evictor *self UNUSED, struct write *write,
                      const struct owner *job UNUSED)
{
    skip(write);
}

static void report_task(struct reporter *self UNUSED, struct write *write,
                        const struct task *task UNUSED, const struct condition *condition UNUSED)
{
    skip(write);
}

static void patch_task(struct reporter *self UNUSED, struct write *write,
                       const struct task *task UNUSED)
{
    skip(write);
}

static void report_group(struct reporter *self UNUSED, struct write *write,
                         const struct group *group UNUSED, const struct group_status *status UNUSED)
{
    skip(write);
}

static void report_queue(struct reporter *self UNUSED, struct write *write,
                         const struct queue *queue UNUSED, const struct queue_status *status UNUSED)
{
    skip(write);
}

static void record_event(struct reporter *self UNUSED, struct write *write,
                         const struct event *event UNUSED)
{
    skip(write);
}

struct writers null_writers(void)
{
    static struct binder binder = {
        .bind = bind_pod, .bind_claim = bind_claim, .find_owner = find_owner};
    static struct evictor evictor = {.evict = evict_pod,
                                     .mark = mark_or_delete,
                                     .delete = mark_or_delete,
                                     .suspend = patch_job,
                                     .reset_start = patch_job,
                                     .resume = patch_job};
    static struct reporter reporter = {.report_task = report_task,
                                       .nominate = patch_task,
                                       .report_grant = patch_task,
                                       .report_group = report_group,
                                       .report_queue = report_queue,
                                       .record_event = record_event};
    return (struct writers){&binder, &evictor, &reporter};
}
