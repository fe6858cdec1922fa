/* A pod's effective request. */
#include "decoding.h"

#define REQUESTS(map) "'resources':{'requests':{" map "}}"
#define ASKS(map) "{'name':'c'," REQUESTS(map) "}"
#define SIDECAR(map) "{'name':'s','restartPolicy':'Always'," REQUESTS(map) "}"
#define CONTAINERS(list) "'containers':[" list "]"
#define INIT(list) ",'initContainers':[" list "]"
#define CPU(quantity) "'cpu':'" #quantity "'"
#define SIZE(cpu, memory) CPU(cpu) ",'memory':'" #memory "'"
#define BOUND ",'nodeName':'n'"
#define HOLDS(list, name, in_force, allocated) \
    "'" list "':[{'name':'" name "'," REQUESTS(in_force) ",'allocatedResources':{" allocated "}}]"

static const struct row {
    const char *name;
    const char *spec;
    const char *request;
    const char *status;
} rows[] = {
    {"a pod without requests takes a slot", CONTAINERS("{'name':'c'}"), "pods=1"},
    {"a zero is no request", CONTAINERS(ASKS(CPU(0))), "pods=1"},
    {"limits play no part", CONTAINERS("{'resources':{'limits':{'cpu':'1'}}}"), "pods=1"},
    {"containers add up", CONTAINERS(ASKS(SIZE(1, 1G)) "," ASKS(SIZE(2, 1G))),
     "cpu=3 memory=1953125Ki pods=1"},
    {"the largest init container counts, resource by resource",
     CONTAINERS(ASKS(SIZE(1, 1G)) "," ASKS(SIZE(2, 1G)))
         INIT(ASKS(SIZE(2, 5G)) "," ASKS(SIZE(2, 1G))),
     "cpu=3 memory=5000000000 pods=1"},
    {"a sidecar adds to the containers", CONTAINERS(ASKS(CPU(2))) INIT(SIDECAR(CPU(1))),
     "cpu=3 pods=1"},
    {"a sidecar adds to the init containers after it",
     CONTAINERS(ASKS(CPU(2))) INIT(SIDECAR(CPU(1)) "," ASKS(CPU(5))), "cpu=6 pods=1"},
    {"a sidecar does not add to those before it",
     CONTAINERS(ASKS(CPU(2))) INIT(ASKS(CPU(5)) "," SIDECAR(CPU(1))), "cpu=5 pods=1"},
    {"overhead comes on top of the peak",
     CONTAINERS(ASKS(CPU(1))) INIT(ASKS(CPU(4))) ",'overhead':{" SIZE(250m, 1Mi) "}",
     "cpu=4250m memory=1Mi pods=1"},
    {"a pod-level request replaces only what it names",
     CONTAINERS(ASKS(SIZE(1, 1Gi))) "," REQUESTS(CPU(4)) ",'overhead':{" CPU(1) "}",
     "cpu=5 memory=1Gi pods=1"},
    {"a pod-level request cannot name a device",
     CONTAINERS(ASKS("'a.io/gpu':'1'")) "," REQUESTS("'a.io/gpu':'8','hugepages-1Gi':'2Gi'"),
     "a.io/gpu=1 hugepages-1Gi=2Gi pods=1"},
    {"only the total is rounded", CONTAINERS(ASKS("'memory':'400m'") "," ASKS("'memory':'400m'")),
     "memory=1 pods=1"},
    {"names that no node counts are dropped", CONTAINERS(ASKS("'storage':'1','pods':'9'")),
     "pods=1"},
    {"a shrinking pod holds what is in force", CONTAINERS(ASKS(CPU(1))) BOUND, "cpu=3 pods=1",
     HOLDS("containerStatuses", "c", CPU(3), CPU(2))},
    {"a resized sidecar holds what is allocated",
     CONTAINERS(ASKS(CPU(1))) INIT(SIDECAR(CPU(1))) BOUND, "cpu=5 pods=1",
     HOLDS("initContainerStatuses", "s", CPU(2), CPU(4))},
    {"a growing pod holds what it asks", CONTAINERS(ASKS(CPU(8))) BOUND, "cpu=8 pods=1",
     HOLDS("containerStatuses", "c", CPU(2), CPU(2))},
    {"an infeasible resize holds nothing more", CONTAINERS(ASKS(CPU(8))) BOUND, "cpu=2 pods=1",
     HOLDS("containerStatuses", "c", CPU(2), CPU(2)) ",'conditions':[{'type':'PodResizePending','"
                                                     "status':'True','reason':'Infeasible'}]"},
    {"status does not count before the bind", CONTAINERS(ASKS(CPU(1))), "cpu=1 pods=1",
     HOLDS("containerStatuses", "c", CPU(3), CPU(3))},
};

static void check_request(void **state)
{
    const struct row *row = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = our_pod(&arena, (struct parts){NULL, row->spec, row->status});
    assert_resources(task->shape->request, row->request);
    assert_null(task->wait->problem);
}

#define TOO_MUCH CONTAINERS(ASKS("'memory':'5Ei'") "," ASKS("'memory':'5Ei'"))

static void a_total_that_overflows_is_invalid(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = our_pod(&arena, (struct parts){.spec = TOO_MUCH});
    assert_problem(&arena, task->wait->problem, CONDITION_INVALID_SPEC, "\"memory\" is too large");
}

static void a_bound_total_that_overflows_fills_its_node(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct task *task = our_pod(&arena, (struct parts){.spec = TOO_MUCH BOUND});
    assert_resources(task->shape->request, "memory=9223372036854775807 pods=1");
    assert_null(task->wait->problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_total_that_overflows_is_invalid),
        cmocka_unit_test(a_bound_total_that_overflows_fills_its_node),
    };
    return RUN_TABLE(check_request, rows) + cmocka_run_group_tests(tests, NULL, NULL);
}
