// How a loop over a tile writes a line of a field. Include cpu.h, not this.
//
// Most vectors go straight to the field. Those at the ends of the line, of which only some lanes are wanted, go to a
// spare, and those lanes are copied afterwards. So the loop itself calls nothing, and keeps its registers.
#ifndef TENDRIL_CPU_OUTPUTS_H
#define TENDRIL_CPU_OUTPUTS_H

// Which slots of a line are written. This is the same for all the lines of a tile.
typedef struct td_target {
  td_span span;  // the slots to write
  td_span whole; // those of them that fill vectors, and are adjacent in memory
  int64_t stride;
} td_target;

enum { TD_NO_END = INT_MAX }; // generated code undefines INT_MAX if the script has that name

// The target for the points that the tile owns between two indices.
TD_ALWAYS td_target td_target_of(const td_tile *tile, const td_tile_shape *shape, int64_t stride, int first, int end) {
  const int lanes = TD_VECTOR_BYTES / shape->size, from = first ? td_greatest(first - tile->first[0], 0) : 0;
  const td_span span = {from, td_greatest(td_least(end, tile->end[0]) - tile->first[0], from)};
  const int whole = from ? td_least(td_round_up(from, lanes), span.end) : 0;
  return (td_target){span, {whole, stride == 1 ? td_greatest(span.end / lanes * lanes, whole) : whole}, stride};
}

typedef struct td_output {
  void *line, *spare;
  ptrdiff_t first;
  size_t whole; // how many slots from `first` on are written as whole vectors
  bool is_wanted;
} td_output;

TD_ALWAYS td_output td_output_of(td_target target, void *line, void *spare, bool is_wanted) {
  return (td_output){line, spare, target.whole.first, is_wanted ? (size_t)(target.whole.end - target.whole.first) : 0,
                     is_wanted};
}

// How many of the line's first slots are written as whole vectors, but no more than `most`.
TD_ALWAYS int td_whole_slots(td_output output, int most) {
  return output.first ? 0 : td_least((int)output.whole, most);
}

TD_ALWAYS void td_copy_out(td_output output, int64_t stride, int first, int end, ptrdiff_t size) {
  for (ptrdiff_t s = first; s < end; s = td_hidden(s + 1))
    memcpy((char *)output.line + s * stride * size, (const char *)output.spare + s * size, (size_t)size);
}

TD_ALWAYS void td_finish_items(ptrdiff_t size, td_output output, td_target target) {
  if (!output.is_wanted)
    return;
  td_copy_out(output, target.stride, target.span.first, target.whole.first, size);
  td_copy_out(output, target.stride, target.whole.end, target.span.end, size);
}

// As td_finish_items, for a field in the kernel's precision.
TD_ALWAYS void td_finish_line(const td_tile_shape *shape, td_output output, td_target target) {
  td_finish_items(shape->size, output, target);
}

#endif
