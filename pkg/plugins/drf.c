/* Dominant resource fairness: among jobs that have their minimum, the one whose largest share of
 * any resource is the smallest grows next. */
#include "framework/job_info.h"
#include "plugins/plugins.h"

/* `without` may be NULL. */
static total dominant_share(const struct session *session, const total *amounts,
                            const struct shape_info *without)
{
    total dominant = 0;
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        total amount = amounts[column] - (without ? shape_info_charge(without, column) : 0);
        total share = fraction_of(amount, session_total(session)[column]);
        dominant = MAX(dominant, share);
    }
    return dominant;
}

static int job_order(struct plugin_context *self, const struct job_info *a,
                     const struct job_info *b)
{
    if (!a->is_started || !b->is_started)
        return 0;
    total left = dominant_share(self->session, a->allocated, NULL);
    total right = dominant_share(self->session, b->allocated, NULL);
    return COMPARE(left, right);
}

/* The strict test keeps two jobs from trading a pod that changes neither share. */
static bool rebalances(struct plugin_context *self, const total *goal,
                       const struct task_info *victim)
{
    const struct session *session = self->session;
    const total *used = victim->gang->allocated;
    total gained = dominant_share(session, goal, NULL);
    return gained <= dominant_share(session, used, victim->shape_info) &&
           gained < dominant_share(session, used, NULL);
}

const struct plugin drf_plugin = {
    .name = "drf",
    .job_order = job_order,
    .rebalances = rebalances,
};
