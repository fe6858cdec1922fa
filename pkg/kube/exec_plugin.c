/* Runs a credential plugin within bounds of time and output, and reads its ExecCredential. The
 * output is secret, so no error quotes it; the plugin's own complaints go to our stderr. */
#include "kube/exec_plugin.h"

#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define MAX_OUTPUT_BYTES ((size_t)1 << 20)
#define CANCEL_CHECK_PERIOD_MS 100

static bool is_overdue(const struct exec_plugin *plugin, millis started)
{
    return plugin->cancelled || monotonic_now() - started >= plugin->timeout;
}

static bool read_output(const struct exec_plugin *plugin, millis started, int from, GString *output,
                        GError **error)
{
    while (output->len <= MAX_OUTPUT_BYTES) {
        if (is_overdue(plugin, started))
            return FAIL(error, "it did not finish in time");
        if (poll(&(struct pollfd){.fd = from, .events = POLLIN}, 1, CANCEL_CHECK_PERIOD_MS) <= 0)
            continue;
        char chunk[4096];
        ssize_t length = TEMP_FAILURE_RETRY(read(from, chunk, sizeof chunk));
        if (length <= 0)
            return true;
        g_string_append_len(output, chunk, length);
    }
    return FAIL(error, "it printed more than %zu bytes", MAX_OUTPUT_BYTES);
}

/* Kills it once it is overdue. Returns its wait status. */
static int reap(const struct exec_plugin *plugin, millis started, GPid child)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (is_overdue(plugin, started))
            kill(child, SIGKILL);
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    return status;
}

static bool capture(const struct exec_plugin *plugin, GString *output, GError **error)
{
    GPid child = 0;
    int from = -1;
    GSpawnFlags input = plugin->interactive ? G_SPAWN_CHILD_INHERITS_STDIN : 0;
    if (!g_spawn_async_with_pipes(NULL, plugin->argv, plugin->environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | input, NULL,
                                  NULL, &child, NULL, &from, NULL, error)) {
        if (plugin->install_hint)
            g_prefix_error(error, "%s: ", plugin->install_hint);
        return false;
    }
    millis started = monotonic_now();
    bool complete = read_output(plugin, started, from, output, error);
    close(from);
    if (!complete)
        kill(child, SIGKILL);
    int status = reap(plugin, started, child);
    return complete && g_spawn_check_wait_status(status, error);
}

/* NULL if it is absent, empty or no string. */
static const char *string_at(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string && *string ? string : NULL;
}

static bool check_output(const struct exec_plugin *plugin, const json_t *output, GError **error)
{
    const json_t *status = json_object_get(output, "status");
    if (g_strcmp0(string_at(output, "kind"), "ExecCredential") != 0 ||
        g_strcmp0(string_at(output, "apiVersion"), plugin->api_version) != 0)
        return FAIL(error, "it printed no ExecCredential of version %s", plugin->api_version);
    if (!string_at(status, "token") && !string_at(status, "clientCertificateData"))
        return FAIL(error, "it printed neither a token nor a client certificate");
    return true;
}

static bool parse_expiry(const char *timestamp, millis *expires, GError **error)
{
    g_autoptr(GDateTime) time = timestamp ? g_date_time_new_from_iso8601(timestamp, NULL) : NULL;
    if (timestamp && !time)
        return FAIL(error, "its expirationTimestamp is not an RFC 3339 time");
    *expires = time ? g_date_time_to_unix(time) * SECOND : NEVER;
    return true;
}

static struct credentials *run(const struct exec_plugin *plugin, millis *expires, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!capture(plugin, text, error))
        return NULL;
    json_auto_t *output = json_loadb(text->str, text->len, 0, NULL);
    const json_t *status = json_object_get(output, "status");
    if (!check_output(plugin, output, error) ||
        !parse_expiry(string_at(status, "expirationTimestamp"), expires, error))
        return NULL;
    return credentials_new(string_at(status, "token"), string_at(status, "clientCertificateData"),
                           string_at(status, "clientKeyData"), error);
}

struct credentials *exec_plugin_run(const struct exec_plugin *plugin, millis *expires,
                                    GError **error)
{
    struct credentials *credentials = run(plugin, expires, error);
    if (!credentials)
        g_prefix_error(error, "exec plugin %s: ", plugin->argv[0]);
    return credentials;
}

void exec_plugin_free(struct exec_plugin *plugin)
{
    if (!plugin)
        return;
    g_strfreev(plugin->argv);
    g_strfreev(plugin->environment);
    g_free(plugin->api_version);
    g_free(plugin->install_hint);
    g_free(plugin);
}
