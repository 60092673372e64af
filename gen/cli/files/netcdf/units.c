// Asks UDUNITS-2 what each variable's units measure, and how large they are.
#include "cli/files/netcdf/dataset.h"

#include <strings.h>
#include <udunits2.h>

// The spelling of the units for UDUNITS. Of "hours since 2001-02-03" it keeps the hours. The table has spellings that
// people write, in any case, and that UDUNITS does not know or takes for something else: its "mb" is a millibarn.
static const char *spelling_of(struct arena *arena, const char *units) {
  static const char *const spellings[][2] = {
      {"mb", "mbar"}, {"mbar", "mbar"}, {"db", "dbar"}, {"dbar", "dbar"},  {"pa", "Pa"}, {"hpa", "hPa"}, {"kpa", "kPa"},
      {"m", "m"},     {"gpm", "m"},     {"km", "km"},   {"deg", "degree"}, {"hrs", "h"}, {"mins", "min"}};
  const char *since = strstr(units, " since ");
  units = since ? arena_string(arena, units, (size_t)(since - units)) : units;
  if (!strncasecmp(units, "geopotential met", 16))
    return "m";
  for (int n = 0; n < COUNT_OF(spellings); n++)
    if (!strcasecmp(units, spellings[n][0]) && !equal(units, "dB"))
      return spellings[n][1];
  return units;
}

// To UDUNITS an angle is a plain number, and any unit converts to its reciprocal. So this compares base units, and does
// not ask whether the units convert.
static void classify(const ut_system *system, const ut_unit *unit, struct variable *variable) {
  static const char *const bases[] = {[ANGLE] = "rad", [LENGTH] = "m", [PRESSURE] = "m-1.kg.s-2", [DURATION] = "s"};
  char definition[256] = "";
  ut_format(unit, definition, sizeof definition - 1, UT_ASCII | UT_DEFINITION);
  const char *base = strchr(definition, ' ') ? strchr(definition, ' ') + 1 : definition; // skips any scale
  variable->quantity = equal(base, "1") ? NUMBER : OTHER_QUANTITY;
  for (enum quantity quantity = ANGLE; quantity <= DURATION; quantity++) {
    if (!equal(base, bases[quantity]))
      continue;
    ut_unit *wanted = ut_parse(system, quantity == ANGLE ? "degree" : base, UT_ASCII);
    cv_converter *converter = ut_get_converter((ut_unit *)unit, wanted);
    variable->quantity = quantity;
    variable->factor = cv_convert_double(converter, 1);
    cv_free(converter);
    ut_free(wanted);
  }
}

bool read_units(struct dataset *dataset) {
  ut_set_error_message_handler(ut_ignore);
  ut_system *system = ut_read_xml(NULL);
  if (!system)
    return report_error(dataset->context, NULL, "install it, or put the path of udunits2.xml in UDUNITS2_XML_PATH",
                        "cannot read UDUNITS-2's table of units, %s", ut_get_path_xml(NULL, &(ut_status){0}));
  for (struct variable *variable = dataset->variables; variable < dataset->variables_end; variable++) {
    ut_unit *unit = ut_parse(system, spelling_of(&dataset->context->arena, variable->units), UT_UTF8);
    if (!unit && !strncasecmp(variable->units, "degree", 6)) // such as "degrees east"
      unit = ut_parse(system, "degree", UT_ASCII);
    variable->quantity = UNREADABLE;
    variable->factor = 1;
    if (unit)
      classify(system, unit, variable);
    ut_free(unit);
  }
  ut_free_system(system);
  return true;
}

bool check_length(const struct variable *variable, const char *use, const char *fix) {
  const struct dataset *dataset = variable->dataset;
  if (variable->quantity == UNREADABLE)
    report_warning(dataset->context, NULL, "give it units such as \"m\" or \"km\"",
                   "%s: '%s' is in \"%s\", which UDUNITS-2 does not know; it is taken as metres", dataset->path,
                   variable->name, variable->units);
  return variable->quantity == LENGTH || variable->quantity <= UNREADABLE ||
         report_error(dataset->context, NULL, fix, "%s: '%s' is %s, in %s, but the kernel reads it as %s",
                      dataset->path, variable->name, variable->quantity == PRESSURE ? "a pressure" : "not a length",
                      variable->units, use);
}
