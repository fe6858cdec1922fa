/* Matching by Kubernetes' rules. */
#include "api/selector.h"

atom labels_get(const struct label *labels, atom key)
{
    FOR_EACH (label, labels)
        if (label->key == key)
            return label->value;
    return NULL;
}

static bool parse_integer(atom text, gint64 *number)
{
    return text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, number, NULL);
}

int label_values_compare(atom a, atom b)
{
    gint64 left;
    gint64 right;
    return parse_integer(a, &left) && parse_integer(b, &right) ? COMPARE(left, right) : 0;
}

static bool requirement_holds(const struct requirement *requirement, const struct label *labels,
                              atom name)
{
    atom value = labels_get(labels, requirement->key);
    atom bound = list_length(requirement->values) == 1 ? requirement->values[0] : NULL;
    switch ((enum match)requirement->match) {
    case MATCH_IN:
        return atom_list_contains(requirement->values, value);
    case MATCH_NOT_IN:
        return !atom_list_contains(requirement->values, value);
    case MATCH_EXISTS:
        return value != NULL;
    case MATCH_DOES_NOT_EXIST:
        return value == NULL;
    case MATCH_GREATER:
        return label_values_compare(value, bound) > 0;
    case MATCH_LESS:
        return label_values_compare(value, bound) < 0;
    case MATCH_NAME_IN:
        return atom_list_contains(requirement->values, name);
    case MATCH_NAME_NOT_IN:
        return !atom_list_contains(requirement->values, name);
    case MATCH_NOTHING:
        break;
    }
    return false;
}

bool selector_matches(const struct selector *selector, const struct label *labels, atom name)
{
    if (!selector)
        return false;
    FOR_EACH (requirement, selector->requirements)
        if (!requirement_holds(requirement, labels, name))
            return false;
    return true;
}

bool requirement_is_equality(const struct requirement *requirement)
{
    return requirement->match == MATCH_IN && list_length(requirement->values) == 1;
}
