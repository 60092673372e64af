// Layouts that name dimensions, on the device that the argument names.
#include "support.h"

#include "check/verify.h"
#include "emit/emit.h"

static enum device device;

static const char SPECTRAL[] =
    "local n, band = dimension 'n', dimension('band', 2) local function with(name, at, type, ...) "
    "return field(name, at, { type = type, dims = { ... } }) end "
    "local tau, mask, other = with('tau', 'ccc', nil, n), with('mask', 'ccf', 'u8', n), with('other', 'ccc', 'f32', n) "
    "local albedo, weight, both = with('albedo', 'cc-', nil, n), with('weight', '--c', nil, n), "
    "with('both', 'ccc', nil, band, n) ";

static const struct compilation *compile_spectral(const char *kernels, const char *setting) {
  return compile(format("%s %s %s", PRELUDE, SPECTRAL, kernels), setting);
}

// Verifications make their arrays in the layout's order, with and without padding.
DEFINE_TEST(every_frame_takes_any_strides) {
  static const char *const stencil = "interior(x.shift(tau, 1) + shift(other, -1))",
                           *const scan = "scan_down(0, function(above) return above * exp(-abs(tau)) + other end)";
  static const struct {
    const char *options;
    const char *const *term;
  } cases[] = {
      {"layout = { n, 'x', 'y', 'z' }, schedule = 'sweep:32x2x1x1,along=z,ahead=1'", &stencil},
      {"layout = { n, 'z', 'x', 'y' }, schedule = 'box:32x4x1x2', precision = 'f32'", &stencil},
      {"layout = { n, 'z', 'y', 'x' }, schedule = 'tile:32x2'", &stencil},
      {"layout = { 'x', n, 'z', band, 'y' }", &stencil},
      {"layout = { band, 'y', n, 'x', 'z' }, debug = true", &stencil},
      {"layout = { n, 'x', 'z', 'y' }, fuse = 'none', x = 'halo'", &stencil},
      {"layout = { n, 'z', 'x', 'y' }, schedule = 'columns:32x2'", &scan},
      {"layout = { n, 'x', 'y', 'z' }, schedule = 'columns:32x2'", &scan},
      {"layout = { n, 'z', 'x', 'y' }, schedule = 'sweep:32x1x1x1'", &scan},
      {"layout = { band, n, 'y', 'x', 'z' }, schedule = 'sweep:32x1x1x1'", &scan},
  };
  struct text kernels = {.arena = ARENA};
  for (int n = 0; n < COUNT_OF(cases); n++)
    text_printf(&kernels,
                "kernel('k%d', { %s }) { out = %s, plain = interp(mask * w) * a + albedo * weight + band.sum(both), "
                "low = stored(at_bottom(tau), { type = 'f32' }), old = with('old', 'ccc', 'i32', n) + 1 }\n",
                n, cases[n].options, *cases[n].term);
  const struct compilation *compilation = compile_spectral(kernels.bytes, NULL);
  const struct loaded *loaded = load(compilation, device);
  for (int n = 0; n < compilation->kernels.count; n++)
    if (!verify_kernel(&context, &loaded[n], &(struct verification){0}))
      fail_with("%s differs", cases[n].options);
}

DEFINE_TEST(only_fields_with_an_earlier_dimension_lose_their_unit_stride) {
  const struct compilation *compilation = compile_spectral(
      "kernel('k', { layout = { n, 'x', band, 'y', 'z' } }) { out = tau * a + with('banded', 'ccc', nil, band) }",
      NULL);
  const struct loaded *loaded = load(compilation, device);
  const td_memory memory = loaded->info->memory;
  td_grid *grid = NULL;
  succeed(td_grid_create(&grid, &(td_grid_spec){.nx = 4, .ny = 3, .nz = 5, .layout = "xyz", .memory = memory}));
  td_array out;
  struct {
    td_field a;
    td_array banded, tau, out;
  } args;
  succeed(td_field_create(&args.a, grid, "ccc", TD_F64, memory));
  succeed(td_array_create(&args.banded, grid, "ccc", TD_F64, memory, 1, (int64_t[]){2}));
  succeed(td_array_create(&args.tau, grid, "ccc", TD_F64, memory, 1, (int64_t[]){3}));
  succeed(td_array_create(&out, grid, "ccc", TD_F64, memory, 2, (int64_t[]){3, 2}));
  args.out = out;
  memcpy(args.tau.field.stride, (int64_t[]){3, 12, 36}, sizeof args.tau.field.stride);
  args.tau.stride[0] = 1;
  succeed(td_invoke(loaded->info, grid, &args, NULL));
  succeed(finish(memory));
  args.banded.field.stride[0] = 2;
  expect_status(td_invoke(loaded->info, grid, &args, NULL), TD_ERROR_LAYOUT, "'banded' has a stride of 2 along x");
  args.a.stride[0] = 3;
  expect_status(td_invoke(loaded->info, grid, &args, NULL), TD_ERROR_LAYOUT, "'a' has a stride of 3 along x");
  td_field_destroy(&args.a);
  td_field_destroy(&args.banded.field);
  td_field_destroy(&args.tau.field);
  td_field_destroy(&out.field);
  td_grid_destroy(grid);
}

static const char *source_of(const char *options, const char *setting) {
  const char *source =
      emit_source(ARENA, compile_spectral(format("%s\nkernel 'k' { out = tau * a }", options), setting));
  return strstr(source, "#include"); // after the banner, which has the settings
}

DEFINE_TEST(a_list_and_a_string_mean_the_same) {
  const char *listed = source_of("defaults { layout = { n, 'y', 'z', 'x' } }", NULL),
             *plain = source_of("defaults { layout = 'yzx' }", NULL);
  assert_string_not_equal(listed, plain);
  assert_contains(emit_header(ARENA, compile_spectral("kernel 'k' { out = tau }", "layout=n,y,z,x")),
                  "in the order n,y,z,x from the fastest");
  assert_string_equal(listed, source_of("defaults { layout = 'n, y, z, x' }", NULL));
  assert_string_equal(listed, source_of("", "layout=n,y,z,x"));
  assert_string_equal(plain, source_of("defaults { layout = { 'y', 'z', 'x' } }", NULL));
  assert_string_equal(plain, source_of("defaults { layout = { n, 'x', 'y', 'z' } }", "layout=yzx"));
}

DEFINE_TEST(bad_layouts_are_refused) {
  static const char *const cases[][2] = {
      {"{ n, 'z', 'x' }", "the layout lacks the axis y"},
      {"{ n, 'z', 'x', 'y', n }", "the layout lists 'n' twice"},
      {"{ 'z', 'x', 'x', 'y' }", "the layout lists 'x' twice"},
      {"{ 'bands', 'z', 'x', 'y' }", "the layout lists 'bands', but the script has no such dimension"},
      {"{ tau, 'z', 'x', 'y' }", "item 1 of the layout must be a dimension or the letter of an axis"},
      {"{ 'z', 'x', 'y', first = n }", "must be a list of the three axes"},
      {"{}", "must be a list of the three axes"},
      {"'n,,z,x,y'", "the layout lists '', which is not an axis or a dimension"},
  };
  for (int n = 0; n < COUNT_OF(cases); n++) {
    struct compilation compilation;
    context.messages = (struct text){.arena = ARENA};
    assert_false(
        try_compile(format("%s %s\nkernel('k', { layout = %s }) { out = tau }", PRELUDE, SPECTRAL, cases[n][0]), NULL,
                    &compilation));
    assert_contains(text_string(&context.messages), "test.lua:2: ");
    assert_contains(text_string(&context.messages), cases[n][1]);
  }
}

int main(int argc, char **argv) {
  device = device_from_arguments(argc, argv);
  const struct CMUnitTest tests[] = {
      TEST(every_frame_takes_any_strides),
      TEST(only_fields_with_an_earlier_dimension_lose_their_unit_stride),
      TEST(a_list_and_a_string_mean_the_same),
      TEST(bad_layouts_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
