/* Tasks and jobs made by hand, for tests below the cache. The arena keeps each. */
#pragma once

#include "api/job.h"
#include "support/notation.h"

/* A queued job without tasks, in the queue "q", with its name for an id. */
static inline struct job *draft_job(struct arena *arena, const char *name, struct job_spec spec)
{
    atom id = atom_from(arena, name);
    const struct job job = {BLANK_JOB,
                            .id = id,
                            .namespace = atom_from(arena, "default"),
                            .name = id,
                            .queue = atom_from(arena, "q"),
                            .spec = KEEP(arena, INTERN(&spec)),
                            .roles = spec.roles,
                            .minimum = MAX(spec.min_member, 1),
                            .ours = true,
                            .due = NEVER};
    return KEEP(arena, SHARE(&job));
}

/* A bare pod of the job, not added to it yet. `node` is NULL for one that waits. */
static inline struct task *draft_task(struct arena *arena, const struct job *job, const char *name,
                                      const char *request, const char *node)
{
    const struct shape shape = {.request = resources_from(arena, request)};
    const struct membership membership = {.spec = job->spec};
    const struct task task = {BLANK_TASK,
                              .uid = atom_from(arena, name),
                              .name = atom_from(arena, name),
                              .shape = KEEP(arena, INTERN(&shape)),
                              .membership = KEEP(arena, INTERN(&membership)),
                              .node = atom_from(arena, node),
                              .job = job->id};
    return KEEP(arena, SHARE(&task));
}

/* For a recipe: a task that has only these fields of one section. */
#define TASK_WITH(arena, section, ...)                                       \
    ({                                                                       \
        struct task *task_ = KEEP(arena, SHARE(&(struct task){BLANK_TASK})); \
        task_->section = SHARE(&(struct task_##section){__VA_ARGS__});       \
        task_;                                                               \
    })
