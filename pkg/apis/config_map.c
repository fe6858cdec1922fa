/* Reads the ConfigMap that holds the scheduler's configuration. */
#include "apis/call.h"
#include "apis/json.h"
#include "apis/rest.h"

struct answer {
    bool arrived;
    enum outcome outcome;
    json_t *config_map;
    char *message;
};

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct answer *answer = context;
    answer->arrived = true;
    answer->outcome = call_outcome(CALL_PLAIN, reply);
    if (answer->outcome != OUTCOME_DONE) {
        answer->message = kube_reply_message(reply);
        return;
    }
    json_error_t error;
    answer->config_map = json_loads(reply->body, 0, &error);
    if (!answer->config_map)
        answer->message = g_strdup(error.text);
}

GHashTable *rest_read_config_map(struct kube_client *client, const char *namespace,
                                 const char *name, bool *retry, GError **error)
{
    g_autofree char *path = resource_path("/api/v1", namespace, "configmaps", name, "");
    struct answer answer = {0};
    kube_client_send(client, &(struct kube_request){.method = "GET", .path = path}, on_reply,
                     &answer);
    while (!answer.arrived)
        kube_client_poll(client, SECOND);

    json_auto_t *config_map = answer.config_map;
    g_autofree char *message = answer.message;
    *retry = answer.outcome == OUTCOME_THROTTLED || answer.outcome == OUTCOME_UNKNOWN;
    if (!config_map) {
        g_set_error(error, MUSTER_ERROR, 0, "ConfigMap %s/%s: %s", namespace, name, message);
        return NULL;
    }

    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    json_t *data = AT(config_map, "data");
    const char *key;
    json_t *value;
    json_object_foreach (data, key, value)
        g_hash_table_insert(table, g_strdup(key), g_strdup(text_of(value) ?: ""));
    return table;
}
