/* Whether one member fits one node, and if it fits none, why. */
#pragma once

#include "framework/job_info.h"

struct footprint *footprint_of(struct session *session, const struct shape *shape);

/* All that have been asked for, in the order of `index`. */
struct footprints session_footprints(const struct session *session);

static inline const struct screening *footprint_screening(struct session *session,
                                                          struct footprint *footprint)
{
    if (!footprint->screening)
        footprint->screening = memo_screening(session, footprint->shape);
    return footprint->screening;
}

/* Whether the node is eligible and has the room. Filters have not been asked. */
static inline bool footprint_fits(struct session *session, struct footprint *footprint,
                                  uint32_t node, enum view view)
{
    if (footprint->unoffered || footprint_screening(session, footprint)->barriers[node])
        return false;
    FOR_EACH_IN_VECTOR (charge, footprint->charges)
        if (session_room(session, view, charge->column, node) < charge->amount)
            return false;
    return true;
}

/* How many would fit on the node, by the same test and by their own host ports. */
int64_t footprint_slots(struct session *session, struct footprint *footprint, uint32_t node,
                        enum view view);

/* The plugins, made ready for questions about one member. Only the latest probe is valid. */
struct probe {
    struct session *session;
    const struct member *member;
    enum view view;
    uint64_t filters; /* bits by plugin */
    uint64_t raters;
};

struct probe probe_new(struct session *session, const struct member *member, enum view view);

/* Leaves one plugin's filter out of new probes, to see what it costs a job. NULL ends that. */
void probes_waive(struct session *session, const struct plugin_instance *plugin);

/* The first filter's reason to refuse the node, or NULL. */
const char *probe_filter(const struct probe *probe, uint32_t node);

static inline bool probe_fits(const struct probe *probe, uint32_t node)
{
    return footprint_fits(probe->session, probe->member->footprint, node, probe->view) &&
           !probe_filter(probe, node);
}

/* Why each node refuses it, counted as in kube-scheduler's FitError. The session keeps it. */
const struct reason *probe_explain(const struct probe *probe);
