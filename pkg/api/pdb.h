/* What an eviction costs a disruption budget, as the API server counts it. */
#pragma once

#include "api/objects.h"
#include "api/task.h"

/* Points `budget` at each of the namespace's, in order of name. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `budget_` is a name to declare */
#define FOR_EACH_BUDGET(budget_, budgets, namespace_)                                      \
    for (const struct budget *budget_ =                                                    \
             budget_set_seek(budgets, &(struct budget){.namespace = (namespace_)}, false); \
         budget_ && budget_->namespace == (namespace_);                                    \
         budget_ = budget_set_seek(budgets, budget_, true))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the Eviction API consults the budget, of the task's namespace, about the task. */
static inline bool budget_covers(const struct budget *budget, const struct task *task)
{
    return task->phase == POD_RUNNING && selector_matches(budget->selector, task->labels, NULL);
}

/* Whether evicting a task that it covers takes one from `allowed`. */
static inline bool budget_charges(const struct budget *budget, const struct task *task)
{
    return (task->ready || !budget->unready_go_free) &&
           !atom_list_contains(budget->disrupted, task->name);
}
