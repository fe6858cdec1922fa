/* A run's note as the annotation that a Binding leaves on its pod. */
#pragma once

#include "api/task.h"
#include "base/arena.h"

#define RUN_ANNOTATION "muster.dev/run"
/* Beside it, on a pod that was bound into reserved room. */
#define BORROWED_ANNOTATION "muster.dev/borrowed"

/* The caller frees the result. */
char *run_note_format(const struct run_note *note);

/* NULL if `text` is NULL or malformed. The arena keeps the result. */
const struct run_note *run_note_parse(struct arena *arena, const char *text);
