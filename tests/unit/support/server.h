/* The inside of the model cluster, shared by its files. */
#pragma once

#include "support/cluster.h"

/* Something that the API server or a kubelet will do. */
struct appointment {
    millis at;
    uint64_t serial;
    void (*keep)(struct cluster *cluster, const struct appointment *appointment);
    struct pod *pod;
    struct batch_job *job;
    struct request *request;
};

struct server {
    GTree *objects;          /* all but pods, as changes, by kind and name */
    GHashTable *pods_by_uid; /* also those that are gone */
    GHashTable *batch_jobs;  /* by UID */
    GHashTable *family_sizes;
    GHashTable *event_keys;
    GTree *watches; /* by kind, each a queue of changes on their way */
    GSequence *agenda;
    GQueue requests; /* that are not both served and answered yet */
    uint64_t serial;
};

/* Timestamps in the API count whole seconds. */
static inline millis server_timestamp(const struct cluster *cluster)
{
    return cluster->now / SECOND * SECOND;
}

/* server.c. The atoms are kept by the cluster's arena. */
struct server *server_new(void);
void server_free(struct server *server);
atom server_new_uid(struct cluster *cluster);
atom server_new_version(struct cluster *cluster);
void server_schedule(struct cluster *cluster, struct appointment appointment);
millis server_next_appointment(const struct cluster *cluster);
void server_keep_appointment(struct cluster *cluster);

/* The fault model's dice. Without them, nothing happens and nothing is delayed. */
bool server_chance(struct cluster *cluster, int thousandths);
millis server_delay(struct cluster *cluster);

/* Watches. Order holds within a kind, and only there. */
void server_announce(struct cluster *cluster, const struct change *change);
millis server_next_news(const struct cluster *cluster);
void server_take_news(struct cluster *cluster, struct batch *batch);
/* Everything that exists. The watches go on from there. */
void server_list(struct cluster *cluster, struct batch *batch);

/* pods.c */
struct change pods_change(const struct pod *pod);
/* `task` is the pod as submitted, but for its UID, version and time of creation. */
struct pod *pods_create(struct cluster *cluster, const struct task *task, atom family,
                        struct conduct conduct);
/* The next name of a family: NAME-0, NAME-1 and so on. */
atom pods_next_name(struct cluster *cluster, atom family, int32_t *index);
void pods_bind(struct cluster *cluster, struct pod *pod, const struct task *assumed);
/* As a deletion that names a grace period does, also to a pod that is terminating. 0 for none. */
void pods_shorten_grace(struct cluster *cluster, struct pod *pod, millis grace);
void pods_delete(struct cluster *cluster, struct pod *pod, enum removal removal);

/* batch_jobs.c */
void batch_job_hear_of_removal(struct cluster *cluster, struct pod *pod);
/* `verb` is about an owner. */
enum outcome batch_job_serve(struct cluster *cluster, enum verb verb, const struct owner *owner);

/* numa.c: the pod has changed. */
void numa_follow_pod(struct cluster *cluster, struct pod *pod);

/* storage.c */
enum outcome storage_serve(struct cluster *cluster, const struct assumed_volume *assumed);

/* requests.c. The cluster's arena keeps the writers. */
struct writers requests_writers(struct cluster *cluster);
/* Forgets every open request, after a crash. With dice, some are served first. */
void requests_abandon(struct cluster *cluster);
/* What the disruption controller does once an evicted pod has gone. */
void requests_forget_disruption(struct cluster *cluster, const struct task *task);

/* cluster.c: a write has finished, so dispatch has something to do. */
void process_wake_dispatch(struct cluster *cluster);
