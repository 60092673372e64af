// Fields, as a sweep reads and writes them. Include device.cuh, not this.
#ifndef TENDRIL_FIELD_CUH
#define TENDRIL_FIELD_CUH

namespace td {

// The forms in which a sweep is compiled. A call takes the first that suits its fields.
enum variant {
  wide,   // as narrow, and rows are whole aligned vectors
  narrow, // fields of one kind have equal strides, and so share their offsets; none spans 2^31 numbers
  general
};

// What a field has along an axis of n cells: the points from First to n + Last, those of a circle, or one for all.
template <int First, int Last> struct range {
  static constexpr int first = First, last = Last;
  static constexpr bool is_absent = false, wraps = false, is_padded = false;
  static constexpr bool has_vectors = First == 0 && Last == -1; // whether a dense row is whole vectors
};
using at_centers = range<0, -1>;
using at_faces = range<0, 0>;
// Along an axis with a halo, in which vectors may start: centers, or the faces of a temporary, whose rows are padded.
template <int First, int Last> struct padded : range<First, Last> {
  static constexpr bool is_padded = true, has_vectors = true;
};
struct circle : range<0, -1> {
  static constexpr bool wraps = true;
};
struct absent : range<0, -1> {
  static constexpr bool is_absent = true, has_vectors = false;
};

template <int Axis, class X, class Y, class Z>
using of_axis = std::conditional_t<Axis == 0, X, std::conditional_t<Axis == 1, Y, Z>>;

// The first index of the vector that holds an index, where one starts at -phase.
template <int Width> TD_EITHER int vector_start(int index, int phase) {
  return index - ((index + phase) & (Width - 1));
}

// A call, and what its fields have in common. Loads are Width numbers along Axis, where they can be.
template <int Kinds, int Axis, int Width> struct sweep_call {
  static constexpr int axis = Axis, width = Width;
  const td_call &call;
  bool are_alike = true, are_aligned = true;
  int phase = -1; // how many points before the first the vectors start, once a field has said so
  bool has_kind[Kinds] = {};
  long long strides[Kinds][3] = {};

  explicit sweep_call(const td_call *checked) : call(*checked) {}
};

constexpr int no_axis = -1;

// Fields of one Kind have the same location and halo. Their stride along the axis Unit is 1, unless that is no_axis.
template <class Item, int Kind, int Unit, class X, class Y, class Z> struct field : bounds {
  using item = Item;
  template <int Axis> using along = of_axis<Axis, X, Y, Z>;
  static constexpr int kind = Kind, unit = Unit;

  template <int Axis> static constexpr bool has_vectors = (Axis == Unit && along<Axis>::has_vectors);

  Item *data;
  long long stride[3];

  template <class Call> field(Call &setup, const td_field &given) : bounds(nullptr, 0), data((Item *)given.data) {
    int before[] = {-X::first, -Y::first, -Z::first};
    if constexpr (has_vectors<Call::axis>)
      before[Unit] = align(setup, given);
    long long lowest = 0, highest = 0;
    for (int axis = 0; axis < 3; axis++) {
      const bool is_joined = setup.call.has_joined_rows && !X::is_absent && axis != 2;
      const long long last = (is_joined ? setup.call.cells[axis] : given.extent[axis] + given.halo[axis][1]) - 1;
      stride[axis] = last + before[axis] > 0 || before[axis] < 0 ? given.stride[axis] : 0;
      lowest -= before[axis] * stride[axis];
      highest += last * stride[axis];
      setup.are_aligned &= !has_vectors<Call::axis> || axis == Unit || stride[axis] % Call::width == 0;
      setup.are_alike &= !setup.has_kind[Kind] || setup.strides[Kind][axis] == stride[axis];
      setup.strides[Kind][axis] = stride[axis];
    }
    static_cast<bounds &>(*this) = {data + lowest, size_t(highest - lowest + 1) * sizeof(Item)};
    setup.has_kind[Kind] = true;
    setup.are_alike &= highest - lowest < most_alike_span;
  }

  // Vectors need every field to start at the same place in one, and to own all those that hold a point which is read.
  // Gives the points that may be read before the first.
  template <class Call> int align(Call &setup, const td_field &given) const {
    using Range = along<Unit>;
    constexpr int width = Call::width;
    const int phase = int(reinterpret_cast<uintptr_t>(data) / sizeof(Item) % width);
    const int before = -vector_start<width>(Range::first, phase), cells = setup.call.cells[Unit];
    const int after = vector_start<width>(cells + Range::last, phase) + width - cells - (given.extent[Unit] > cells);
    const bool has_room =
        Range::is_padded ? before <= given.halo[Unit][0] && after <= given.halo[Unit][1] : !before && !after;
    setup.are_aligned &= has_room && (setup.phase < 0 || setup.phase == phase);
    setup.phase = phase;
    return has_room ? before : -Range::first;
  }

  // One of the grid's profiles.
  template <class Call> field(Call &setup, td_profile profile) : field(setup, as_field(setup.call, profile)) {}

  // Moves to another index of a dimension. Vectors stay aligned if the distance is a multiple of their width.
  TD_INLINE void advance(long long elements) {
    data += elements;
    move_bounds(elements * static_cast<long long>(sizeof *data));
  }

  // Only the debug option checks an index.
  TD_INLINE bool holds(int, int, int, int) const { return true; }

  static td_field as_field(const td_call &call, td_profile profile) {
    td_field view = {};
    view.data = const_cast<void *>(call.profile[profile]);
    view.extent[0] = view.extent[1] = view.stride[2] = 1;
    view.extent[2] = call.cells[2] + Z::last + 1;
    return view;
  }
};

// A level counted from 0, or from the number of cells, in place of a distance from the thread's own.
struct from_zero {
  int by;
};
struct from_nz {
  int by;
};

template <class Item, int Width> struct alignas(Width * sizeof(Item)) vector { Item lanes[Width]; };
template <class Field, int Width> using vector_of = vector<typename Field::item, Width>;

// Wraps an index without a branch or a division, so that equal ones are seen to be equal.
struct period {
  unsigned cells, bias, reciprocal; // the bias is a multiple of the cells, and longer than any stencil

  period() = default;
  explicit period(int count) : cells(count ? count : 1), bias((4096 / cells + 1) * cells), reciprocal(~0u / cells) {}

  TD_INLINE int wrap(int index) const {
    const unsigned biased = index + bias;
    const unsigned rest = biased - unsigned(static_cast<unsigned long long>(biased) * reciprocal >> 32) * cells;
    return int(rest < rest - cells ? rest : rest - cells);
  }
};

} // namespace td

#endif
