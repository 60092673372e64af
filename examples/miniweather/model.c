// Owns the fields, and calls the kernels of miniweather.lua, in whichever memory they were generated for.
#include "host.h"

#include "miniweather.h"

// Returns from the function if a call fails.
#define TRY(call)                                                                                                      \
  do {                                                                                                                 \
    const td_status tried = (call);                                                                                    \
    if (tried != TD_OK)                                                                                                \
      return tried;                                                                                                    \
  } while (0)

// The members of a kernel's arguments that take a state: rho, rho_u and so on, each with a suffix.
#define STATE(suffix, fields)                                                                                          \
  .rho##suffix = (fields)[RHO], .rho_u##suffix = (fields)[RHO_U], .rho_w##suffix = (fields)[RHO_W],                    \
  .rho_theta##suffix = (fields)[RHO_THETA]

static const char *const other_locations[OTHER_COUNT] = {
    [D_C] = "--c", [D_F] = "--f", [P_F] = "--f", [BEYOND1] = "--c", [BEYOND2] = "--c", [MASS] = "---", [ENERGY] = "---",
};

static td_status create_grid(struct model *model) {
  static double z_f[MOST_CELLS + 1];
  for (int f = 0; f <= model->nz; f++)
    z_f[f] = f * ((double)HEIGHT / model->nz);
  const td_grid_spec whole = {.nx = model->nx,
                              .ny = 1,
                              .nz = model->nz,
                              .x = TD_PERIODIC,
                              .z_f = z_f,
                              .dx = (double)WIDTH / model->nx,
                              .layout = stage_x_info.layout,
                              .memory = stage_x_info.memory,
                              .halo = {stage_x_halo_x}};
  return ranks_create_grid(&model->grid, &whole);
}

static td_status create_fields(struct model *model) {
  const td_memory memory = stage_x_info.memory;
  if (memory == TD_DEVICE) {
    TRY(td_device_query(&model->device));
    TRY(td_stream_create(&model->stream));
  }
  for (int stage = 0; stage < STAGE_COUNT; stage++)
    for (int n = 0; n < COMPONENT_COUNT; n++)
      TRY(td_field_create(&model->states[stage][n], model->grid, "c-c", TD_F64, memory));
  for (int n = 0; n < OTHER_COUNT; n++)
    TRY(td_field_create(&model->others[n], model->grid, other_locations[n], TD_F64, memory));
  return TD_OK;
}

static td_status set_up(struct model *model, const struct scenario *scenario) {
  const td_field *other = model->others;
  const background_args profiles = {
      .D_c = other[D_C], .D_f = other[D_F], .P_f = other[P_F], .beyond1 = other[BEYOND1], .beyond2 = other[BEYOND2]};
  TRY(background(model->grid, &profiles, model->stream));
  for (int n = 0; n < scenario->bubble_count; n++) {
    const struct bubble *bubble = &scenario->bubbles[n];
    const add_bubble_args args = {.amplitude = bubble->amplitude,
                                  .x = WIDTH / 2.0,
                                  .z = bubble->z,
                                  .x_radius = bubble->x_radius,
                                  .z_radius = bubble->z_radius,
                                  .rho_theta = model->states[0][RHO_THETA]};
    TRY(add_bubble(model->grid, &args, model->stream));
  }
  return TD_OK;
}

// Three stages, of dt/3, dt/2 and dt, and a launch for each. The last writes over the state that they start from.
static td_status sweep(const struct model *model, bool along_z, double dt) {
  const td_field *start = model->states[0], *other = model->others;
  for (int stage = 0; stage < STAGE_COUNT; stage++) {
    const td_field *from = model->states[stage], *to = model->states[(stage + 1) % STAGE_COUNT];
    const double h = dt / (STAGE_COUNT - stage);
    if (along_z) {
      const stage_z_args args = {
          STATE(, from),     STATE(_start, start), STATE(_new, to),           .h = h,
          .D_f = other[D_F], .P_f = other[P_F],    .beyond1 = other[BEYOND1], .beyond2 = other[BEYOND2]};
      TRY(stage_z(model->grid, &args, model->stream));
    } else {
      const stage_x_args args = {STATE(, from), STATE(_start, start), STATE(_new, to), .h = h, .D_c = other[D_C]};
      TRY(stage_x(model->grid, &args, model->stream));
    }
  }
  return TD_OK;
}

static td_status sweep_both(const struct model *model, bool z_first, double dt) {
  TRY(sweep(model, z_first, dt));
  return sweep(model, !z_first, dt);
}

// Records each order of a step as a graph. On a small grid, launching the kernels one by one would take longer than
// running them.
static td_status record_steps(struct model *model) {
  for (int z_first = 0; z_first < 2; z_first++) {
    TRY(td_grid_agree(model->grid, td_graph_create(&model->whole_steps[z_first])));
    TRY(td_graph_begin(model->whole_steps[z_first]));
    sweep_both(model, z_first, model->dt); // td_graph_end reports any failure of this
    TRY(td_graph_end(model->whole_steps[z_first]));
  }
  return TD_OK;
}

td_status model_create(struct model *model, const struct options *options) {
  *model = (struct model){.nx = options->nx, .nz = options->nz, .dt = options->dt, .device = {.name = "the CPU"}};
  TRY(create_grid(model));
  TRY(td_grid_agree(model->grid, create_fields(model)));
  TRY(record_steps(model));
  return set_up(model, options->scenario);
}

void model_destroy(struct model *model) {
  td_graph_destroy(model->whole_steps[0]);
  td_graph_destroy(model->whole_steps[1]);
  for (int stage = 0; stage < STAGE_COUNT; stage++)
    for (int n = 0; n < COMPONENT_COUNT; n++)
      td_field_destroy(&model->states[stage][n]);
  for (int n = 0; n < OTHER_COUNT; n++)
    td_field_destroy(&model->others[n]);
  td_stream_destroy(model->stream);
  td_grid_destroy(model->grid);
}

// Steps take the axes in alternate orders, which makes the splitting second-order.
td_status model_step(struct model *model, double dt) {
  const bool z_first = model->steps++ % 2;
  return dt == model->dt ? td_graph_launch(model->whole_steps[z_first], model->stream) : sweep_both(model, z_first, dt);
}

td_status model_wait(const struct model *model) {
  return td_grid_agree(model->grid, model->stream ? td_stream_synchronize(model->stream) : TD_OK);
}

static td_field host_view(double *values, int nx, int nz) {
  return (td_field){.data = values, .extent = {nx, 1, nz}, .stride = {1, nx, nx}, .memory = TD_HOST};
}

td_status model_totals(const struct model *model, struct totals *sums) {
  const td_field *other = model->others, mass = host_view(&sums->mass, 1, 1), energy = host_view(&sums->energy, 1, 1);
  const totals_args args = {STATE(, model->states[0]), .D_c = other[D_C], .mass = other[MASS], .energy = other[ENERGY]};
  TRY(totals(model->grid, &args, model->stream));
  TRY(td_grid_agree(model->grid, td_field_copy(&mass, &other[MASS], model->stream)));
  TRY(td_grid_agree(model->grid, td_field_copy(&energy, &other[ENERGY], model->stream)));
  return model_wait(model);
}

static td_status gather(const struct model *model, const td_field *fields, int count, double *values) {
  for (int n = 0; n < count; n++) {
    const td_field whole = host_view(values ? values + (size_t)n * model->nx * model->nz : NULL, model->nx, model->nz);
    TRY(td_field_gather(values ? &whole : NULL, &fields[n], model->grid, "c-c", model->stream));
  }
  return TD_OK;
}

td_status model_gather_state(const struct model *model, double *values) {
  return gather(model, model->states[0], COMPONENT_COUNT, values);
}

td_status model_gather_diagnostics(const struct model *model, double *values) {
  const td_field *state = model->states[0], *spare = model->states[1];
  const td_field fields[DIAGNOSTIC_COUNT] = {
      [DENSITY] = state[RHO], [U] = spare[U], [W] = spare[W], [THETA] = spare[THETA]};
  const diagnose_args args = {STATE(, state), .D_c = model->others[D_C], .u = fields[U], .w = fields[W],
                              .theta = fields[THETA]};
  TRY(diagnose(model->grid, &args, model->stream));
  return gather(model, fields, DIAGNOSTIC_COUNT, values);
}
