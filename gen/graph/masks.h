// Joins comparisons that share an operand. A land mask is often gt(z_c, -depth), and a stencil asks whether it holds in
// several columns. That is one comparison of z_c with the highest of their floors, which is found once for all levels.
#ifndef TENDRIL_MASKS_H
#define TENDRIL_MASKS_H

#include "graph/build.h"

// One comparison that holds just where both tests do, NaNs included; or NULL if there is none that saves work.
struct node *joined_comparison(struct builder *builder, struct node *first, struct node *second);

#endif
