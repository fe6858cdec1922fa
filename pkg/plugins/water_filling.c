/* Finds the highest level that the supply can pay for, by bisection. */
#include "plugins/water_filling.h"

#include "api/queue.h"

/* A level counts this many parts to a unit, so that one step adds at most a unit to any share. */
enum {
    LEVEL_BITS = 20,
    SCALE_BITS = 40
};

G_STATIC_ASSERT(QUEUE_MAX_WEIGHT <= 1 << LEVEL_BITS);

static total share_at(const struct bidder *bidder, total level)
{
    total share = (level * bidder->weight) >> LEVEL_BITS;
    return CLAMP(share, bidder->floor, bidder->ceiling);
}

static total pour(struct bidder *bidders, size_t count, total level)
{
    total sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += bidders[i].share = share_at(&bidders[i], level);
    return sum;
}

static void scale_floors(struct bidder *bidders, size_t count, total supply, total floors)
{
    /* The product could overflow, so huge floors lose their low bits. */
    int shift = 0;
    while (floors >> shift >> SCALE_BITS)
        shift++;
    for (size_t i = 0; i < count; i++)
        bidders[i].share = (bidders[i].floor >> shift) * supply / ((floors >> shift) + (shift > 0));
}

static void hand_out_rest(struct bidder *bidders, size_t count, total level, total rest)
{
    for (int users_only = 1; users_only >= 0; users_only--)
        for (struct bidder *bidder = bidders; bidder < bidders + count && rest > 0; bidder++)
            if (share_at(bidder, level + 1) > bidder->share &&
                (!users_only || bidder->used > bidder->share)) {
                bidder->share++;
                rest--;
            }
}

void water_fill(struct bidder *bidders, size_t count, total supply)
{
    total floors = 0;
    total ceilings = 0;
    for (size_t i = 0; i < count; i++) {
        floors += bidders[i].floor;
        ceilings += bidders[i].share = bidders[i].ceiling;
    }
    if (ceilings <= supply)
        return;
    if (floors > supply) {
        scale_floors(bidders, count, supply, floors);
        return;
    }
    total low = 0;
    for (total high = (supply + 1) << LEVEL_BITS; high - low > 1;) {
        total middle = low + (high - low) / 2;
        if (pour(bidders, count, middle) <= supply)
            low = middle;
        else
            high = middle;
    }
    hand_out_rest(bidders, count, low, supply - pour(bidders, count, low));
}
