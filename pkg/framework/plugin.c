/* What each switch turns off. None turns off a hard rule, or pods would fail on their nodes. */
#include "framework/plugin.h"

#define DROP(field) (had |= hooks->field != NULL, hooks->field = NULL)

bool plugin_switch_off(struct plugin *hooks, enum hook_switch hook)
{
    /* Preemption and reclaim share one hook, so session_evictable() heeds their switches itself. */
    bool had = hooks->evictable && (hook == SWITCH_PREEMPTABLE || hook == SWITCH_RECLAIMABLE);
    if (hook == SWITCH_JOB_ORDER)
        DROP(job_order);
    if (hook == SWITCH_TASK_ORDER)
        DROP(task_order);
    if (hook == SWITCH_QUEUE_ORDER)
        DROP(queue_order);
    if (hook == SWITCH_PREEMPTABLE)
        DROP(rebalances);
    if (hook == SWITCH_RECLAIMABLE)
        DROP(may_reclaim);
    if (hook == SWITCH_NODE_ORDER) {
        DROP(prefer);
        DROP(score);
        DROP(score_nodes);
    }
    return had;
}
