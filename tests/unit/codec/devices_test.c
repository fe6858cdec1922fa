/* Claims, classes and slices, and what a pod says about them. */
#include "decoding.h"

#include "allocators/devices/portion.h"

static const struct claim_spec *spec_with(struct arena *arena, const char *devices)
{
    g_autofree char *spec = g_strdup_printf("'devices':{%s}", devices);
    return decode_parts(arena, &device_claim_type, DIALECT_MUSTER, (struct parts){.spec = spec})
        .device_claim->spec;
}

static void what_is_unknown_in_a_claim_is_unsupported(void **state G_GNUC_UNUSED)
{
    static const char *const rows[][2] = {
        {"'requests':[{'name':'r'}]", "exactly or firstAvailable"},
        {"'requests':[{'name':'r','exactly':{'allocationMode':'Most'}}]", "allocationMode"},
        {"'requests':[{'name':'r','exactly':{'selectors':[{'rego':{}}]}}]", "not CEL"},
        {"'requests':[{'name':'r','exactly':{'derivedAttributes':[{}]}}]", "derivedAttributes"},
        {"'constraints':[{'sumAttribute':'a/b'}]", "matchAttribute"},
    };
    ARENA_AUTO struct arena arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_problem(&arena, spec_with(&arena, rows[i][0])->problem, CONDITION_UNSUPPORTED,
                       rows[i][1]);
}

static void a_huge_count_saturates(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct claim_spec *spec =
        spec_with(&arena, "'requests':[{'name':'r','exactly':{'count':9223372036854775807}}]");
    assert_int_equal(spec->requests->options->count, MAX_RESULTS + 1);
}

static const struct device *device_with(struct arena *arena, const char *fields)
{
    g_autofree char *spec =
        g_strdup_printf("'driver':'d.io','nodeName':'n','devices':[{'name':'x',%s}]", fields);
    return decode_parts(arena, &device_slice_type, DIALECT_MUSTER, (struct parts){.spec = spec})
        .device_slice->devices;
}

static void a_device_with_an_unknown_feature_is_passed_over(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    assert_false(device_with(&arena, "'attributes':{'a':{'int':0}}")->is_unsupported);
    assert_true(device_with(&arena, "'attributes':{'a':{'ints':[1]}}")->is_unsupported);
    assert_true(device_with(&arena, "'bindingConditions':['attached']")->is_unsupported);
}

static void a_share_is_rounded_by_its_policy(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *policy;
        const char *name;
        int64_t wanted;
        int64_t taken; /* -1 if the device is unfit */
    } rows[] = {
        {"", "memory", 7, 7},
        {"", "d.io/memory", 7, 7},
        {"", "other.io/memory", 7, -1},
        {"", "memory", 81, -1},
        {"", NULL, 0, 80},
        {"'default':'5'", NULL, 0, 5},
        {"'validValues':['10','40']", "memory", 11, 40},
        {"'validValues':['10','40']", "memory", 41, -1},
        {"'validRange':{'min':'3','step':'5'}", "memory", 1, 3},
        {"'validRange':{'min':'3','step':'5'}", "memory", 9, 13},
        {"'validRange':{'min':'3','step':'5','max':'12'}", "memory", 9, -1},
    };
    ARENA_AUTO struct arena arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *fields = g_strdup_printf("'allowMultipleAllocations':true,'capacity':{'"
                                                  "memory':{'value':'80','requestPolicy':{%s}}}",
                                                  rows[i].policy);
        const struct amount wanted = {KEEP(&arena, atom_new(rows[i].name)),
                                      .value = (total)rows[i].wanted * 1000};
        total taken = 0;
        bool fits = portion_for(device_with(&arena, fields),
                                wanted.name ? KEEP(&arena, INTERN(&wanted)) : NULL, &taken);
        assert_int_equal(fits ? (int64_t)taken / 1000 : -1, rows[i].taken);
    }
}

static void a_class_names_its_resource_in_either_way(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct parts parts = {.metadata = "'annotations':{'muster.dev/resource':'amd.com/gpu'}"};
    assert_text(
        decode_parts(&arena, &device_class_type, DIALECT_MUSTER, parts).device_class->resource,
        "amd.com/gpu");
    parts.spec = "'extendedResourceName':'a.io/tpu'";
    assert_text(
        decode_parts(&arena, &device_class_type, DIALECT_MUSTER, parts).device_class->resource,
        "a.io/tpu");
    assert_null(decode_parts(&arena, &device_class_type, DIALECT_MUSTER, (struct parts){0})
                    .device_class->resource);
}

static void a_pods_claims_are_resolved_by_its_status(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct claim_reference *references =
        our_pod(&arena,
                (struct parts){.spec = "'resourceClaims':[{'name':'a','resourceClaimName':'c'},"
                                       "{'name':'again','resourceClaimName':'c'},"
                                       "{'name':'made'},{'name':'needless'},{'name':'awaited'}]",
                               .status = "'resourceClaimStatuses':[{'name':'needless'},"
                                         "{'name':'made','resourceClaimName':'x-made'}]"})
            ->ties->claims->references;
    assert_int_equal(list_length(references), 3);
    assert_text(references[0].id, "ns/c");
    assert_text(references[1].id, "ns/x-made");
    assert_null(references[2].id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_unknown_in_a_claim_is_unsupported),
        cmocka_unit_test(a_huge_count_saturates),
        cmocka_unit_test(a_device_with_an_unknown_feature_is_passed_over),
        cmocka_unit_test(a_share_is_rounded_by_its_policy),
        cmocka_unit_test(a_class_names_its_resource_in_either_way),
        cmocka_unit_test(a_pods_claims_are_resolved_by_its_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
