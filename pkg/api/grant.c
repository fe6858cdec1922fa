/* Minimums by role, under an edit. */
#include "api/grant.h"

const struct role_minimum *roles_lowered(const struct role_minimum *granted,
                                         const struct role_minimum *declared)
{
    if (granted == declared)
        return REF(granted);
    g_autofree struct role_minimum *roles = g_new(struct role_minimum, list_length(granted));
    size_t count = 0;
    FOR_EACH (role, granted)
        FOR_EACH (edited, declared)
            if (edited->role == role->role)
                roles[count++] = edited->count < role->count ? *edited : *role;
    return INTERN_LIST(roles, count);
}
