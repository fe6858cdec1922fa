/* Clears room for a request node by node, always where that is cheapest. */
#pragma once

#include "scheduler/preemption/victims.h"

/* A hunt's candidates, by node. Lives in the hunt's arena, until it gathers again. */
struct sites;

struct sites *sites_new(struct hunt *hunt);

/* Whether any candidate is within the scope. */
bool sites_exist_in(const struct sites *sites, struct scope scope);

/* Holds room for members, in idle room while there is any, until the request is met. What it has
 * done stays if it fails. */
bool sites_clear(struct sites *sites, struct scope scope);

/* Evicts everything in the scope that may be evicted for what members have lacked so far. */
void sites_clear_all(struct sites *sites, struct scope scope);
