// Partial derivatives, and the arithmetic of changes, which are tangents or cotangents. A change that is NULL is 0.
//
// The builder should have `merges` and `derives` set. These functions simplify by looking inside derived nodes only,
// since any other node may yet become the x of another derivative. A result may lack some axes and dimensions of the
// operands, which make_like restores.
#ifndef TENDRIL_SLOPES_H
#define TENDRIL_SLOPES_H

#include "graph/build.h"

// Whether a change of its nth operand can change the node. It cannot if that operand is a test, an index or a frozen
// value. The node must not be a state, a scan, a loop or a result.
bool has_slope(const struct node *node, int n);

// The partial derivative of a pointwise node by its nth operand, from the table of operations. NULL if the operation
// cannot be differentiated.
struct node *make_slope(struct builder *builder, struct node *node, int n);

// chain(change, slope). If the slope is a `where`, as that of min is, the result is a `where` too. So a NaN in the
// change of the operand that is not chosen does not spread.
struct node *apply_slope(struct builder *builder, struct node *change, struct node *slope);

// The same, but where(test, change, 0) gives where(test, chain(change, slope), 0). So the adjoint of an arm is in an
// arm too, which a kernel can skip.
struct node *apply_slope_in_arm(struct builder *builder, struct node *change, struct node *slope);

struct node *add_changes(struct builder *builder, struct node *a, struct node *b);
struct node *negate_change(struct builder *builder, struct node *change);
struct node *choose_change(struct builder *builder, struct node *test, struct node *chosen, struct node *otherwise);

static inline struct node *or_zero(struct builder *builder, struct node *change) {
  return change ? change : make_number(builder, 0);
}

// The value, but undefined wherever the probe is too. The probe is never computed.
struct node *make_probed(struct builder *builder, struct node *value, struct node *probe);
struct node *make_defined_or(struct builder *builder, struct node *value, struct node *fallback);

// Tells the analysis of walls that the value is right even at the points that count as undefined. That holds for a
// cotangent, which is 0 there, and which chain keeps 0.
struct node *make_sound(struct builder *builder, struct node *value);

// A shift of a sound value, with 0 beyond the walls.
struct node *shift_or_zero(struct builder *builder, struct node *value, enum axis axis, int half_cells);

struct node *make_by_option(struct builder *builder, enum deciding_option by, enum axis axis, struct node *chosen,
                            struct node *otherwise);

#endif
