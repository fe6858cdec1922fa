/* A round reads the Lease and, if it is ours, free or expired, writes it back on condition that it
 * has not changed. A leader skips the read until a write fails. */
#include "kube/election.h"

#include "base/timestamp.h"

#include <jansson.h>

/* Short enough for a second try, on a new connection, within the renew deadline. */
#define REQUEST_TIMEOUT (4 * SECOND)
#define READ_PERIOD SECOND

struct election {
    char *collection;
    char *path;
    char *name;
    char *identity;

    json_t *lease;      /* as last seen, if ever */
    bool absent;        /* it has been found missing since */
    millis observed_at; /* when we saw either change */
    struct tenure tenure;
    uint64_t terms;
    bool resigned;
    bool failing; /* and the log has said so */

    /* The next request, or the open one. */
    millis due;
    bool open;
    bool writes;
    millis started_at;
    char *body;
};

struct election *election_new(const char *namespace, const char *name, const char *identity)
{
    struct election *election = g_new0(struct election, 1);
    election->collection =
        g_strdup_printf("/apis/coordination.k8s.io/v1/namespaces/%s/leases", namespace);
    election->path = g_strjoin("/", election->collection, name, NULL);
    election->name = g_strdup(name);
    election->identity = g_utf8_make_valid(identity, -1);
    return election;
}

void election_free(struct election *election)
{
    g_free(election->collection);
    g_free(election->path);
    g_free(election->name);
    g_free(election->identity);
    json_decref(election->lease);
    g_free(election->body);
    g_free(election);
}

static json_t *spec_of(const json_t *lease)
{
    return json_object_get(lease, "spec");
}

static const char *holder(const struct election *election)
{
    return json_string_value(json_object_get(spec_of(election->lease), "holderIdentity")) ?: "";
}

static bool names_us(const struct election *election)
{
    return !election->absent && g_str_equal(holder(election), election->identity);
}

/* A Lease that was deleted under its holder is waited out too, since the holder may not know. */
static millis free_at(const struct election *election)
{
    if (!*holder(election) || g_str_equal(holder(election), election->identity))
        return 0;
    json_int_t seconds =
        json_integer_value(json_object_get(spec_of(election->lease), "leaseDurationSeconds"));
    return election->observed_at + CLAMP(seconds, 0, INT32_MAX) * SECOND;
}

millis election_due(const struct election *election)
{
    return election->open || election_is_over(election) ? NEVER : election->due;
}

struct tenure election_tenure(const struct election *election)
{
    return election->resigned ? (struct tenure){0} : election->tenure;
}

void election_resign(struct election *election)
{
    election->resigned = true;
    election->due = 0;
}

bool election_is_over(const struct election *election)
{
    return election->resigned && !election->open && !names_us(election);
}

/* A MicroTime has exactly six fractional digits. */
static json_t *micro_time(millis time)
{
    g_autofree char *text = timestamp_format(time, 6);
    return json_string(text);
}

static json_t *next_spec(const struct election *election, millis wall_time)
{
    const json_t *last = spec_of(election->lease);
    json_int_t transitions = json_integer_value(json_object_get(last, "leaseTransitions"));
    transitions = CLAMP(transitions, 0, INT32_MAX - 1) + (election->lease && !names_us(election));
    json_auto_t *now = micro_time(wall_time);
    json_t *acquired = names_us(election) ? json_object_get(last, "acquireTime") : NULL;
    return json_pack("{s:s, s:I, s:O, s:O, s:I}", "holderIdentity",
                     election->resigned ? "" : election->identity, "leaseDurationSeconds",
                     (json_int_t)(election->resigned ? 1 : ELECTION_LEASE_DURATION / SECOND),
                     "acquireTime", acquired ?: now, "renewTime", now, "leaseTransitions",
                     transitions);
}

struct kube_request election_start(struct election *election, millis now, millis wall_time)
{
    ASSERT(!election->open);
    election->open = true;
    election->started_at = now;
    if (!election->writes)
        return (struct kube_request){
            .method = "GET", .path = election->path, .timeout = REQUEST_TIMEOUT};

    json_auto_t *metadata = election->absent
                                ? json_pack("{s:s}", "name", election->name)
                                : json_incref(json_object_get(election->lease, "metadata"));
    json_auto_t *lease =
        json_pack("{s:s, s:s, s:O, s:o}", "apiVersion", "coordination.k8s.io/v1", "kind", "Lease",
                  "metadata", metadata, "spec", next_spec(election, wall_time));
    g_free(election->body);
    election->body = json_dumps(lease, JSON_COMPACT);
    return (struct kube_request){.method = election->absent ? "POST" : "PUT",
                                 .path = election->absent ? election->collection : election->path,
                                 .body = election->body,
                                 .timeout = REQUEST_TIMEOUT};
}

/* NULL for a Lease that is absent. */
static void observe(struct election *election, json_t *lease, millis now)
{
    g_autofree char *former = g_strdup(holder(election));
    if (election->absent != !lease ||
        (lease && !json_equal(spec_of(lease), spec_of(election->lease))))
        election->observed_at = now;
    election->absent = !lease;
    election->failing = false;
    if (lease) {
        json_decref(election->lease);
        election->lease = json_incref(lease);
    }
    if (names_us(election))
        return;
    election->tenure = (struct tenure){0};
    if (*holder(election) && !g_str_equal(former, holder(election)))
        g_message("standing by: the Lease is held by %s", holder(election));
}

static void finish_read(struct election *election, millis now)
{
    millis pause = READ_PERIOD + g_random_int_range(0, READ_PERIOD / 4);
    election->writes = free_at(election) <= now;
    election->due = election->writes ? now : MIN(now + pause, free_at(election));
}

/* The time counts from before the write, since nobody can have seen it any earlier. */
static void finish_write(struct election *election)
{
    election->writes = names_us(election);
    election->due = election->resigned ? 0 : election->started_at + ELECTION_RENEW_PERIOD;
    if (!names_us(election))
        return;
    election->tenure.until = election->started_at + ELECTION_RENEW_DEADLINE;
    if (election->tenure.term == 0) {
        election->tenure.term = ++election->terms;
        g_message("leading, as %s", election->identity);
    }
}

static void finish_failure(struct election *election, const struct kube_reply *reply, millis now)
{
    bool lost_race = reply->status == 409;
    election->writes = false;
    election->due = now + (lost_race ? READ_PERIOD / 10 : MAX(READ_PERIOD, reply->retry_after));
    if (lost_race || election->failing)
        return;
    g_autofree char *message = kube_reply_message(reply);
    g_warning("cannot use %s, will keep trying: %d %s", election->path, reply->status, message);
    election->failing = true;
}

void election_finish(struct election *election, const struct kube_reply *reply, millis now)
{
    election->open = false;
    json_auto_t *lease =
        reply->status / 100 == 2 ? json_loads(reply->body, JSON_ALLOW_NUL, NULL) : NULL;
    bool found =
        json_is_string(json_object_get(json_object_get(lease, "metadata"), "resourceVersion"));
    if (!found && (election->writes || reply->status != 404)) {
        finish_failure(election, reply, now);
        return;
    }
    observe(election, found ? lease : NULL, now);
    if (election->writes)
        finish_write(election);
    else
        finish_read(election, now);
}
