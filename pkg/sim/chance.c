/* SplitMix64, by Steele, Lea and Flood, used as a hash. */
#include "sim/chance.h"

#include <math.h>

uint64_t chance_derive(uint64_t key, uint64_t index)
{
    uint64_t bits = key + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

millis chance_draw(struct distribution distribution, uint64_t key)
{
    double uniform = (double)((key >> 11) + 1) * 0x1p-53;
    return distribution.minimum + (millis)ceil(-log(uniform) * (double)distribution.tail_mean);
}
