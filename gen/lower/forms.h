// The forms of expressions, and of the headings and types of statements. Most are calls into the headers of generated
// code. Each row has a spelling, which the printer copies. These characters in it are holes, and each takes an operand:
//
//   $  an expression
//   #  an int
//   ~  a string
//   %  the name of a member of the kernel's parameters; q is printed as args.q
//
// These three stand for what the printer already knows:
//
//   @  the type of a real
//   ^  the letter f if that type is float, and otherwise nothing
//   `  the kernel's name
//
// So make_form(arena, FORM_LOAD, "q", index) is printed as args.q(index). The printer has its own code for the forms
// whose spelling is NULL.
#ifndef TENDRIL_FORMS_H
#define TENDRIL_FORMS_H

#include <stdbool.h>

static inline bool is_hole(char c) { return c == '$' || c == '#' || c == '~' || c == '%'; }

#define COMMON_FORMS(X)                                                                                                \
  X(VARIABLE, NULL)                                                                                                    \
  X(BINDING, NULL)   /* a variable that a loop's heading declares */                                                   \
  X(PARAMETER, NULL) /* a BINDING that is left unnamed if the loop does not use it */                                  \
  X(CONSTANT, NULL)                                                                                                    \
  X(OPERATION, NULL)                                                                                                   \
  X(PLUS, NULL) /* an index plus a number */                                                                           \
  X(LIST, NULL)                                                                                                        \
  X(MEMBER, NULL) /* what fills a % */                                                                                 \
  X(TO_REAL, NULL)                                                                                                     \
  X(NOTHING, "")                                                                                                       \
  X(INTEGER, "#")                                                                                                      \
  X(WORD, "~")                                                                                                         \
  X(ARGUMENT, "%")                                                                                                     \
  X(ELEMENT, "$[$]")                                                                                                   \
  X(CALL, "$($)") /* calls a function or a lambda that the file defines */                                             \
  X(DECLARED, "$ $")                                                                                                   \
  X(ADDRESS, "&$")                                                                                                     \
  X(POINTED_AT, "*~")                                                                                                  \
  X(RETURN, "return $")                                                                                                \
  X(ASSIGNMENT, "$ = $")                                                                                               \
  X(END, "}")                                                                                                          \
  X(END_OF_CALL, "});")                                                                                                \
  X(REAL, "@")                                                                                                         \
  X(UNUSED_REAL, "TD_UNUSED @")                                                                                        \
  X(FIXED_REAL, "const @")                                                                                             \
  X(TEST, "bool")                                                                                                      \
  X(INDEX, "const int")                                                                                                \
  X(POINTER, "$ *const")                                                                                               \
  X(WHOLE_PART, "td::whole_part($)")                                                                                   \
  X(TURNS, "for (int $ = 1; $; $++) {")                                                                                \
  X(ONE_TURN, "if ($) {")                                                                                              \
  X(BLOCK, "{")                                                                                                        \
  X(WRAP_ONCE, "td_wrap_once($, $)")                                                                                   \
  X(WRAP, "td_wrap($, $)")                                                                                             \
  X(AT_MOST, "min($, $)")                                                                                              \
  X(AT_LEAST, "max($, #)")                                                                                             \
  X(BETWEEN, "td_between($, #, $)")                                                                                    \
  X(NEAREST, "td_nearest($, $)")                                                                                       \
  X(AT_WALL, "TD_AT_WALL($, $)")                                                                                       \
  X(IN_FROM_WALL, "TD_IN_FROM_WALL($, $, /*by*/ #)")                                                                   \
  X(WINDOW_PART, "args.td_own.~[#]")                                                                                   \
  X(OF_CALL, "call->~")                                                                                                \
  X(GIVEN, "args->~")                                                                                                  \
  X(SLICE, "td_slice(call, &args->~)")                                                                                 \
  X(TABLE_OF, "td_table_of(call, &args->~)")                                                                           \
  X(TABLE_OF_PROFILE, "td_table_of_profile(call, TD_~)")                                                               \
  X(INDEX_WITHIN, "td_index_within($, $)")                                                                             \
  X(BINS, "td_bins_of(&outputs[#])")                                                                                   \
  X(BIN, "td_bin(%, $)")                                                                                               \
  X(SHRUNK, "td_shrunk($, call, #, #, #)")                                                                             \
  X(SHARES, "outputs[#].shares")                                                                                       \
  X(TILE_PART, "tile.~")

#define GPU_FORMS(X)                                                                                                   \
  X(SQUARE, "td_square~($)")                                                                                           \
  X(LAMBDA, "const auto ~ = [&]($) TD_STEP {")                                                                         \
  X(END_OF_LAMBDA, "};")                                                                                               \
  X(DIVISION, "td_div($, $)")                                                                                          \
  X(DIVISION_BY, "td_div_by($, $)")                                                                                    \
  X(WORKED_OUT, "args.td_scalars.~")                                                                                   \
  X(REFUSE_FAST_MATH, "td::refuse_fast_math()")                                                                        \
  X(BARRIER, "__syncthreads()")                                                                                        \
  X(CELLS, "args.td_domain.n~")                                                                                        \
  X(TILE, "~`_tile~ tile(args.td_domain~)")                                                                            \
  X(TOTAL, "td::total<~>")                                                                                             \
  X(ADD_TO_TOTAL, "$.add_if(%, $, $)")                                                                                 \
  X(ADD_TO_BIN, "td::add_to_bin(%, $, $, $)")                                                                          \
  X(HAND_IN, "$.hand_in(%)")                                                                                           \
  X(AUTO, "auto")                                                                                                      \
  X(MAKE_ARRAY, "{~, $~}")                                                                                             \
  X(MAKE_PROFILE, "{~, TD_~}")                                                                                         \
  X(BOUNDS, "#, #")                                                                                                    \
  /* Dimensions */                                                                                                     \
  X(INDICES, "td::indices</*of a thread*/ #, /*dimensions*/ #>")                                                       \
  X(MAKE_INDICES, "{call, {$}}")                                                                                       \
  X(OWN_INDICES, "const auto td_indices = args.td_indices.of_block()")                                                 \
  X(OWN_INDEX, "td_indices(/*~*/ #, #)")                                                                               \
  X(SLICES, "td::slices<$, #, #>")                                                                                     \
  X(MAKE_SLICES, "{~, args->~, {$}~}")                                                                                 \
  X(SELECT_INDICES, "%.select(td_indices)")                                                                            \
  X(TABLE, "td::table<@, ~, #~>")                                                                                      \
  X(GATHER_AT, "%.at($)($)")                                                                                           \
  /* A list of slots */                                                                                                \
  X(ARRAY, "td::~<$~~>")                                                                                               \
  X(STORED, "td::stored<~, @>")                                                                                        \
  X(GUARDED, "td::guarded~<$>")                                                                                        \
  X(LOAD, "%($)")                                                                                                      \
  X(STORE, "%.store_if($, $, $)")                                                                                      \
  X(STORE_AT, "%.store~($, $)")                                                                                        \
  X(POINT, "const td::point")                                                                                          \
  X(OF_POINT, "$.~")                                                                                                   \
  X(NEAR_LEVEL, "$.~($)")                                                                                              \
  X(EACH_SLOT, "TD_EACH_SLOT($) {")                                                                                    \
  X(AT_EACH_SLOT, "TD_EACH_SLOT($) $")                                                                                 \
  X(FOR_SLOT, "tile.~($)")                                                                                             \
  X(SHARED, "__shared__ `_tile::buffer<@>")                                                                            \
  X(BUFFER, "td::buffer<@>")                                                                                           \
  X(IN_BUFFER, "$($, #)")                                                                                              \
  X(FLAT_DOMAIN, "`_tile::domain")                                                                                     \
  X(FLAT_TILE, "td::tile</*threads*/ #, /*slots*/ #, td::~~>")                                                         \
  X(LAUNCH_FLAT, "`_tile::launch(`_kernel, call, stream")                                                              \
  /* Whole columns, in pieces */                                                                                       \
  X(COLUMN_TILE, "td::columns<OnChip, @, td::~, /*threads*/ #, /*slots*/ #, /*width*/ #, /*arrays*/ #~>")              \
  X(LAUNCH_COLUMNS, "`_tile<true>::launch(`_kernel<true>, `_kernel<false>, call, stream")                              \
  X(PER_SLOT, "td::per_slot")                                                                                          \
  X(OF_TILE, "$(tile)")                                                                                                \
  X(ALIAS, "&$")                                                                                                       \
  X(PROFILE, "tile.profile(%, $)")                                                                                     \
  X(IN_MEMORY_ORDER, "tile.~([&](const td::point &$) {")                                                               \
  X(LAG, "/*columns back*/ #")                                                                                         \
  X(POSITION, "{$}")                                                                                                   \
  X(FETCH, "%.fetch<OnChip>($, &$)")                                                                                   \
  X(FINISH_FETCHES, "td::finish_fetches()")                                                                            \
  X(FOLD, "td::column_~~(tile, $)")                                                                                    \
  X(SUM_BEFORE, "td::sum_~~(tile, $, /*into*/ $)")                                                                     \
  X(SOLVE, "td::solve_dominant(tile, $, /*into*/ $)")                                                                  \
  X(SCAN, "td::scan<td::~>(tile, $, [&](const td::point &$, $) {")                                                     \
  X(SCAN_STATE, "@ &$")                                                                                                \
  X(END_OF_SCAN, "}, /*from*/ $);")                                                                                    \
  X(ANY_THREAD, "__syncthreads_or($)")

#define SWEEP_FORMS(X)                                                                                                 \
  X(SWEEP_TILE, "td::sweep<Variant, @, /*threads*/ #, /*width*/ #,\n    $,\n    $,\n    $~>")                          \
  X(SWEEP_AXIS, "td::axis<'~', td::~, /*points*/ #, #~>")                                                              \
  X(SWEEP_BOUNDS, "#, Variant == td::general ? 1 : #")                                                                 \
  X(SWEEP_DOMAIN, "td::sweep_domain<#>")                                                                               \
  X(SWEEP_CALL, "td::sweep_call</*kinds*/ #, /*axis*/ #, /*width*/ #> setup(call)")                                    \
  X(LAUNCH_SWEEP, "td::launch_sweep<`_tile>($, `_kernel<td::narrow>, `_kernel<td::general>, setup, stream")            \
  X(LAUNCH_GENERAL, "`_tile<td::general>::launch(`_kernel<td::general>, setup, stream")                                \
  X(WIDE_KERNEL, "`_kernel<td::~>")                                                                                    \
  X(SWEEP_TYPE, "using Tile = `_tile<Variant>")                                                                        \
  X(SWEEP, "Tile tile(args.td_domain~)")                                                                               \
  X(KIND, "td::field<~, /*kind*/ #, /*unit*/ $, $>")                                                                   \
  X(RANGE, "td::~<#, #>")                                                                                              \
  X(SPAN, "td::~<#, #>")                                                                                               \
  X(NO_SPAN, "td::no_~")                                                                                               \
  X(PATCH, "td::patch<$>")                                                                                             \
  X(PART, "td::part<$>")                                                                                               \
  X(RING, "td::ring<$, $>")                                                                                            \
  X(INSTANCE, "$()")                                                                                                   \
  X(BESIDE, "$($)")                                                                                                    \
  X(LEVEL, "td::from_~{#}")                                                                                            \
  X(EACH_POINT, "TD_EACH_POINT($) {")                                                                                  \
  X(EACH_POINT_IN, "TD_EACH_POINT_IN($) {")                                                                            \
  X(AT_EACH_POINT, "TD_EACH_POINT($) $")                                                                               \
  X(AT_EACH_POINT_IN, "TD_EACH_POINT_IN($) $")                                                                         \
  X(EACH_STEP, "td::each_step<td::~, /*depth*/ #, /*unrolled*/ ~>(tile, [&]() TD_STEP {")                              \
  X(LOAD_ONE, "tile.at($)")                                                                                            \
  X(LOAD_PATCH, "td::load(tile, $)")                                                                                   \
  X(LOAD_SPANS, "td::load<$>(tile, $)")                                                                                \
  X(LOAD_PART, "tile.load_part($)")                                                                                    \
  X(PREFETCH, "tile.prefetch(%, /*lead*/ #, /*steps*/ #)")                                                             \
  X(SLIDE, "tile.slide_all($)")                                                                                        \
  X(STORE_POINT, "tile.store_if($)")                                                                                   \
  X(WRITER, "$(tile, %)")                                                                                              \
  X(WRITE, "$.store_if($)")                                                                                            \
  X(PLANES, "__shared__ @ td_planes[Tile::shared_size]")                                                               \
  X(SHUFFLE, "td::shuffle(tile, $, /*depth*/ #)")                                                                      \
  X(SHARE, "td::share(tile, $, td_planes, #, /*depth*/ #)")                                                            \
  X(GATHER, "td::gather(tile, $, td_planes, #)")                                                                       \
  X(TAKE_TURNS, "td::take_turns(tile)")                                                                                \
  X(KEEP, "td::keep(tile, $, $)")                                                                                      \
  X(RECALL, "td::recall(tile, $)")                                                                                     \
  X(PREFETCH_KEPT, "td::prefetch_kept(tile, /*lead*/ #, /*steps*/ #, $)")                                              \
  X(SWAP, "td::swap($, $)")                                                                                            \
  X(TURNTABLE, "__shared__ td::turntable<@, Tile::threads> td_table")                                                  \
  X(FILL, "td::fetch(tile, td_table, $)")                                                                              \
  X(DRAIN, "td::drain(tile, td_table, $, %, [&](int$) {")

#define CPU_FORMS(X)                                                                                                   \
  X(SELECT, "td_select^($, $, $)")                                                                                     \
  X(CAST, "(~)($)")                                                                                                    \
  X(TO_INTEGER, "td_to~^($)")                                                                                          \
  X(UNFUSED, "TD_UNFUSED(@)")                                                                                          \
  X(ARRAY_OF, "td_view_for(call, &$)")                                                                                 \
  X(ARRAY_OF_PROFILE, "td_view_for_profile(call, TD_~)")                                                               \
  X(RUN, "td_run_~(call->kernel, `_kernel, call, `_tile")                                                              \
  X(TABLE_POINT, "td_point(&%, $)")                                                                                    \
  X(GATHER_ONE, "td_gather^(&%, ~, $, #, (const @[]){$})")                                                             \
  X(GATHER_VECTOR, "td_vgather^(&%, ~, $, /*along*/ #, $, $, #, (const td_vec^[]){$})")                                \
  /* Lines */                                                                                                          \
  X(LINE_SHAPE, "    .axes = {~, ~, ~}, .ends = {'~', '~', '~'}, .whole = ~, .faces = ~,\n$\n"                         \
                "    .size = sizeof(@), .planes = #, .columns = #, .spares = #, .cached = #,~\n")                      \
  X(TILE_BOUNDS,                                                                                                       \
    "    .shortest = #, .longest = #, .least_rows = #, .most_rows = #, .margins = {{#, #}, {#, #}}, .depth = #,")      \
  X(OWN_SHAPE, "const td_tile_shape *const shape = &`_tile")                                                           \
  X(EACH_TILE, "while (td_next_tile(&tile)) {")                                                                        \
  X(STEPS, "TD_STEPS_~($, /*depth*/ #) {")                                                                             \
  X(OWN_FIELDS, "TD_UNUSED const struct `_params *const td_fields = td_params")                                        \
  X(SLOTS, "td_slots(&tile, shape, #, #)")                                                                             \
  X(ROWS, "td_grow(&tile, shape, 1, #, #)")                                                                            \
  X(CURSORS, "TD_WALK(~, ~, #, /*first spare*/ #)")                                                                    \
  X(START_WALK, "td_start_walk(&~, &tile, $, $, /*depth*/ #, #)")                                                      \
  X(FOLLOW, "td_follow(&~, &td_fields->~, TD_~, $, #, #, ~)")                                                          \
  X(ENTER_ROW, "td_enter_row(&~, shape, ~, #, $, $)")                                                                  \
  X(CURSOR, "td_cursor(~, #)")                                                                                         \
  X(NUMBER_AT, "*(const ~ *)$")                                                                                        \
  X(EACH_ROW, "TD_EACH_ROW($, $) {")                                                                                   \
  X(EACH_VECTOR, "TD_EACH_VECTOR($, $) {")                                                                             \
  X(SLOT_COUNT, "td_length($)")                                                                                        \
  X(WHOLE_SLOTS, "td_whole_slots($, $)")                                                                               \
  X(END_OF_PAIRS, "$.first + ($ & -2 * TD_LANES)")                                                                     \
  X(EACH_PAIR, "TD_EACH_PAIR($, $.first, $) {")                                                                        \
  X(LAST_VECTORS, "TD_VECTORS_BETWEEN($, $, $.end) {")                                                                 \
  X(NEXT_SLOT, "$ + TD_LANES")                                                                                         \
  X(INDEX_OF_SLOT, "tile.first[0] + (int)$")                                                                           \
  X(PLANE, "td_plane(&tile, shape, #, $)")                                                                             \
  X(WINDOW_PLANE, "td_in_window(&tile, shape, #, #, $, $)")                                                            \
  X(LEVEL_PLANE, "td_level(&tile, shape, $, $, $)")                                                                    \
  X(PREFETCH_SLOT, "td_prefetch($, ~)")                                                                                \
  X(LEAST, "td_least($, $)")                                                                                           \
  X(GREATEST, "td_greatest($, $)")                                                                                     \
  X(STRIDE, "%.stride[shape->axes[0]]")                                                                                \
  X(TARGET, "td_target_of(&tile, shape, $, $, $)")                                                                     \
  X(OUTPUT, "td_output_of($, $, $, $)")                                                                                \
  X(FINISH_LINE, "td_finish_line(shape, $, $)")                                                                        \
  X(FINISH_ITEMS, "td_finish_items(sizeof(~), $, $)")                                                                  \
  X(FILL_TILE, "td_fill~(tile, shape, &td_fields->~, #, /*margins*/ #, #, #, #)")                                      \
  X(DRAIN_TILE, "td_drain~(tile, shape, &td_fields->~, #)")                                                            \
  X(SWAP_COLUMNS, "td_swap_columns(&$, &$)")                                                                           \
  /* Vectors */                                                                                                        \
  X(VECTOR, "td_vec^")                                                                                                 \
  X(UNUSED_VECTOR, "TD_UNUSED td_vec^")                                                                                \
  X(MASK, "td_mask^")                                                                                                  \
  X(ROW_CHOICE, "($ ? $ : $)")                                                                                         \
  X(SPREAD, "td_spread~^($)")                                                                                          \
  X(VECTOR_CALL, "td_v~^($)")                                                                                          \
  X(LANES, "td_lanes^()")                                                                                              \
  X(LANE_OF, "td_lane_of^($, $)")                                                                                      \
  X(MEETS, "td_~^($, $)")                                                                                              \
  X(ANY_LANE, "td_any^($)")                                                                                            \
  X(WITHIN, "td_within^($, $)")                                                                                        \
  X(LOAD_VECTOR, "td_load~^($)")                                                                                       \
  X(GET_VECTOR, "td_get~^($)")                                                                                         \
  X(PUT_VECTOR, "td_put~^($, $)")                                                                                      \
  X(STORE_VECTOR, "td_store~^($, $, $)")                                                                               \
  X(STORE_WHOLE, "td_store_whole~^($, $, $)")                                                                          \
  X(STORE_LANES, "td_store_if~^($, $, $, $, $)")                                                                       \
  X(SPARE, "td_spare(&tile, shape, #)")                                                                                \
  X(PUT_TERM, "td_put_term^($, ~, $, $, $)")                                                                           \
  X(ADD_LANES_TO_BINS, "td_add_to_bins^(%, tile.thread, $, #, $, td_within^($.span, $), $)")                           \
  X(ADD_TERMS, "td_add_terms^(&%[tile.thread], ~, $, $.span)")                                                         \
  X(MOST_TURNS, "td_most_turns^($, $, $)")                                                                             \
  X(UNDO_TURN, "td_undo_turn^(&tile, shape, $, $, $, $, $)")                                                           \
  /* Chunks of whole columns */                                                                                        \
  X(CHUNK_SHAPE, "    .arrays = #, .rows = #, .margin = #, .size = sizeof(@), .faces = ~,\n")                          \
  X(EACH_CHUNK, "while (td_next_chunk(&tile)) {")                                                                      \
  X(EACH_LANE, "TD_EACH_LANE($) {")                                                                                    \
  X(LANE_BY_LANE, "TD_LANE_BY_LANE($) {")                                                                              \
  X(LANES_OF_LEVELS, "TD_EACH_LEVEL($) TD_EACH_LANE($) {")                                                             \
  X(LEVELS_OF_LANES, "TD_LANE_BY_LANE($) TD_EACH_LEVEL($) {")                                                          \
  X(SCANNED_LANES, "TD_~($, $) TD_EACH_LANE($) {")                                                                     \
  X(CHUNK_PLACE, "td_place(&tile, $, $)")                                                                              \
  X(CHUNK_SCRATCH, "td_chunk_~(&tile, #)")                                                                             \
  X(ARRAY_ELEMENT, "TD_BY_~(~, %, $)")                                                                                 \
  X(ADD_TO_OWN_BIN, "td_add_to_bin(%, tile.thread, $, $)")                                                             \
  X(ADD_TO_SHARE, "td_add_to(&%[tile.thread], ~, $)")                                                                  \
  X(ON_CHUNK, "td_~^(&tile, $, /*into*/ $)")

#define FORMS(X) COMMON_FORMS(X) GPU_FORMS(X) SWEEP_FORMS(X) CPU_FORMS(X)

enum form {
#define X(enumerator, spelling) FORM_##enumerator,
  FORMS(X)
#undef X
      FORM_COUNT
};

struct form_info {
  const char *name, *spelling;
};

extern const struct form_info form_table[FORM_COUNT];

#endif
