// Joins comparisons that share an operand. A land mask is often gt(z_c, -depth), and a stencil asks whether the mask
// holds in several columns. That equals one comparison of z_c with the highest of their sea floors, and the highest
// floor is found once for all levels.
#ifndef TENDRIL_MASKS_H
#define TENDRIL_MASKS_H

#include "graph/build.h"

// One comparison that holds exactly where both tests do, NaNs included. NULL if no such comparison saves work.
struct node *joined_comparison(struct builder *builder, struct node *first, struct node *second);

// Calls the extreme that such a comparison has after the test, as in wet_u_depth.
void label_extremes(struct arena *arena, const struct node *comparison, struct label test);

#endif
