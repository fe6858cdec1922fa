/* Whether one victim may be reclaimed, by a guarantee or else by weight. These are hooks of the
 * plugin proportion; framework/plugin.h says what each answers. */
#pragma once

#include "plugins/division.h"

struct obstacle reclaim_rules_evictable(struct divisions *divisions,
                                        const struct eviction_case *eviction);
struct obstacle reclaim_rules_reclaimable(struct divisions *divisions,
                                          const struct reclaim *reclaim);
