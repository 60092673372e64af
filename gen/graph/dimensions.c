#include "graph/dimensions.h"

#include <assert.h>

const char *stored_type_name(enum stored_type type) {
  static const char *const names[STORED_TYPE_COUNT] = {NULL, "f64", "f32", "i32", "u8"};
  return names[type];
}

td_precision element_type(enum stored_type type, bool is_single) {
  return type != STORED_REAL ? (td_precision)(type - STORED_F64) : is_single ? TD_F32 : TD_F64;
}

const char *element_enumerator(td_precision type) {
  return (const char *[]){[TD_F64] = "TD_F64", [TD_F32] = "TD_F32", [TD_I32] = "TD_I32", [TD_U8] = "TD_U8"}[type];
}

const char *element_type_name(td_precision type) {
  return (const char *[]){[TD_F64] = "double", [TD_F32] = "float", [TD_I32] = "int32_t", [TD_U8] = "uint8_t"}[type];
}

dimension_set dimensions_in(struct format format) {
  dimension_set set = 0;
  for (int n = 0; n < format.rank; n++)
    set |= set_of(format.dimensions[n]);
  return set;
}

struct format format_with(const struct dimension *const *all, dimension_set set) {
  assert(count_of(set) <= TD_MAX_RANK);
  struct format format = {0};
  FOR_EACH_DIMENSION (number, set) {
    format.dimensions[format.rank++] = all[number];
  }
  return format;
}

const char *list_dimensions(struct arena *arena, struct format format) {
  struct text list = {.arena = arena};
  for (int n = 0; n < format.rank; n++)
    text_add_item(&list, ", ", format.dimensions[n]->name);
  return text_string(&list);
}
