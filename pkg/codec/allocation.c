/* Drivers read their configuration from the allocation, so it is copied there unchanged. */
#include "codec/allocation.h"

#include "codec/device_claim.h"
#include "kube/protobuf.h"

static json_t *texts_to_json(const atom *texts)
{
    json_t *array = texts ? json_array() : NULL;
    FOR_EACH (text, texts)
        json_array_append_new(array, json_string(*text));
    return array;
}

static json_t *parsed(atom text)
{
    return text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
}

static json_t *consumption_to_json(const struct amount *consumed)
{
    json_t *map = consumed ? json_object() : NULL;
    FOR_EACH (amount, consumed) {
        g_autoptr(GString) text = g_string_new(NULL);
        bool is_whole = amount->value % 1000 == 0;
        amount_format(text, is_whole ? RESOURCE_MEMORY : RESOURCE_CPU,
                      is_whole ? amount->value / 1000 : amount->value);
        json_object_set_new(map, amount->name, json_string(text->str));
    }
    return map;
}

static json_t *result_to_json(const struct claim_spec *spec, const struct device_result *result)
{
    const struct subrequest *option = claim_spec_option(spec, result->request);
    g_autofree char *share = result->is_share ? g_uuid_string_random() : NULL;
    return json_pack("{s:s, s:s, s:s, s:s, s:o*, s:s*, s:o*, s:o*}", "request", result->request,
                     "driver", result->driver, "pool", result->pool, "device", result->device,
                     "adminAccess", result->is_admin ? json_true() : NULL, "shareID", share,
                     "consumedCapacity", consumption_to_json(result->consumed), "tolerations",
                     parsed(option ? option->tolerations_json : NULL));
}

/* Takes over `requests`, which may be NULL. */
static void add_config(json_t *configs, const char *source, json_t *requests,
                       const struct device_config *config)
{
    json_array_append_new(configs, json_pack("{s:s, s:o*, s:o*}", "source", source, "requests",
                                             requests, "opaque", parsed(config->opaque)));
}

/* The results of one request stand together. */
static void add_class_configs(json_t *configs, const struct device_result *results,
                              const struct device_result *first)
{
    json_auto_t *requests = json_array();
    FOR_EACH (result, results) {
        if (result->class != first->class)
            continue;
        if (result < first)
            return;
        if (result == first || result[-1].request != result->request)
            json_array_append_new(requests, json_string(result->request));
    }
    FOR_EACH (config, first->class->configs)
        add_config(configs, "FromClass", json_incref(requests), config);
}

static bool is_for_a_winner(const struct assumed_devices *assumed,
                            const struct device_config *config)
{
    FOR_EACH (request, assumed->claim->spec->requests)
        FOR_EACH (option, request->options)
            FOR_EACH (result, assumed->allocation->results)
                if (result->request == option->name &&
                    requests_cover(config->requests, request, option))
                    return true;
    return !config->requests;
}

static json_t *reach_to_json(const struct node_term *reach)
{
    static const char *const operators[MATCH_NOTHING + 1] = {
        [MATCH_IN] = "In",         [MATCH_NOT_IN] = "NotIn",
        [MATCH_EXISTS] = "Exists", [MATCH_DOES_NOT_EXIST] = "DoesNotExist",
        [MATCH_GREATER] = "Gt",    [MATCH_LESS] = "Lt",
        [MATCH_NAME_IN] = "In",    [MATCH_NAME_NOT_IN] = "NotIn"};
    if (!reach)
        return NULL;
    json_t *term = json_object();
    FOR_EACH (requirement, reach->selector->requirements) {
        const char *list = requirement->key ? "matchExpressions" : "matchFields";
        if (!json_object_get(term, list))
            json_object_set_new(term, list, json_array());
        json_array_append_new(
            json_object_get(term, list),
            json_pack("{s:s, s:s, s:o*}", "key", requirement->key ?: "metadata.name", "operator",
                      operators[requirement->match], "values", texts_to_json(requirement->values)));
    }
    return json_pack("{s:[o]}", "nodeSelectorTerms", term);
}

static json_t *allocation_to_json(const struct assumed_devices *assumed, millis now)
{
    const struct device_allocation *allocation = assumed->allocation;
    json_t *results = json_array();
    json_t *configs = json_array();
    FOR_EACH (result, allocation->results) {
        json_array_append_new(results, result_to_json(assumed->claim->spec, result));
        add_class_configs(configs, allocation->results, result);
    }
    FOR_EACH (config, assumed->claim->spec->configs)
        if (is_for_a_winner(assumed, config))
            add_config(configs, "FromClaim", texts_to_json(config->requests), config);
    return json_pack("{s:{s:o, s:o}, s:o*, s:o}", "devices", "results", results, "config", configs,
                     "nodeSelector", reach_to_json(allocation->reach), "allocationTimestamp",
                     time_to_json(now));
}

static json_t *new_claim(const struct assumed_devices *assumed)
{
    const struct task *task = assumed->task;
    json_t *requests = json_array();
    FOR_EACH (request, assumed->claim->spec->requests)
        json_array_append_new(requests, json_pack("{s:s, s:{s:s, s:s, s:i}}", "name", request->name,
                                                  "exactly", "deviceClassName",
                                                  request->options->ask->class, "allocationMode",
                                                  "ExactCount", "count", request->options->count));
    json_t *owner = json_pack("{s:s, s:s, s:s, s:s, s:b}", "apiVersion", "v1", "kind", "Pod",
                              "name", task->name, "uid", task->uid, "controller", true);
    json_t *metadata = json_pack("{s:s, s:[o], s:[s], s:{s:s}}", "name", assumed->claim->name,
                                 "ownerReferences", owner, "finalizers", CLAIM_FINALIZER,
                                 "annotations", EXTENDED_CLAIM_ANNOTATION, "true");
    return json_pack("{s:s, s:s, s:o, s:{s:{s:o}}}", "apiVersion", DEVICE_API, "kind",
                     "ResourceClaim", "metadata", metadata, "spec", "devices", "requests",
                     requests);
}

static json_t *announcement(const struct assumed_devices *assumed)
{
    if (!assumed->allocation)
        return json_null();
    json_t *mappings = json_array();
    FOR_EACH (plain, assumed->task->ties->claims->plain) {
        SHARED_AUTO atom name = container_request_name(plain);
        if (claim_spec_option(assumed->claim->spec, name))
            json_array_append_new(mappings,
                                  json_pack("{s:s?, s:s, s:s}", "containerName", plain->container,
                                            "resourceName", plain->resource, "requestName", name));
    }
    return json_pack("{s:s, s:o}", "resourceClaimName", assumed->claim->name, "requestMappings",
                     mappings);
}

static json_t *status_for(const struct assumed_devices *assumed, millis now)
{
    if (assumed->step == STEP_DEALLOCATE)
        return json_pack("{s:n, s:n, s:n}", "allocation", "reservedFor", "devices");
    json_t *consumers = json_array();
    FOR_EACH_IN_SET (pod, assumed->pods)
        json_array_append_new(consumers,
                              assumed->step == STEP_UNRESERVE
                                  ? json_pack("{s:s, s:s}", "$patch", "delete", "uid", pod->uid)
                                  : json_pack("{s:s, s:s, s:s}", "resource", "pods", "name",
                                              pod->name, "uid", pod->uid));
    return json_pack("{s:o, s:o*}", "reservedFor", consumers, "allocation",
                     assumed->claim->allocation ? NULL : allocation_to_json(assumed, now));
}

json_t *claim_step_to_json(const struct assumed_devices *assumed, millis now)
{
    const struct device_claim *claim = assumed->claim;
    switch (assumed->step) {
    case STEP_CREATE:
        return new_claim(assumed);
    case STEP_PROTECT:
        return json_pack("{s:{s:s, s:[s]}}", "metadata", "uid", claim->uid, "finalizers",
                         CLAIM_FINALIZER);
    case STEP_ANNOUNCE:
        return json_pack("{s:{s:s}, s:{s:o}}", "metadata", "uid", assumed->task->uid, "status",
                         "extendedResourceClaimStatus", announcement(assumed));
    case STEP_DELETE:
        return json_pack("{s:{s:s, s:s}}", "preconditions", "uid", claim->uid, "resourceVersion",
                         claim->version);
    default:
        return json_pack("{s:{s:s, s:s}, s:o}", "metadata", "uid", claim->uid, "resourceVersion",
                         claim->version, "status", status_for(assumed, now));
    }
}

static void put_text(GString *message, uint32_t number, const char *text)
{
    protobuf_put(message, number, text, strlen(text));
}

GString *claim_step_to_protobuf(const struct assumed_devices *assumed)
{
    enum {
        METADATA = 1,
        STATUS = 3,
        UID = 5,
        VERSION = 6,
        FINALIZERS = 14,
        RESERVED_FOR = 2,
        RESOURCE = 3,
        NAME = 4
    };
    const struct device_claim *claim = assumed->claim;
    if (assumed->step != STEP_PROTECT && !(assumed->step == STEP_RESERVE && claim->allocation))
        return NULL;
    g_autoptr(GString) metadata = g_string_new(NULL);
    g_autoptr(GString) status = g_string_new(NULL);
    put_text(metadata, UID, claim->uid);
    put_text(metadata, VERSION, claim->version);
    if (assumed->step == STEP_PROTECT)
        put_text(metadata, FINALIZERS, CLAIM_FINALIZER);
    else
        FOR_EACH_IN_SET (pod, assumed->pods) {
            g_autoptr(GString) consumer = g_string_new(NULL);
            put_text(consumer, RESOURCE, "pods");
            put_text(consumer, NAME, pod->name);
            put_text(consumer, UID, pod->uid);
            protobuf_put(status, RESERVED_FOR, consumer->str, consumer->len);
        }
    GString *fields = g_string_new(NULL);
    protobuf_put(fields, METADATA, metadata->str, metadata->len);
    protobuf_put(fields, STATUS, status->str, status->len);
    return fields;
}
