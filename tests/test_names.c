// The names in generated code: that they are the script's, that they tell the truth, and that an edit leaves them
// alone.
#include "support.h"

#include "base/files.h"
#include "emit/emit.h"
#include "script/tokens.h"

static const char *source_of(const char *script, const char *setting) {
  return emit_source(ARENA, compile(format("%s\n%s", PRELUDE, script), setting));
}

static const char *generate(const char *path, bool for_cpu) {
  const struct script_request request = {.path = path, .for_cpu = for_cpu};
  struct compilation compilation;
  if (!compile_script(&context, &request, NULL, &compilation))
    fail_with("%s did not compile", path);
  return emit_source(ARENA, &compilation);
}

// Each case is a script, and then what its code must have. A ! marks what it must not have.
typedef const char *const example[6];

static void check_examples(const example *examples, int count, const char *setting) {
  for (int n = 0; n < count; n++) {
    const char *code = strstr(source_of(examples[n][0], setting), "\nstatic ");
    for (int part = 1; part < COUNT_OF(examples[n]) && examples[n][part]; part++) {
      const char *text = examples[n][part];
      if (*text == '!' ? strstr(code, text + 1) != NULL : !strstr(code, text))
        fail_with("%s\nfails on '%s':\n%s", examples[n][0], text, code);
    }
  }
}

DEFINE_TEST(the_scripts_names_are_kept) {
  static const example examples[] = {
      {"local a = a + dt * b kernel 'k' { out = a * exp(a) }", "double a = a_in[s] + "},
      {"local given = { T = center 'T' } local T = given.T + 1 kernel 'k' { out = T * exp(T) }", "T = given_T[s] + "},
      {"local state = { ice = 2 * a } state.snow = exp(b) kernel 'k' { out = state.ice + state.snow }",
       "state_ice + state_snow"},
      {"local t = {} for _, name in ipairs { 'ice', 'snow' } do t[name] = exp(center(name)) end\n"
       "kernel 'k' { out = t.ice + t.snow }",
       "t_ice + t_snow"},
      {"local function parts(v) return { low = exp(v), high = log(v) } end local t = {} t.left, t.right = parts(a), 1\n"
       "kernel 'k' { out = t.left.low + t.left.high }",
       "t_left_low + t_left_high"},
      {"local rates = {} for n = 1, 2 do rates[n] = exp(n * a) end kernel 'k' { out = rates[2] / (1 + rates[2]) }",
       "double rates_2 = "},
      {"local function decay(age) return exp(age) / age end kernel 'k' { out = decay(a / b) }", "double age = "},
      {"local function growth(v) return exp(2 * v + 1) end kernel 'k' { out = growth(a) / (1 + growth(a)) }",
       "double growth_a = "},
      {"local sum = 0 for _, name in ipairs { 'ice', 'snow' } do local rate = exp(center(name)) sum = sum + rate end\n"
       "kernel 'k' { out = sum }",
       "sum = 0.0 + rate_ice + rate_snow;"},
      {"local function f() local rate = exp(a) return rate * b end local function g() local rate = log(a) "
       "return rate * c end kernel 'k' { out = f() + g() }",
       "double rate = exp", "double g_rate = log"},
      {"local T = a for _ = 1, 3 do T = T + exp(T) end kernel 'k' { out = T * T }", "T = T + exp(T);", "!T_2"},
      {"local T = exp(a) local old = T T = log(T) kernel 'k' { out = T * old }", "double T_2 = log(T);", "T_2 * T"},
      {"local flux = a * exp(b) kernel 'k' { out = jvp(flux * flux, a, c) }", "double flux_tl = "},
      {"local flux = a * exp(b) kernel 'k' { out = vjp(flux * flux, a, c) }", "double flux_ad = "},
  };
  check_examples(examples, COUNT_OF(examples), "schedule=tile");
}

DEFINE_TEST(states_have_names) {
  static const example examples[] = {
      {"local function step(...) local last = { ... } return last[1] * a + b, last[2] + last[1] end\n"
       "local mass, moment = scan_up({ 0, 0 }, step) kernel 'k' { first = mass, second = moment }",
       "mass_so_far", "moment_so_far", "!state"},
      {"kernel 'k' { out = scan_up({ snow = 0 }, function(below) return { snow = below.snow * a + b } end).snow }",
       "below_snow", "!state"},
      {"local substeps = ceil(s) kernel 'k' { out = iterate(substeps, q, function(q) return q * a end) }",
       "substeps_if_in_range", "!_state"},
  };
  check_examples(examples, COUNT_OF(examples), "layout=zxy");
  check_examples(examples, COUNT_OF(examples), "layout=xyz");
}

DEFINE_TEST(names_tell_the_truth) {
  static const example examples[] = {
      {"local out = piecewise(log(q), { bottom = { exp(a) }, top = { exp(a) } })\n"
       "kernel 'k' { out = out }",
       "out_wall = exp(", "!_bottom"},
      {"kernel 'k' { out = piecewise(q, { bottom = { exp(a) }, top = { log(a) } }) }", "out_bottom = exp(",
       "out_top = log("},
      {"local function spread(axis) local slope = axis.grad(q) return axis.div(slope * slope) end\n"
       "kernel('k', { x = 'periodic', y = 'periodic' }) { out = spread(x) + spread(y) }",
       "slope_x", "slope_y", "spread_x + spread_y"},
      {"local cells = 3 kernel 'k' { out = div(weno(w, max(q, cells))) }", "3.0 * rise_0", "cells = 3.0;"},
      {"local widest = 3 for K = 3, widest do kernel 'k' { out = div(weno(w, q)) } end", "!widest"},
      {"kernel 'k' { out = div(weno(w, q)) }", "const double weno5_epsilon = 1.33", "beta0 = weno5_epsilon + "},
  };
  check_examples(examples, COUNT_OF(examples), NULL);
}

DEFINE_TEST(namesakes_go_by_the_scripts_counters) {
  static const example examples[] = {
      {"local top, sum = 0, 0 for r = 1, 3 do local weight = exp(r * a) top, sum = top + weight * r, sum + weight end\n"
       "kernel 'k' { out = top / sum }",
       "weight_r2 = exp(2.0 * a", "weight_r3 = exp(3.0 * a", "!weight_2"},
      {"local t = {} for m = -1, 1 do local e = exp(a + m) t[#t + 1] = e end kernel 'k' { out = t[1] * t[2] * t[3] }",
       "e_m_1 = exp(a[s] + 1.0)", "!e_m1"},
      {"local t = {} for _, f in ipairs { -a, -b } do local e = exp(f) t[#t + 1] = e end\n"
       "kernel 'k' { out = t[1] / t[2] "
       "}",
       "e_f2 = exp(-b"},
      {"local t = {} for _, by in ipairs { 0.5, 7 } do local e = exp(by * a) t[#t + 1] = e end\n"
       "kernel 'k' { out = t[1] / t[2] }",
       "e_by2 = exp(7.0"},
      {"local function f(K) local e = exp(K) * a + b return { e } end kernel 'k' { out = f(2)[1] / f(-3)[1] }",
       "e_K_minus3 = "},
      {"local sum = 0 for n = 1, 2 do local share = exp(n * a) sum = sum + share end kernel 'k' { out = sum * b }",
       "sum = sum + share;", "!share_"},
      {"local function total(list) local sum = 1 * list[1] return sum + list[2] end\n"
       "local rates = {} for n = 1, 2 do rates[n] = exp(n * a) end kernel 'k' { out = rates[1] / total(rates) }",
       "double rates_1 = ", "!sum"},
  };
  check_examples(examples, COUNT_OF(examples), "schedule=tile");
}

DEFINE_TEST(functions_have_the_names_of_their_parts) {
  static const example examples[] = {
      {"local function rises(f) local list = {} for n = 1, 2 do list[#list + 1] = exp(n * f) - log(f) end return list "
       "end\n"
       "local function bend(f) local r = rises(f) return r[1] / (r[1] + r[2]) + sin(f) end\n"
       "kernel 'k' { out = bend(a) * bend(b) }",
       "fn_bend(double f)", "double rises = ", "!_term"},
      {"local function f(v) local weight = 1 * (exp(v) + v) return weight / (weight + sin(v)) end\n"
       "kernel 'k' { out = f(a) * f(b) }",
       "fn_f(double v)", "double weight = exp(v) + v;"},
      {"local function f(v, t) return exp(t[1] * v) * sin(v) / (v + cos(v)) end\n"
       "kernel 'k' { out = f(a, { 0.3 }) + f(b, { 0.7 }) }",
       "fn_f(double v, double factor)"},
  };
  check_examples(examples, COUNT_OF(examples), "schedule=tile");
}

DEFINE_TEST(a_place_never_sets_two_quantities_apart) {
  static const example examples[] = {
      {"local given = { T = center 'T' } local T = exp(interp(given.T))\n"
       "kernel('k', { z = 'periodic' }) { out = div(T * w) + given.T }",
       "T_p1 = exp(", "given_T[s]", "! T[s]"},
      {"local function f() local e = exp(a) return e * b end local function g() local e = log(a) return e * c end\n"
       "kernel('k', { z = 'periodic' }) { out = f() + shift(g(), 1) }",
       "double e = exp(", "g_e_p1 = log("},
  };
  check_examples(examples, COUNT_OF(examples), "layout=xyz");
}

DEFINE_TEST(operators_results_say_what_they_hold) {
  static const example examples[] = {
      {"kernel 'k' { out = b * div(upwind1(w, q), { bottom = value(0), top = value(0) }) }",
       "upwind1_w_q[s] = forward * "},
      {"kernel 'k' { out = b * div(weno(2 * w, q)) }", "weno_flux_q"},
      {"kernel 'k' { out = b * div(weno_value(w, q)) }", "weno_value_q", "!flux"},
  };
  check_examples(examples, COUNT_OF(examples), "schedule=tile");
}

DEFINE_TEST(shared_values_are_not_called_after_one_use) {
  static const example examples[] = {
      {"local share = exp(a) local ice = 1 - share kernel 'k' { first = ice * b, second = (1 - share) * c }",
       "ice = 1.0 - share;", "ice * b", "(1.0 - share) * c"},
      {"local t = {} for _, name in ipairs { 'rain', 'snow' } do t[name] = center(name) * exp(a / b + c) end\n"
       "kernel 'k' { out = t.rain + t.snow }",
       "double t_term = exp(", "!t_rain_term"},
      {"local function melt(v) return v * exp(a / b + c) end local t = {}\n"
       "for _, name in ipairs { 'rain', 'snow' } do t[name] = melt(center(name)) end\n"
       "kernel 'k' { out = t.rain + t.snow }",
       "double melt_term = exp("},
      {"local function state(e, slope) local ratio = exp(e) return { q = ratio * slope + ratio } end\n"
       "local cell = { ice = state(2 * a, b), water = state(3 * a, c) } kernel 'k' { out = cell.ice.q + cell.water.q }",
       "double ratio = ", "!ratio_c", "!ratio_b"},
      {"kernel 'k' { out = div(weno(w, q)) }", "slope0 = 3.0 * rise_0 - rise_p1;", "curvature0 = rise_p1 - rise_0;",
       "/*1e-8f/0.75*/"},
  };
  check_examples(examples, COUNT_OF(examples), "schedule=tile");
}

DEFINE_TEST(the_cloud_schemes_names_say_what_they_hold) {
  const char *code = generate(example_path("cloud/cloud_scheme"), false);
  assert_contains(code, "double fn_scale_losses_minus_scaled(");
  assert_contains(code, "double saturation_ratio_ice = ");
  assert_contains(code, "bool melting_test = ");
}

DEFINE_TEST(the_ocean_says_what_its_masks_and_launches_are) {
  const char *code = generate(example_path("real/ocean"), false);
  assert_contains(code, "// Writes    Gu_term (fcc)\n// From      planetary, vortex\n");
  assert_contains(code, "bool four_cells_wet = wet_u_depth > four_cells_wet_threshold;");
  assert_contains(code, "minus_inverse_Azc = td_fast_div(-1.0, Azc);");
  assert_null(strstr(code, "interp_diff"));
}

// Naming must run none of the script's code, and change the meaning of none.
DEFINE_TEST(naming_has_no_effects) {
  source_of("local count, t = 0, {}\n"
            "local function key() count = count + 1 return 'ice' end\n"
            "local guarded = setmetatable({}, { __index = function() error 'read' end, __newindex = function() end })\n"
            "t[key()], guarded.snow, t.self = a, b, t\n"
            "local function down(n) if n == 0 then return t, 2 end return down(n - 1) end\n"
            "assert(count == 1 and select('#', down(300000)) == 2 and rawget(guarded, 'snow') == nil)\n"
            "local function same(v) return v end\n"
            "t['a b'] = exp(load('local f, v = ... return ' .. ('f('):rep(90) .. 'v' .. (')'):rep(90))(same, a))\n"
            "kernel 'k' { out = t.ice + t['a b'] }",
            NULL);
}

// A local's name is cut at 48 characters, which may drop its number or its place.
DEFINE_TEST(long_namesakes_get_names) {
  for (int length = 44; length <= 49; length++) {
    const char *name = format("v%0*d", length - 1, 0);
    struct text script = {.arena = ARENA};
    text_printf(&script, "local %s = exp(a) local total = 2 * x.shift(%s, 1)\n", name, name);
    for (int n = 2; n < 14; n++)
      text_printf(&script, "local %s = sin(%d * b) total = total * %s + %s\n", name, n, name, name);
    text_add(&script, "kernel 'k' { out = interior(total) }");
    assert_contains(source_of(script.bytes, "schedule=inline"), " = sin(13.0 * b[s]);");
  }
}

// The hooks take upvalues and instructions, of which Lua allows a function and a loop only so many.
DEFINE_TEST(scripts_near_the_limits_of_lua_compile) {
  struct text closure = {.arena = ARENA}, sum = {.arena = ARENA}, loop = {.arena = ARENA};
  for (int n = 0; n < 255; n++) {
    text_printf(&closure, "%slocal n%d = 1\n", n == 100 ? "local function outer()\n" : "", n);
    text_printf(&sum, " + n%d", n);
  }
  text_printf(&closure, "return function() local t = {} t.n = 0%s return t.n end end\n", sum.bytes);
  text_add(&closure, "local rate = exp(a) kernel 'k' { out = outer()() * rate }");
  assert_contains(source_of(closure.bytes, NULL), "255.0 * rate");

  text_add(&loop, "local t = {} local function set(n) t[n] = 2 * t[n] end for turn = 1, 2 do\n");
  for (int n = 0; n < 12000; n++)
    text_printf(&loop, "t[%d] = turn * %d.25\n", n, n);
  text_add(&loop, "end local unused = set(7) kernel 'k' { out = a * t[7] }");
  const char *source = source_of(loop.bytes, NULL);
  assert_contains(source, " * 29.0");
  assert_contains(source, "local unused = set(7)");
}

// The share of made-up names

static const char *const CLOUD_FILES[] = {"cloud_scheme", "cloud/constants", "cloud/ledger", "cloud/processes",
                                          "cloud/thermodynamics"};

static const char *cloud_file(int n) { return read_whole(example_path(format("cloud/%s", CLOUD_FILES[n]))); }

// The identifiers and the strings of some Lua text.
static void learn_words(struct map *words, const char *text) {
  const struct tokens tokens = read_tokens(ARENA, text);
  for (const struct token *token = tokens.items; token->kind != TOKEN_END; token++) {
    const char *start = token->start + strspn(token->start, "\"_");
    size_t length = 0;
    while (is_word_character(start[length]))
      length++;
    if (!token_is(token, "and do else end for function if in local not or return then") && !is_digit(*start))
      *map_at(words, start, length) = words;
  }
}

// Whether it is at most so many of the words, joined by underscores.
static bool is_made_of(const struct map *words, const char *name, int most) {
  for (const char *end = strchr(name, '_'); end && most > 1; end = strchr(end + 1, '_'))
    if (map_find(words, name, (size_t)(end - name)) && is_made_of(words, end + 1, most - 1))
      return true;
  return map_find(words, name, strlen(name));
}

// Without its place in a stencil or in memory, such as _jp1, _0 or _shared.
static const char *without_place(const char *name) {
  char *bare = arena_printf(ARENA, "%s", name);
  for (char *end; (end = strrchr(bare, '_'));) {
    const char *side = end + 1 + (end[1] == 'i' || end[1] == 'j');
    const bool is_offset = (*side == 'm' || *side == 'p') && side[1] && !side[1 + strspn(side + 1, "0123456789")];
    if (!is_offset && !has_word("_0 _shared _tile", end))
      break;
    *end = '\0';
  }
  return bare;
}

// The library's own names and the grid's, less the number of a candidate, a guide or an order, as in beta0 and weno5.
static bool is_librarys(const char *name) {
  struct text bare = {.arena = ARENA};
  for (const char *c = name; *c; c++)
    if (c == name || c[-1] == '_' || !is_digit(*c))
      text_add_bytes(&bare, c, 1);
  return has_word("a b c d left right w beta cell centered curvature donor guide guide_cell guide_curvature guide_rise "
                  "guide_slope is_forward order order_fits ratio rise rises slope summand tau value velocity forward "
                  "backward weight weights weno_epsilon weno_epsilon_by_guide weno_epsilon_by_2_guides "
                  "dz_c dz_f inv_dz_c inv_dz_f inv_dx x x_c z_c z_f",
                  bare.bytes) ||
         ends_with(bare.bytes, "_left") || ends_with(bare.bytes, "_right") || ends_with(bare.bytes, "_ghost");
}

// Whether it has an ending that tendril adds, even if the script happens to use that word too.
static bool has_invented_tail(const char *name) {
  static const char *const tails[] = {"_term", "_test", "_part", "_scaled", "_inner", "_threshold", "_in"};
  for (int n = 0; n < COUNT_OF(tails); n++)
    if (ends_with(name, tails[n]))
      return true;
  return false;
}

// A name is made up unless it is the library's or the script's, or joins at most three of the script's words and
// operators. So dx_times_v, scaled_h, flux_term and T_2 are. A sign or a reciprocal, as in minus_f, is no suffix.
static bool is_made_up(const struct map *words, const char *name) {
  name += starts_with(name, "minus_") ? strlen("minus_") : 0;
  name += starts_with(name, "inverse_") ? strlen("inverse_") : 0;
  const char *bare = without_place(name);
  return !is_librarys(bare) && !is_made_of(words, bare, has_invented_tail(bare) ? 1 : 3);
}

struct tally {
  struct map words;   // of the script
  struct map counted; // in the function that is being read
  int locals, made_up;
  struct text examples;
};

static void count_local(struct tally *tally, const char *start) {
  size_t length = 0;
  while (is_word_character(start[length]))
    length++;
  void **counted = map_at(&tally->counted, start, length);
  const char *name = arena_string(ARENA, start, length);
  if (*counted)
    return;
  *counted = tally;
  tally->locals++;
  if (is_made_up(&tally->words, name)) {
    tally->made_up++;
    text_add_item(&tally->examples, " ", name);
  }
}

// Counts the numbers, tests and patches that a statement of a function declares, parameters included.
static void count_statement(struct tally *tally, const char *line) {
  static const char *const types[] = {"double ", "bool ", "td_vec ", "td_mask "};
  const int before = tally->locals;
  const bool is_patch = starts_with(line, "td::patch<");
  if (is_patch || (starts_with(line, "auto ") && strstr(line, "td::load")))
    count_local(tally, line = is_patch ? strrchr(line, '>') + 2 : line + strlen("auto "));
  for (int n = 0; n < COUNT_OF(types); n++)
    for (const char *at = line; (at = strstr(at, types[n]));)
      if (is_word_character(*(at += strlen(types[n]))) && !starts_with(at, "fn_") && !starts_with(at, "td_"))
        count_local(tally, at);
  const bool is_list = is_patch || (tally->locals > before && !strchr(line, '('));
  for (const char *comma = line; is_list && (comma = strstr(comma, ", "));)
    count_local(tally, comma += 2);
}

static void check_share(const char *name, const char *modules, bool for_cpu) {
  struct tally tally = {.words.arena = ARENA, .examples.arena = ARENA};
  learn_words(&tally.words, format("%s %s both_cells_wet four_cells_wet six_cells_wet is_forward rises weights",
                                   read_whole(example_path(name)), modules));
  bool is_inside = false;
  struct text statement = {.arena = ARENA};
  for (const char *line = generate(example_path(name), for_cpu); *line; line = next_line(line)) {
    const char *whole = arena_string(ARENA, line, strcspn(line, "\n"));
    if ((starts_with(whole, "static ") || starts_with(whole, "TD_")) && strchr(whole, '(')) {
      // A launcher repeats the kernel's names, and a description has none.
      is_inside =
          !strstr(whole, "_launch(td_call") && !starts_with(whole, "TD_KERNEL") && !starts_with(whole, "TD_INFO");
      tally.counted = (struct map){.arena = ARENA};
    }
    is_inside &= *whole != '}';
    if (!is_inside || strstr(whole, "//"))
      continue;
    text_add_item(&statement, " ", whole + strspn(whole, " "));
    if (ends_with(whole, ","))
      continue;
    count_statement(&tally, text_string(&statement));
    statement = (struct text){.arena = ARENA};
  }
  print_message("%s%s: %d of %d locals are made up\n", name, for_cpu ? " on the CPU" : "", tally.made_up, tally.locals);
  assert_true(tally.locals > 20);
  if (10 * tally.made_up > tally.locals)
    fail_with("that is more than one in ten: %s", text_string(&tally.examples));
}

DEFINE_TEST(nine_locals_in_ten_have_the_scripts_names) {
  const char *modules = format("%s %s %s %s", cloud_file(1), cloud_file(2), cloud_file(3), cloud_file(4));
  for (int for_cpu = 0; for_cpu < 2; for_cpu++) {
    check_share("cloud/cloud_scheme", modules, for_cpu);
    check_share("real/ocean", "", for_cpu);
    check_share("weno", "", for_cpu);
    check_share("shallow_water", "", for_cpu);
    check_share("miniweather/miniweather", "", for_cpu);
  }
}

// Edits of the cloud scheme

static struct strings lines_of(const char *text) {
  struct strings lines = {0};
  for (; *text; text = next_line(text))
    PUSH(ARENA, &lines, arena_string(ARENA, text, strcspn(text, "\n")));
  return lines;
}

// The lines that a shortest diff adds, or those that it removes if they are more. So a line that moves counts.
static int lines_changed(struct strings old, struct strings new) {
  int *common = NEW(ARENA, int, new.count + 1);
  for (int o = 0; o < old.count; o++) {
    for (int n = 0, diagonal = 0; n < new.count; n++) {
      const int above = common[n + 1];
      common[n + 1] = equal(old.items[o], new.items[n]) ? diagonal + 1 : max_int(above, common[n]);
      diagonal = above;
    }
  }
  return max_int(old.count, new.count) - common[new.count];
}

// The code of the scheme, with the first `old` in its files replaced.
static struct strings edited_cloud(const char *old, const char *replacement) {
  assert_true(make_folders(ARENA, scratch_path("cloud")));
  for (int n = 0; n < COUNT_OF(CLOUD_FILES); n++) {
    const bool is_here = old && strstr(cloud_file(n), old);
    write_scratch(format("%s.lua", CLOUD_FILES[n]),
                  is_here ? replaced(cloud_file(n), old, replacement) : cloud_file(n));
    old = is_here ? NULL : old;
  }
  assert_null(old);
  return lines_of(generate(scratch_path("cloud_scheme.lua"), false));
}

DEFINE_TEST(edits_of_the_cloud_scheme_change_few_lines) {
  static const struct {
    const char *old, *replacement;
    int most;
  } edits[] = {
      {"g = 9.80665", "g = 9.81", 4},
      {"tiny = 1e-14", "tiny = 2e-14", 4},
      {"least_water = 1e-8", "least_water = 2e-8", 4},
      {"heat_liquid = 2489.0792795374246", "heat_liquid = 2500", 4},
      {"b = -0.7", "b = -0.8", 4},
      {"0.666 * growth", "0.7 * growth", 4},
      {"+ formed_cover", "+ formed_cover - 1e-5 * dt * cover", 20},
      {"+ new.heating", "+ new.heating + center 'extra_heating'", 20},
      {"  ledger:import(\"snow\"",
       "  ledger:import('rain', center 'rain_detrainment' * per_flux)\n  ledger:import(\"snow\"", 20},
      {"(conduction + diffusion)", "(conduction + diffusion + 0.1 * exp(-T / 100))", 20},
      {"  ledger:move(\"rain\"", "  ledger:move('liquid', 'rain', 1e-4 * dt * guess.liquid)\n  ledger:move(\"rain\"",
       20},
  };
  const struct strings before = edited_cloud(NULL, NULL);
  for (int n = 0; n < COUNT_OF(edits); n++) {
    const int changed = lines_changed(before, edited_cloud(edits[n].old, edits[n].replacement));
    if (changed == 0 || changed > edits[n].most)
      fail_with("'%s' changes %d lines", edits[n].replacement, changed);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(the_scripts_names_are_kept),
                                     TEST(states_have_names),
                                     TEST(names_tell_the_truth),
                                     TEST(namesakes_go_by_the_scripts_counters),
                                     TEST(functions_have_the_names_of_their_parts),
                                     TEST(a_place_never_sets_two_quantities_apart),
                                     TEST(operators_results_say_what_they_hold),
                                     TEST(shared_values_are_not_called_after_one_use),
                                     TEST(the_cloud_schemes_names_say_what_they_hold),
                                     TEST(the_ocean_says_what_its_masks_and_launches_are),
                                     TEST(naming_has_no_effects),
                                     TEST(long_namesakes_get_names),
                                     TEST(scripts_near_the_limits_of_lua_compile),
                                     TEST(nine_locals_in_ten_have_the_scripts_names),
                                     TEST(edits_of_the_cloud_scheme_change_few_lines)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
