/* Candidates against a model of one Lease, on a virtual clock. */
#include "kube/election.h"

#include <jansson.h>

#include "support/test.h"

enum {
    CANDIDATES = 3
};

static struct world {
    millis now;
    json_t *lease;
    int version;
    struct election *candidates[CANDIDATES];
    bool cut_off[CANDIDATES];
    GRand *dice; /* if set, requests and replies get lost */
} world;

static void ignore_log(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                       const char *message G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
}

/* Only the first candidate can reach the server. */
static int set_up(void **state G_GNUC_UNUSED)
{
    world = (struct world){.now = MINUTE, .cut_off = {false, true, true}};
    for (int i = 0; i < CANDIDATES; i++)
        world.candidates[i] = election_new("system", "muster", (char[]){(char)('a' + i), 0});
    return 0;
}

static int tear_down(void **state G_GNUC_UNUSED)
{
    for (int i = 0; i < CANDIDATES; i++)
        election_free(world.candidates[i]);
    json_decref(world.lease);
    g_clear_pointer(&world.dice, g_rand_free);
    return 0;
}

static json_t *field(const char *name)
{
    return json_object_get(json_object_get(world.lease, "spec"), name);
}

static int serve(const struct kube_request *request)
{
    bool creates = g_str_equal(request->method, "POST");
    assert_string_equal(request->path,
                        creates ? "/apis/coordination.k8s.io/v1/namespaces/system/leases"
                                : "/apis/coordination.k8s.io/v1/namespaces/system/leases/muster");
    if (!world.lease && !creates)
        return 404;
    if (!request->body)
        return 200;
    json_auto_t *lease = json_loads(request->body, 0, NULL);
    json_t *metadata = json_object_get(lease, "metadata");
    if (world.lease && !json_equal(metadata, json_object_get(world.lease, "metadata")))
        return 409;
    json_object_set_new(metadata, "resourceVersion", json_sprintf("%d", ++world.version));
    json_decref(world.lease);
    world.lease = json_incref(lease);
    return creates ? 201 : 200;
}

static bool is_lost(void)
{
    return world.dice && g_rand_int_range(world.dice, 0, 5) == 0;
}

static void exchange(int i)
{
    /* Their wall clocks are a day apart. */
    millis wall_time = world.now + i * 1440 * MINUTE;
    struct kube_request request = election_start(world.candidates[i], world.now, wall_time);
    int status = world.cut_off[i] || is_lost() ? 0 : serve(&request);
    g_autofree char *body = world.lease ? json_dumps(world.lease, 0) : NULL;
    struct kube_reply reply = {.status = is_lost() ? 0 : status, .body = body ?: ""};
    election_finish(world.candidates[i], &reply, world.now);
}

/* The one that may write, or -1. */
static int leader(void)
{
    int found = -1;
    for (int i = 0; i < CANDIDATES; i++)
        if (election_tenure(world.candidates[i]).until > world.now) {
            assert_int_equal(found, -1);
            found = i;
        }
    return found;
}

static void run_for(millis span)
{
    for (millis end = world.now + span; world.now < end; world.now += 50) {
        for (int i = 0; i < CANDIDATES; i++)
            if (election_due(world.candidates[i]) <= world.now)
                exchange(i);
        leader();
    }
}

static void lead_with_a_standby(void)
{
    run_for(SECOND);
    world.cut_off[1] = false;
    run_for(MINUTE);
    assert_int_equal(leader(), 0);
}

static void the_first_creates_the_lease_and_renews_it(void **state G_GNUC_UNUSED)
{
    lead_with_a_standby();
    assert_string_equal(json_string_value(field("holderIdentity")), "a");
    assert_string_equal(json_string_value(field("acquireTime")), "1970-01-01T00:01:00.050000Z");
    assert_string_equal(json_string_value(field("renewTime")), "1970-01-01T00:02:00.050000Z");
    assert_int_equal(json_integer_value(field("leaseDurationSeconds")), 15);
    assert_int_equal(json_integer_value(field("leaseTransitions")), 0);
    assert_int_equal(world.version, 31);
}

static void a_leader_stops_before_the_standby_starts(void **state G_GNUC_UNUSED)
{
    lead_with_a_standby();
    world.cut_off[0] = true;
    run_for(10 * SECOND);
    assert_int_equal(leader(), -1);
    run_for(4 * SECOND);
    assert_int_equal(leader(), -1);
    run_for(2 * SECOND);
    assert_int_equal(leader(), 1);
    assert_int_equal(json_integer_value(field("leaseTransitions")), 1);

    world.cut_off[0] = false;
    run_for(2 * SECOND);
    assert_int_equal(election_tenure(world.candidates[0]).term, 0);
}

static void a_term_outlasts_an_outage_but_not_another_leader(void **state G_GNUC_UNUSED)
{
    run_for(SECOND);
    world.cut_off[0] = true;
    run_for(MINUTE);
    world.cut_off[0] = false;
    run_for(2 * SECOND);
    assert_int_equal(leader(), 0);
    assert_int_equal(election_tenure(world.candidates[0]).term, 1);

    world.cut_off[0] = true;
    world.cut_off[1] = false;
    run_for(MINUTE);
    election_resign(world.candidates[1]);
    run_for(SECOND);
    world.cut_off[0] = false;
    run_for(2 * SECOND);
    assert_int_equal(election_tenure(world.candidates[0]).term, 2);
}

static void a_resignation_hands_over_at_once(void **state G_GNUC_UNUSED)
{
    lead_with_a_standby();
    election_resign(world.candidates[0]);
    assert_int_equal(leader(), -1);
    run_for(3 * SECOND / 2);
    assert_true(election_is_over(world.candidates[0]));
    assert_int_equal(leader(), 1);
}

static void a_standby_that_resigns_writes_nothing(void **state G_GNUC_UNUSED)
{
    lead_with_a_standby();
    election_resign(world.candidates[1]);
    assert_true(election_is_over(world.candidates[1]));
    assert_int_equal(election_due(world.candidates[1]), NEVER);
}

static void a_deleted_lease_is_waited_out(void **state G_GNUC_UNUSED)
{
    lead_with_a_standby();
    world.cut_off[0] = true;
    g_clear_pointer(&world.lease, json_decref);
    run_for(14 * SECOND);
    assert_null(world.lease);
    run_for(3 * SECOND);
    assert_int_equal(leader(), 1);
}

static void no_two_lead_at_once_whatever_is_lost(void **state G_GNUC_UNUSED)
{
    world.dice = g_rand_new_with_seed(1);
    for (int i = 0; i < 500; i++) {
        world.cut_off[g_rand_int_range(world.dice, 0, CANDIDATES)] = g_rand_boolean(world.dice);
        run_for(g_rand_int_range(world.dice, 0, 20 * SECOND));
    }
    assert_true(json_integer_value(field("leaseTransitions")) > 20);
}

int main(void)
{
    g_log_set_default_handler(ignore_log, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_first_creates_the_lease_and_renews_it, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_leader_stops_before_the_standby_starts, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_term_outlasts_an_outage_but_not_another_leader, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_resignation_hands_over_at_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_standby_that_resigns_writes_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_deleted_lease_is_waited_out, set_up, tear_down),
        cmocka_unit_test_setup_teardown(no_two_lead_at_once_whatever_is_lost, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
