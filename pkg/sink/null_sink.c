/* The sink that keeps nothing. */
#include "sink/sink.h"

static bool on_transitions(struct sink *self G_GNUC_UNUSED,
                           const struct transitions *record G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED)
{
    return true;
}

static bool on_cycle_end(struct sink *self G_GNUC_UNUSED, const struct cycle *cycle G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    return true;
}

static bool close_sink(struct sink *self, GError **error G_GNUC_UNUSED)
{
    g_free(self);
    return true;
}

struct sink *null_sink_new(void)
{
    struct sink *sink = g_new(struct sink, 1);
    *sink = (struct sink){on_transitions, on_cycle_end, close_sink};
    return sink;
}
