// How far beyond the domain a graph reads its nodes, on the axes that have halos.
#ifndef TENDRIL_HALOS_H
#define TENDRIL_HALOS_H

#include "kernel/interface.h"

// A range of points along an axis, given by how far it extends beyond each end of a node's domain. A number is negative
// where the range stops short of that end.
struct span {
  int beyond[2];
};

#define NO_SPAN ((struct span){{-ENDLESS, -ENDLESS}})

static inline struct span joined_spans(struct span a, struct span b) {
  return (struct span){
      {max_int(a.beyond[SIDE_LOW], b.beyond[SIDE_LOW]), max_int(a.beyond[SIDE_HIGH], b.beyond[SIDE_HIGH])}};
}

// By node: the points that are read in order to compute each output over its span. If `of_outputs` is NULL, each output
// is computed over just its domain.
struct span *find_spans(struct arena *arena, const struct graph *graph, enum axis axis, const struct span *of_outputs);

// Fills in each argument's halo.
void find_halos(const struct graph *graph, struct interface *interface);

// Where z has a halo, refuses a kernel that reads the grid's geometry too far into that halo, or that shifts the result
// of a loop over whole columns, which has no values there.
bool check_halos(struct context *context, const struct graph *graph);

#endif
