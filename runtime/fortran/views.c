// Turns Fortran's arrays into views, and finds a grid's domain in them.
#include "fortran/fortran.h"

#include "ranks/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Views

// A view that could not be made has no data, and its first extent is INT64_MIN plus one of these reasons.
enum mistake {
  NO_MISTAKE,
  BAD_AXES,
  BAD_MARGINS,
  OUTSIDE,
  RAGGED,
  ABSENT,
  COMPONENT,
  OTHER_TYPE,
  OTHER_RANK,
  MISTAKE_COUNT
};

static bool are_axes(const char *axes, int rank) {
  bool has[3] = {false};
  for (int n = 0; n < rank; n++) {
    if (axes[n] < 'x' || axes[n] > 'z' || has[axes[n] - 'x'])
      return false;
    has[axes[n] - 'x'] = true;
  }
  return !axes[rank];
}

// The number that td_extent gives to an axis "x" to "z", or to a dimension "1" to "6".
static int axis_of(char letter) { return letter >= 'x' ? letter - 'x' : 3 + letter - '1'; }

static enum mistake find_strides(td_array *view, const td_fortran_array *array, const char *axes) {
  static const enum mistake mistakes[] = {[TD_FORTRAN_ABSENT] = ABSENT,
                                          [TD_FORTRAN_MISPLACED] = COMPONENT,
                                          [TD_FORTRAN_OTHER_TYPE] = OTHER_TYPE,
                                          [TD_FORTRAN_OTHER_RANK] = OTHER_RANK};
  if (array->state != TD_FORTRAN_IN_PLACE)
    return mistakes[array->state];
  const int64_t element = (int64_t)td_element_size(array->precision);
  int64_t dense = 1; // the stride to assume for a dimension that has only one element
  for (int n = 0; n < array->rank; n++) {
    const int64_t bytes = array->next[n] ? array->next[n] - array->first : dense * element;
    const int axis = axis_of(axes[n]);
    if (bytes % element)
      return RAGGED;
    *(axis < 3 ? &view->field.extent[axis] : &view->extent[axis - 3]) = array->size[n];
    *(axis < 3 ? &view->field.stride[axis] : &view->stride[axis - 3]) = bytes / element;
    view->rank += axis >= 3;
    dense = array->first ? llabs(bytes / element) * array->size[n] : 1;
  }
  return NO_MISTAKE;
}

static td_field mistaken(enum mistake mistake, td_precision precision, td_memory memory) {
  return (td_field){.extent = {INT64_MIN + mistake, 1, 1}, .precision = precision, .memory = memory};
}

td_array td_fortran_view(const td_fortran_array *array, const char *axes, td_memory memory) {
  td_array view = {
      .field = {.data = array->first, .extent = {1, 1, 1}, .precision = array->precision, .memory = memory}};
  const enum mistake mistake = find_strides(&view, array, axes);
  view.field = mistake ? mistaken(mistake, array->precision, memory) : view.field;
  return view;
}

// Turns the points at each end of an axis into halo. The field must have no halo there yet.
static void set_halo(td_field *field, int axis, int before, int after) {
  td_narrow(field, axis, before, field->extent[axis] - before - after);
}

static enum mistake set_margins(td_field *field, const char *axes, const int64_t *margins) {
  for (; *axes; axes++, margins += 2) {
    const int64_t before = margins[0], after = margins[1];
    if (before < 0 || after < 0 || before > INT32_MAX || after > INT32_MAX ||
        before + after > field->extent[*axes - 'x'])
      return OUTSIDE;
    set_halo(field, *axes - 'x', (int)before, (int)after);
  }
  return NO_MISTAKE;
}

void td_fortran_describe(td_field *field, const td_fortran_array *array, const char *axes, td_memory memory,
                         const int64_t *margins, int pairs) {
  *field = are_axes(axes, array->rank) ? td_fortran_view(array, axes, memory).field
                                       : mistaken(BAD_AXES, array->precision, memory);
  const enum mistake mistake = field->extent[0] < 0   ? NO_MISTAKE
                               : pairs == array->rank ? set_margins(field, axes, margins)
                                                      : BAD_MARGINS;
  if (mistake)
    *field = mistaken(mistake, array->precision, memory);
}

td_status td_explain_mistake(const td_field *field, const char *caller, const char *name) {
  static const struct {
    td_status status;
    const char *reason;
  } mistakes[MISTAKE_COUNT] = {
      [BAD_AXES] = {TD_ERROR_ARGUMENT, "axes that are not a different one of x, y and z for each dimension"},
      [BAD_MARGINS] = {TD_ERROR_ARGUMENT, "incomplete bounds: give either halo, or all of lower, first and last, with "
                                          "a number for each dimension"},
      [OUTSIDE] = {TD_ERROR_SHAPE, "a domain that does not lie within the array"},
      [RAGGED] = {TD_ERROR_LAYOUT, "an array whose elements are not a whole number of elements apart"},
      [ABSENT] = {TD_ERROR_ARGUMENT, "an array that is not allocated, or a pointer that is not associated"},
      [COMPONENT] = {TD_ERROR_LAYOUT, "a component of an array, as in cells%q or z%re, of which this compiler gives no "
                                      "view; copy it to an array of its own"},
      [OTHER_TYPE] =
          {TD_ERROR_PRECISION,
           "a type that is not a real of 4 or 8 bytes, an integer or a logical of 1 or 4, a td_field or a td_array"},
      [OTHER_RANK] = {TD_ERROR_SHAPE, "an array of assumed size, or of more than 9 dimensions; pass a section of it"},
  };
  if (field->data || field->extent[0] == INT64_MIN || field->extent[0] >= INT64_MIN + MISTAKE_COUNT)
    return TD_OK;
  const int64_t mistake = field->extent[0] - INT64_MIN;
  return td_fail(mistakes[mistake].status, "%s: '%s' was made from %s", caller, name, mistakes[mistake].reason);
}

// Fitting an array to the grid

typedef struct shape_text {
  char text[TD_MAX_AXES * 24];
} shape_text;

// Such as "(12, 10, 5)", in the order of the array's dimensions. `points` are those along x, y and z.
static shape_text spell_shape(const td_array *view, const int64_t points[3], const char *axes) {
  shape_text shape = {"()"};
  for (int n = 0, length = 0; axes[n]; n++) {
    const int axis = axis_of(axes[n]);
    length += snprintf(shape.text + length, sizeof shape.text - (size_t)length, "%s%" PRId64 "%s", n ? ", " : "(",
                       axis < 3 ? points[axis] : td_extent(view, axis), axes[n + 1] ? "" : ")");
  }
  return shape;
}

// Along one axis, the sizes that a plain array may have.
struct room {
  int64_t own, full; // the points of the domain, and of a dense field
  int before;        // the halo before the domain in a dense field
  bool may_be_bare;  // the array may also come without any halo
  // 1 if the face at a part's far cut belongs to the next part. That face is halo in a dense field, but every array
  // must have it, so a host declares n + 1 faces on all ranks alike.
  int borrowed;
  bool is_given;       // the box gave the array's size; an array of faces may then have one more point
  bool has_spare_face; // there is one more face than there are cells
};

static struct room find_room(const td_grid *grid, const td_argument *needs, const td_field *dense, int axis) {
  const int borrowed = needs->location[axis] == 'f' && grid->lacks_last_face[axis];
  return (struct room){.own = dense->extent[axis],
                       .full = dense->extent[axis] + dense->halo[axis][0] + dense->halo[axis][1],
                       .before = dense->halo[axis][0],
                       .may_be_bare = !needs->halo[axis][0] && needs->halo[axis][1] <= borrowed,
                       .borrowed = borrowed,
                       .is_given = axis < 2 && grid->outer[axis].array_points,
                       .has_spare_face = dense->extent[axis] + borrowed > grid->cells[axis]};
}

typedef struct advice {
  char text[TD_MESSAGE_SIZE / 2];
} advice;

// Many models give their faces the bounds of their centers. Nothing is said of an array that is wrong in another way.
static advice advise_on_faces(const td_argument *argument, const struct room *room, int axis, int64_t size) {
  static const char *const sides[][2] = {{"west", "east"}, {"south", "north"}};
  const int64_t faces = room->own + room->borrowed, last = room->may_be_bare ? faces : room->own;
  const bool is_short = size == faces - 1 || size == (room->is_given ? room->before + room->own : room->full) - 1;
  advice said = {""};
  if (argument->location[axis] != 'f' || !room->has_spare_face || !is_short)
    return said;
  const int length = snprintf(said.text, sizeof said.text,
                              "; it is one face short along %c, where %" PRId64 " cells have %" PRId64 " faces. ",
                              "xyz"[axis], faces - 1, faces);
  char *rest = said.text + length;
  const size_t left = sizeof said.text - (size_t)length;
  if (size > faces && !room->is_given && axis < 2)
    snprintf(rest, left,
             "If the domain starts at cell 1, pass %s 1:%" PRId64
             " if element %c is on the %s face of cell %c, or 0:%" PRId64 " if it is on the %s face",
             room->may_be_bare ? "the section" : "a td_field whose domain is", last, "ij"[axis], sides[axis][0],
             "ij"[axis], last - 1, sides[axis][1]);
  else
    snprintf(rest, left, "Give the array the faces at both ends%s",
             axis == 2 ? ", or give the grid one level fewer if the last level is never used" : "");
  return said;
}

static td_status fail_shape(const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                            const td_array *whole, const struct room rooms[3], const char *axes, int wrong) {
  int64_t full[3], least[3];
  for (int axis = 0; axis < 3; axis++) {
    const struct room *room = &rooms[axis];
    full[axis] = room->full < room->before + room->own ? room->full + 1 : room->full;
    least[axis] = room->may_be_bare ? room->own + room->borrowed : full[axis];
  }
  const shape_text with = spell_shape(whole, full, axes), without = spell_shape(whole, least, axes);
  const bool has_choice = strcmp(with.text, without.text) != 0;
  return td_fail(TD_ERROR_SHAPE,
                 "%s: '%s' has the shape %s, but a \"%s\" array on this %s, indexed \"%s\", has %s%s%s%s", kernel->name,
                 argument->name, spell_shape(whole, whole->field.extent, axes).text, argument->location,
                 grid->ranks    ? "rank"
                 : grid->is_box ? "box"
                                : "grid",
                 axes, with.text, has_choice ? ", or without halos " : "", has_choice ? without.text : "",
                 advise_on_faces(argument, &rooms[wrong], wrong, whole->field.extent[wrong]).text);
}

// Checks that the grid's halo is enough along an axis. If a box gave the arrays' sizes, the call's own checks do that.
static td_status check_axis(const td_kernel *kernel, const td_argument *argument, const struct room *room,
                            const char *axes, int axis) {
  const int *needs = argument->halo[axis];
  if (!strchr(axes, "xyz"[axis]) && room->own != 1)
    return td_fail(TD_ERROR_SHAPE,
                   "%s: '%s' has no dimension for %c, but a \"%s\" array on this grid has %" PRId64 " points along it",
                   kernel->name, argument->name, "xyz"[axis], argument -> location, room -> own);
  if (!room->is_given && (room->before < needs[0] || room->full - room->own - room->before < needs[1]))
    return td_fail(TD_ERROR_GRID, "%s: '%s' needs a halo of %d before and %d after along %c, but the grid's halo is %d",
                   kernel->name, argument->name, needs[0], needs[1] - room->borrowed, "xyz"[axis], room -> before);
  return TD_OK;
}

// Along each axis, an array must have the grid's halo. If the kernel reads no halo there, the array may also have none.
td_status td_fortran_fit(td_array *view, const td_kernel *kernel, const td_grid *grid, const td_argument *argument,
                         const char *axes) {
  const td_argument needs = td_needs_on_part(kernel, grid, argument);
  const td_array whole = *view;
  td_field dense = {0};
  td_give_shape(&dense, grid, needs.location);
  struct room rooms[3];
  td_status status = TD_OK;
  for (int axis = 0; axis < 3 && status == TD_OK; axis++) {
    rooms[axis] = find_room(grid, &needs, &dense, axis);
    status = check_axis(kernel, &needs, &rooms[axis], axes, axis);
  }
  for (int axis = 0; axis < 3 && status == TD_OK; axis++) {
    const struct room *room = &rooms[axis];
    const int64_t size = whole.field.extent[axis], after = size - room->before - room->own;
    const bool has_extra_face = room->is_given && needs.location[axis] == 'f' && size == room->full + 1;
    if (needs.location[axis] == '-' || !strchr(axes, "xyz"[axis]))
      continue;
    if ((size == room->full || has_extra_face) && after >= 0)
      set_halo(&view->field, axis, room->before, (int)after);
    else if (size == room->own + room->borrowed && room->may_be_bare && size != room->full)
      set_halo(&view->field, axis, 0, room->borrowed);
    else
      return fail_shape(kernel, grid, &needs, &whole, rooms, axes, axis);
  }
  return status;
}
