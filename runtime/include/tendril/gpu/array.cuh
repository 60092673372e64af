// Fields, as the flat tile and blocks that own whole columns read and write them. Include device.cuh, not this.
#ifndef TENDRIL_ARRAY_CUH
#define TENDRIL_ARRAY_CUH

namespace td {

// In place of the type of a kernel's numbers, for a field that holds another.
template <class Item, class Real> struct stored {};

template <class Number> struct types_of {
  using item = Number;
  using real = Number;
};
template <class Item, class Real> struct types_of<stored<Item, Real>> {
  using item = Item;
  using real = Real;
};

// What has unit stride: a column's levels, a row's columns, or perhaps neither.
enum unit_stride { levels_adjacent, columns_adjacent, any_strides };

// The bytes from column to column, and from level to level, of which those that are known take no room. A step between
// columns is a 32-bit factor if it can be, to take one instruction.
template <unit_stride Unit, class Item> struct steps {
  long long column, level;
  steps(long long to_column, long long to_level) : column(to_column), level(to_level) {}
};
template <class Item> struct steps<levels_adjacent, Item> {
  unsigned column;
  static constexpr size_t level = sizeof(Item);
  steps(long long to_column, long long) : column(unsigned(to_column)) {}
};
template <class Item> struct steps<columns_adjacent, Item> {
  static constexpr size_t column = sizeof(Item);
  long long level;
  steps(long long, long long to_level) : level(to_level) {}
};

// A point is given as (column, row, level). An address takes two wide multiply-adds, and is right however large the
// array is. The kernel reads Columns, Rows and Levels of halo before the first point.
template <class Number, unit_stride Unit, int Columns, int Rows, int Levels> struct array : bounds {
  using item = typename types_of<Number>::item;
  using real = typename types_of<Number>::real;
  char *data; // the corner of that halo
  long long row_bytes;
  steps<Unit, item> step;

  array(const td_call *call, const td_field &field)
      : bounds{corner(call, field), span(call, field)}, data(corner(call, field)),
        row_bytes(bytes(field, call->row_axis)),
        step(static_cast<long long>(field.stride[call->column_axis] * sizeof(item)), bytes(field, 2)) {}

  // One of the grid's profiles.
  array(const td_call *call, td_profile profile)
      : bounds{corner(call, profile), (Levels + call->cells[2] + 1 + TD_PROFILE_SLACK) * sizeof(item)},
        data(corner(call, profile)), row_bytes(0), step(0, 0) {}

  // Moves to another index of a dimension.
  TD_INLINE void advance(long long elements) {
    const long long distance = elements * static_cast<long long>(sizeof(item));
    data += distance;
    move_bounds(distance);
  }

protected:
  TD_INLINE item *address(int column, int row, int level) const {
    char *const start = sealed(data + unsigned(row + Rows) * row_bytes);
    if (Unit == levels_adjacent)
      return reinterpret_cast<item *>(sealed(start + size_t(unsigned(column + Columns)) * step.column)) +
             unsigned(level + Levels);
    return reinterpret_cast<item *>(sealed(start + unsigned(column + Columns) * step.column) +
                                    unsigned(level + Levels) * step.level);
  }

  // The same, for a thread that takes one level of several columns.
  TD_INLINE item *in_level(int column, int row, int level) const {
    if (Unit != levels_adjacent)
      return address(column, row, level);
    char *const start = sealed(data + unsigned(row + Rows) * row_bytes + unsigned(level + Levels) * sizeof(item));
    return reinterpret_cast<item *>(start + size_t(unsigned(column + Columns)) * step.column);
  }

private:
  static long long bytes(const td_field &field, int axis) {
    return field.extent[axis] + field.halo[axis][0] + field.halo[axis][1] > 1 || field.halo[axis][0] < 0
               ? field.stride[axis] * static_cast<long long>(sizeof(item))
               : 0;
  }

  static char *corner(const td_call *call, const td_field &field) {
    return static_cast<char *>(field.data) - Columns * bytes(field, call->column_axis) -
           Rows * bytes(field, call->row_axis) - Levels * bytes(field, 2);
  }

  static char *corner(const td_call *call, td_profile profile) {
    return static_cast<char *>(const_cast<void *>(call->profile[profile])) - Levels * sizeof(item);
  }

  static size_t span(const td_call *call, const td_field &field) {
    size_t total = sizeof(item) + (static_cast<char *>(field.data) - corner(call, field));
    for (int axis = 0; axis < 3; axis++)
      total += (field.extent[axis] + field.halo[axis][1] - 1) * bytes(field, axis);
    return total;
  }
};

// The loads are plain ones. The assembler would move read-only loads down past the barriers.
template <class Number, unit_stride Unit = levels_adjacent, int Columns = 0, int Rows = 0, int Levels = 0>
struct input : array<Number, Unit, Columns, Rows, Levels> {
  using item = typename types_of<Number>::item;
  using real = typename types_of<Number>::real;
  using array<Number, Unit, Columns, Rows, Levels>::array;

  TD_INLINE real operator()(int column, int row, int level = 0) const {
    return real(*this->checked(this->address(column, row, level)));
  }
  TD_INLINE real operator()(const position &at) const { return (*this)(at.column, at.row, at.k); }
  TD_INLINE real operator()(int level) const {
    return real(*this->checked(reinterpret_cast<item *>(this->data + unsigned(level + Levels) * this->step.level)));
  }

  // Starts a copy to a buffer, which finish_fetches() waits for.
  template <bool ToShared> TD_INLINE void fetch(const position &at, real *to) const {
    const item *const from = this->checked(this->in_level(at.column, at.row, at.k));
    if (ToShared)
      fetch_to_shared(to, from);
    else
      *to = real(*from);
  }
};

template <class Number, unit_stride Unit = levels_adjacent, int Columns = 0, int Rows = 0, int Levels = 0>
struct output : input<Number, Unit, Columns, Rows, Levels> {
  using item = typename types_of<Number>::item;
  using real = typename types_of<Number>::real;
  using input<Number, Unit, Columns, Rows, Levels>::input;

  TD_INLINE void store_if(bool wanted, int column, int row, int level, real value) const {
    item *const to = this->address(column, row, level);
    predicated_store(wanted, wanted ? this->checked(to) : to, as_item<item>(value));
  }

  TD_INLINE void store_if(bool wanted, const position &at, real value) const {
    store_if(wanted, at.column, at.row, at.k, value);
  }

  // These store if the thread owns the point. The second leaves out the last face, which has no center above it.
  TD_INLINE void store(const point &s, real value) const { store_if(s.is_owned, s, value); }
  TD_INLINE void store_center(const point &s, real value) const { store_if(s.is_owned && s.k < s.nz, s, value); }
};

} // namespace td

#endif
