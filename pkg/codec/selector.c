/* Every form of selector becomes one list of requirements. A requirement that kube-scheduler would
 * fail to parse becomes MATCH_NOTHING, which spoils only its own selector. */
#include "codec/selector.h"

enum {
    MAX_LABEL_VALUE_LENGTH = 63
};

static const struct skim_field requirement_fields[] = {
    TEXT(1, "key"), TEXT(2, "operator"), TEXTS(3, "values"), {0}};

const struct skim_field label_selector_fields[] = {
    TEXT_MAP(1, "matchLabels", NULL),
    MESSAGES(2, "matchExpressions", requirement_fields),
    {0},
};

const struct skim_field node_term_fields[] = {
    MESSAGES(1, "matchExpressions", requirement_fields),
    MESSAGES(2, "matchFields", requirement_fields),
    {0},
};

struct builder {
    struct arena *arena;
    VECTOR(struct requirement) requirements;
};

static void require(struct builder *builder, atom key, enum match match, const atom *values)
{
    PUSH(builder->arena, builder->requirements,
         (struct requirement){.key = key, .values = values, .match = match});
}

static void require_label(struct builder *builder, const char *key, json_t *value)
{
    struct arena *arena = builder->arena;
    atom wanted = KEEP(arena, atom_new(json_string_value(value) ?: ""));
    require(builder, KEEP(arena, atom_new(key)), MATCH_IN, KEEP(arena, atom_list_new(&wanted, 1)));
}

static void require_labels(struct builder *builder, json_t *map)
{
    const char *key;
    json_t *value;
    json_object_foreach (map, key, value)
        require_label(builder, key, value);
}

static bool is_label_value(const char *text)
{
    size_t length = strlen(text);
    if (length == 0)
        return true;
    return length <= MAX_LABEL_VALUE_LENGTH && g_ascii_isalnum(text[0]) &&
           g_ascii_isalnum(text[length - 1]) &&
           strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.") == length;
}

static enum match label_match(json_t *operation, const atom *values)
{
    static const struct {
        const char *name;
        enum match match;
        size_t least_values;
        size_t most_values;
    } operations[] = {
        {"In", MATCH_IN, 1, SIZE_MAX},  {"NotIn", MATCH_NOT_IN, 1, SIZE_MAX},
        {"Exists", MATCH_EXISTS, 0, 0}, {"DoesNotExist", MATCH_DOES_NOT_EXIST, 0, 0},
        {"Gt", MATCH_GREATER, 1, 1},    {"Lt", MATCH_LESS, 1, 1},
    };
    FOR_EACH (value, values)
        if (!is_label_value(*value))
            return MATCH_NOTHING;
    size_t count = list_length(values);
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (text_is(operation, operations[i].name) && count >= operations[i].least_values &&
            count <= operations[i].most_values)
            return operations[i].match;
    return MATCH_NOTHING;
}

static void require_expressions(struct builder *builder, json_t *expressions)
{
    size_t i;
    json_t *expression;
    json_array_foreach (expressions, i, expression) {
        atom key = atom_of(builder->arena, AT(expression, "key"));
        const atom *values = atoms_of(builder->arena, AT(expression, "values"));
        require(builder, key, key ? label_match(AT(expression, "operator"), values) : MATCH_NOTHING,
                values);
    }
}

static enum match field_match(json_t *field, const atom *values)
{
    if (!text_is(AT(field, "key"), "metadata.name") || list_length(values) != 1)
        return MATCH_NOTHING;
    if (text_is(AT(field, "operator"), "In"))
        return MATCH_NAME_IN;
    return text_is(AT(field, "operator"), "NotIn") ? MATCH_NAME_NOT_IN : MATCH_NOTHING;
}

static const struct selector *finish(const struct builder *builder)
{
    const struct requirement *requirements =
        KEEP(builder->arena, INTERN_LIST(builder->requirements.items, builder->requirements.count));
    return KEEP(builder->arena, INTERN(&(struct selector){.requirements = requirements}));
}

const struct label *labels_of(struct arena *arena, json_t *map)
{
    /* The API server sorts a map's keys, so equal maps give one list. */
    struct label *labels = ARENA_NEW(arena, struct label, json_object_size(map));
    size_t count = 0;
    const char *key;
    json_t *value;
    json_object_foreach (map, key, value) {
        labels[count].key = KEEP(arena, atom_new(key));
        labels[count++].value = KEEP(arena, atom_new(json_string_value(value) ?: ""));
    }
    return KEEP(arena, INTERN_LIST(labels, count));
}

const struct selector *label_selector_of(struct arena *arena, json_t *selector)
{
    return label_selector_with(arena, selector, NULL, NULL);
}

const struct selector *label_selector_with(struct arena *arena, json_t *selector, json_t *keys,
                                           json_t *labels)
{
    if (!json_is_object(selector))
        return NULL;
    struct builder builder = {.arena = arena};
    require_labels(&builder, AT(selector, "matchLabels"));
    require_expressions(&builder, AT(selector, "matchExpressions"));
    size_t i;
    json_t *key;
    json_array_foreach (keys, i, key)
        if (text_of(key) && AT(labels, text_of(key)))
            require_label(&builder, text_of(key), AT(labels, text_of(key)));
    return finish(&builder);
}

const struct selector *map_selector_of(struct arena *arena, json_t *map)
{
    struct builder builder = {.arena = arena};
    require_labels(&builder, map);
    return builder.requirements.count > 0 ? finish(&builder) : NULL;
}

const struct selector *node_term_of(struct arena *arena, json_t *term)
{
    struct builder builder = {.arena = arena};
    require_expressions(&builder, AT(term, "matchExpressions"));
    json_t *fields = AT(term, "matchFields");
    size_t i;
    json_t *field;
    json_array_foreach (fields, i, field) {
        const atom *values = atoms_of(arena, AT(field, "values"));
        require(&builder, NULL, field_match(field, values), values);
    }
    if (builder.requirements.count == 0)
        require(&builder, NULL, MATCH_NOTHING, NULL);
    return finish(&builder);
}

const struct node_term *node_selector_of(struct arena *arena, json_t *selector)
{
    if (!json_is_object(selector))
        return NULL;
    /* No terms match no node, just as one empty term does. */
    json_t *terms = AT(selector, "nodeSelectorTerms");
    size_t count = MAX(json_array_size(terms), 1);
    struct node_term *decoded = ARENA_NEW(arena, struct node_term, count);
    for (size_t i = 0; i < count; i++)
        decoded[i].selector = node_term_of(arena, json_array_get(terms, i));
    return KEEP(arena, INTERN_LIST(decoded, count));
}

const struct node_term *topology_terms_of(struct arena *arena, json_t *array)
{
    struct node_term *terms = ARENA_NEW(arena, struct node_term, json_array_size(array));
    size_t i;
    json_t *term;
    json_array_foreach (array, i, term) {
        struct builder builder = {.arena = arena};
        json_t *expressions = AT(term, "matchLabelExpressions");
        size_t j;
        json_t *expression;
        json_array_foreach (expressions, j, expression)
            require(&builder, atom_of(arena, AT(expression, "key")), MATCH_IN,
                    atoms_of(arena, AT(expression, "values")));
        terms[i].selector = builder.requirements.count > 0 ? finish(&builder) : NULL;
    }
    return KEEP(arena, INTERN_LIST(terms, json_array_size(array)));
}
