/* Follows every collection that scheduling reads, and turns its events into changes. */
#pragma once

#include "api/change.h"
#include "kube/informer.h"

struct watch;

struct watch_settings {
    const char *const *scheduler_names; /* ended by NULL; must outlive the watch */
    bool priority_classes;
    bool without_owners;
    bool jobs_only;        /* follow nothing but pods, their owners and PodGroups, */
    const char *namespace; /* and unless this is NULL, only those in it */
};

/* Adds the collections to `informers`, which must not be polled once the watch is freed. */
struct watch *watch_new(struct kube_informers *informers, const struct watch_settings *settings);

/* Accepts NULL. */
void watch_free(struct watch *watch);

/* The batch that kube_informers_poll() fills. The caller applies it, then calls batch_clear(). */
struct batch *watch_batch(struct watch *watch);
