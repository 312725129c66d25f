/* The index of a fiber in its wave. */
#ifndef SHOAL_ADRENO_SELECT_SUBGROUPS_H
#define SHOAL_ADRENO_SELECT_SUBGROUPS_H

#include "adreno/select/selector.h"

/* For a chip without getfiberid, while all fibers are active: counts them, for adreno_lane() to give. */
SelOperand adreno_count_lanes(Selector *s);
SelOperand adreno_lane(Selector *s);

#endif
