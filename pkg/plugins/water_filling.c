/* Finds the highest level that the supply can pay for, by bisection. */
#include "plugins/water_filling.h"

#include "api/queue.h"

/* A level counts this many parts to a unit, so that one step adds at most a unit to any share. */
enum {
    LEVEL_BITS = 20,
    SCALE_BITS = 40
};

G_STATIC_ASSERT(QUEUE_MAX_WEIGHT <= 1 << LEVEL_BITS);

static total share_at(const struct claim *claim, total level)
{
    total share = (level * claim->weight) >> LEVEL_BITS;
    return CLAMP(share, claim->min_resources, claim->ceiling);
}

static total pour(struct claim *claims, size_t count, total level)
{
    total sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += claims[i].share = share_at(&claims[i], level);
    return sum;
}

static void scale_floors(struct claim *claims, size_t count, total supply, total floors)
{
    /* The product could overflow, so huge floors lose their low bits. */
    int shift = 0;
    while (floors >> shift >> SCALE_BITS)
        shift++;
    for (size_t i = 0; i < count; i++)
        claims[i].share =
            (claims[i].min_resources >> shift) * supply / ((floors >> shift) + (shift > 0));
}

static void hand_out_rest(struct claim *claims, size_t count, total level, total rest)
{
    for (int holders_only = 1; holders_only >= 0; holders_only--)
        for (struct claim *claim = claims; claim < claims + count && rest > 0; claim++)
            if (share_at(claim, level + 1) > claim->share &&
                (!holders_only || claim->held > claim->share)) {
                claim->share++;
                rest--;
            }
}

void water_fill(struct claim *claims, size_t count, total supply)
{
    total floors = 0;
    total ceilings = 0;
    for (size_t i = 0; i < count; i++) {
        floors += claims[i].min_resources;
        ceilings += claims[i].share = claims[i].ceiling;
    }
    if (ceilings <= supply)
        return;
    if (floors > supply) {
        scale_floors(claims, count, supply, floors);
        return;
    }
    total low = 0;
    for (total high = (supply + 1) << LEVEL_BITS; high - low > 1;) {
        total middle = low + (high - low) / 2;
        if (pour(claims, count, middle) <= supply)
            low = middle;
        else
            high = middle;
    }
    hand_out_rest(claims, count, low, supply - pour(claims, count, low));
}
