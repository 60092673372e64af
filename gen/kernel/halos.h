// How far beyond the domain a graph reads its nodes, on the axes that have halos.
#ifndef TENDRIL_HALOS_H
#define TENDRIL_HALOS_H

#include "kernel/interface.h"

// Some points along an axis, by how far they go beyond each end of a node's own. Negative where they stop short.
struct span {
  int beyond[2];
};

#define NO_SPAN ((struct span){{-ENDLESS, -ENDLESS}})

static inline struct span joined_spans(struct span a, struct span b) {
  return (struct span){
      {max_int(a.beyond[SIDE_LOW], b.beyond[SIDE_LOW]), max_int(a.beyond[SIDE_HIGH], b.beyond[SIDE_HIGH])}};
}

// By node: the points that are read, if each output is wanted over its span. NULL stands for their own points.
struct span *find_spans(struct arena *arena, const struct graph *graph, enum axis axis, const struct span *of_outputs);

// Fills in each argument's halo.
void find_halos(const struct graph *graph, struct interface *interface);

// Refuses a kernel that reads what no halo has.
bool check_halos(struct context *context, const struct graph *graph);

#endif
