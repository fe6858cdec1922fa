/* What a waiting job could do on a cluster with none of our pods. The answers err towards "yes":
 * they weigh nodes, room, ports, topology and capability, but no rule between pods. */
#pragma once

#include "framework/session.h"

/* Whether some node could take a pod of that shape. */
bool footprint_could_run(struct session *session, struct footprint *footprint);

/* Whether the gang could reach its minimum. */
bool gang_could_run(struct session *session, const struct gang *gang);
