/* Shared values: immutable, counted references that any thread may hold.
 *
 * A shared struct lists its pointers to other shared values first, then PLAIN_DATA, then the rest.
 * That is all it takes to copy, intern and free one, so no type needs code of its own for that. A
 * list is a shared array that knows its length, and NULL is the empty list.
 *
 * Interning gives equal values one address, so that comparing them is comparing pointers. It looks
 * at bytes, so a struct that is interned must have no padding. The pool is global, but only
 * addresses depend on it, and no decision depends on an address.
 */
#pragma once

#include "base/base.h"

#define PLAIN_DATA char plain_data[0]

/* The structs between these two are interned; the compiler checks that they have no padding. */
#define BEGIN_INTERNED _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wpadded\"")
#define END_INTERNED _Pragma("GCC diagnostic pop")

/* Each returns a new reference, which holds references of its own to what the value points to.
 * What SHARE() returns may be edited until someone else can see it. */
#define SHARE(...) SHARE_LIST((__VA_ARGS__), 1)
#define SHARE_LIST(items, count) ((PLAIN_TYPE(items) *)shared_new(items, count, LAYOUT(items)))
#define SHARE_NUMBERS(items, count) \
    shared_new(items, count, (struct layout){.size = sizeof *(items)})
#define INTERN(...) INTERN_LIST((__VA_ARGS__), 1)
#define INTERN_LIST(items, count) \
    ((const PLAIN_TYPE(items) *)shared_intern(items, count, LAYOUT(items)))

/* These accept NULL. */
#define REF(value) ((typeof(value))shared_ref(value))
void shared_unref(const void *value);

/* Points `field`, which owns a reference, at a borrowed value or at one that is handed over. */
#define ASSIGN(field, value) HAND_OVER(field, shared_ref(1 ? (value) : (field)))
#define HAND_OVER(field, value)         \
    do {                                \
        typeof(field) fresh_ = (value); \
        shared_unref(field);            \
        (field) = fresh_;               \
    } while (0)

/* A section is an interned struct with fields that most values of another type leave zero, or have
 * in common. It is never NULL: one that is all zero is the blank, which has no type and costs
 * nothing. */
#define BLANK_SECTION ((const void *)shared_blank)

/* For a section of a draft: returns a copy that takes its place, and can be written to. */
#define EDIT(section) ((PLAIN_TYPE(section) *)shared_edit(&(section), LAYOUT(section)))

/* Interns a section again, if it has been edited. One that is not sealed only takes more memory. */
#define SEAL(section) ((section) = shared_seal(section))

/* On a local variable: drops its reference at the end of the scope. */
#define SHARED_AUTO __attribute__((cleanup(shared_cleanup)))

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
#define FOR_EACH(item, list)                                                                  \
    for (typeof(&*(list)) item = (list), item##_end = item ? item + list_length(item) : NULL; \
         item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An interned string. */
typedef const char *atom;

/* These return a new reference, and NULL for NULL or for no atoms. */
atom atom_new(const char *text);
atom atom_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
const atom *atom_list_new(const atom *atoms, size_t count);

bool atom_list_contains(const atom *list, atom wanted);

/* Bytewise, with NULL first. */
static inline int atom_compare(atom a, atom b)
{
    return a == b ? 0 : a && b ? strcmp(a, b) : a ? 1 : -1;
}

/* The machinery behind the macros. */

struct layout {
    uint16_t size;
    uint8_t reference_count;
    bool is_set_node;
};

struct shared_header {
    _Atomic uint32_t holders;
    uint32_t length;
    uint32_t hash;
    uint16_t size;
    uint8_t reference_count;
    bool interned : 1;
    bool is_set_node : 1;
};

enum {
    SHARED_BLANK_WORDS = 16
};

extern const uint64_t shared_blank[SHARED_BLANK_WORDS];

#define PLAIN_TYPE(pointer) typeof((void)0, *(pointer))
#define LAYOUT(pointer)                                   \
    ((struct layout){.size = sizeof(PLAIN_TYPE(pointer)), \
                     .reference_count =                   \
                         offsetof(PLAIN_TYPE(pointer), plain_data) / sizeof(void *)})

void *shared_new(const void *items, size_t count, struct layout layout);
const void *shared_intern(const void *items, size_t count, struct layout layout);
const void *shared_ref(const void *value);
void shared_cleanup(const void *variable);
void *shared_edit(void *variable, struct layout layout);
const void *shared_seal(const void *section);

/* Trades a reference to a list that is not interned for one to a list that nobody else can see, in
 * which `added` items stand in the place of the `removed` from `at` on. NULL if none are left. */
void *shared_splice(const void *list, size_t at, size_t removed, const void *items, size_t added);

/* SHARE() for a value whose type the caller does not know. */
void *shared_copy(const void *value);

/* Whether the caller's reference is the only one, so that nobody would see an edit. */
bool shared_is_unique(const void *value);

static inline const struct shared_header *shared_header_of(const void *value)
{
    return (const struct shared_header *)value - 1;
}

static inline size_t list_length(const void *list)
{
    return list ? shared_header_of(list)->length : 0;
}
