/* Reads the ConfigMap that holds the scheduler's configuration. */
#include "client/call.h"
#include "client/rest.h"
#include "codec/json.h"

GHashTable *config_map_data(json_t *config_map)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    json_t *data = AT(config_map, "data");
    const char *key;
    json_t *value;
    json_object_foreach (data, key, value)
        g_hash_table_insert(table, g_strdup(key), g_strdup(text_of(value) ?: ""));
    return table;
}

GHashTable *rest_read_config_map(struct kube_client *client, const char *namespace,
                                 const char *name, bool *retry, GError **error)
{
    g_autofree char *path = resource_path("/api/v1", namespace, "configmaps", name, "");
    struct kube_reply reply =
        kube_client_call(client, &(struct kube_request){.method = "GET", .path = path});
    g_autofree char *body = (char *)reply.body;
    enum outcome outcome = call_outcome(&(struct call){.kind = CALL_PLAIN}, &reply);
    *retry = outcome == OUTCOME_THROTTLED || outcome == OUTCOME_UNKNOWN;

    json_error_t syntax;
    json_auto_t *config_map = outcome == OUTCOME_DONE ? json_loads(body, 0, &syntax) : NULL;
    if (config_map)
        return config_map_data(config_map);
    g_autofree char *message =
        outcome == OUTCOME_DONE ? g_strdup(syntax.text) : kube_reply_message(&reply);
    g_set_error(error, MUSTER_ERROR, 0, "ConfigMap %s/%s: %s", namespace, name, message);
    return NULL;
}
