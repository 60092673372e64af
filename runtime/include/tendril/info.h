// How generated code describes a kernel to the runtime, in C and in CUDA. Include cpu.h or device.cuh, not this.
#ifndef TENDRIL_INFO_H
#define TENDRIL_INFO_H

// A description stops after its last member that is not 0.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// NOLINTBEGIN(bugprone-macro-parentheses)

// The rows of a table of td_argument, for up to eight members of `args` that have no halo and no dimensions.
#define TD_INPUTS(args, location, type, ...) TD_ROWS(args, TD_INPUT, location, type, __VA_ARGS__)
#define TD_POINT_INPUTS(args, location, type, ...) TD_ROWS(args, TD_POINT_INPUT, location, type, __VA_ARGS__)
#define TD_OUTPUTS(args, location, type, ...) TD_ROWS(args, TD_OUTPUT, location, type, __VA_ARGS__)
#define TD_UPDATES(args, location, type, ...) TD_ROWS(args, TD_IN_PLACE, location, type, __VA_ARGS__)
#define TD_SCALARS(args, type, ...) TD_ROWS(args, TD_SCALAR, "---", type, __VA_ARGS__)

#define TD_ROWS(args, role, location, type, ...)                                                                       \
  TD_NINTH(__VA_ARGS__, TD_ROWS_8, TD_ROWS_7, TD_ROWS_6, TD_ROWS_5, TD_ROWS_4, TD_ROWS_3, TD_ROWS_2, TD_ROWS_1, )      \
  ((args, role, location, type), __VA_ARGS__)
#define TD_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define TD_ROWS_8(alike, name, ...) TD_ROWS_1(alike, name), TD_ROWS_7(alike, __VA_ARGS__)
#define TD_ROWS_7(alike, name, ...) TD_ROWS_1(alike, name), TD_ROWS_6(alike, __VA_ARGS__)
#define TD_ROWS_6(alike, name, ...) TD_ROWS_1(alike, name), TD_ROWS_5(alike, __VA_ARGS__)
#define TD_ROWS_5(alike, name, ...) TD_ROWS_1(alike, name), TD_ROWS_4(alike, __VA_ARGS__)
#define TD_ROWS_4(alike, name, ...) TD_ROWS_1(alike, name), TD_ROWS_3(alike, __VA_ARGS__)
#define TD_ROWS_3(alike, name, ...) TD_ROWS_1(alike, name), TD_ROWS_2(alike, __VA_ARGS__)
#define TD_ROWS_2(alike, name, last) TD_ROWS_1(alike, name), TD_ROWS_1(alike, last)
#define TD_ROWS_1(alike, name) TD_ROW_OF(name, TD_UNPACK alike)
#define TD_UNPACK(...) __VA_ARGS__
#define TD_ROW_OF(...) TD_ARGUMENT(__VA_ARGS__)
#define TD_ARGUMENT(name, args, role, location, type)                                                                  \
  { #name, location, role, offsetof(args, name), TD_NO_HALO, type }

// Defines `entry`, which checks a call and hands it to `launch`, unless there is nothing to write.
#define TD_ENTRY(entry, info, args, launch)                                                                            \
  static td_status entry(const td_grid *td_on, const void *td_args, td_stream td_in) {                                 \
    td_call td_checked;                                                                                                \
    const td_status td_result = td_call_prepare(&td_checked, &info, td_on, td_args);                                   \
    return td_result == TD_OK && td_call_writes(&td_checked) ? launch(&td_checked, (const args *)td_args, td_in)       \
                                                             : td_result;                                              \
  }

// The members of a td_kernel from its precision on, as one argument of the macros below.
#define TD_NEEDS(...) (__VA_ARGS__)

// Defines `info`, a td_kernel. The last arguments are the rows of its table of td_argument.
#define TD_INFO(info, name, args, entry, needs, ...)                                                                   \
  static const td_argument td_##info##_rows[] = {__VA_ARGS__};                                                         \
  const td_kernel info = {                                                                                             \
      TD_INTERFACE, name,  TD_KERNEL_MEMORY, td_##info##_rows, sizeof td_##info##_rows / sizeof(td_argument),          \
      sizeof(args), entry, TD_UNPACK needs}

// Defines the function `name` that a host calls, and name_info, for the struct name_args and the function name_launch.
#define TD_KERNEL(name, needs, ...)                                                                                    \
  td_status name(const td_grid *td_on, const name##_args *td_args, td_stream td_in) {                                  \
    return td_invoke(&name##_info, td_on, td_args, td_in);                                                             \
  }                                                                                                                    \
  TD_ENTRY(td_##name##_entry, name##_info, name##_args, name##_launch)                                                 \
  TD_INFO(name##_info, #name, name##_args, td_##name##_entry, needs, __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)

#endif
