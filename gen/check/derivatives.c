// Chooses the states about which a kernel's derivatives are tested, and judges whether the tests compared anything.
#include "check/linearization.h"

// The cells that each case has beyond the kernel's least size. Short columns come first, since the conditions of their
// two walls interact.
static const long long SPARE_CELLS[][AXIS_COUNT] = {{0, 0, 0}, {1, 0, 1}, {0, 2, 2}, {2, 1, 3}, {3, 3, 5}, {6, 4, 11}};
static const enum fields USUAL_FIELDS[] = {FIELDS_POSITIVE, FIELDS_SIGNED_WITH_ZEROS,
                                           FIELDS_LARGE,    FIELDS_SIGNED_WITH_ZEROS,
                                           FIELDS_POSITIVE, FIELDS_SIGNED_WITH_ZEROS};

static bool is_derivative(const struct derivative_set *set, enum set_role role, const char *name) {
  bool found = false;
  for (int n = 0; n < set->inputs.count + set->outputs.count; n++)
    found |= equal(
        name, (n < set->inputs.count ? set->inputs.items[n] : set->outputs.items[n - set->inputs.count]).names[role]);
  return found;
}

static void add_demands(struct arena *arena, const struct compiled *kernel, struct compiled *reader) {
  struct interface *interface = &reader->interface;
  interface->uses |= kernel->interface.uses;
  reader->graph.used_dimensions |= kernel->graph.used_dimensions;
  FOR_EACH_AXIS (axis) {
    interface->has_axis[axis] |= kernel->interface.has_axis[axis];
    reader->walls.least_cells[axis] = max_int(reader->walls.least_cells[axis], kernel->walls.least_cells[axis]);
  }
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *own = &kernel->interface.arguments.items[n];
    if (!is_read(own) || (kernel->role != ROLE_VALUE && is_derivative(kernel->set, kernel->role, own->name)))
      continue;
    if (!find_argument(interface, own->name))
      PUSH(arena, &interface->arguments, *own);
    struct argument *widest = (struct argument *)find_argument(interface, own->name);
    FOR_EACH_AXIS (axis) {
      widest->halo[axis][SIDE_LOW] = max_int(widest->halo[axis][SIDE_LOW], own->halo[axis][SIDE_LOW]);
      widest->halo[axis][SIDE_HIGH] = max_int(widest->halo[axis][SIDE_HIGH], own->halo[axis][SIDE_HIGH]);
    }
  }
}

struct loaded_set gather_set(struct arena *arena, const struct loaded *value, const struct loaded *all, int count) {
  struct loaded_set set = {.reader = *value->kernel};
  memset(&set.reader.interface.arguments, 0, sizeof set.reader.interface.arguments);
  for (const struct loaded *loaded = all; loaded < all + count; loaded++)
    if (loaded->kernel->set == value->kernel->set) {
      set.kernels[loaded->kernel->role] = loaded;
      add_demands(arena, loaded->kernel, &set.reader);
    }
  return set;
}

static bool is_stored_single(const struct compiled *kernel) {
  bool is_single = false;
  for (int n = 0; n < kernel->interface.arguments.count; n++) {
    const struct argument *argument = &kernel->interface.arguments.items[n];
    is_single |= is_written(argument) && type_of(kernel, argument) == TD_F32;
  }
  return is_single;
}

static struct linearization start_case(struct context *context, struct arena *arena, const struct loaded_set *loaded) {
  return (struct linearization){context, arena, loaded, loaded->reader.set,
                                .is_single = is_stored_single(loaded->kernels[ROLE_TANGENT]->kernel) ||
                                             is_stored_single(loaded->kernels[ROLE_ADJOINT]->kernel) ||
                                             loaded->reader.options.arithmetic.single};
}

static bool test_about(struct linearization *about, struct derivative_check *check) {
  const bool ok = test_dot_product(about, check) && (check->skips_taylor || test_taylor(about, check));
  check->skipped += about->was_refused;
  return ok;
}

// Scales the state down until its loops take few turns. Returns false if they never do.
static bool shorten_loops(struct linearization *about) {
  for (int attempt = 0; attempt < LOOP_SCALINGS; attempt++) {
    if (has_short_loops(about))
      return true;
    scale_scalars_and_surfaces(&about->loaded->reader, &about->state, 1.0 / 8);
  }
  return false;
}

static bool run_random_case(struct context *context, const struct loaded_set *loaded, int n, enum fields fields,
                            struct derivative_check *check) {
  const struct compiled *reader = &loaded->reader;
  struct arena scratch = {0};
  struct linearization about = start_case(context, &scratch, loaded);
  FOR_EACH_AXIS (axis) {
    about.state.cells[axis] =
        check->cells ? check->cells[axis] : max_int(reader->walls.least_cells[axis], 1) + SPARE_CELLS[n][axis];
  }
  const dimension_set unsized = free_dimensions(reader);
  FOR_EACH_DIMENSION (number, unsized) {
    const bool is_given = check->extents && check->extents[number] != TD_ANY_SIZE;
    about.state.sizes[number] = is_given ? check->extents[number] : 2 + (n + place_among(unsized, number)) % 3;
  }
  bool ok = check_problem(context, reader, &about.state);
  if (ok) {
    randomise_problem(&scratch, reader, fields, &check->seed, &about.state);
    if (shorten_loops(&about))
      ok = test_about(&about, check);
    else
      check->skipped++;
  }
  arena_release(&scratch);
  return ok;
}

static bool has_evidence(const struct derivative_check *check) {
  return check->dot_product.cases && (check->skips_taylor || check->taylor.agreed);
}

// Some formulas mean something only at other magnitudes, such as those of pressures.
static bool run_random_cases(struct context *context, const struct loaded_set *loaded, struct derivative_check *check) {
  const int usual = check->cases   ? check->cases
                    : check->cells ? 2
                                   : COUNT_OF(SPARE_CELLS),
            most = 4 * COUNT_OF(SPARE_CELLS);
  bool ok = true;
  for (int n = 0; ok && n < most && (n < usual || !has_evidence(check)); n++)
    ok = run_random_case(context, loaded, n % COUNT_OF(SPARE_CELLS),
                         n < COUNT_OF(USUAL_FIELDS) ? USUAL_FIELDS[n] : FIELDS_MIXED, check);
  return ok;
}

static bool run_given_case(struct context *context, const struct loaded_set *loaded, struct derivative_check *check) {
  struct arena scratch = {0};
  struct linearization about = start_case(context, &scratch, loaded);
  about.state = *check->state;
  const bool ok = test_about(&about, check);
  arena_release(&scratch);
  return ok;
}

static const char *why_nothing_was_compared(const struct derivative_check *check) {
  const struct dot_product_findings *dot = &check->dot_product;
  return dot->cases            ? "kinks or rounding hid the slope at every point"
         : dot->unstable_cases ? "rounding alone moves the dot products further than the tolerance"
         : dot->infinite_cases ? "the adjoint is not finite"
         : check->skipped      ? "its loops would run too long, or the debug checks refused the fields"
         : check->not_finite   ? "the value or the tangent is not finite"
                               : "the tangent is 0 everywhere";
}

bool verify_derivatives(struct context *context, const struct loaded_set *loaded, struct derivative_check *check) {
  check->skips_taylor |= !loaded->reader.set->is_exact;
  const long long *cells = check->state ? check->state->cells : check->cells;
  check->compared_nothing = cells && problem_is_empty(&loaded->reader, cells);
  if (check->compared_nothing)
    return report_failure(context, "nothing of the derivatives of '%s' was compared: the domain is empty",
                          loaded->reader.name);
  if (!(check->state ? run_given_case : run_random_cases)(context, loaded, check))
    return false;
  check->compared_nothing = !has_evidence(check);
  return !check->compared_nothing ||
         report_error(context, loaded->reader.site,
                      check->state ? "try another state" : "give it fields that mean something to it, with --in DIR",
                      "nothing of the derivatives of '%s' was compared: %s", loaded->reader.name,
                      why_nothing_was_compared(check));
}
