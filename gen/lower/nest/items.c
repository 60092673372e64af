// The conversions of a CPU's frames, between the kernel's numbers and the elements of fields. On the GPU, the types of
// the fields make those.
#include "kernel/formats.h"
#include "lower/nest/nest.h"

const char *type_suffix(struct nest *nest, const char *field) {
  const char *name = stored_type_name((enum stored_type)(STORED_F64 + field_type(nest->kernel, field)));
  return is_converted(nest->kernel, field) ? arena_printf(nest->arena, "_%s", name) : "";
}

const struct expression *from_item(struct nest *nest, const char *field, const struct expression *item) {
  return is_converted(nest->kernel, field) ? to_real(nest, item) : item;
}

const struct expression *to_item(struct nest *nest, const char *field, const struct expression *number) {
  const td_precision type = field_type(nest->kernel, field);
  return type == TD_I32 || type == TD_U8     ? FORM(TO_INTEGER, type_suffix(nest, field), number)
         : is_converted(nest->kernel, field) ? FORM(CAST, item_name(nest->kernel, field), number)
                                             : number;
}
