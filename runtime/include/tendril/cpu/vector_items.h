// How vectors pass to and from the lines of fields of one type, TD_ITEM. Include cpu.h, not this.
//
// TD_OF ends the names of the functions, and TD_BY_WAY is a type that converts to both the items and the reals in one
// instruction. TD_ROUNDED gives a vector the values that the type has for it.

typedef TD_ITEM TD_OF(td_items)
    __attribute__((vector_size(TD_F(td_vector_length) * sizeof(TD_ITEM)), aligned(sizeof(TD_ITEM))));
typedef TD_BY_WAY TD_OF(td_by_way) __attribute__((vector_size(TD_F(td_vector_length) * sizeof(TD_BY_WAY))));

#define TD_CONVERTED(vector, type) __builtin_convertvector(__builtin_convertvector(vector, TD_OF(td_by_way)), type)

// GCC widens a vector in halves, or through the stack, unless that is written out lane by lane.
TD_ALWAYS TD_VEC TD_OF(td_load)(const TD_ITEM *from) {
  const TD_OF(td_items) items = *(const TD_OF(td_items) *)from;
  if (sizeof(TD_ITEM) >= sizeof(TD_REAL))
    return TD_CONVERTED(items, TD_VEC);
  TD_VEC values = {0};
  _Pragma("GCC unroll 8") TD_EACH_ELEMENT(n) values[n] = (TD_REAL)(TD_BY_WAY)items[n];
  return values;
}

TD_ALWAYS void TD_OF(td_store_whole)(td_output output, ptrdiff_t s, TD_VEC value) {
  *(TD_OF(td_items) *)((TD_ITEM *)output.line + s) = TD_CONVERTED(TD_ROUNDED(value), TD_OF(td_items));
}

// A vector that is not written whole waits in the spare, for td_finish_line.
TD_ALWAYS void TD_OF(td_store)(td_output output, ptrdiff_t s, TD_VEC value) {
  if (__builtin_expect((size_t)(s - output.first) < output.whole, 1))
    TD_OF(td_store_whole)(output, s, value);
  else
    *(TD_OF(td_items) *)((TD_ITEM *)output.spare + s) = TD_CONVERTED(TD_ROUNDED(value), TD_OF(td_items));
}

// For a line with gaps, which needs no finishing.
TD_OUT_OF_LINE void TD_OF(td_store_lanes)(TD_ITEM *line, int64_t stride, td_span span, int s, TD_MASK test,
                                          TD_VEC value) {
  const TD_VEC rounded = TD_ROUNDED(value);
  for (int n = td_greatest(span.first - s, 0); n < td_least(span.end - s, TD_F(td_vector_length)); n++)
    if (test[n])
      line[(s + n) * stride] = (TD_ITEM)rounded[n];
}

TD_ALWAYS void TD_OF(td_store_if)(td_output output, td_target target, ptrdiff_t s, TD_MASK test, TD_VEC value) {
  if ((size_t)(s - output.first) < output.whole && !TD_F(td_any)(~test))
    TD_OF(td_store)(output, s, value);
  else if (output.is_wanted)
    TD_OF(td_store_lanes)((TD_ITEM *)output.line, target.stride, target.span, (int)s, test, value);
}

#undef TD_CONVERTED
#undef TD_ITEM
#undef TD_BY_WAY
#undef TD_OF
#undef TD_ROUNDED
