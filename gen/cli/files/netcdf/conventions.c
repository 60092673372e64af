// What the CF conventions say about a dimension. Where a file has no attributes, customary names stand in for them.
#include "cli/files/customary.h"
#include "cli/files/netcdf/dataset.h"

#include <ctype.h>
#include <strings.h>

struct meaning {
  enum role role;
  int sense;
  const char *words;
};

// Any other name needs --dim.
static const struct meaning names[] = {
    {ROLE_X, 0, X_NAMES},     {ROLE_Y, 0, Y_NAMES},       {ROLE_Z, 1, UPWARD_NAMES}, {ROLE_Z, -1, DOWNWARD_NAMES},
    {ROLE_Z, 0, LEVEL_NAMES}, {ROLE_TIME, 0, TIME_NAMES}, {ROLE_UNKNOWN, 0, NULL},
};

static const struct meaning standard_names[] = {
    {ROLE_X, 0, "longitude grid_longitude projection_x_coordinate"},
    {ROLE_Y, 0, "latitude grid_latitude projection_y_coordinate"},
    {ROLE_Z, 1,
     "height altitude geopotential_height height_above_mean_sea_level height_above_sea_floor "
     "atmosphere_hybrid_height_coordinate ocean_sigma_coordinate ocean_s_coordinate ocean_s_coordinate_g1 "
     "ocean_s_coordinate_g2"},
    {ROLE_Z, -1,
     "depth depth_below_geoid air_pressure sea_water_pressure atmosphere_sigma_coordinate "
     "atmosphere_hybrid_sigma_pressure_coordinate"},
    {ROLE_Z, 0, "model_level_number"},
    {ROLE_TIME, 0, "time forecast_period forecast_reference_time"},
    {ROLE_UNKNOWN, 0, NULL},
};

// UDUNITS takes all of these units for degrees, so CF tells longitude from latitude by their spelling.
static const struct meaning angles[] = {
    {ROLE_X, 0, "degrees_east degree_east degrees_e degree_e degreese degreee"},
    {ROLE_Y, 0, "degrees_north degree_north degrees_n degree_n degreesn degreen"},
    {ROLE_UNKNOWN, 0, NULL},
};

// Looks up the text, ignoring case. The text ends at the first of the characters in `ends`.
static struct meaning look_up(const struct meaning *table, const char *text, const char *ends) {
  char word[NC_MAX_NAME + 1] = "";
  for (size_t n = 0, length = strcspn(text, ends); n < length && n < NC_MAX_NAME; n++)
    word[n] = (char)tolower((unsigned char)text[n]);
  while (table->words && !(*word && has_word(table->words, word)))
    table++;
  return *table;
}

static struct meaning meaning_of_name(const char *name) {
  return look_up(names, name, look_up(names, name, "").words ? "" : "_0123456789");
}

int named_sense(const char *name) { return meaning_of_name(name).sense; }

int positive_of(const struct variable *variable) {
  const char *positive = attribute_text(variable, "positive");
  return !strcasecmp(positive, "up") - !strcasecmp(positive, "down");
}

int standard_sense(const struct variable *variable) {
  return look_up(standard_names, attribute_text(variable, "standard_name"), "").sense;
}

int stated_sense(const struct variable *variable) {
  return variable->quantity == PRESSURE ? -1 : positive_of(variable) ? positive_of(variable) : standard_sense(variable);
}

bool is_longitude(const struct variable *coordinate) {
  return coordinate->quantity == ANGLE ||
         (coordinate->quantity <= UNREADABLE && !strncasecmp(coordinate->name, "lon", 3));
}

enum role role_of_variable(const struct variable *variable) {
  const char *axis = attribute_text(variable, "axis");
  axis = *axis ? axis : attribute_text(variable, "cartesian_axis");
  for (enum role role = ROLE_X; role < ROLE_UNKNOWN; role++)
    if (!strcasecmp(axis, (const char *[]){"X", "Y", "Z", "T"}[role]))
      return role;
  const enum role standard = look_up(standard_names, attribute_text(variable, "standard_name"), "").role;
  const enum role by_units = variable->quantity == PRESSURE ? ROLE_Z
                             : variable->quantity == DURATION || strstr(variable->units, " since ")
                                 ? ROLE_TIME
                                 : look_up(angles, variable->units, "").role;
  return positive_of(variable)      ? ROLE_Z
         : standard != ROLE_UNKNOWN ? standard
         : by_units != ROLE_UNKNOWN ? by_units
                                    : meaning_of_name(variable->name).role;
}

static bool is_coordinate_along(const struct variable *variable, const struct file_dimension *dimension) {
  return variable && variable->is_coordinate && variable->rank == 1 && variable->dimensions[0] == dimension &&
         is_numeric_type(variable->type);
}

// If the dimension's own coordinate and name do not give its role, other coordinates along it may. They must all agree,
// which lon(station) and lat(station) do not.
enum role role_of_dimension(const struct dataset *dataset, const struct file_dimension *dimension) {
  const struct variable *own = find_variable(dataset, dimension->name);
  enum role role = is_coordinate_along(own, dimension) ? role_of_variable(own) : meaning_of_name(dimension->name).role;
  if (role != ROLE_UNKNOWN)
    return role;
  for (const struct variable *other = dataset->variables; other < dataset->variables_end; other++) {
    const enum role said = is_coordinate_along(other, dimension) ? role_of_variable(other) : ROLE_UNKNOWN;
    if (said != ROLE_UNKNOWN && role != ROLE_UNKNOWN && said != role)
      return ROLE_UNKNOWN;
    role = said != ROLE_UNKNOWN ? said : role;
  }
  return role;
}

static int clarity(const struct variable *variable) {
  return stated_sense(variable) ? 2 : named_sense(variable->name) != 0;
}

// The dimension's own coordinate is preferred, unless another says more clearly which way is up.
const struct variable *coordinate_of(const struct dataset *dataset, const struct file_dimension *dimension) {
  const struct variable *best = find_variable(dataset, dimension->name);
  best = is_coordinate_along(best, dimension) ? best : NULL;
  for (const struct variable *other = dataset->variables; other < dataset->variables_end; other++)
    if (is_coordinate_along(other, dimension) && role_of_variable(other) == dimension->role &&
        (!best || clarity(other) > clarity(best)))
      best = other;
  return best;
}
