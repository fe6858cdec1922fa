/* What a kubelet with the topology manager policy single-numa-node would do. */
#pragma once

#include "api/shape.h"
#include "base/arena.h"

BEGIN_INTERNED

/* What one container, or a run of them, must get from one NUMA zone on a node that aligns pods. */
struct numa_request {
    const struct amount *peak;
    const struct amount *lasting; /* once the init containers have ended */
    PLAIN_DATA;
};

struct numa_zone {
    const struct amount *allocatable;
    const struct amount *available;
    PLAIN_DATA;
};

/* The NodeResourceTopology of such a kubelet. Interned, so that a repeat changes nothing. */
struct numa_report {
    const struct numa_zone *zones; /* in the order in which the kubelet tries them */
    const struct amount *used;     /* over all zones; names every resource that some zone has */
    atom fingerprint;              /* of the node's pods; opaque, and may be NULL */
    PLAIN_DATA;
    int64_t aligns_pods; /* the scope is the pod, not the container */
};

END_INTERNED

/* Returns a new reference. */
const struct numa_report *numa_report_new(const struct numa_zone *zones, bool aligns_pods,
                                          atom fingerprint);

/* What happens on a node after its report, in this order. */
enum turn {
    TURN_ADMITTED, /* has got a zone already */
    TURN_LEAVING,  /* gives back what the report shows it to have */
    TURN_COMING,
    TURN_COUNT,
};

/* The NUMA requests of each pod, by turn. */
struct numa_traffic {
    VECTOR(const struct numa_request *) pods[TURN_COUNT];
    bool has_turnover; /* pods have gone at unknown points, so any zone may have been the first */
};

/* Whether every coming pod is admitted, in whatever order the pods of one turn arrive and whichever
 * zones the releasing pods had. False too if there are too many cases to try. */
bool topology_manager_admits(const struct numa_report *report, const struct numa_traffic *traffic);
