#include "coverage.h"

enum { ON_GPU = 1, ON_CPU = 2, ON_BOTH = ON_GPU | ON_CPU };

static const struct {
  const char *name;
  unsigned targets;
} features[FEATURE_COUNT] = {
    [MAP_OUTER] = {"outer", ON_BOTH},
    [MAP_FLAT] = {"flat", ON_GPU},
    [MAP_PIECES] = {"pieces", ON_GPU},
    [MAP_THREADS] = {"threads", ON_GPU},
    [MAP_LANES] = {"lanes", ON_GPU},
    [MAP_SERIAL] = {"serial", ON_BOTH},
    [MAP_VECTOR] = {"vector", ON_CPU},
    [MAP_LOOPS] = {"loops", ON_CPU},
    [FEATURE_STORAGE + STORAGE_INLINE] = {"inline", ON_BOTH},
    [FEATURE_STORAGE + STORAGE_SHARED] = {"shared", ON_BOTH},
    [FEATURE_STORAGE + STORAGE_EXCHANGED] = {"exchanged", ON_GPU},
    [FEATURE_STORAGE + STORAGE_KEPT] = {"kept", ON_BOTH},
    [FEATURE_STORAGE + STORAGE_STAGED] = {"staged", ON_BOTH},
    [FEATURE_WINDOW] = {"windows", ON_BOTH},
    [FEATURE_WIDE_LOAD] = {"wide-loads", ON_GPU},
    [FEATURE_WALL_IN_LOOP] = {"walls-in-loops", ON_BOTH},
    [FEATURE_WALL_IN_SCAN] = {"walls-in-scans", ON_BOTH},
    [FEATURE_GROWTH + AXIS_X] = {"growth-x", ON_BOTH},
    [FEATURE_GROWTH + AXIS_Y] = {"growth-y", ON_BOTH},
    [FEATURE_GROWTH + AXIS_Z] = {"growth-z", ON_BOTH},
    [FEATURE_CHECKED_GROWTH] = {"checked-growth", ON_BOTH},
    [FEATURE_PLANE] = {"planes", ON_CPU},
    [FEATURE_TRANSPOSED] = {"transposed", ON_CPU},
    [FEATURE_ROW_MARGINS] = {"row-margins", ON_CPU},
    [FEATURE_VECTOR_BRANCH] = {"vector-branches", ON_CPU},
};

static void find_features(const struct plan *plan, bool has[FEATURE_COUNT]) {
  FOR_EACH_AXIS (axis) {
    assert_in_range(plan->along[axis].mapping, 0, MAPPING_COUNT - 1);
    has[plan->along[axis].mapping] = true;
  }
  has[FEATURE_WIDE_LOAD] = plan->width > 1;
  for (int id = 0; id < plan->graph.nodes.count; id++) {
    assert_in_range(plan->storage[id], 0, STORAGE_COUNT - 1);
    has[FEATURE_STORAGE + plan->storage[id]] = true;
    for (int n = 0; n < plan->stages.count; n++)
      has[FEATURE_WINDOW] |= plan->stages.items[n].has_window && plan->stages.items[n].has_window[id];
    const struct node *node = plan->graph.nodes.items[id];
    if (node->op == OP_PIECEWISE && node->scope)
      has[node->scope->is_scan ? FEATURE_WALL_IN_SCAN : FEATURE_WALL_IN_LOOP] = true;
  }
}

static int count_grown(const struct compiled *kernel, enum axis axis) {
  int count = 0;
  for (int n = 0; n < kernel->parts.count; n++)
    count += kernel->parts.items[n].growth[axis][SIDE_LOW] || kernel->parts.items[n].growth[axis][SIDE_HIGH];
  return count;
}

static void find_line_features(const struct compiled *launch, bool has[FEATURE_COUNT]) {
  const struct program *program = &launch->program;
  has[FEATURE_TRANSPOSED] = program->fills.count > 0;
  has[FEATURE_ROW_MARGINS] = overlap_along(&program->demands, launch->plan.order[1]) > 0;
  for (int id = 0; id < launch->plan.graph.nodes.count; id++)
    has[FEATURE_PLANE] |= launch->plan.has_plane[id];
  for (int n = 0; n < program->values.count; n++)
    has[FEATURE_VECTOR_BRANCH] |= program->values.items[n]->branch && program->values.items[n]->branch->test->is_vector;
}

void add_coverage(struct coverage *coverage, const struct compiled *kernel) {
  FOR_EACH_AXIS (axis) {
    coverage->launches[FEATURE_GROWTH + axis] += count_grown(kernel, axis);
    coverage->launches[FEATURE_CHECKED_GROWTH] += kernel->checker ? count_grown(kernel->checker, axis) : 0;
  }
  for (int n = 0; n < launch_count(kernel); n++) {
    const struct compiled *launch = first_launch(kernel) + n;
    if (launch->options.target->has_blocks && (!launch->options.pin.threads || launch->plan.refusal))
      continue;
    bool has[FEATURE_COUNT] = {0};
    find_features(&launch->plan, has);
    if (has_lines(&launch->plan))
      find_line_features(launch, has);
    for (int feature = 0; feature < FEATURE_COUNT; feature++)
      coverage->launches[feature] += has[feature];
  }
}

void assert_coverage(const struct coverage *coverage, bool for_cpu, const char *excused) {
  struct text counts = {.arena = ARENA}, missing = {.arena = ARENA};
  for (int feature = 0; feature < FEATURE_COUNT; feature++) {
    const char *name = features[feature].name;
    const int launches = coverage->launches[feature];
    if (!(features[feature].targets & (for_cpu ? ON_CPU : ON_GPU))) {
      if (launches)
        fail_with("the table of features says that this target cannot have %s", name);
      continue;
    }
    text_add_item(&counts, ", ", format("%s %d", name, launches));
    if (!launches && !has_word(excused, name))
      text_add_item(&missing, ", ", name);
  }
  print_message("Launches on the %s with: %s\n", for_cpu ? "CPU" : "GPU", counts.bytes);
  if (missing.length)
    fail_with("no launch has: %s", missing.bytes);
}
