/* Plays worlds before the checker, one for each seed. */
#pragma once

#include "support/checker.h"
#include "support/seeds.h"

/* Changes a cluster before its scheduler starts. */
typedef void preparation(struct cluster *cluster, GRand *dice);

/* Fails the test on a finding, with the seed that replays it. A single seed prints its history. */
void assert_promises_hold(struct seeds seeds, int scale, preparation *prepare);

/* SCALE=n makes the worlds larger. */
static inline int scale_chosen(void)
{
    return (int)MIN(number_from_environment("SCALE", 1), WORLD_MAX_SCALE);
}

/* A fault that is put in on purpose, and the words with which the checker must report it. */
struct sabotage {
    const char *name;
    preparation *prepare;
    const char *finding;
};

/* For RUN_TABLE. */
void check_sabotage_is_caught(void **state);
