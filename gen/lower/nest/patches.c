// The patches of a sweep: their types, their elements, and the loads that fill them.
//
// Along the serial axis a window counts its planes from the step's own, so that q(s, 0, 0, 1) is one plane ahead. Any
// other patch counts from the plane that it is computed at.
#include "lower/nest/patches.h"

static int origin_of(const struct plan *plan, const struct value *value, enum axis axis) {
  return axis == serial_axis(plan) && has_window(plan, value) ? value->lead : 0;
}

// `lacking` has a bit for each axis that one value serves all of.
static const struct expression *spans_of(struct nest *nest, struct box box, unsigned lacking,
                                         const struct value *value) {
  const struct expression *spans[AXIS_COUNT] = {0};
  FOR_EACH_AXIS (axis) {
    const int origin = value ? origin_of(nest->plan, value, axis) : 0;
    if (lacking >> axis & 1)
      spans[axis] = FORM(NO_SPAN, letter_of(axis));
    else if (box.low[axis] + origin || box.high[axis] + origin)
      spans[axis] = FORM(SPAN, letter_of(axis), box.low[axis] + origin, box.high[axis] + origin);
  }
  return make_list(nest->arena, spans, AXIS_COUNT);
}

static const struct expression *patch_spans(struct nest *nest, struct box box, const struct value *value) {
  return spans_of(nest, box, ((struct sweep *)nest->own)->moving_axes & ~value->varies, value);
}

const struct expression *loop_spans(struct nest *nest, const struct value *value) {
  value = value->kind == VALUE_RESULT ? value->args[0] : value;
  return spans_of(nest, computed_box(nest->plan, value), unrolled_axes(nest->plan) & ~value->varies, NULL);
}

void declare_patch(struct nest *nest, const struct value *value, struct statements *out) {
  const struct expression *spans = patch_spans(nest, stored_box(nest->plan, value), value);
  add_let(nest, out, FORM(PATCH, LIST_OF(type_of(nest, value), FORM(WORD, "Tile"), spans)), variable_of(nest, value),
          NULL);
}

static const struct expression *element_at(struct nest *nest, const struct value *value, const int by[AXIS_COUNT]) {
  const struct expression *slot = ((struct sweep *)nest->own)->slot, *offsets[AXIS_COUNT];
  bool is_own = slot != NULL;
  FOR_EACH_AXIS (axis) {
    offsets[axis] = FORM(INTEGER, by[axis] + origin_of(nest->plan, value, axis));
    is_own &= offsets[axis]->number == 0;
  }
  return is_own ? FORM(ELEMENT, variable_of(nest, value), slot)
                : FORM(BESIDE, variable_of(nest, value), LIST_OF(slot, offsets[0], offsets[1], offsets[2]));
}

const struct expression *patch_element(struct nest *nest, const struct value *value) {
  return value->is_array ? element_at(nest, value, (const int[]){0, 0, 0}) : NULL;
}

const struct expression *offset_arguments(struct nest *nest, struct offset offset, int axes) {
  if (!offset.anchor && !offset.by[AXIS_X] && !offset.by[AXIS_Y] && !offset.by[AXIS_Z])
    return NULL;
  const struct expression *level = offset.anchor
                                       ? FORM(LEVEL, offset.anchor == ANCHOR_BOTTOM ? "zero" : "nz", offset.by[AXIS_Z])
                                       : FORM(INTEGER, offset.by[AXIS_Z]);
  return LIST_OF(FORM(INTEGER, offset.by[AXIS_X]), FORM(INTEGER, offset.by[AXIS_Y]), axes == AXIS_COUNT ? level : NULL);
}

const struct expression *patch_read(struct nest *nest, const struct value *value) {
  const int levels = value->offset.by[AXIS_Z];
  if (value->kind == VALUE_RECALL)
    return FORM(RECALL, LIST_OF(variable_of(nest, value->args[0]), levels ? FORM(INTEGER, levels) : NULL));
  if (value->kind == VALUE_LOAD)
    return FORM(LOAD_ONE,
                LIST_OF(FORM(ARGUMENT, member_of(nest, value)), offset_arguments(nest, value->offset, AXIS_COUNT)));
  return value->args[0]->is_array ? element_at(nest, value->args[0], value->offset.by) : use_of(nest, value->args[0]);
}

// The box, in the plane, around the points that are read so many planes back or fewer. It is never empty.
static struct box box_back_to(const struct plan *plan, const struct value *load, int back) {
  const enum axis serial = serial_axis(plan);
  const int direction = direction_of(&plan->stages.items[load->stage]);
  const struct box all = load->reads->box;
  back = max_int(back, direction > 0 ? -all.high[serial] : all.low[serial]);
  struct box box = {{ENDLESS, ENDLESS, ENDLESS}, {-ENDLESS, -ENDLESS, -ENDLESS}}, point;
  for (int n = 0; n < load->reads->count; n++) {
    memcpy(point.low, load->reads->points[n], sizeof point.low);
    memcpy(point.high, load->reads->points[n], sizeof point.high);
    box = -direction * point.low[serial] <= back ? box_around(box, point) : box;
  }
  return flat_box(load->reads->count ? box : all, 1U << serial);
}

// Each point of a window is loaded in the first plane that reads it, and not before: the arms of a cross would
// otherwise wait in registers.
static void fill_window(struct nest *nest, const struct value *load, struct statements *out) {
  const struct plan *plan = nest->plan;
  const enum axis serial = serial_axis(plan);
  const int direction = direction_of(&plan->stages.items[load->stage]);
  const struct box stored = stored_box(plan, load);
  struct offset offset = load->offset;
  offset.by[serial] -= load->lead;
  for (int back = 0; back <= stored.high[serial] - stored.low[serial]; back++) {
    struct box box = box_back_to(plan, load, back);
    const struct box hole = box_back_to(plan, load, back - 1);
    if (back && same_box(box, hole))
      continue;
    box.low[serial] = box.high[serial] = -back * direction;
    const struct expression *part = FORM(PART, patch_spans(nest, box, load));
    if (back)
      part = FORM(RING, part,
                  FORM(PART, spans_of(nest, hole, ((struct sweep *)nest->own)->moving_axes & ~load->varies, NULL)));
    add_call(
        nest, out,
        FORM(LOAD_PART, LIST_OF(variable_of(nest, load), FORM(INSTANCE, part), FORM(ARGUMENT, member_of(nest, load)),
                                offset_arguments(nest, offset, AXIS_COUNT))));
  }
}

void bind_load(struct nest *nest, const struct value *load, struct statements *out) {
  if (has_window(nest->plan, load)) {
    fill_window(nest, load, out);
    return;
  }
  const struct expression *spans = patch_spans(nest, stored_box(nest->plan, load), load),
                          *from = LIST_OF(FORM(ARGUMENT, member_of(nest, load)),
                                          offset_arguments(nest, load->offset, AXIS_COUNT));
  add_let(nest, out, FORM(AUTO), variable_of(nest, load),
          spans->count ? FORM(LOAD_SPANS, spans, from) : FORM(LOAD_PATCH, from));
}
