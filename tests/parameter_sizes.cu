// Compiles only if the planner is right about the room that a launch's parameters take.
#include <tendril/debug.cuh>

#include "plan/parameters.h"

using array = td::output<double, td::columns_adjacent>;
using field = td::field<double, 0, 0, td::circle, td::circle, td::circle>;
using flat_tile = td::tile<128, 1, td::periodic>;

static_assert(sizeof(array) == ARRAY_BYTES && sizeof(td::guarded<array>) == ARRAY_BYTES + GUARD_BYTES);
static_assert(sizeof(field) == SWEPT_FIELD_BYTES && sizeof(td::guarded_field<field>) == sizeof(field) + GUARD_BYTES);
static_assert(sizeof(td::sweep_domain<1>) + sizeof(td_window) <= DOMAIN_BYTES + KIND_BYTES);
static_assert(sizeof(td::sweep_domain<100>) + sizeof(td_window) <= DOMAIN_BYTES + 100 * KIND_BYTES);
static_assert(sizeof(td::indices<1, TD_MAX_RANK>) <= INDICES_BYTES);
static_assert(sizeof(td::slices<array, 3, 2>) == 3 * ARRAY_BYTES + 2 * NUMBER_BYTES);
static_assert(sizeof(td::table<double, double, 1>) <= TABLE_BYTES + TABLE_INDEX_BYTES);
static_assert(sizeof(td::table<double, double, TD_MAX_RANK>) <= TABLE_BYTES + TD_MAX_RANK * TABLE_INDEX_BYTES);
static_assert(sizeof(td::column_domain) + sizeof(td_window) <= DOMAIN_BYTES);
static_assert(sizeof(flat_tile::domain) + sizeof(td_window) <= DOMAIN_BYTES);
