/* The election's requests and its clock. */
#include "kube/elector.h"

#include "base/clock.h"

#define HAND_OVER_TIME (3 * SECOND / 2)

struct elector {
    struct election *election;
    struct kube_client *client;
    void (*on_term)(void);
    GThread *thread;
    _Atomic bool stopping;
    GMutex mutex; /* guards the tenure */
    struct tenure tenure;
};

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct elector *elector = context;
    election_finish(elector->election, reply, monotonic_now());
    struct tenure tenure = election_tenure(elector->election);
    g_mutex_lock(&elector->mutex);
    bool changed = tenure.term != elector->tenure.term;
    elector->tenure = tenure;
    g_mutex_unlock(&elector->mutex);
    if (changed)
        elector->on_term();
}

static void take_turn(struct elector *elector, millis deadline)
{
    millis now = monotonic_now();
    if (election_due(elector->election) <= now) {
        struct kube_request request = election_start(elector->election, now, wall_now());
        kube_client_send(elector->client, &request, on_reply, elector);
    }
    kube_client_poll(elector->client, MIN(election_due(elector->election), deadline) - now);
}

static gpointer campaign(gpointer data)
{
    struct elector *elector = data;
    while (!elector->stopping)
        take_turn(elector, NEVER);
    return NULL;
}

struct elector *elector_start(struct kube_config *config, const char *namespace, const char *name,
                              void (*on_term)(void))
{
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *identity = g_strjoin("_", g_get_host_name(), uuid, NULL);
    struct elector *elector = g_new0(struct elector, 1);
    elector->election = election_new(namespace, name, identity);
    elector->client = kube_client_new(config);
    elector->on_term = on_term;
    g_mutex_init(&elector->mutex);
    elector->thread = g_thread_new("election", campaign, elector);
    return elector;
}

struct tenure elector_tenure(struct elector *elector)
{
    g_mutex_lock(&elector->mutex);
    struct tenure tenure = elector->tenure;
    g_mutex_unlock(&elector->mutex);
    return tenure;
}

void elector_stop(struct elector *elector, bool hand_over)
{
    if (!elector)
        return;
    elector->stopping = true;
    kube_client_wake(elector->client);
    g_thread_join(elector->thread);

    election_resign(elector->election);
    millis deadline = monotonic_now() + HAND_OVER_TIME;
    while (hand_over && !election_is_over(elector->election) && monotonic_now() < deadline)
        take_turn(elector, deadline);

    kube_client_free(elector->client);
    election_free(elector->election);
    g_mutex_clear(&elector->mutex);
    g_free(elector);
}
