#include "graph/points.h"

#include <string.h>

struct points points_run(struct arena *arena, int first, int last) {
  if (last < first)
    return (struct points){0};
  const struct run run = {first, last};
  return (struct points){arena_copy(arena, &run, sizeof run), 1};
}

struct points points_union(struct arena *arena, struct points a, struct points b) {
  if (a.count == 0 || b.count == 0 || points_equal(a, b))
    return a.count ? a : b;
  struct run *runs = NEW(arena, struct run, a.count + b.count);
  int count = 0;
  for (int i = 0, j = 0; i < a.count || j < b.count;) {
    const bool from_a = j == b.count || (i < a.count && a.runs[i].first < b.runs[j].first);
    const struct run next = from_a ? a.runs[i++] : b.runs[j++];
    if (count && next.first <= runs[count - 1].last + 1)
      runs[count - 1].last = max_int(runs[count - 1].last, next.last);
    else
      runs[count++] = next;
  }
  return (struct points){runs, count};
}

struct points points_moved(struct arena *arena, struct points set, int offset, int first, int last) {
  if (set.count == 0)
    return set;
  struct run *runs = NEW(arena, struct run, set.count);
  int count = 0;
  for (int n = 0; n < set.count; n++) {
    const struct run run = {max_int(set.runs[n].first + offset, first), min_int(set.runs[n].last + offset, last)};
    if (run.first <= run.last)
      runs[count++] = run;
  }
  return (struct points){runs, count};
}

bool points_contain(struct points set, int point) {
  for (int n = 0; n < set.count; n++)
    if (set.runs[n].first <= point && point <= set.runs[n].last)
      return true;
  return false;
}

bool points_equal(struct points a, struct points b) {
  return a.count == b.count && (a.count == 0 || memcmp(a.runs, b.runs, (size_t)a.count * sizeof *a.runs) == 0);
}

int points_depth(struct points set, int count) {
  int depth = 0;
  for (int n = 0; n < set.count; n++) {
    const int start = set.runs[n].first, end = set.runs[n].last + 1;
    depth = max_int(depth, max_int(min_int(start, count - start), min_int(end, count - end)));
  }
  return depth;
}
