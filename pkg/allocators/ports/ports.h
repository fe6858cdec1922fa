/* Host ports: no two pods on a node may listen on the same one. */
#pragma once

#include "state/allocator.h"

BEGIN_INTERNED

struct host_port {
    atom port;    /* with its protocol, as in "8080/TCP" */
    atom address; /* NULL for 0.0.0.0 */
    PLAIN_DATA;
};

END_INTERNED

extern const struct allocator ports_allocator;
