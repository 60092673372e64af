// Grids that are split over ranks: mpirun -n 4 test_ranks DEVICE FIRST_SEED COUNT, for that many random kernels.
#include "coverage.h"
#include "share.h"

#include "check/derivatives.h"
#include "check/verify.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tendril/mpi.h>
#include <unistd.h>

enum { RANKS = 4 };

static enum device device;
static const char *first_seed, *count;
static int rank;

// MPI's own barrier spins, and takes a core from the compiler.
static void wait_idly(void) {
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done;)
    usleep(2000);
} // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test has completed the request

// Rank 0 fills the cache.
static const struct loaded *load_once(const struct compilation *compilation) {
  const struct loaded *loaded = rank == 0 ? load(compilation, device) : NULL;
  wait_idly();
  return loaded ? loaded : load(compilation, device);
}

static struct share open_on_ranks(const struct loaded *loaded, const struct problem *problem, MPI_Comm communicator,
                                  const td_split *split) {
  const td_grid_spec spec = whole_spec(loaded, problem);
  td_grid *grid;
  succeed(td_grid_create_mpi(&grid, &spec, communicator, split));
  return open_share(loaded, problem, grid, false);
}

// On the first `size` ranks, as a communicator of their own.
static void check_split(const struct loaded *loaded, const struct problem *problem, const struct array *expected,
                        int size, td_split split) {
  MPI_Comm communicator;
  MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, rank, &communicator);
  if (communicator == MPI_COMM_NULL)
    return;
  struct share share = open_on_ranks(loaded, problem, communicator, &split);
  MPI_Comm_free(&communicator);
  assert_int_equal(share.part.size, size);
  succeed(td_invoke(loaded->info, share.grid, share.args, NULL));
  assert_results(&share, expected);
  close_share(&share);
}

// Parts of one cell, on the smallest grid that has them: at a wall, beside those, and around a corner.
static void check_narrow_parts(const struct loaded *loaded, int variant) {
  const int *least = loaded->kernel->walls.least_cells;
  const int64_t nx = max_int(least[AXIS_X], RANKS), ny = max_int(least[AXIS_Y], RANKS);
  const struct problem problem = make_problem(loaded->kernel, nx, ny, max_int(least[AXIS_Z], 2));
  const struct array *expected = run_unsplit(loaded, &problem);
  int64_t along_x[] = {1, 1, 1, 1}, along_y[] = {1, 1, 1, 1};
  along_x[variant % RANKS] += nx - RANKS;
  along_y[(variant + 1) % RANKS] += ny - RANKS;
  check_split(loaded, &problem, expected, RANKS, (td_split){{RANKS, 1}, {along_x}});
  check_split(loaded, &problem, expected, RANKS, (td_split){{1, RANKS}, {NULL, along_y}});
  check_split(loaded, &problem, expected, RANKS, (td_split){{2, 2}, {(int64_t[]){1, nx - 1}, (int64_t[]){ny - 1, 1}}});
}

static const char WENO[] =
    "local c, u, v, w = center 'c', field('u', 'fcc'), field('v', 'cfc'), face 'w'\n"
    "local G = -x.div(x.weno(u, c)) - y.div(y.weno(v, c)) - z.div(z.weno(w, c))\n"
    "defaults { distributed = true, reproducible = true, layout = 'xyz' }\n"
    "kernel 'bounded' { G = G }\n"
    "kernel('periodic', { x = 'periodic', y = 'periodic', precision = 'f32' }) { G = G }\n"
    "kernel('channel', { x = 'periodic', layout = 'zxy' }) { G = G, sum = domain_sum(G * c), least = domain_min(G) }\n";

DEFINE_TEST(weno_has_the_bits_of_one_rank) {
  const struct compilation *compilation = compile(WENO, NULL);
  const struct loaded *loaded = load_once(compilation);
  const int64_t two[] = {26, 3}, three[] = {3, 20, 6}, four[] = {4, 3, 13, 3};
  const struct {
    int size;
    td_split split;
  } cases[] = {{1, {{0}, {0}}},        {2, {{0}, {0}}}, {2, {{2, 0}, {two}}},        {3, {{0}, {0}}},
               {3, {{3, 1}, {three}}}, {4, {{0}, {0}}}, {4, {{1, 4}, {NULL, four}}}, {4, {{2, 2}, {two}}}};
  for (int n = 0; n < compilation->kernels.count; n++) {
    assert_int_equal(needed_halo(loaded[n].kernel, AXIS_X), 3);
    const struct problem problem = make_problem(loaded[n].kernel, 29, 23, 4);
    const struct array *expected = run_unsplit(&loaded[n], &problem);
    for (int c = 0; c < COUNT_OF(cases); c++)
      check_split(&loaded[n], &problem, expected, cases[c].size, cases[c].split);
    check_narrow_parts(&loaded[n], n);
  }
}

// An adjoint only gathers, so it needs no exchange but the ordinary one. A scalar's and a profile's are sums.
DEFINE_TEST(an_adjoint_has_the_bits_of_one_rank) {
  const struct compilation *compilation =
      compile("local c, u, v, K, dt = center 'c', field('u', 'fcc'), field('v', 'cfc'), profile 'K', scalar 'dt'\n"
              "local across = y.upwind1(v, c, { south = value(0), north = extrapolate })\n"
              "differentiable_kernel('channel', { distributed = true, reproducible = true, x = 'periodic' },\n"
              "  { c, u, v, K, dt }) { G = dt * K * (x.div(x.weno(u, c, { order = 3 })) + y.div(across)) }\n",
              NULL);
  const struct loaded *loaded = load_once(compilation), *adjoint = &loaded[ROLE_ADJOINT];
  const struct loaded_set set = gather_set(ARENA, loaded, loaded, ROLE_COUNT);
  assert_true(verify_derivatives(&context, &set, &(struct derivative_check){.cells = (long long[]){9, 7, 2}}));
  const struct problem problem = make_problem(adjoint->kernel, 29, 23, 2);
  const struct array *expected = run_unsplit(adjoint, &problem);
  for (int size = 1; size <= RANKS; size++)
    check_split(adjoint, &problem, expected, size, (td_split){{0}, {0}});
  check_narrow_parts(adjoint, 0);
}

DEFINE_TEST(a_part_may_be_narrower_than_a_stencil) {
  const struct compilation *compilation = compile(
      "local a, u = center 'a', field('u', 'fcc')\n"
      "defaults { distributed = true, reproducible = true }\n"
      "kernel 'walls' { out = x.div(u, { west = extrapolate, east = extrapolate }) }\n"
      "kernel('halos', { x = 'halo', y = 'halo' }) {\n"
      "  out = x.shift(y.shift(a, 3), -3) + y.shift(a, -2) + x.shift(u, 2.5), faces = x.shift(a, -1.5) }\n"
      "kernel('checked', { x = 'halo', heights = 'field', debug = true }) { out = x.shift(z_c * a, -2) }\n"
      "local m = materialize(a * x_c + i_c / nx - j_c * ny) local uses = { m = m, out = x.shift(m, -1) + y.shift(m, 2) "
      "+ m }\n"
      "kernel('parts', { x = 'halo', y = 'periodic' })(uses)\n"
      "kernel('laps', { x = 'periodic', y = 'periodic' }) { out = x.shift(a * x_c + i_c * nx, 9) + y.shift(x.shift(a, "
      "-5), -6) }\n",
      NULL);
  const struct loaded *loaded = load_once(compilation);
  const struct problem problem = make_problem(loaded->kernel, 3, 1, 2);
  for (int size = 2; size <= 3; size++)
    check_split(loaded, &problem, run_unsplit(loaded, &problem), size, (td_split){{0}, {0}});
  for (int n = 0; n < compilation->kernels.count; n++)
    check_narrow_parts(&loaded[n], n);
}

static const struct compilation *compile_parts(void) {
  return compile(read_whole(format("%s/parts.lua", getenv("TENDRIL_TEST_DATA"))), NULL);
}

DEFINE_TEST(arrays_of_every_type_have_the_bits_of_one_rank) {
  const struct compilation *compilation = compile_parts();
  const struct loaded *loaded = load_once(compilation);
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct problem problem = make_problem(loaded[n].kernel, 29, 23, 3);
    check_split(&loaded[n], &problem, run_unsplit(&loaded[n], &problem), RANKS,
                (td_split){{2, 2}, {(int64_t[]){22, 7}, (int64_t[]){3, 20}}});
    check_narrow_parts(&loaded[n], n);
  }
}

DEFINE_TEST(the_ranks_must_agree_on_the_size_of_a_dimension) {
  const struct loaded *loaded = load_once(compile_parts());
  while (!equal(loaded->info->name, "tracers"))
    loaded++;
  const struct problem problem = make_problem(loaded->kernel, 16, 14, 2);
  struct share share = open_on_ranks(loaded, &problem, MPI_COMM_WORLD, NULL);
  const char *const names[] = {"q", "r", "G", "mass"};
  for (int size = 1; size >= 0; size--) {
    for (int n = 0; n < COUNT_OF(names); n++)
      ((td_array *)field_named(&share, names[n]))->extent[0] = size && rank == 2 ? 2 : size;
    const td_status status = td_invoke(loaded->info, share.grid, share.args, NULL);
    if (size)
      expect_status(status, TD_ERROR_RANKS, format("tracers with n = %d: another rank made", rank == 2 ? 2 : 1));
    else
      succeed(status);
  }
  const struct interface *interface = &loaded->kernel->interface;
  assert_true(fetch_argument(&share, (int)(find_argument(interface, "least") - interface->arguments.items)).values[0] ==
              0);
  close_share(&share);
}

DEFINE_TEST(random_kernels_have_the_bits_of_one_rank) {
  const struct compilation *compilation = compile_random_boxes(first_seed, count);
  const struct loaded *loaded = load_once(compilation);
  struct coverage coverage = {0};
  for (int n = 0; n < compilation->kernels.count; n++)
    add_coverage(&coverage, loaded[n].kernel);
  for (int feature = FEATURE_GROWTH; feature <= FEATURE_CHECKED_GROWTH; feature++)
    assert_true(coverage.launches[feature] > 0);
  for (int n = 0; n < compilation->kernels.count; n++) {
    const struct compiled *kernel = loaded[n].kernel;
    int64_t cells[2][2]; // a part that is as narrow as the borders, and one that has an interior
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
      int reach = max_int(kernel->distribution->margin[axis], 1);
      for (int b = 0; b < kernel->distribution->borders.count; b++)
        reach = max_int(reach, abs(kernel->distribution->borders.items[b].width[axis]));
      cells[axis][(n >> axis) % 2] = reach;
      cells[axis][1 - (n >> axis) % 2] = max_int(4 * reach + 1, kernel->walls.least_cells[axis]);
    }
    const struct problem problem = make_problem(kernel, cells[0][0] + cells[0][1], cells[1][0] + cells[1][1],
                                                max_int(kernel->walls.least_cells[AXIS_Z], 2));
    const struct array *expected = run_unsplit(&loaded[n], &problem);
    check_split(&loaded[n], &problem, expected, RANKS, (td_split){{2, 2}, {cells[0], cells[1]}});
    check_split(&loaded[n], &problem, expected, RANKS, (td_split){{n % 2 ? 1 : RANKS, 0}, {0}});
    check_narrow_parts(&loaded[n], n);
  }
}

static const char SMALL[] =
    "local a, b, u = center 'a', center 'b', field('u', 'fcc')\n"
    "local function cross(q) return x.shift(q, 1) + x.shift(q, -1) + y.shift(q, 1) + y.shift(q, -1) end\n"
    "defaults { x = 'periodic', y = 'periodic', reproducible = true }\n"
    "kernel('diamond', { distributed = true }) { out = cross(cross(a)) + x.shift(b, -1) + center 'c' }\n"
    "kernel 'undistributed' { out = cross(a) }\n"
    "kernel('pointwise', { x = 'bounded' }) { u = 2 * u }\n"
    "kernel('checked', { distributed = true, debug = true }) { out = cross(a) +\n"
    "  log(where(gt(x_c, scalar 'east') & gt(y_c, scalar 'north'), -1, 1)) }\n"
    "kernel('sums', { distributed = true, x = 'bounded' }) {\n"
    "  by_level = domain_sum(u, '--c'),\n"
    "  faces = domain_sum(u), levels = domain_sum(profile 'p'), rows = domain_max(field('r', '-c-') * y_c) }\n";
enum { DIAMOND, UNDISTRIBUTED, POINTWISE, CHECKED, SUMS };

// Each rank has 6 by 5 columns of 2 levels.
static struct share open_small(int kernel, struct problem *problem) {
  const struct loaded *loaded = &load_once(compile(SMALL, NULL))[kernel];
  *problem = make_problem(loaded->kernel, 12, 10, 2);
  return open_on_ranks(loaded, problem, MPI_COMM_WORLD, &(td_split){{2, 2}, {0}});
}

static td_status call(const struct share *share) {
  return td_invoke(share->loaded->info, share->grid, share->args, NULL);
}

DEFINE_TEST(only_what_is_read_is_exchanged) {
  struct problem problem;
  struct share share = open_small(DIAMOND, &problem);
  succeed(call(&share));
  assert_results(&share, run_unsplit(share.loaded, &problem));
  assert_int_equal(count_filled_halo(&share, "a"), 2 * (2 * 2 * 6 + 2 * 2 * 5 + 4));
  assert_int_equal(count_filled_halo(&share, "b"), 2 * 5);
  assert_int_equal(count_filled_halo(&share, "c"), 0);
  close_share(&share);
}

DEFINE_TEST(what_does_not_vary_along_an_axis_counts_once) {
  struct problem problem;
  struct share share = open_small(SUMS, &problem);
  succeed(call(&share));
  assert_results(&share, run_unsplit(share.loaded, &problem));
  close_share(&share);
}

DEFINE_TEST(only_kernels_that_cross_columns_need_the_option) {
  struct problem problem;
  struct share stencil = open_small(UNDISTRIBUTED, &problem), pointwise = open_small(POINTWISE, &problem);
  expect_status(call(&stencil), TD_ERROR_GRID, "needs the option distributed = true");
  succeed(call(&pointwise));
  assert_results(&pointwise, run_unsplit(pointwise.loaded, &problem));
  close_share(&stencil);
  close_share(&pointwise);
}

DEFINE_TEST(an_error_on_one_rank_reaches_all) {
  struct problem problem;
  struct share share = open_small(DIAMOND, &problem);
  td_field *a = field_named(&share, "a");
  a->halo[AXIS_Y][1] -= rank == 2;
  expect_status(call(&share), TD_ERROR_SHAPE, "rank 2: diamond: 'a' has a halo of 2 before and 1 after along y");
  expect_status(td_grid_agree(share.grid, TD_ERROR_SHAPE), TD_ERROR_SHAPE, "rank 2: diamond");
  assert_null(strstr(td_last_error(), "rank 0"));
  a->halo[AXIS_Y][1] += rank == 2;
  assert_int_equal(count_filled_halo(&share, "out"), -6 * 5 * 2); // none of it was written

  // The host's own failure, while the other ranks go on.
  expect_status(rank == 3 ? td_grid_agree(share.grid, td_field_copy(a, NULL, NULL)) : call(&share), TD_ERROR_ARGUMENT,
                "rank 3: td_field_copy: 'from' is NULL");
  expect_status(rank == 1 ? td_grid_agree(share.grid, TD_OK) : call(&share), TD_ERROR_RANKS,
                "another rank made a different call");

  td_graph *graph;
  succeed(td_graph_create(&graph));
  succeed(td_graph_begin(graph));
  expect_status(td_invoke(share.loaded->info, share.grid, rank == 1 ? NULL : share.args, NULL), TD_ERROR_ARGUMENT,
                "rank 1");
  expect_status(td_graph_end(graph), TD_ERROR_ARGUMENT, "rank 1: diamond: args is NULL");
  succeed(td_graph_begin(graph));
  succeed(call(&share));
  succeed(td_graph_end(graph));
  succeed(td_graph_launch(graph, NULL));
  assert_results(&share, run_unsplit(share.loaded, &problem));
  td_graph_destroy(graph);
  close_share(&share);
}

DEFINE_TEST(debug_names_a_point_of_the_whole_grid) {
  struct problem problem;
  struct share share = open_small(CHECKED, &problem);
  *(double *)field_named(&share, "east") = problem.x0 + 8 * problem.dx;
  *(double *)field_named(&share, "north") = problem.y0 + 7 * problem.dy;
  expect_status(call(&share), TD_ERROR_CHECK, "test.lua:8: checked: ");
  assert_contains(td_last_error(), "(i, j) = (8, 7)");
  assert_null(strstr(td_last_error(), "rank 0")); // the point is on rank 3
  *(double *)field_named(&share, "east") = INFINITY;
  succeed(call(&share));

  // The host's own failure has the status of a fault, but the ranks in the call must not wait to agree on it again.
  expect_status(td_field_copy(NULL, NULL, NULL), TD_ERROR_ARGUMENT, "'to' is NULL");
  expect_status(rank == 3 ? td_grid_agree(share.grid, TD_ERROR_CHECK) : call(&share), TD_ERROR_CHECK,
                "rank 3: the host failed with status 11");
  succeed(call(&share));
  close_share(&share);
}

static void expect_split(td_grid_spec spec, int along_x) {
  td_grid *grid;
  td_part part;
  succeed(td_grid_create_mpi(&grid, &spec, MPI_COMM_WORLD, NULL));
  succeed(td_grid_part(grid, &part));
  assert_int_equal(part.ranks[0], along_x);
  td_grid_destroy(grid);
}

DEFINE_TEST(the_chosen_split_has_short_cuts_and_room_for_halos) {
  expect_split((td_grid_spec){.nx = 10, .ny = 4}, 4);
  expect_split((td_grid_spec){.nx = 10, .ny = 4, .halo = {3, 2}}, 2);
  expect_split((td_grid_spec){.nx = 10, .ny = 4, .halo = {3, 3}}, 4); // none has room
  expect_split((td_grid_spec){.nx = 10, .ny = 14}, 2);
  expect_split((td_grid_spec){.nx = 10, .ny = 14, .x = TD_PERIODIC}, 1);
}

DEFINE_TEST(a_split_checks_its_description) {
  td_grid *grid;
  const td_grid_spec spec = {.nx = 7, .ny = 3, .nz = 1, .memory = TD_HOST};
  td_grid_spec odd = spec;
  odd.nx += rank == 3;
  expect_status(td_grid_create_mpi(&grid, &odd, MPI_COMM_WORLD, NULL), TD_ERROR_RANKS, "different sizes");
  odd = spec;
  odd.x0 = odd.y0 = rank == 2 ? -1 : 1;
  expect_status(td_grid_create_mpi(&grid, &odd, MPI_COMM_WORLD, NULL), TD_ERROR_RANKS,
                "different dx, dy, x0, y0 or z_f");
  odd = spec;
  odd.z_f = (double[]){0, 1 + rank};
  expect_status(td_grid_create_mpi(&grid, &odd, MPI_COMM_WORLD, NULL), TD_ERROR_RANKS,
                "different dx, dy, x0, y0 or z_f");
  odd.dx = -(rank == 1);
  expect_status(td_grid_create_mpi(&grid, &odd, MPI_COMM_WORLD, NULL), TD_ERROR_ARGUMENT, "rank 1: dx and dy");
  expect_status(td_grid_create_mpi(&grid, &spec, MPI_COMM_WORLD, &(td_split){{3, 0}, {0}}), TD_ERROR_ARGUMENT,
                "{3, 0}");
  expect_status(td_grid_create_mpi(&grid, &spec, MPI_COMM_WORLD, &(td_split){{2, 2}, {(int64_t[]){3, 3}}}),
                TD_ERROR_ARGUMENT, "the parts along x have 6 cells, but nx is 7");
  expect_status(td_grid_create_mpi(&grid, &(td_grid_spec){.nx = 3, .ny = 1}, MPI_COMM_WORLD, NULL), TD_ERROR_GRID,
                "cannot be cut into 4");
  expect_status(td_grid_create_mpi(&grid, &spec, MPI_COMM_NULL, NULL), TD_ERROR_ARGUMENT, "MPI_COMM_NULL");
  MPI_Comm half, bridge;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &bridge);
  expect_status(td_grid_create_mpi(&grid, &spec, bridge, NULL), TD_ERROR_ARGUMENT, "intercommunicator");
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&half);
  assert_null(grid);

  td_part part;
  succeed(td_grid_create_mpi_f(&grid, &spec, MPI_Comm_c2f(MPI_COMM_WORLD), NULL));
  succeed(td_grid_part(grid, &part));
  assert_true(part.ranks[0] == 4 && part.first[0] == 2 * (int64_t)rank && part.cells[0] == (rank == 3 ? 1 : 2));
  td_grid_destroy(grid);
}

DEFINE_TEST(fields_are_scattered_and_gathered) {
  enum { ROOM = 8 * 6 * 3 };
  const td_memory memory = device == DEVICE_CUDA ? TD_DEVICE : TD_HOST;
  td_grid *grid, *unsplit;
  td_grid_spec spec = {.nx = 7, .ny = 5, .nz = 2, .y = TD_PERIODIC, .memory = memory};
  succeed(td_grid_create(&unsplit, &spec));
  spec.layout = "xyz", spec.halo[0] = 2;
  succeed(td_grid_create_mpi(&grid, &spec, MPI_COMM_WORLD, &(td_split){{2, 2}, {0}}));
  const char *const locations[] = {"ccc", "fff", "-c-", "f--", "---"};
  for (int n = 0; n < COUNT_OF(locations); n++) {
    double sent[ROOM], back[ROOM] = {0};
    for (int at = 0; at < ROOM; at++)
      sent[at] = at + 1;
    td_field whole, part;
    succeed(td_field_create(&part, grid, locations[n], TD_F64, memory));
    succeed(td_field_view(&whole, unsplit, locations[n], TD_F64, TD_HOST, sent));
    succeed(td_field_scatter(&part, rank ? NULL : &whole, grid, locations[n], NULL));
    td_part own;
    double corner = 0;
    td_field first = part;
    first.extent[0] = first.extent[1] = first.extent[2] = 1;
    const td_field fetched = flat_view(&corner, 1, TD_F64, TD_HOST);
    succeed(td_field_copy(&fetched, &first, NULL));
    succeed(finish(memory));
    succeed(td_grid_part(grid, &own));
    assert_true(corner == sent[(locations[n][0] != '-') * own.first[0] * whole.stride[0] +
                               (locations[n][1] != '-') * own.first[1] * whole.stride[1]]);
    whole.data = back;
    succeed(td_field_gather(rank ? NULL : &whole, &part, grid, locations[n], NULL));
    if (rank == 0)
      assert_memory_equal(back, sent, (size_t)(whole.extent[0] * whole.extent[1] * whole.extent[2]) * sizeof *back);
    whole.extent[2]++;
    expect_status(td_field_gather(&whole, &part, grid, locations[n], NULL), TD_ERROR_SHAPE,
                  "rank 0: td_field_gather: 'whole' has");
    td_field_destroy(&part);
  }
  td_field whole, part;
  succeed(td_field_create(&whole, unsplit, "ccc", TD_F64, TD_HOST));
  succeed(td_field_create(&part, grid, "ccc", rank == 2 ? TD_F32 : TD_F64, memory));
  expect_status(td_field_gather(&whole, &part, grid, "ccc", NULL), TD_ERROR_RANKS,
                "another rank made a different call");
  td_field_destroy(&part);
  succeed(td_field_create(&part, grid, rank == 2 ? "cc-" : "ccc", TD_F64, memory));
  expect_status(td_field_scatter(&part, &whole, grid, rank == 2 ? "cc-" : "ccc", NULL), TD_ERROR_RANKS,
                rank == 2 ? "td_field_scatter of a \"cc-\" field in f64: another rank" : "another rank");
  td_field_destroy(&part);
  td_field_destroy(&whole);
  td_grid_destroy(grid);
  td_grid_destroy(unsplit);
}

DEFINE_TEST(arrays_are_scattered_and_gathered) {
  enum { COUNT = 8 * 5 * 2 * 3 * 2 };
  const td_grid_spec spec = {.nx = 7, .ny = 5, .nz = 2, .memory = device == DEVICE_CUDA ? TD_DEVICE : TD_HOST};
  td_grid *grid, *unsplit;
  succeed(td_grid_create(&unsplit, &spec));
  succeed(td_grid_create_mpi(&grid, &spec, MPI_COMM_WORLD, &(td_split){{2, 2}, {0}}));
  int32_t sent[COUNT], back[COUNT] = {0};
  for (int at = 0; at < COUNT; at++)
    sent[at] = at + 1;
  td_array whole, part;
  succeed(td_array_view(&whole, unsplit, "fcc", TD_I32, TD_HOST, sent, 2, (int64_t[]){3, 2}));
  succeed(td_array_create(&part, grid, "fcc", TD_I32, spec.memory, 2, (int64_t[]){3, 2}));
  succeed(td_array_scatter(&part, rank ? NULL : &whole, grid, "fcc", NULL));
  whole.field.data = back;
  succeed(td_array_gather(rank ? NULL : &whole, &part, grid, "fcc", NULL));
  if (rank == 0)
    assert_memory_equal(back, sent, sizeof sent);
  part.extent[1] -= rank == 3;
  expect_status(td_array_gather(&whole, &part, grid, "fcc", NULL), TD_ERROR_RANKS,
                format("with dimensions of 3 by %d: another rank", rank == 3 ? 1 : 2));
  td_grid *box;
  expect_status(td_grid_create_box(&box, grid, &(td_box){.cells = {1, 1}}), TD_ERROR_GRID, "split over ranks");
  td_array_destroy(&part);
  td_grid_destroy(grid);
  td_grid_destroy(unsplit);
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  first_seed = argc > 2 ? argv[2] : "1";
  count = argc > 3 ? argv[3] : "10";
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  setenv("CMOCKA_TEST_ABORT", "1", 1); // or the other ranks would wait for the one that failed
  if (rank && !freopen("/dev/null", "w", stdout))
    return 1;
  const struct CMUnitTest tests[] = {
      TEST(a_split_checks_its_description),
      TEST(the_chosen_split_has_short_cuts_and_room_for_halos),
      TEST(fields_are_scattered_and_gathered),
      TEST(arrays_are_scattered_and_gathered),
      TEST(only_what_is_read_is_exchanged),
      TEST(what_does_not_vary_along_an_axis_counts_once),
      TEST(only_kernels_that_cross_columns_need_the_option),
      TEST(an_error_on_one_rank_reaches_all),
      TEST(debug_names_a_point_of_the_whole_grid),
      TEST(weno_has_the_bits_of_one_rank),
      TEST(an_adjoint_has_the_bits_of_one_rank),
      TEST(a_part_may_be_narrower_than_a_stencil),
      TEST(arrays_of_every_type_have_the_bits_of_one_rank),
      TEST(the_ranks_must_agree_on_the_size_of_a_dimension),
      TEST(random_kernels_have_the_bits_of_one_rank),
  };
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  MPI_Finalize();
  return failures;
}
