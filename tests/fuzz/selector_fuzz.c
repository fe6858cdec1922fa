/* One JSON object is read as every form of selector, and matched against its own `labels`. A label
 * selector must match just when each of its expressions does, and a node selector just when one of
 * its terms does. */
#include "codec/selector.h"
#include "fuzz.h"
#include "kube/skim.h"

struct subject {
    struct arena *arena;
    const struct label *labels;
    atom name;
};

static bool matches(const struct subject *subject, const struct selector *selector)
{
    return selector_matches(selector, subject->labels, subject->name);
}

static void check_label_selector(const struct subject *subject, json_t *input)
{
    const struct selector *plain = map_selector_of(subject->arena, AT(input, "matchLabels"));
    bool all = !plain || matches(subject, plain);
    json_t *expressions = AT(input, "matchExpressions");
    size_t i;
    json_t *expression;
    json_array_foreach (expressions, i, expression) {
        json_auto_t *alone = json_pack("{s[O]}", "matchExpressions", expression);
        all &= matches(subject, label_selector_of(subject->arena, alone));
    }
    ASSERT(matches(subject, label_selector_of(subject->arena, input)) == all);
    /* A pod always has its own value for each of its matchLabelKeys. */
    ASSERT(matches(subject, label_selector_with(subject->arena, input, AT(input, "matchLabelKeys"),
                                                AT(input, "labels"))) == all);
}

static void check_node_selector(const struct subject *subject, json_t *input)
{
    bool any = false;
    json_t *terms = AT(input, "nodeSelectorTerms");
    size_t i;
    json_t *term;
    json_array_foreach (terms, i, term)
        any |= matches(subject, node_term_of(subject->arena, term));
    bool whole = false;
    FOR_EACH (decoded, node_selector_of(subject->arena, input))
        whole |= matches(subject, decoded->selector);
    ASSERT(whole == any);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    json_auto_t *input = skim_decode(&(struct skim){text, text + size}, NULL);
    if (!json_is_object(input))
        return 0;
    ARENA_AUTO struct arena arena = {0};
    struct subject subject = {&arena, labels_of(&arena, AT(input, "labels")),
                              atom_of(&arena, AT(input, "name"))};
    check_label_selector(&subject, input);
    check_node_selector(&subject, input);
    return 0;
}
