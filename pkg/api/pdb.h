/* What an eviction costs a disruption budget, as the API server counts it. */
#pragma once

#include "api/objects.h"
#include "api/task.h"

/* Points `pdb` at each of the namespace's, in order of name. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `pdb_` is a name to declare */
#define FOR_EACH_PDB(pdb_, pdbs, namespace_)                                      \
    for (const struct pdb *pdb_ =                                                 \
             pdb_set_seek(pdbs, &(struct pdb){.namespace = (namespace_)}, false); \
         pdb_ && pdb_->namespace == (namespace_); pdb_ = pdb_set_seek(pdbs, pdb_, true))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the Eviction API consults the budget, of the task's namespace, about the task. */
static inline bool pdb_covers(const struct pdb *pdb, const struct task *task)
{
    return task->phase == POD_RUNNING && selector_matches(pdb->selector, task->labels, NULL);
}

/* Whether evicting a task that it covers takes one from `allowed`. */
static inline bool pdb_charges(const struct pdb *pdb, const struct task *task)
{
    return (task->ready || !pdb->unready_go_free) &&
           !atom_list_contains(pdb->disrupted, task->name);
}
