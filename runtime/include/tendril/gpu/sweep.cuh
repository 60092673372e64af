// The sweep: a thread takes a few points of a plane, and carries them along the third axis. Include device.cuh, not
// this.
//
// Loads are clamped or wrapped, never guarded, so a point outside the domain holds rubbish that no store selects. An
// offset in the plane does not change during the sweep, so the compiler finds it once, before the loop, and once for
// all the fields of a kind. A load that cannot leave its field, because that has a halo, is not clamped by itself. The
// loads of a row then share one address, and take no registers for their offsets.
#ifndef TENDRIL_SWEEP_CUH
#define TENDRIL_SWEEP_CUH

namespace td {

// Threads pass Buffers patches at a time through shared memory, and each keeps Columns whole columns in scratch. The
// stencils of a tile that is not serial come back to Planes planes.
template <variant Variant, class Real, int Threads, int Width, class First, class Second, class Third, int Planes = 0,
          int Buffers = 0, int Columns = 0>
struct sweep {
  static constexpr int threads = Threads, width = Variant == wide ? Width : 1, columns = Columns;
  using real = Real;
  using A = typename First::template in<Variant, width>;
  using B = typename Second::template in<Variant>;
  using C = typename Third::template in<Variant>;
  static constexpr int slots = A::points * B::points * C::points, shared_size = 2 * Buffers * slots * Threads;
  static constexpr bool is_tuned = Variant != general; // which is seldom run, and so is kept quick to compile
  static constexpr bool shares = Buffers > 0 || A::map == lanes;

  const deal &d;
  int begin, end;    // of the thread's stretch
  int early = 0;     // the steps until the sweep reaches that
  int direction = 1; // -1 from the top down
  int turn = 0;      // which half of shared memory is in use

  template <int Kinds>
  TD_INLINE explicit sweep(const sweep_domain<Kinds> &domain, unsigned own_block = blockIdx.x)
      : d(domain), strides(domain.strides) {
    const unsigned block = d.first_block + own_block, down = d.blocks_across.quotient(block);
    const unsigned dealt = (shares ? 0 : down * d.threads_step) + threadIdx.x;
    const int row = int(d.threads_across.quotient(dealt)), column = int(dealt - row * d.threads_across.value);
    const int warp = A::map == lanes ? column / warp_width : 0;
    place = {(column - warp * warp_width) * (A::map == apart ? width : A::points) - (A::lost ? d.before : 0),
             row * B::points - B::before, 0};
    origin.a = int(block - down * d.blocks_across.value) * d.owned + warp * warp_points + place.a - phase();
    origin.b = int(down) * (int(d.rows_step) * B::points - B::lost) + place.b;
    unsigned stretch = d.first_stretch + blockIdx.y;
    if constexpr (B::map == folded) {
      stretch = origin.b;
      origin.b = int(d.folds.quotient(stretch));
      stretch -= origin.b * d.folds.value;
    }
    origin.c = begin = C::map == whole ? 0 : int(stretch) * d.stretch;
    end = min(begin + d.stretch, d.count[2]);
    assume(origin.a >= -A::before - A::is_padded * width), assume(origin.b >= -B::before), assume(begin >= 0);
    assume(d.nx > 0), assume(d.ny > 0), assume(d.nz > 0);
    source_a = min(origin.a, vector_start<width>(last_origin<A>(), phase()));
    source_b = min(origin.b, last_origin<B>());
  }

  // The indices of a point, which may lie outside the domain.
  TD_INLINE int i(slot s = {}) const { return index_along<0>(s); }
  TD_INLINE int j(slot s = {}) const { return index_along<1>(s); }
  TD_INLINE int k(slot s = {}) const { return index_along<2>(s); }

  TD_INLINE bool owns(slot s = {}) const {
    s.a -= A::faces || A::is_padded ? 0 : s.a % width; // else a vector is owned whole
    const slot at = indices(s);
    const bool is_inner = (!A::lost || unsigned(place.a + s.a) < unsigned(A::map == lanes ? warp_points : d.owned)) &&
                          (!B::lost || unsigned(place.b + s.b) < d.rows_step * B::points - B::lost);
    return is_inner && (!A::is_padded || at.a >= 0) && at.a < d.count[0] - phase() && at.b < d.count[1] && early == 0 &&
           (s.c == 0 || at.c < end);
  }

  // Takes a step for each plane of the stretch, after enough others to fill windows that reach Depth planes back. If
  // those have code of their own, the compiler keeps only their work for the windows. If they are Unrolled, it keeps
  // just what each of them must do.
  template <int Direction, int Depth, bool Unrolled, class Step> TD_INLINE void run(Step step) {
    constexpr int steps = (Depth + C::points - 1) / C::points, stride = Direction * C::points;
    const int start = Direction > 0 ? begin : end - 1;
    direction = Direction;
    TD_UNROLL for (int n = Unrolled ? steps : 0; n > 0; n--) {
      early = n, origin.c = start - n * stride;
      step();
    }
    constexpr bool start_apart = is_tuned && C::map != whole;
    if constexpr (start_apart && !Unrolled) {
      TD_ROLLED for (early = steps; early > 0; early--) {
        origin.c = start - early * stride;
        step();
      }
    }
    early = start_apart ? 0 : steps;
    TD_ROLLED for (origin.c = start - early * stride; Direction > 0 ? origin.c < end : origin.c >= begin;
                   origin.c += stride) {
      assume(!start_apart || origin.c >= 0);
      step();
      early = start_apart || steps == 0 ? 0 : max(early - 1, 0);
    }
    early = 0, origin.c = begin;
  }

  // Moves a window on by one step.
  template <class Patch> TD_INLINE void slide(Patch &window) const {
    constexpr int plane = Patch::A::count * Patch::B::count, kept = Patch::count - C::points * plane;
    TD_UNROLL for (int n = 0; n < kept; n++) {
      if (direction > 0)
        window[Patch::nth(n)] = window[Patch::nth(n + C::points * plane)];
      else
        window[Patch::nth(Patch::count - 1 - n)] = window[Patch::nth(kept - 1 - n)];
    }
  }
  template <class... Patches> TD_INLINE void slide_all(Patches &...windows) const { (slide(windows), ...); }

  // A field's value so many points from the thread's only one.
  template <class Field, class Level = int>
  TD_INLINE Real at(const Field &field, int x = 0, int y = 0, Level z = 0, int line = __builtin_LINE()) const {
    return read(field, readable<1, Field>({}, x, y, z), line);
  }

  // Fills a part of a patch, from so many points away.
  template <class Patch, class Part, class Field, class Level = int>
  TD_INLINE void load_part(Patch &to, Part, const Field &field, int x = 0, int y = 0, Level z = 0,
                           int line = __builtin_LINE()) const {
    using Outer = typename Part::template outer<sweep>;
    using Hole = typename Part::template hole<sweep>;
    const bool is_aligned = (A::axis == 2 ? distance_of(z) : pick<A::axis>(x, y, 0)) % width == 0;
    TD_UNROLL for (int n = 0; n < Outer::count; n++) {
      const slot s = Outer::nth(n);
      int first = Outer::A::first, last = Outer::A::end; // of the run of points that s is in
      if constexpr (!std::is_void_v<Hole>) {
        const bool is_beside = s.b >= Hole::B::first && s.b < Hole::B::end;
        first = is_beside && s.a >= Hole::A::first ? Hole::A::end : first;
        last = is_beside && s.a < Hole::A::first ? Hole::A::first : last;
      }
      if constexpr (width > 1 && Field::template has_vectors<A::axis>) {
        if (is_aligned && (read_vector<width>(to, field, s, first, last, readable<width, Field>(s, x, y, z)) ||
                           read_vector<2>(to, field, s, first, last, readable<2, Field>(s, x, y, z))))
          continue;
      }
      if (s.a >= first)
        to[s] = read(field, readable<1, Field>(s, x, y, z), line);
    }
  }

  // Asks the second-level cache for the plane that a load at `lead` will reach in so many steps. Neighbouring threads
  // that share a sector of memory ask for different rows.
  template <class Field> TD_INLINE void prefetch(const Field &field, int lead, int steps) const {
    constexpr int run = A::map == apart ? width : A::points, bytes = run * sizeof(typename Field::item);
    constexpr int sharers = bytes < 32 && Field::unit != no_axis ? 32 / bytes : 1;
    TD_UNROLL for (int c = 0; c < C::points; c++) TD_UNROLL for (int a = 0; a < A::points; a += run) {
      TD_UNROLL for (int b = 0; b < B::points; b += sharers) {
        slot at = indices({a, B::points == 1 ? 0 : b + int(threadIdx.x % sharers) % min(sharers, B::points - b), 0});
        at.c = plane_ahead(steps, c) + lead;
        td::prefetch(field.checked(address(field, nearest<1, Field>(at))));
      }
    }
  }

  TD_INLINE int plane_ahead(int steps, int c = 0) const {
    return max(min(origin.c + direction * steps * C::points + c, end - 1), begin);
  }

  template <class Field>
  TD_INLINE void store_if(bool wanted, const Field &field, slot s, Real value, int line = __builtin_LINE()) const {
    const slot at = nearest<1, Field>(indices(s));
    auto *const point = address(field, at);
    wanted = wanted && holds(field, at, line);
    if (early == 0 || C::map == whole) // which the compiler knows in an early step that is unrolled
      predicated_store(wanted, wanted ? field.checked(point) : point, as_item<typename Field::item>(value));
  }
  template <class Field>
  TD_INLINE void store_if(bool wanted, const Field &field, Real value, int line = __builtin_LINE()) const {
    store_if(wanted, field, {}, value, line);
  }

  template <int Count, class Field> TD_INLINE vector_of<Field, Count> *vector_at(const Field &field, slot at) const {
    return vector_within<Count>(field, nearest<Count, Field>(at));
  }

  TD_INLINE slot indices(slot s) const {
    const int along = A::map == apart ? s.a / width * width * int(d.threads_across.value) + s.a % width : s.a;
    return {origin.a + along, origin.b + s.b, origin.c + s.c};
  }

  // Of a point so far from slot s.
  template <class Level> TD_INLINE slot moved(slot s, int x, int y, Level z) const {
    const slot at = indices(s);
    return {A::axis == 2 ? level_of(at.a, z) : at.a + pick<A::axis>(x, y, 0),
            B::axis == 2 ? level_of(at.b, z) : at.b + pick<B::axis>(x, y, 0),
            C::axis == 2 ? level_of(at.c, z) : at.c + pick<C::axis>(x, y, 0)};
  }

  // Blocks run along the first axis, then the second, then the third. A call takes several launches if the planes that
  // its stencils come back to would not stay in the cache, or its columns would take too much scratch.
  template <class Params, class Call>
  static td_status launch(void (*kernel)(Params), const Call &setup, td_stream stream, Params params) {
    const td_call &call = setup.call;
    const td_kernel &info = *call.kernel;
    auto &d = params.td_domain;
    describe(setup, d);
    d.stretch = stretch_of<A, B, C>(d);
    d.folds = divisor(B::map == folded ? pieces_of(d.count[2], d.stretch) : 1);
    const blocks plane =
        shares ? deal_rectangles<A, B, Threads>(d, call.cells[A::axis]) : deal_freely<A, B, Threads>(d);
    if (plane.count >= 1LL << 31)
      return td_call_fail(&info, TD_ERROR_GRID, "a plane of the grid has too many points for one launch");
    const long long stretches = pieces_of(d.count[2], d.stretch) / d.folds.value, most_stretches = 65535;
    const long long groups = count_groups(params);
    const size_t block_bytes = sizeof(Real) * Columns * Threads * d.count[2];
    const long long batch =
        Columns ? blocks_in_scratch(plane.count * groups, block_bytes) : blocks_in_band(d, plane.count, groups);
    td_status status = Columns ? td_scratch_take(&info, &d.scratch, block_bytes * batch, false, stream) : TD_OK;
    for (long long block = 0; block < plane.count; block += batch) {
      for (long long stretch = 0; stretch < stretches && status == TD_OK; stretch += most_stretches) {
        d.first_block = unsigned(block), d.first_stretch = unsigned(stretch);
        const launch_shape shape = {
            unsigned(plane.count - block < batch ? plane.count - block : batch),
            unsigned(stretches - stretch < most_stretches ? stretches - stretch : most_stretches), plane.threads, 0};
        status = launch_groups(info, kernel, shape, params, stream, Columns ? batch : shape.columns * groups);
      }
    }
    td_scratch_return(&info, d.scratch, stream);
    return status;
  }

private:
  using offset = std::conditional_t<Variant == general, long long, int>;
  static constexpr int warp_points = warp_width * A::points - A::lost; // that a warp owns, along an axis of lanes

  const int (*strides)[3];
  slot origin;            // the indices of the thread's first point
  slot place;             // its distance from the first that the block owns
  int source_a, source_b; // the origin of its loads, which stays near the domain in a thread that nothing needs

  TD_INLINE int phase() const { return A::is_padded ? d.phase : 0; }

  template <int Axis> TD_INLINE int index_along(slot s) const {
    const slot at = indices(s);
    return Axis == A::axis ? at.a : Axis == B::axis ? at.b : at.c;
  }

  TD_INLINE int level_of(int own, int by) const { return own + by; }
  TD_INLINE int level_of(int, from_zero level) const { return level.by; }
  TD_INLINE int level_of(int, from_nz level) const { return d.nz + level.by; }
  static TD_INLINE int distance_of(int by) { return by; }
  template <class Level> static TD_INLINE int distance_of(Level) { return 1; }

  // The nearest index from which the field has Count points.
  template <int Axis, int Count, class Field> TD_INLINE int nearest_index(int index) const {
    using Range = typename Field::template along<Axis>;
    if constexpr (Range::is_absent)
      return 0;
    else if constexpr (Range::wraps)
      return d.periods[Axis].wrap(index);
    else if constexpr (Range::is_padded && Count > 1)
      return max(min(index, vector_start<Count>(pick<Axis>(d.nx, d.ny, d.nz) + Range::last, d.phase)),
                 vector_start<Count>(Range::first, d.phase));
    else
      return max(min(index, pick<Axis>(d.nx, d.ny, d.nz) + Range::last + 1 - Count), Range::first);
  }

  template <int Count, class Field> TD_INLINE slot nearest(slot at) const {
    return {nearest_index<A::axis, Count, Field>(at.a), nearest_index<B::axis, 1, Field>(at.b),
            nearest_index<C::axis, 1, Field>(at.c)};
  }

  // The last index along an axis of the plane at which a point is stored, or computed for a neighbour.
  template <class Along> TD_INLINE int last_origin() const {
    return pick<Along::axis>(d.nx, d.ny, d.nz) - 1 + Along::faces + Along::after;
  }

  // Whether the field has Count points so far from the source of every thread.
  template <class Along, int Count, class Field> static TD_INLINE bool stays_inside(int distance) {
    using Range = typename Field::template along<Along::axis>;
    constexpr int lowest = -Along::before - (Along::is_padded ? width - 1 : 0);
    constexpr int highest = Along::faces + Along::after - 1; // from the number of cells
    return Along::map != apart && !Range::is_absent && !Range::wraps &&
           lowest + distance + (Range::is_padded ? Count - 1 : 0) >= Range::first &&
           highest + distance + (Range::is_padded ? 0 : Count - 1) <= Range::last;
  }

  // The same as nearest(moved()), in every thread that is needed.
  template <int Count, class Field, class Level> TD_INLINE slot readable(slot s, int x, int y, Level z) const {
    slot at = nearest<Count, Field>(moved(s, x, y, z));
    if constexpr (std::is_same_v<Level, int>) {
      const int a = s.a + pick<A::axis>(x, y, z), b = s.b + pick<B::axis>(x, y, z);
      at.a = stays_inside<A, Count, Field>(a) ? source_a + a : at.a;
      at.b = stays_inside<B, 1, Field>(b) ? source_b + b : at.b;
    }
    return at;
  }

  template <int Axis, class Field> TD_INLINE offset step(const Field &field, int index) const {
    if constexpr (Axis == Field::unit)
      return index;
    else if constexpr (Variant == general)
      return index * field.stride[Axis];
    else
      return index * strides[Field::kind][Axis];
  }

  template <class Field> TD_INLINE typename Field::item *address(const Field &field, slot at) const {
    return field.data + (step<A::axis>(field, at.a) + step<B::axis>(field, at.b) + step<C::axis>(field, at.c));
  }

  template <class Field> TD_INLINE bool holds(const Field &field, slot at, int line) const {
    const auto along = [&](int axis) { return axis == A::axis ? at.a : axis == B::axis ? at.b : at.c; };
    return field.holds(along(0), along(1), along(2), line);
  }

  template <class Field> TD_INLINE Real read(const Field &field, slot at, int line) const {
    return holds(field, at, line) ? Real(vector_within<1>(field, at)->lanes[0]) : 0;
  }

  template <int Count, class Field>
  TD_INLINE vector_of<Field, Count> *vector_within(const Field &field, slot at) const {
    return field.checked(reinterpret_cast<vector_of<Field, Count> *>(address(field, at)));
  }

  // Whether the aligned Count points around s lie in the run. The first of them then loads them all.
  template <int Count, class Patch, class Field>
  TD_INLINE bool read_vector(Patch &to, const Field &field, slot s, int first, int last, slot at) const {
    const int start = s.a - (s.a & (Count - 1));
    if (start < first || start + Count > last)
      return false;
    if (start == s.a) {
      const vector_of<Field, Count> values = *vector_within<Count>(field, at);
      TD_UNROLL for (int n = 0; n < Count; n += 2) {
        auto even = +values.lanes[n], odd = +values.lanes[n + 1]; // a byte becomes an int
        keep_together(even, odd);
        to[{s.a + n, s.b, s.c}] = Real(even), to[{s.a + n + 1, s.b, s.c}] = Real(odd);
      }
    }
    return true;
  }

  template <class Call, int Kinds> static void describe(const Call &setup, sweep_domain<Kinds> &d) {
    const td_call &call = setup.call;
    int points[3], *const cells[] = {&d.nx, &d.ny, &d.nz};
    points[call.column_axis] = call.columns, points[call.row_axis] = call.rows;
    points[2] = C::map == whole ? call.cells[2] + C::faces : call.levels;
    d.phase = A::is_padded && setup.phase > 0 ? setup.phase : 0;
    d.count[0] = points[A::axis] + d.phase, d.count[1] = points[B::axis], d.count[2] = points[C::axis];
    for (int axis = 0; axis < 3; axis++) {
      d.periods[axis] = period(*cells[axis] = call.cells[axis] + !call.cells[axis]);
      for (int kind = 0; kind < Kinds; kind++)
        d.strides[kind][axis] = int(setup.strides[kind][axis]);
    }
  }

  static long long blocks_in_band(const deal &d, long long count, long long groups) {
    const double revisited =
        d.count[2] > d.stretch ? double(d.count[0]) * d.count[1] * double(groups) * Planes * sizeof(Real) : 0;
    const long long bands = revisited > 0 ? static_cast<long long>(revisited / (0.4 * cache_bytes())) + 1 : 1;
    return pieces_of(count / d.blocks_across.value, bands) * d.blocks_across.value;
  }

  // As many for each multiprocessor as its share of scratch holds.
  static long long blocks_in_scratch(long long count, size_t block_bytes) {
    const long long units = multiprocessors(), fitting = static_cast<long long>(scratch_bytes * units / block_bytes);
    const long long batch = fitting > units ? fitting / units * units : fitting + 1;
    return batch < count ? batch : count;
  }
};

// A patch of a field, from so many points away.
template <class... Spans, class Tile, class Field, class Level = int>
TD_INLINE patch<typename Tile::real, Tile, Spans...> load(const Tile &tile, const Field &field, int x = 0, int y = 0,
                                                          Level z = 0, int line = __builtin_LINE()) {
  patch<typename Tile::real, Tile, Spans...> values;
  tile.load_part(values, part<Spans...>(), field, x, y, z, line);
  return values;
}

template <int Direction, int Depth, bool Unrolled, class Tile, class Step>
TD_INLINE void each_step(Tile &tile, Step step) {
  tile.template run<Direction, Depth, Unrolled && Tile::is_tuned>(step);
}

// Launches the first variant that suits the call's fields.
template <template <variant> class Tile, class Params, class Call>
td_status launch_sweep(void (*wide_kernel)(Params), void (*narrow_kernel)(Params), void (*general_kernel)(Params),
                       const Call &setup, td_stream stream, const Params &params) {
  if (!setup.are_alike)
    return Tile<general>::launch(general_kernel, setup, stream, params);
  using Wide = Tile<wide>;
  const bool has_whole_vectors = Wide::A::is_padded || setup.call.cells[Call::axis] % Call::width == 0;
  return Call::width > 1 && setup.are_aligned && has_whole_vectors
             ? Tile<wide>::launch(wide_kernel, setup, stream, params)
             : Tile<narrow>::launch(narrow_kernel, setup, stream, params);
}

// Holds a thread's results until it has a whole vector of them.
template <class Tile, class Field> struct writer {
  using Real = typename Tile::real;
  static constexpr int width = Field::template has_vectors<Tile::A::axis> ? Tile::width : 1;
  const Tile &tile;
  const Field &field;
  vector_of<Field, width> values = {};
  bool wanted[width] = {};

  TD_INLINE writer(const Tile &of_kernel, const Field &to) : tile(of_kernel), field(to) {}

  TD_INLINE void store_if(bool is_wanted, slot s, Real value) {
    const int lane = s.a % width;
    values.lanes[lane] = as_item<typename Field::item>(value), wanted[lane] = is_wanted;
    if constexpr (width == 1)
      tile.store_if(is_wanted, field, s, value);
    else if (lane == width - 1 && tile.early == 0)
      flush({s.a - lane, s.b, s.c});
  }

  TD_INLINE void flush(slot first) const {
    vector_of<Field, width> *const to = tile.template vector_at<width>(field, tile.indices(first));
    bool all = true, any = false;
    TD_UNROLL for (int n = 0; n < width; n++) all = all && wanted[n], any = any || wanted[n];
    // Every short column ends in a sector that is written in part, which memory takes much faster if it is in the
    // cache. A sweep gains from that only where the ends of two columns share one.
    if (Tile::A::axis == 2 && (Tile::A::is_padded || Tile::C::map != serial) && any && !all)
      prefetch(to);
    predicated_store(all, to->lanes, values.lanes);
    TD_UNROLL for (int n = 0; n < width; n++) predicated_store(wanted[n] && !all, &to->lanes[n], values.lanes[n]);
  }
};

} // namespace td

#endif
