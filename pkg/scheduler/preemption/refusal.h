/* Says why a search found no victims. */
#pragma once

#include "framework/job_info.h"

/* Jobs that are alike share one, and with it the words. */
struct refusal {
    struct obstacle obstacle;
    const struct reason *plain; /* the last reason that was extended, and the result */
    const struct reason *extended;
};

/* Adds the obstacle to a reason. Both reasons are the session's. `refusal` may be NULL. */
const struct reason *refusal_explain(struct session *session, struct refusal *refusal,
                                     const struct reason *reason);
