/* Writers that send nothing, and call every write done. */
#pragma once

#include "dispatch/writers.h"

struct writers null_writers(void);
