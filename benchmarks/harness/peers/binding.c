// Lets native.py call a generated kernel without knowing the layout of any struct. KERNEL is its name, and HEADER its
// header. The functions return a td_status.
#include HEADER

#include <string.h>

#define JOIN(a, b) a##b
#define OF_KERNEL(kernel, suffix) JOIN(kernel, suffix)
#define INFO OF_KERNEL(KERNEL, _info)

static td_grid_spec spec;
static td_grid *grid;
static OF_KERNEL(KERNEL, _args) args;

static td_topology topology_of(char letter) {
  return letter == 'p' ? TD_PERIODIC : letter == 'h' ? TD_HALO : TD_BOUNDED;
}

// NULL if the kernel has none of that name. Geometry, for one, comes from the grid.
static const td_argument *argument_named(const char *name) {
  for (int n = 0; n < INFO.argument_count; n++)
    if (strcmp(INFO.arguments[n].name, name) == 0)
      return &INFO.arguments[n];
  return NULL;
}

td_status binding_set_grid(int nx, int ny, int nz, const char *topology, const double *z_f, double dx, double dy) {
  spec = (td_grid_spec){.nx = nx, .ny = ny, .nz = nz, .dx = dx, .dy = dy, .layout = INFO.layout, .memory = INFO.memory};
  spec.x = topology_of(topology[0]);
  spec.y = topology_of(topology[1]);
  spec.z = topology_of(topology[2]);
  td_grid_spec with_heights = spec;
  with_heights.z_f = z_f;
  return td_grid_create(&grid, &with_heights);
}

// The array is dense, with a halo of its own along x and y.
td_status binding_set_field(const char *name, void *data, int halo) {
  const td_argument *argument = argument_named(name);
  if (!argument)
    return TD_OK;
  td_grid_spec with_halo = spec;
  with_halo.halo[0] = with_halo.halo[1] = halo;
  td_grid *shape;
  td_status status = td_grid_create(&shape, &with_halo);
  if (status != TD_OK)
    return status;
  td_field *field = (td_field *)((char *)&args + argument->offset);
  status = td_field_view(field, shape, argument->location, INFO.precision, INFO.memory, data);
  td_grid_destroy(shape);
  return status;
}

td_status binding_set_scalar(const char *name, double value) {
  const td_argument *argument = argument_named(name);
  if (argument)
    memcpy((char *)&args + argument->offset, &value, sizeof value);
  return TD_OK;
}

td_status binding_call(void) { return KERNEL(grid, &args, NULL); }
