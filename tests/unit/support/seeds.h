/* Which seeds a property test plays. SEED=n replays one, and SEEDS=n runs that many from there. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct seeds {
    uint32_t first;
    uint32_t end;
};

static inline uint32_t number_from_environment(const char *name, uint32_t otherwise)
{
    const char *text = g_getenv(name);
    guint64 number = otherwise;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL))
        g_error("%s must be a positive number, not \"%s\"", name, text);
    return (uint32_t)number;
}

static inline struct seeds seeds_chosen(uint32_t usual_count)
{
    uint32_t first = number_from_environment("SEED", 1);
    return (struct seeds){
        first, first + number_from_environment("SEEDS", g_getenv("SEED") ? 1 : usual_count)};
}

static inline gboolean seeds_are_usual(void)
{
    return !g_getenv("SEED") && !g_getenv("SEEDS");
}
