/* A pod's NUMA requests, and what a NodeResourceTopology says. */
#include "allocators/numa/topology_manager.h"
#include "decoding.h"

#define ASKS(requests) "{'resources':{'requests':{" requests "}}}"
#define SIDECAR(requests) "{'restartPolicy':'Always','resources':{'requests':{" requests "}}}"

static const struct pin_case {
    const char *name;
    const char *class;
    const char *containers;
    const char *init_containers;
    const char *numa_requests; /* each as peak/lasting */
} pin_cases[] = {
    {"a Burstable pod pins nothing", "Burstable", ASKS("'cpu':'2','memory':'1Gi'"), "", ""},
    {"but for its devices", "Burstable", ASKS("'cpu':'2','a.com/gpu':'1'"), "",
     "a.com/gpu=1/a.com/gpu=1;"},
    {"a Guaranteed pod pins memory and whole CPUs", "Guaranteed",
     ASKS("'cpu':'2','hugepages-2Mi':'2Mi','ephemeral-storage':'1'") "," ASKS(
         "'cpu':'1500m','memory':'1Gi'"),
     "", "cpu=2 hugepages-2Mi=2Mi/cpu=2 hugepages-2Mi=2Mi;memory=1Gi/memory=1Gi;"},
    {"a sidecar has a pin of its own", "Guaranteed", ASKS("'cpu':'2'"), SIDECAR("'cpu':'1'"),
     "cpu=1/cpu=1;cpu=2/cpu=2;"},
    {"containers follow an init container until they have used up its CPUs", "Guaranteed",
     ASKS("'cpu':'2'") "," ASKS("'cpu':'2'") "," ASKS("'cpu':'1'"), ASKS("'cpu':'3'"),
     "cpu=4/cpu=4;cpu=1/cpu=1;"},
    {"a large init container needs more than lasts", "Guaranteed", ASKS("'cpu':'2'"),
     ASKS("'cpu':'4'") "," ASKS("'cpu':'3'"), "cpu=4/cpu=2;"},
};

static void append_pair(GString *text, const struct amount *first, const struct amount *second)
{
    g_autoptr(GString) left = g_string_new(NULL);
    g_autoptr(GString) right = g_string_new(NULL);
    resources_format(left, first);
    resources_format(right, second);
    g_string_append_printf(text, "%s/%s;", left->str, right->str);
}

static void check_pins(void **state)
{
    const struct pin_case *row = *state;
    ARENA_AUTO struct arena arena = {0};
    g_autofree char *spec = g_strdup_printf("'containers':[%s],'initContainers':[%s]",
                                            row->containers, row->init_containers);
    g_autofree char *status = g_strdup_printf("'qosClass':'%s'", row->class);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (numa_request,
              our_pod(&arena, (struct parts){.spec = spec, .status = status})->shape->numa_requests)
        append_pair(text, numa_request->peak, numa_request->lasting);
    assert_string_equal(text->str, row->numa_requests);
}

#define POLICY(policy, scope)                                              \
    "'attributes':[{'name':'topologyManagerPolicy','value':'" policy "'}," \
    "{'name':'topologyManagerScope','value':'" scope "'}]"
#define ZONE(name, amounts) \
    "{'name':'" name "','type':'Node','resources':[{'name':'cpu'," amounts "}]}"
#define ONE_ZONE ",'zones':[" ZONE("node-0", "'capacity':'5','allocatable':'4','available':3") "]"

static const struct report_case {
    const char *name;
    const char *fields;
    const char *zones; /* each as available/allocatable; NULL if there is no report */
    bool aligns_pods;
} report_cases[] = {
    {"the container scope", POLICY("single-numa-node", "container") ONE_ZONE, "cpu=3/cpu=4;"},
    {"the pod scope", POLICY("single-numa-node", "pod") ONE_ZONE, "cpu=3/cpu=4;", true},
    {"an older exporter", "'topologyPolicies':['SingleNUMANodePodLevel']" ONE_ZONE, "cpu=3/cpu=4;",
     true},
    {"attributes go before the older field",
     POLICY("none", "pod") ",'topologyPolicies':['SingleNUMANodePodLevel']" ONE_ZONE},
    {"a kubelet that refuses nothing", POLICY("best-effort", "pod") ONE_ZONE},
    {"zones go by number, and only NUMA nodes are zones",
     POLICY("single-numa-node", "container") ",'zones':[{'name':'socket-0','type':'Socket'}," ZONE(
         "node-10", "'allocatable':'2'") "," ZONE("node-9", "'available':'1'") "]",
     "cpu=1/cpu=1;cpu=2/cpu=2;"},
};

static void check_report(void **state)
{
    const struct report_case *row = *state;
    ARENA_AUTO struct arena arena = {0};
    g_autofree char *object = g_strdup_printf("{'metadata':{'name':'n'},%s}", row->fields);
    const struct numa_report *report =
        decode_text(&arena, &numa_type, DIALECT_MUSTER, object).numa_report;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (zone, report ? report->zones : NULL)
        append_pair(text, zone->available, zone->allocatable);
    assert_text(report ? text->str : NULL, row->zones);
    assert_int_equal(report && report->aligns_pods, row->aligns_pods);
}

int main(void)
{
    return RUN_TABLE(check_pins, pin_cases) + RUN_TABLE(check_report, report_cases);
}
