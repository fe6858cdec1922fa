/* Storage for a model cluster. Without `binds_claims`, a test says when claims get bound.
 * Sizes are in Gi, and places are selectors of nodes. */
#pragma once

#include "allocators/volumes/objects.h"
#include "support/recipes.h"

struct class_recipe {
    const char *name;
    const char *provisioner; /* NULL if it has none */
    const char *place;
    bool immediate;
};

struct volume_recipe {
    const char *name;
    const char *class;
    int64_t size;
    const char *place;
    const char *labels;
    const char *zone;
    const char *driver;
    const char *claim; /* that it is reserved for */
    uint8_t access;    /* ACCESS_WRITE_ONCE */
    bool block;
};

struct claim_recipe {
    const char *name;
    const char *class;
    int64_t size;
    const char *selector;
    const char *volume; /* that it is bound to */
    const char *selected_node;
    uint8_t access;
    bool deleting;
};

void cluster_add_class(struct cluster *cluster, const struct class_recipe *recipe);
void cluster_add_volume(struct cluster *cluster, const struct volume_recipe *recipe);
void cluster_add_claim(struct cluster *cluster, const struct claim_recipe *recipe);
/* A volume and a claim of one name, bound to each other. */
void cluster_add_disk(struct cluster *cluster, const struct volume_recipe *recipe);
/* Also makes the class's driver one that publishes its capacity. */
void cluster_add_storage_capacity(struct cluster *cluster, const char *name, const char *class,
                                  const char *place, int64_t size);
/* "ebs=2" */
void cluster_limit_attachments(struct cluster *cluster, const char *node, const char *limits);

#define ADD_CLASS(cluster, ...) \
    cluster_add_class(cluster, &(struct class_recipe){.name = __VA_ARGS__})
#define ADD_VOLUME(cluster, name_, class_, ...) \
    cluster_add_volume(                         \
        cluster, &(struct volume_recipe){.name = (name_), .class = (class_), .size = __VA_ARGS__})
#define ADD_CLAIM(cluster, name_, class_, ...) \
    cluster_add_claim(                         \
        cluster, &(struct claim_recipe){.name = (name_), .class = (class_), .size = __VA_ARGS__})
#define ADD_DISK(cluster, ...) \
    cluster_add_disk(cluster, &(struct volume_recipe){.name = __VA_ARGS__})

/* For a job's recipe: `.task = mounting(cluster, "data scratch")`. */
const struct task *mounting(struct cluster *cluster, const char *claims);

/* As the volume controller would: binds each claim that has a volume reserved. */
void cluster_bind_claims(struct cluster *cluster);
/* As a provisioner would, once the claim has a node: makes a volume, and binds it. */
void cluster_provision(struct cluster *cluster, const char *claim, const char *place);
/* As it would after a failure. */
void cluster_unselect_node(struct cluster *cluster, const char *claim);

/* The claim must exist. */
const struct volume_claim *cluster_claim(const struct cluster *cluster, const char *name);
