#include "graph/origins.h"

#include "graph/graph.h"

#include <stdlib.h>

static int compare_origins(const void *a, const void *b) {
  return (*(struct origin *const *)a)->node->id - (*(struct origin *const *)b)->node->id;
}

void sort_origins(struct origins *origins) {
  qsort(origins->items, (size_t)origins->count, sizeof(struct origin *), compare_origins);
}

static int count_before(const struct origins *origins, int id) {
  int low = 0;
  for (int high = origins->count; low < high;) {
    const int middle = (low + high) / 2;
    origins->items[middle]->node->id < id ? (low = middle + 1) : (high = middle);
  }
  return low;
}

struct origins origins_within(const struct origins *origins, const struct activation *call) {
  const int first = origins ? count_before(origins, call->first) : 0,
            end = origins ? count_before(origins, call->end) : 0;
  if (first == end)
    return (struct origins){0};
  const int id = origins->origin->node->id;
  return (struct origins){id >= call->first && id < call->end ? origins->origin : origins->items[first],
                          origins->items + first, .count = end - first};
}
