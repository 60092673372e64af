// Each mistake gives one error, at the user's line, with its cause and a likely fix.
#include "support.h"

// The script follows the prelude, which shares its first line.
struct mistake {
  const char *script;
  int line;
  const char *message, *fix;
};

static void check(const struct mistake *mistakes, int count) {
  for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
    context.messages = (struct text){.arena = ARENA};
    struct compilation compilation;
    if (try_compile(format("%s%s", PRELUDE, mistake->script), NULL, &compilation))
      fail_with("this compiled:\n%s", mistake->script);
    const char *report = text_string(&context.messages), *fix = strstr(report, "\n  fix: ");
    const char *heading = arena_string(ARENA, report, strcspn(report, "\n"));
    if (!starts_with(heading, format("test.lua:%d: error: ", mistake->line)) || !strstr(heading, mistake->message) ||
        count_occurrences(report, "error:") != 1 || !fix || !strstr(fix, mistake->fix))
      fail_with("expected line %d, '%s' and '%s' from:\n%s", mistake->line, mistake->message, mistake->fix,
                mistake->script);
  }
}

DEFINE_TEST(staggering) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = q + w", 2, "'+' mixes a center (q, \"ccc\") with a face (w, \"ccf\") along z", "interp(q)"},
      {"\nlocal e = where(gt(w, 0),\n 1, q)", 2, "where mixes a face", "interp"},
      {"\nlocal e = q * field('u', 'fcc')", 2, "along x", "x.interp"},
      {"\nlocal e = upwind1(q, q)", 2, "argument 2 of upwind1 must be at faces, but is at centers", "interp"},
      {"\nlocal e = winterp(q, w)", 2, "argument 2 of winterp must be at centers", "interp"},
      {"\nlocal e = grad(s)", 2, "argument 1 of grad must be at centers or faces along z", "broadcast"},
      {"\nlocal e = grad(q, { bottom = value(q) })", 2, "is at centers, but the result of this grad is at faces",
       "surface"},
      {"\nlocal e = div(w, { spacing = dz_f })", 2, "the spacing is at faces", "centers"},
      {"\nlocal e = piecewise(q, { top = { w } })", 2, "piecewise mixes", "interp"},
      {"\nlocal e = interp(q, { top = value(field('u', 'fc-')) })", 2, "interp mixes", "x.interp"},
      {"\nlocal e = broadcast(q, 'ccf')", 2, "cannot broadcast", "interp"},
      {"\nlocal e = shift(q, 0.25)", 2, "cannot shift by 0.25", "1/2"},
      {"\nlocal e = face 'q'", 2, "'q' is declared at \"ccf\" here, but at \"ccc\" on line 1", "another name"},
      {"\nlocal e = field('u', 'cf')", 2, "\"cf\" is not a location", "ccf"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(slips) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = x.gard(q)", 2, "gard", "did you mean 'grad'?"},
      {"local P = { air = { gravity = 9.81 } }\nlocal e = 2 * P.air.gravty", 2, "gravty", "did you mean 'gravity'?"},
      {"kernel 'k' { out = q,\nout = a }", 2, "'out' is given twice", "rename"},
      {"\nlocal e = grad(q, { top = value(0), top = value(1) })", 2, "'top' is given twice", "rename"},
      {"iterate(1e4, q, function(m)\nreturn iterate(1e4, m, abs) end)", 2, "make 100000000 turns", "smaller"},
      {"local e = shift(z_c, 17)\nkernel('k', { z = 'halo' }) { out = e }", 1, "17 levels beyond", "profile"},
      {"\nlocal e = x.grad(q, { west = value(s) })", 2, "is at centers", "\"-cc\""},
      {"\nlocal e = x.shift(z_c, 1) * q kernel('k', { heights = 'field' }) { out = e }", 2, "beyond the east wall",
       "interior"},
      {"\nfor n = 1, dt do end", 2, "'for' limit", "iterate"},
      {"\nlocal e = q * collectgarbage('count')", 2, "changes from run to run", "remove"},
  };
  check(mistakes, COUNT_OF(mistakes));
  context.messages = (struct text){.arena = ARENA};
  compile("local q, none = center 'q' local function forgets() end\n"
          "kernel 'k' { a = q, b = none, c = none and q,\nd = forgets() }",
          NULL);
  assert_true(starts_with(text_string(&context.messages), "test.lua:3: warning: the output 'd' is nil"));
  assert_int_equal(count_occurrences(text_string(&context.messages), "warning"), 1);
}

DEFINE_TEST(scans_and_loops) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = scan_up(0, function(below)\nreturn below + q + w end)", 3, "'+' mixes a center", "interp"},
      {"\nlocal e = scan_up({ 0, 0 }, function(m, n)\nreturn m + q, n + w end)", 2, "mixes centers and faces",
       "one scan"},
      {"local e = scan_up(0, function(below)\nreturn materialize(below + q) end)", 2,
       "materialize cannot store a value that depends on the state of a scan", "what it returns"},
      {"local e = iterate(2, q, function(m)\nreturn materialize(2 * m) end)", 2, "the state of iterate",
       "what iterate takes"},
      {"\nlocal e = materialize()", 2, "the argument of materialize must be an expression", "spelling"},
      {"\nlocal e = scan_down(q, function() return w end)", 2, "mixes centers and faces: state 1", "interp"},
      {"\nlocal e = scan_up(0, function(below)\nreturn q + shift(below, -1) end)", 3,
       "shift cannot take a value that a scan carries", "another state"},
      {"\nlocal e = scan_up(0, function(below)\nreturn w + interp(below) end)", 3, "interp cannot take", "returns"},
      {"\nlocal e = scan_up(0, function(below)\nreturn q + div(below * w) end)", 3, "div cannot take", "returns"},
      {"\nlocal e = scan_up(0, function(below)\nreturn q + at_top(below * q) end)", 3, "at_top cannot take", "returns"},
      {"\nlocal e = scan_up(0, function(below)\nreturn scan_down(0, function(m) return m + below + q end) end)", 3,
       "a scan cannot take", "returns"},
      {"\nlocal e = scan_up(0, function(below) return iterate(2, { below + q }, function(m)\nreturn shift(m, 1) end) "
       "end)",
       3, "shift cannot take", "returns"},
      {"\nlocal e = scan_up(0, function(n) return n + 1 end)", 2, "no levels to scan", "broadcast"},
      {"\nlocal e = scan_up({ 0, 0 }, function(m) return m + q end)", 2, "returns 1 value, but has 2 states",
       "each state"},
      {"\nlocal e = scan_up(0, function(m) return gt(q, m) end)", 2, "result 1 of the step of scan_up is a test",
       "where"},
      {"\nlocal e = scan_up(false, function() return q end)", 2, "but that state starts as a test", "return a test"},
      {"\nlocal e = scan_up({ 0, m = 0 }, abs)", 2, "only some of the states of scan_up have names", "or none"},
      {"\nlocal e = scan_up({ m = { n = 'q' } }, abs)", 2, "initial value 'm.n' of scan_up must be", "function"},
      {"\nlocal e = scan_up({ m = 0 }, function(o) return o.m + q end)", 2,
       "returns an expression, but its states have names", "one table"},
      {"\nlocal e = scan_down({ flux = 0 }, function(o) return { flx = o.flux + q } end)", 2,
       "the step of scan_down returns nothing for its state 'flux'", "spelling"},
      {"\nlocal e = scan_up({ m = 0 }, function(o) return { m = o.m + q, n = w } end)", 2,
       "state 'm' is at centers, and state 'n' at faces", "interp"},
      {"\nlocal e = scan_up({ m = 0 }, function(o) return { m = o.m + q, n = 'q' } end)", 2,
       "result 'n' of the step of scan_up is a string", "an expression"},
      {"\nlocal e = iterate(2, { m = q }, function(o) return { m = o.m, n = q } end)", 2,
       "returns 'n', which is not one of its states", "initial value"},
      {"local t = {} t.t = t\nlocal e = iterate(2, t, abs)", 2, "nested deeper than the limit of 8", "holds itself"},
      {"\nlocal e = where(gt(q, 0), { m = { q } }, { m = { q, a } })", 2,
       "where cannot choose between nil and an expression at 'm.2'", "the same keys"},
      {"\nlocal e = where(gt(q, 0), gt(a, 0), {})", 2, "between a test and a table", "two tests"},
      {"\nlocal e = where(q, { a }, { b })", 2, "argument 1 of where must be a test", "gt(q, 0)"},
      {"\nlocal e = cumulative_sum(w)", 2, "argument 1 of cumulative_sum must be at centers", "interp"},
      {"\nlocal e = cumulative_sum(q, { from = 'above' })", 2, "cumulative_sum cannot start from 'above'", "top"},
      {"\nlocal e = cumulative_sum(q, 0, { spacing = a })", 2, "unknown key 'spacing'", "the keys are from"},
      {"\nlocal e = cumulative_integral(q, { spacing = w })", 2, "cumulative_integral mixes a center", "interp"},
      {"\nlocal e = cumulative_integral(q, { spacing = 'dp' })", 2, "the spacing of cumulative_integral", "thickness"},
      {"\nlocal e = scan_up({}, abs)", 2, "initial value 1 of scan_up", "function"},
      {"\nlocal e = scan_up(0, q)", 2, "must be a function", "function(a, b)"},
      {"local kept\nscan_up(0, function(m) kept = m + q return kept end)\nlocal e = 2 * kept", 3, "is used outside it",
       "state"},
      {"local kept\niterate(1, q, function(m) kept = m return m end)\nkernel 'k' { out = kept }", 3, "a loop carries",
       "returns"},
      {"\nlocal e = iterate(q, { q }, abs)", 2, "the count of iterate must be a number, a scalar or a surface",
       "column_max"},
      {"\nlocal e = scan_up(0, function(below) return\niterate(2, q, function(m) return at_top(m) + below end) end)", 3,
       "a loop that couples levels cannot take", "returns"},
      {"\nlocal e = iterate(s, field('u', 'fcc'), abs)", 2, "the count of iterate mixes a center", "x.interp"},
      {"\nlocal e = iterate(2, q, function(m)\nreturn x.shift(m, 1) end)", 3,
       "shift cannot read a state of iterate along x", "host"},
      {"\nlocal e = x.interp(\nx.grad(q))\nkernel('k', { x = 'periodic' }) { q = e }", 3,
       "'q' is updated in place, but is read here in other columns", "another name"},
      {"\nlocal e = y.grad(q, { south = gradient(0) })\nkernel 'k' { out = e }", 2, "grad reads beyond the north wall",
       "north = gradient(0)"},
      {"\nlocal e = weno(w, q, { order = 4 })", 2, "the order of weno cannot be 4", "3, 5, 7 or 9"},
      {"\nlocal e = iterate(2, q, abs, abs)", 2, "the options of iterate must be a table", "stop = function"},
      {"\nlocal e = iterate(2, q, abs, { stp = isnan })", 2, "unknown key 'stp'", "stop"},
      {"\nlocal e = iterate(2, q, abs, { stop = gt(q, 0) })", 2, "stop must be a function of the states, but is a test",
       "stop = function"},
      {"\nlocal e = iterate(2, q, abs, { stop = abs })", 2, "the stop of iterate returns an expression", "lt, le"},
      {"\nlocal e = iterate(2, q, abs, { stop = function() return gt(w, 0) end })", 2,
       "the test that stops iterate mixes a face", "interp"},
      {"\nlocal e = iterate(2, q, function(m)\nreturn m / column_sum(m) end, { stop = isnan })", 2,
       "this loop couples levels, so the test that stops it must be a surface, but is at \"ccc\"", "column_max"},
      {"\nlocal e = iterate(1e9, { q }, abs)", 2, "the limit is 100000", "smaller"},
      {"\nlocal e = iterate(0 / 0, { q }, abs)", 2, "is NaN", "smaller"},
      {"\nlocal e = iterate(2, { q }, function(m) return interp(m, E) end)", 2, "mixes centers and faces", "interp"},
      {"local function nest(n, e) return n == 0 and e or\niterate(1, e, function(m) return nest(n - 1, m) end) end "
       "nest(9, q)",
       2, "the limit of 8", "fewer"},
      {"\nlocal e = iterate(3, { q }, function(m) return div(\ngrad(m)) end)\nkernel 'k' { out = interior(e) }", 3,
       "undefined after every turn", "gradient(0)"},
      {"\nlocal e = scan_up(0, function(m) return m +\nshift(q, -1) end)\nkernel 'k' { out = interior(e) }", 3,
       "bottom wall, so the output 'out' is undefined throughout", "piecewise"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(wall_values_of_tests) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = shift(gt(q, 0), -1 / 2, Z)", 2, "shift is given a test, but its value at the bottom is a number",
       "value(false)"},
      {"\nlocal e = y.right_bias(gt(q, 0), { north = value(dt) })", 2, "its value at the north is a number",
       "value(true)"},
      {"\nlocal e = set_boundary(gt(f, 0), Z)", 2, "set_boundary is given a test", "value(false)"},
      {"\nlocal e = shift(q, 1, { top = value(false) })", 2,
       "shift works on numbers here, but its value at the top is a test", "value(0)"},
      {"\nlocal e = div(f, { top = value(gt(s, 0)) })", 2, "div works on numbers here", "where(test, 1, 0)"},
      {"\nlocal e = gradient(true)", 2, "argument 1 of gradient must be an expression, but is a boolean", "where("},
      {"\nlocal e = value()", 2, "argument 1 of value must be an expression, but is nil", "pass a field"},
      {"\nlocal e = piecewise(gt(q, 0), { top = { 0 } })", 2, "is given a test, but piece 1 at the top is a number",
       "eq(0, 1)"},
      {"\nlocal e = piecewise(q, { top = { true } })", 2, "is given a number, but piece 1 at the top is a test",
       "where("},
      {"\nkernel 'k' { out = where(shift(gt(q, 0), 1), a, b) }", 2, "shift reads beyond the top", "top = value(false)"},
  };
  check(mistakes, COUNT_OF(mistakes));
  context.messages = (struct text){.arena = ARENA};
  compile_expression("where(piecewise(gt(q, 0), { bottom = { false, true }, top = { false } }), a, b)", NULL);
  assert_contains(text_string(&context.messages), "warning: false as piece 1 at the top keeps that point");
  assert_int_equal(count_occurrences(text_string(&context.messages), "warning"), 1);
}

#define MASKED_JUMP                                                                                                    \
  "local open = shift(gt(a, 0), -1 / 2) & shift(gt(a, 0), 1 / 2)\n"                                                    \
  "local jump = where(open, diff(q), 0)\n"
#define SOLVE_WITH_JUMP                                                                                                \
  "local flux = set_boundary(shift(jump, -1) + shift(jump, 1), Z)\n"                                                   \
  "kernel 'k' { out = solve_tridiagonal(a, b, c, diff(flux)) }"

DEFINE_TEST(several_operators_leave_a_wall_undefined) {
  static const struct mistake mistakes[] = {
      {"local jump = x.diff(q) * x.interp(a)\nkernel 'k' { out = x.div(x.shift(jump, 1), { east = value(0) }) }", 1,
       "'jump' is undefined on the west and east walls", "x.set_boundary(jump, { west = value(0), east = value(0) })"},
      {"\nkernel 'k' { out = set_boundary(shift(grad(q) * left_bias(a), -1), Z) }", 2,
       "the argument of shift is undefined on the bottom", "set_boundary(..., { bottom = value(0)"},
      {"local open = left_bias(gt(a, 0)) & shift(gt(b, 0), -1 / 2)\n"
       "kernel 'k' { out = div(where(shift(open, -1), w, 0), Z) }",
       1, "'open' is undefined on the bottom wall,", "set_boundary(open, { bottom = value(false) })"},
      // With one cause, the cure is a condition of that operator.
      {"\nlocal lap = div(w * grad(q))\nkernel 'k' { out = div(grad(lap), Z) }", 2, "grad reads beyond", "gradient(0)"},
      {"\nlocal jump = diff(q)\nkernel 'k' { out = div(shift(jump, 1), Z) }", 2, "diff reads",
       "wrap diff in set_boundary"},
      {"\nlocal e = grad(q)\nkernel 'k' { out = q * column_max(e) }", 2, "throughout the column",
       "test.lua:3: note: column_max carries an undefined point"},
      {MASKED_JUMP SOLVE_WITH_JUMP, 2, "'jump' is undefined on the bottom and top walls, so the output 'out' is",
       "set_boundary(jump, { bottom = value(0), top = value(0) })"},
  };
  check(mistakes, COUNT_OF(mistakes));
  const char *report = text_string(&context.messages);
  assert_contains(report, "test.lua:1: note: 'jump' is undefined there because shift");
  assert_contains(report, "test.lua:3: note: shift reads its wall value");
  assert_contains(report, "test.lua:4: note: solve_tridiagonal carries an undefined point");
  compile(format("%s" MASKED_JUMP "jump = set_boundary(jump, Z)\n" SOLVE_WITH_JUMP, PRELUDE), NULL);
}

DEFINE_TEST(whole_columns) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = scan_down(0, function(m) return m + q end)\nkernel('k', { z = 'periodic' }) { out = e }", 2,
       "scan_down needs a wall to start from, but z is periodic", "bounded"},
      {"\nlocal e = solve_tridiagonal(a, b, c, q)\nkernel('k', { z = 'periodic' }) { out = e }", 2,
       "solve_tridiagonal needs a wall", "bounded"},
      {"\nlocal e = solve_tridiagonal(a, b, c, q, { dominant = true })\nkernel('k', { z = 'periodic' }) { out = e }", 2,
       "solve_tridiagonal needs a wall", "bounded"},
      {"\nlocal e = cumulative_integral(q)\nkernel('k', { z = 'periodic' }) { out = e }", 2,
       "cumulative_integral needs a wall", "bounded"},
      {"\nlocal e = solve_tridiagonal(a, w, c, q)", 2, "solve_tridiagonal mixes", "interp"},
      {"\nlocal e = solve_tridiagonal(a, b, c)", 2, "argument 4 of solve_tridiagonal", "field"},
      {"\nlocal e = solve_tridiagonal(a, b, c, q, { dominent = true })", 2, "unknown key 'dominent'", "dominant"},
      {"\nlocal e = integral(w)", 2, "argument 1 of integral must be at centers", "interp"},
      {"\nlocal e = column_sum(s)", 2, "must be at centers or faces", "broadcast"},
      {"\nlocal e = cumulative_integral(q, q)", 2, "must not vary along z", "at_bottom"},
      {"\nlocal e = q / domain_sum(q)", 2, "a reduction over the domain, which can only be an output", "scalar"},
      {"\nlocal e = iterate(3, { q }, function(m) return domain_sum(m) end)", 2,
       "result 1 of the body of iterate is a reduction over the domain", "scalar"},
      {"\nlocal e = scan_up(0, function(m) return domain_sum(m + q) end)", 2,
       "result 1 of the step of scan_up is a reduction", "scalar"},
      {"\nlocal e = iterate(3, { q, interior(q) }, max)", 2, "initial value 2 of iterate is an interior()", "last"},
      {"\nlocal e = iterate(domain_max(s), { q }, abs)", 2, "argument 1 of iterate is a reduction", "scalar"},
      {"\nlocal e = upwind3(w, interior(q))", 2, "argument 2 of upwind3 is an interior()", "last"},
      {"\nlocal e = grad(q, { spacing = domain_min(q) })", 2, "the spacing of grad is a reduction", "scalar"},
      {"\nlocal e = domain_max(domain_sum(q))", 2, "argument 1 of domain_max is a reduction", "scalar"},
      {"\nlocal e = grad(q)\nkernel 'k' { out = column_max(e) }", 2, "grad reads beyond the bottom", "gradient(0)"},
      {"local _, h = scan_up({ q, 0 }, function(m, n) return m + q, n + dz_c end)\n"
       "kernel('k', { heights = 'field', x = 'periodic' }) { out = q + x.shift(h, 1 / 2) }",
       2, "meets values at both centers and faces along x", "broadcast"},
      {"local _, h = scan_up({ q, 0 }, function(m, n) return m + q, n + dz_c end)\n"
       "local e = scan_up({ field('u', 'fcc'), 0 }, function(m, n) return m + n, h end)\n"
       "kernel('k', { heights = 'field' }) { out = e }",
       2, "meets values at both centers and faces along x", "broadcast"},
      {"\nlocal e = shift(q, 1)\nkernel 'k' { out = at_top(e) }", 2, "shift reads beyond the top", "piecewise"},
      {"\nlocal e = grad(q)\nkernel 'k' { out = domain_sum(e) }", 2, "grad reads beyond", "interior()"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(banded_systems) {
  static const struct mistake mistakes[] = {
      {"\nsolve_bands(q, q)", 2, "A of solve_bands must be a table, but is an expression", "A[row][column][d]"},
      {"\nsolve_bands({ [0] = a })", 2, "r of solve_bands must be an expression or a number, but is nil", "r[row]"},
      {"\nsolve_bands({ [0] = gt(a, 0) }, q)", 2, "A[0] of solve_bands must be an expression", "r[row]"},
      {"\nsolve_bands({ q = { q = { [0] = a } } }, q)", 2, "A.q of solve_bands is not a band", "r[row]"},
      {"\nsolve_bands({ [0.25] = a }, q)", 2, "A[0.25] of solve_bands is not a band", "[-1] = a"},
      {"\nsolve_bands({ q = { q = a } }, { q = q })", 2, "A.q.q of solve_bands must be a table", "[d]"},
      {"\nsolve_bands({ [0] = 1, [65] = a }, q)", 2, "A[65] of solve_bands is beyond the limit of 64", "far bands"},
      {"\nsolve_bands({ [0] = f }, q)", 2, "A[0] of solve_bands is at faces, but the unknown is at centers", "row"},
      {"\nsolve_bands({ [0] = 1, [0.5] = a }, q)", 2, "cannot read the unknown, at centers, 0.5 levels up", "halves"},
      {"\nsolve_bands({ [0] = 2, [1] = 1 }, s)", 2, "nothing in its row is at centers or faces", "broadcast"},
      {"\nsolve_bands({ rho = { rho = { [0] = 1 } } }, { rhoo = q })", 2, "there is no A.rhoo", "did you mean 'rho'?"},
      {"\nsolve_bands({ q = { w = { [0.5] = 1 } } }, { q = q })", 2, "A.q.w of solve_bands belongs to no", "a row"},
      {"\nsolve_bands({ [1] = a, [-1] = b, [0] = 0 }, q)", 2, "does not pivot, and the unknown has no band 0", "row"},
      {"\nsolve_bands({ [0] = a }, q, { dominant = 1 })", 2, "dominant must be true or false", "dominant = true"},
      {"\nsolve_bands({ [0] = a, [-20] = b, [-1] = b, [20] = c }, q)", 2, "more than the limit of 256 values", "fewer"},
      {"\nlocal e = solve_bands({ [0] = a, [2] = b }, q)\nkernel('k', { z = 'periodic' }) { out = e }", 2,
       "solve_bands needs a wall to start from, but z is periodic", "bounded"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(derivatives) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = jvp(w * z_f, z_f, 1)", 2, "x of jvp is part of the grid's geometry", "field of your own"},
      {"\nlocal e = vjp(q * x_c, { h = x_c }, 1)", 2, "x.h of vjp is part of the grid's geometry", "field of your own"},
      {"\nlocal e = gamma(q)\ne = vjp(e, q, a)", 3, "gamma on line 2 of test.lua cannot be differentiated", "frozen"},
      {"local n = dimension 'n'\nlocal e = jvp(q * n.index, n.index, 1)", 2, "geometry", "field of your own"},
      {"\nlocal e = jvp(gamma(q), q, a)", 2, "gamma on line 2", "linearized_as"},
      {"\nlocal e = vjp({ cfl = domain_max(q) }, q, { cfl = 1 })", 2, "y.cfl of vjp is a domain_max", "leave it out"},
      {"\nlocal e = jvp(stored(q, { type = 'u8' }), q, 1)", 2, "stored as u8", "before it is stored"},
      {"local n = dimension 'n' local k = array('k', n)\nlocal e = vjp(lookup(k, { [n] = q }), k, a)", 2,
       "the array of lookup on line 2 of test.lua, whose index varies over the grid", "jvp"},
      {"\nlocal e = jvp(q, 2, 1)", 2, "x of jvp is a plain number", "scalar"},
      {"\nlocal e = jvp(gt(q, 0), q, 1)", 2, "y of jvp must be an expression, but is a test", "where(test, 1, 0)"},
      {"\nlocal e = jvp(q, q, gt(q, 0))", 2, "dx of jvp must be an expression or a number, but is a test", "where("},
      {"\nlocal e = vjp({ q }, q, gt(q, 0))", 2, "y_bar of vjp must be a table, as y is, but is a test", "keys of y"},
      {"local e = vjp(domain_sum(p + z_c), p, 1)\nkernel('k', { heights = 'field' }) { out = e }", 1,
       "seems the same in all columns, but is not", "with broadcast"},
      {"\nlocal e = vjp(q, q)", 2, "argument 3 of vjp is nil", "y_bar is 1"},
      {"\nlocal e = jvp(q, q, w)", 2, "dx of jvp is at \"ccf\", but x is at \"ccc\"", "location of x"},
      {"\nlocal e = vjp(s, s, q)", 2, "y_bar of vjp is at \"ccc\", but y is at \"cc-\"", "location of y"},
      {"\nlocal e = jvp(q, q, dimension('n').index)", 2, "has the dimension 'n', but x does not", "only dimensions"},
      {"\nlocal e = jvp(q, { q = q }, { Q = a })", 2, "jvp is given dx.Q, but there is no x.Q", "only keys"},
      {"\nlocal e = jvp(q, { q }, a)", 2, "dx of jvp must be a table", "keys of x"},
      {"\nlocal t = {} t.t = t local e = jvp(t, q, a)", 2, "nested deeper", "holds itself"},
      {"\nlocal e = vjp(q * dt, dt, a) + 1", 2, "can only be an output", "scalar of the next"},
      {"\nlocal e = grad(q)\nkernel 'k' { out = vjp(e, q, f) }", 2, "so an argument of vjp is undefined there",
       "interior()"},
      {"\nlocal e = grad(a) + f\nkernel 'k' { out = jvp(e, f, 1) }", 2, "the output 'out' is undefined there",
       "condition"},
      {"\nlocal e = grad(a)\nkernel 'k' { out = vjp(f * f, f, e) }", 2, "an argument of vjp is undefined", "condition"},
      {"\nlocal e = scan_up(0, function(o) return q + vjp(o * s * q, s, 1) end)", 2, "vjp needs other levels",
       "outside the scan"},
      {"\nlocal e = iterate(2, 1, function(o) return q * vjp(o * q, o, 1) end)", 2, "cannot depend on a state",
       "broadcast"},
      {"\nlocal e = vjp(x.shift(p * dz_c, 1) * q, p, a)", 2, "only through the heights", "broadcast"},
      {"local function nest(n, v) return n == 0 and sin(v) or iterate(2, v, function(o) return nest(n - 1, o) end) end "
       "local e = nest(8, q)\ne = vjp(e, q, a)",
       2, "nested deeper than the limit of 8", "linearized_as"},
      {"\nlocal e = domain_sum(q, '--f')", 2, "cannot give a sum at \"--f\" of a value at \"ccc\"", "letters"},
      {"\nlocal e = domain_sum(q, '--c') + domain_sum(q)", 2, "cannot be added to one at \"---\"", "output of its own"},
      {"\nkernel 'k' { p = domain_sum(p * q, '--c') }", 2, "cannot be updated in place", "another name"},
      {"\nkernel('k', { distributed = true }) { out = domain_sum(q, '-cc') }", 2, "keeps x or y", "in the host"},
      {"\nlocal e = linearized_as(q, w)", 2, "linearized_as mixes a center", "interp"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(a_derivative_that_is_zero_or_slow_draws_a_warning) {
  compile(format("%s\nlocal e = jvp(exp(2 * q), 2 * q, a)\n"
                 "local long = iterate(100, q, sin) + iterate(16, q, sin)\n"
                 "kernel 'k' { out = e + vjp(long + floor(b) + frozen(c), { q, b, c }, a)[1] + jvp(long, q, a) }",
                 PRELUDE),
          NULL);
  const char *report = text_string(&context.messages);
  assert_contains(report, "test.lua:2: warning: no y of jvp depends on x, so that derivative is 0");
  assert_contains(
      report,
      "test.lua:3: warning: the adjoint of this loop recomputes each turn from the start, which takes 4950 more turns");
  assert_int_equal(count_occurrences(report, "warning:"), 2);
}

DEFINE_TEST(jacobians) {
  static const struct mistake mistakes[] = {
      {"local e = x.grad(q)\njacobian(e, q)", 2, "x reaches y through a horizontal shift, in grad on line 1", "frozen"},
      {"\njacobian(scan_up(0, function(m) return m + q end), q)", 2, "through a scan or a solve", "frozen"},
      {"\njacobian(cumulative_integral(q), q)", 2, "a scan or a solve, in cumulative_integral", "frozen"},
      {"\njacobian(solve_tridiagonal(1, q, 1, a), q)", 2, "a scan or a solve, in solve_tridiagonal", "frozen"},
      {"\njacobian({ a, q * column_max(q) }, { w = w, q = q })", 2, "x.q reaches y[2] through a column reduction",
       "frozen"},
      {"\njacobian(at(q, { [z] = k_c / 2 }), q)", 2, "through a read at a computed level", "frozen"},
      {"\njacobian(iterate(2, q, function(m) return div(grad(m), Z) end), q)", 2, "a loop that couples levels",
       "frozen"},
      {"\njacobian(q - at_bottom(q), q)", 2, "at_bottom or at_top, outside a condition of that wall", "frozen"},
      {"\njacobian(div(w * interp(a, E), { top = value(at_bottom(a)) }), a)", 2, "in at_bottom on line 2", "frozen"},
      {"\njacobian(q * s, s)", 2, "through a broadcast along z", "frozen"},
      {"local n = dimension 'n' local t = field('t', 'ccc', { dims = { n } })\njacobian(t / n.sum(t), t)", 2,
       "through other indices of its dimensions", "frozen"},
      {"\njacobian(domain_sum(q), q)", 2, "y of jacobian is a domain_sum", "vjp"},
      {"\njacobian(q)", 2, "x of jacobian must be an expression, but is nil", "a table of them"},
      {"\njacobian(q * z_c, z_c)", 2, "part of the grid's geometry", "field of your own"},
      {"local J = jacobian(div(grad(q)), q)\nkernel 'k' { out = J[0] }", 1, "grad reads beyond", "condition"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(implicit_steps) {
  static const struct mistake mistakes[] = {
      {"\nimplicit_step({ q = q }, abs, dt)", 2, "argument 1 of implicit_step must be a function", "function(s)"},
      {"\nimplicit_step(abs, q)", 2, "argument 3 of implicit_step must be an expression, but is nil", "field"},
      {"\nimplicit_step(abs, {}, dt)", 2, "the state of implicit_step is empty", "{ q = q }"},
      {"\nimplicit_step(abs, { q = 1 }, dt)", 2, "state.q of implicit_step is a plain number", "broadcast"},
      {"\nimplicit_step(abs, q, w)", 2, "implicit_step mixes a center", "interp"},
      {"\nimplicit_step(function() end, q, dt)", 2, "returns nothing", "return"},
      {"\nimplicit_step(function(m) return { r = m.q } end, { q = q }, dt)", 2, "there is no state.r", "only keys"},
      {"\nimplicit_step(grad, q, dt)", 2, "f(state) of implicit_step is at \"ccf\", but state is at", "location"},
      {"\nimplicit_step(function(m) return interior(m) end, q, dt)", 2, "is an interior()", "last"},
      {"\nimplicit_step(function(m) return { q = x.shift(m.q, 1) } end, { q = q }, dt)", 2,
       "state.q reaches f(state).q through a horizontal shift", "frozen"},
      {"\nimplicit_step(abs, q, dt, { turn = 2 })", 2, "unknown key 'turn'", "did you mean 'turns'?"},
      {"\nimplicit_step(abs, q, dt, { turns = 0 })", 2, "a whole number from 1 to 100, but are 0", "turns ="},
      {"\nimplicit_step(abs, q, dt, { turns = q })", 2, "must be a number, a scalar or a surface", "turns = 2"},
      {"\nlocal e = implicit_step(function(m) return div(grad(m)) end, q, dt)\nkernel('k', { z = 'periodic' }) { e = e "
       "}",
       2, "implicit_step needs a wall to start from", "bounded"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(what_a_jacobian_leaves_out_draws_a_warning) {
  static const struct {
    const char *expression, *warning;
  } cases[] = {
      {"jacobian(a * b, { a = a, q = q }).a[0]", "no y of jacobian depends on x.q"},
      {"implicit_step(function() return -q end, q, dt)", "so the step is explicit"},
      {"jvp(implicit_step(function(m) return -frozen(m) * m end, q, dt), q, a)", "this derivative is approximate"},
      {"vjp(implicit_step(function(m) return -frozen(m) * m end, q, dt), q, a)", "this derivative is approximate"},
      {"jvp(implicit_step(function(m) return -m * m end, q, dt, { turns = 2 }), q, a)", NULL},
      {"implicit_step(function(m) return { q = -frozen(m.q) * m.q } end, { q = q, a = a }, dt, { turns = 2 }).q", NULL},
  };
  for (int n = 0; n < COUNT_OF(cases); n++) {
    context.messages = (struct text){.arena = ARENA}, context.warned = (struct map){.arena = ARENA};
    compile_expression(cases[n].expression, NULL);
    assert_int_equal(count_occurrences(text_string(&context.messages), "warning"), cases[n].warning != NULL);
    assert_contains(text_string(&context.messages), cases[n].warning ? cases[n].warning : "");
  }
}

DEFINE_TEST(dimensions) {
#define SPECIES "local n, m = dimension 'n', dimension('m', 3) local r = field('r', 'ccc', { dims = { n } })\n"
  static const struct mistake mistakes[] = {
      {SPECIES "dimension('m', 4)", 2, "the dimension 'm' has the size 4 here, but", "declare it once"},
      {SPECIES "dimension 'q'", 2, "'q' is already the name of a field", "another name"},
      {SPECIES "center 'n'", 2, "'n' is already the name of a dimension", "another name"},
      {SPECIES "dimension('e', 2.5)", 2, "the dimension 'e' cannot have the size 2.5", ""},
      {SPECIES "for e = 1, 1000 do dimension('e' .. e) end", 2, "more than the limit of", "another script"},
      {SPECIES "field('u', 'ccc', { dims = n })", 2, "the dimensions of 'u' must be a list", ""},
      {SPECIES "field('u', 'ccc', { dims = { n, n } })", 2, "'u' has the dimension 'n' twice", "another dimension"},
      {SPECIES "field('u', 'ccc', { type = 'i64' })", 2, "the type of 'u' cannot be \"i64\"", "\"i32\""},
      {SPECIES "center 'r'", 2, "'r' is declared with the kernel's precision and no dimensions here", "another name"},
      {SPECIES "return m.sum(r)", 2, "m.sum needs a value that has the dimension 'm'", "dimensions(f)"},
      {SPECIES "return scan_up(0, function(s) return m.sum(s) + q * m.index end)", 2, "m.sum needs a value",
       "0 * m.index"},
      {SPECIES "return stored(r, { dims = { m } })", 2, "stored lists the dimensions", "just those"},
      {SPECIES "return at(m.index, { [m] = 3 })", 2, "at is given the index 3 along m, whose size is 3", "from 0"},
      {SPECIES "return at(r, { [n] = gt(q, 0) })", 2, "must be a number, but is a test", "where(test, 1, 0)"},
      {SPECIES "return n.sum(gt(r, 0))", 2, "n.sum must be an expression, but is a test", "where(test, 1, 0)"},
      {SPECIES "return n + 1", 2, "arithmetic on a dimension", "n.index"},
      {SPECIES "return r * n", 2, "but is a dimension", "n.index"},
      {SPECIES "return search(m, m, q)", 2, "argument 1 of search must be an expression", "m.index"},
      {SPECIES "return r[n]", 2, "attempt to index", "at(q, { [n] = 1 })"},
      {SPECIES "return n.mean(r)", 2, "'mean'", "n.sum(f) / n.size"},
      {SPECIES "return z.max(r)", 2, "'max'", "column_max(f)"},
      {SPECIES "profile('u', { dims = { n } })", 2, "profile takes no options", "field(name"},
      {SPECIES "return at(r, { [x] = q })", 2, "at cannot index along x", "x.shift"},
      {SPECIES "return at(grad(r), { [n] = w })", 2, "that dimension has passed through a stencil", "fields first"},
      {SPECIES "return iterate(2, r, function(s) return s / n.sum(s) end)", 2,
       "n.sum reads a state of a scan or a loop at other indices of 'n'", "give it a size"},
      {SPECIES "return iterate(m.index, q * m.index, function(s) return s / m.sum(s) end)", 2,
       "couples the indices of 'm', so its count cannot differ", "m.max(count)"},
      {SPECIES "local e = dimension('e', 1e6) return iterate(2, q * e.index, function(s) return s / e.sum(s) end)", 2,
       "has 1000000 states, which is more than the limit of 256", "couple fewer"},
      {SPECIES
       "kernel('k', { fuse = 'all' }) { out = scan_up(0, function(s) return q + n.max(s * column_sum(r)) end) }",
       2, "in the step of a scan cannot take a value that needs whole columns", "leave fuse"},
      {SPECIES "kernel 'k' { r = r / n.sum(r) }", 2, "'r' is updated in place, but is read here at other indices", ""},
      {SPECIES "kernel 'k' { r = n.sum(r) }", 2, "'r' has other dimensions as an output than as an input", ""},
      {SPECIES "kernel 'k' { out = q * n.size }", 1, "the dimension 'n' needs a size", "dimension(\"n\", 16)"},
      {SPECIES "local e = dimension('e', 2 ^ 25) kernel('k', { precision = 'f32' }) { out = e.sum(q * e.index) }", 2,
       "but f32 can count only to", "use f64"},
      {SPECIES "kernel('k', { z = 'halo' }) { out = at(q, { [z] = a }) }", 2, "halo", ""},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(tables_and_remapping) {
#define TABLE "local n, m = dimension 'n', dimension 'm' local k = array('k', n)\n"
  static const struct mistake mistakes[] = {
      {TABLE "return lookup(k, q)", 2, "lookup needs a table of indices, but was given an expression", "[d]"},
      {TABLE "return lookup(k, { n = q })", 2, "a key in the table of lookup is not a dimension or z", "brackets"},
      {TABLE "return lookup(k, { [m] = q })", 2, "lookup needs a value that has the dimension 'm'", "dimensions(f)"},
      {TABLE "return lookup(k, { [z] = q })", 2, "lookup cannot index along z", "centers or faces"},
      {TABLE "return lookup(q, { [x] = 1 })", 2, "lookup cannot index along x", "x.shift"},
      {TABLE "return lookup(k, { [n] = gt(q, 0) })", 2, "the position along n of lookup must be an", "fractional"},
      {TABLE "return lookup(k * q, { [n] = w })", 2, "lookup mixes", "interp"},
      {TABLE "return lookup(k, { [n] = q }, 'nan')", 2, "lookup needs a table, but was given a string", "table"},
      {TABLE "return lookup(k, { [n] = q }, { 'nan' })", 2, "each option of lookup needs a name", "outside ="},
      {TABLE "return lookup(k, { [n] = q }, { outsde = 'nan' })", 2, "unknown key 'outsde'", "'outside'"},
      {TABLE "return lookup(k, { [n] = q }, { outside = 'wrap' })", 2, "of lookup cannot be 'wrap'", "\"clamp\""},
      {TABLE "return search(k, 'n', q)", 2, "search must go along a dimension or z, but was given a string", "quotes"},
      {TABLE "return search(k, q)", 2, "along a dimension or z, but was given an expression", "give z"},
      {TABLE "return search(q, y, 1)", 2, "search cannot go along y", "y.shift"},
      {TABLE "return search(k, m, q)", 2, "search needs a value that has the dimension 'm'", "dimensions(f)"},
      {TABLE "return search(s, z, q)", 2, "argument 1 of search must be at centers or faces along z", "broadcast"},
      {TABLE "return search(k, n)", 2, "argument 3 of search must be an expression, but is nil", "pass a field"},
      {TABLE "return search(shift(k * q, 1), n, q)", 2, "has passed through a stencil", "index the fields first"},
      {TABLE "return interpolate(q, w, s)", 2, "interpolate mixes a center", "interp(q)"},
      {TABLE "return interpolate(q, s, s)", 2, "argument 2 of interpolate must be at centers or faces", "broadcast"},
      {TABLE "return interpolate(q, a, { 1, 2 })", 2, "argument 3 of interpolate must be an expression", "field"},
      {TABLE "return interpolate(k, k, q, n)", 2, "each option of interpolate needs a name", "along ="},
      {TABLE "return interpolate(k, q, q, { along = n })", 2, "interpolate needs a value that has", "dimensions(f)"},
      {"scan_up(q, function(below)\nreturn interpolate(below, a, s) end)", 2, "interpolate cannot take a value that a",
       "what the scan returns"},
      {"\nreturn remap(w, f, g)", 2, "argument 1 of remap must be at centers, but is at faces", "order"},
      {"\nreturn remap(q, z_c, z_f)", 2, "argument 2 of remap must be at faces, but is at centers", "order"},
      {"\nreturn remap(q, f)", 2, "argument 3 of remap must be an expression, but is nil", "pass a field"},
      {"\nreturn remap(q, f, field('u', 'fcf'))", 2, "remap mixes", "x.interp"},
      {"\nreturn remap(q, f, g, { order = 4 })", 2, "the order of remap cannot be 4", "3 for parabolas"},
      {"\nreturn remap(q, f, g, { order = s })", 2, "the order of remap cannot be an expression", "1 for constant"},
      {"\nlocal e = remap(q, f, g)\nkernel('k', { z = 'periodic' }) { out = e }", 2, "remap needs a wall", "bounded"},
      {"\nlocal e = search(q, z, 1)\nkernel('k', { z = 'halo' }) { out = e }", 2, "search cannot index z", "bounded"},
  };
#undef TABLE
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(options_of_operators) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = atan(q, a, b)", 2, "atan takes 1 or 2 arguments, but was given 3", "atan(y, x)"},
      {"\nlocal e = atan(q, gt(a, 0))", 2, "argument 2 of atan must be a number", "where"},
      {"\nlocal e = shift(q, 1, G)", 2, "shift to centers does not accept gradient", "value or extrapolate"},
      {"\nlocal e = shift(q, 1, extrapolate)", 2, "of shift must be a table of conditions", "top = ..."},
      {"\nlocal e = x.shift(q, 1, E)", 2, "unknown key 'bottom' in the table of shift", "west, east"},
      {"\nlocal e = shift(q, 1, { top = value(w) })", 2, "is at faces, but the result of this shift", "centers"},
      {"\nlocal e = shift(q, 65, E)", 2, "at most 64 points, but this one needs 65", "several steps"},
      {"\nlocal e = shift(q, 1, { bottom = value(0) })\nkernel 'k' { out = e }", 2, "shift reads beyond the top",
       "top = extrapolate"},
      {"\nlocal e = weno(w, q, { epsilon = 0 })", 2, "the epsilon of weno cannot be 0", "above 0"},
      {"\nlocal e = weno(w, q, { epsilon = 0 / 0 })", 2, "the epsilon of weno cannot be NaN", "above 0"},
      {"\nlocal e = weno_value(w, q, { epsilon = '1e-6' })", 2, "the epsilon of weno_value is a string", "column_max"},
      {"\nlocal e = weno(w, q, { epsilon = domain_max(q) })", 2, "the epsilon of weno is a reduction", "scalar"},
      {"\nlocal e = weno(w, q, { smoothness = a })", 2, "must be a list of fields, but is an expression", "{ a }"},
      {"\nlocal e = weno(w, q, { smoothness = {} })", 2, "must be a list of fields, but is empty", "{ a, b }"},
      {"\nlocal e = weno(w, q, { smoothness = { nil, a } })", 2, "field 1 in the smoothness of weno is nil", "{ a }"},
      {"\nlocal e = weno(w, q, { smoothness = { a, w } })", 2, "field 2 in the smoothness of weno must be at centers",
       "interp"},
      {"\nlocal e = weno(w, q, { wet = a })", 2, "wet in weno must be a test, but is an expression", "ne(mask, 0)"},
      {"\nlocal e = upwind3(w, q, { wet = false })", 2, "wet in upwind3 must be a test, but is a boolean",
       "leave it out"},
      {"\nlocal e = upwind1(w, q, { wet = gt(w, 0) })", 2, "wet in upwind1 is at faces along z", "of the cells"},
      {"\nlocal e = solve_tridiagonal(a, b, c, q, { wet = 1 })", 2, "wet in solve_tridiagonal must be a test", "gt("},
      {"\nlocal e = grad(q, { wet = gt(a, 0) })", 2, "unknown key 'wet' in the table of grad", "spacing"},
      {"\nlocal e = upwind1(w, q, { top = upwind })", 2, "does not accept upwind at the top", "extrapolate"},
      {"\nlocal e = upwind3(w, q, { top = upwind(w, q) })", 2, "upwind takes no arguments", "without brackets"},
      {"\nlocal e = vanleer(w, q, dt, 'algebraic_mean', { courant = 'cell' })", 2,
       "the courant of vanleer cannot be 'cell'", "\"donor\""},
      {"\nlocal e = vanleer(w, q, dt, 'algebraic_mean', { courant = 'donor', spacing = f })", 2,
       "the spacing of vanleer is at faces", "at centers"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(missing_conditions) {
  static const struct mistake mistakes[] = {
      {"\nkernel 'k' {\nout = interp(q) }", 3, "interp reads beyond the bottom and top walls", "bottom = extrapolate"},
      {"\nlocal flux = w * grad(q, { bottom = gradient(0) })\nkernel 'k' { out = div(flux) }", 2,
       "grad reads beyond the top wall, so the output 'out' is undefined", "top = gradient(0)"},
      {"\nlocal flux = upwind3(w, q)\nkernel 'k' { out = div(flux, Z) }", 2, "upwind3 reads beyond", "first_order"},
      {"\nlocal flux = upwind3(w, q, O1)\nkernel 'k' { out = div(flux) }", 2, "upwind3 reads beyond", "enclosing div"},
      {"\nlocal up = right_bias(f)\nkernel 'k' { out = left_bias(up) }", 3, "left_bias reads beyond the bottom wall",
       "value(0)"},
      {"\nlocal fine = div(grad(q), Z)\nlocal bad = div(grad(q))\nkernel 'k' { out = fine + bad }", 3, "grad reads",
       "gradient"},
      {"\nkernel 'k' { out = where(lt(1, 2), q, shift(q, 1)) }", 2, "shift reads beyond the top wall", "piecewise"},
      {"\nlocal function helper(e)\nreturn grad(e)\nend\nkernel 'k' { out = helper(q) }", 3, "grad reads",
       "test.lua:5: note: called from here"},
      {"\nlocal function up(e)\nreturn shift(e, 1)\nend\nkernel 'k' { out = up(q) }", 3, "shift reads", "interior()"},
      {"\nlocal mine = operator('mine', function(e)\nreturn shift(e, -1) + e\nend, 'mend the SIDE')\nkernel 'k' { out "
       "= mine(q) }",
       5, "mine reads beyond the bottom wall", "mend the bottom"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(wrong_conditions) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = grad(q, { botom = value(0) })", 2, "unknown key 'botom'", "did you mean 'bottom'?"},
      {"\nlocal e = piecewise(q, { botom = { 0 } })", 2, "unknown key 'botom'", "did you mean 'bottom'?"},
      {"\nlocal e = grad(q, { top = extrapolate })", 2, "grad to faces does not accept extrapolate at the top",
       "value or gradient"},
      {"\nlocal e = interp(w, Z)", 2, "interp to centers does not accept value", "remove it"},
      {"\nlocal e = left_bias(q, { top = value(0) })", 2, "does not accept value at the top", "remove it"},
      {"\nlocal e = fct_zalesak(w, q, a, { top = third_order })", 2, "does not accept third_order", "first_order"},
      {"\nlocal e = grad(q, { top = 0 })", 2, "must be a condition, but is a number", "value("},
      {"\nlocal e = grad(q, { top = gradient })", 2, "must be a condition, but is a function", "gradient(0)"},
      {"\nlocal e = grad(q, value(0))", 2, "must be a table of conditions, but is a condition", "bottom ="},
      {"\nlocal e = grad(q, { value(0) })", 2, "does not say which wall", "bottom ="},
      {"\nlocal e = interp(q, { top = extrapolate() })", 2, "extrapolate takes no arguments", "without brackets"},
      {"\nlocal e = curl(a, b, Z)", 2, "value takes 2 arguments in curl", "x_part, y_part"},
      {"\nlocal e = value()", 2, "argument 1 of value must be an expression, but is nil", "pass a field"},
      {"\nlocal e = vanleer(w, q, dt, 'monotone_harmonik')", 2, "must name a constraint", "'monotone_harmonic'?"},
      {"\nlocal e = piecewise(q, { top = s })", 2, "needs a list of expressions at the top", "top = { first"},
      {"\nlocal e = piecewise(q, { top = { nil, s } })", 2, "piece 1 at the top is nil", "false"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(mistakes_in_lua) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = intrep(q)", 2, "unknown name 'intrep'", "did you mean 'interp'?"},
      {"\nlocal density = q\nlocal e = densty * 2", 3, "unknown name 'densty'", "did you mean 'density'?"},
      {"\nflux = q", 2, "assignment to the unknown global 'flux'", "local flux"},
      {"\nlocal e = (q + \nkernel 'k' { out = e }", 3, "bad syntax: ')' expected (to close '(' at line 2)",
       "missing bracket"},
      {"\r\n\r\nlocal e = = 1", 3, "bad syntax: unexpected symbol", "missing"},
      {"\nkernel 'k' { out = q\nother = q }", 3, "'}' expected", "comma"},
      {"\nlocal e = math.sqrt(q)", 2, "bad argument #1 to 'sqrt'", "not math.sqrt"},
      {"\nlocal t = {}\nlocal e = q * t.missing", 3, "operand 2 of '*' must be an expression or a number, but is nil",
       "spelling"},
      {"\nlocal e = exp(q, 2)", 2, "exp takes 1 argument, but was given 2", "functions"},
      {"\nlocal m = require 'absent'", 2, "the module 'absent' was not found", "-I"},
      {"\nos.execute('true')", 2, "unknown name 'os'", "cannot reach files"},
      {"\nfor _ in pairs({ [math.sin] = 1, [math.cos] = 2 }) do end", 2, "no repeatable order", "ipairs"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(pasted_characters) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = \u2212q", 2, "'\u2212' (U+2212, a typeset minus sign) in column 11", "type -"},
      {"\nlocal e = 1e\u22123", 2, "(U+2212, a typeset minus sign) in column 13", "type -"},
      {"\nlocal e = '\u00e9\u2212' .. a \u2013 b", 2, "(U+2013, a dash) in column 21", "type -"},
      {"\nlocal e = center \u201cq\u201d", 2, "(U+201C, a curly quote)", "straight"},
      {"\nlocal t = { q\u00a0= 1 }", 2, "(U+00A0, a special space) in column 14", "plain space"},
      {"\r\nlocal e = q\u200b", 2, "(U+200B, an invisible mark) in column 12", "delete"},
      {"\nlocal e = q\u00b2", 2, "a superscript", "^ 2"},
      {"\nlocal \u03b8 = q", 2, "'\u03b8' (U+03B8) in column 7", "theta"},
      {"\nlocal e = \U0001D703", 2, "(U+1D703)", "ASCII"},
      {"\nlocal e = a \x96 b", 2, "the byte 0x96, which is not UTF-8", "UTF-8"},
      {"\n\x1a", 2, "the control character U+001A in column 1", "delete"},
      {"\nlocal e = '\u00e9", 2, "unfinished string", "missing"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(surplus_arguments_draw_a_warning) {
  static const char *const cases[][2] = {
      {"shift(q, 0, 1, 0)", "shift takes 2 arguments, but was given 4"},
      {"y.shift(q, 0, 1)", "shift takes 2 arguments, but was given 3"},
      {"piecewise(q, { bottom = { 0 } }, { top = { 0 } })", "piecewise takes 2"},
      {"clamp(q, 0, 1, 2)", "clamp takes 3"},
      {"broadcast(s, 'ccc', 'ccf')", "broadcast takes 2"},
      {"interior(q, 1)", "interior takes 1 argument,"},
      {"field('u', 'fcc', 'f32')", "the options of field must be a table, so a string is ignored"},
      {"field('u', 'fcc', { dim = {} })", "field has no option 'dim'"},
      {"field('u', 'fcc', {}, 1)", "field takes 3"},
      {"profile('t', 'face', 60)", "profile takes 2"},
      {"q * option('order', 5, 7)", "option takes 2"},
      {"operator('twice', function(x) return 2 * x end)(q, Z)", "twice takes 1"},
      {"q defaults({ precision = 'f32' }, { layout = 'xyz' })", "defaults takes 1"},
      {"q kernel 'm' ({ a = q }, { b = q })", "outputs takes 1"},
      {"shift(q, 0, nil)", NULL},
      {"operator('first', function(...) return (...) end)(q, Z)", NULL},
  };
  for (int n = 0; n < COUNT_OF(cases); n++) {
    context.messages = (struct text){.arena = ARENA};
    compile(format("%s\nlocal e = %s\nkernel 'k' { out = e }", PRELUDE, cases[n][0]), NULL);
    const char *report = text_string(&context.messages);
    assert_int_equal(count_occurrences(report, "test.lua:2: warning: "), cases[n][1] != NULL);
    assert_contains(report, cases[n][1] ? cases[n][1] : "");
  }
}

DEFINE_TEST(tests_that_lua_would_consume) {
  static const struct mistake mistakes[] = {
      {"\nlocal e = q < 0", 2, "cannot compare expressions", "lt(a, b)"},
      {"\nlocal e = 0 >= q", 2, "cannot compare expressions", "ge(a, b)"},
      {"\nlocal e = where(q == 0, a, b)", 2, "== and ~= cannot compare", "eq(q, 0)"},
      {"\nif 0 ~= q then end", 2, "== and ~= cannot compare", "ne(a, b)"},
      {"\nlocal e = where(q == a, a, b)", 2, "must be a test, but is a boolean", "eq(a, b)"},
      {"\nif sign(q) == sign(a) then end", 2, "== and ~= cannot compare", "eq(a, b)"},
      {"\nassert(gt(q, 0))", 2, "Lua's own if", "where"},
      {"\nif gt(q, 0) then end", 2, "Lua's own if", "where(test, a, b)"},
      {"\nlocal wet = gt(q, 0)\nlocal e = where(wet, a, b)\nif wet then end", 4, "Lua's own if", "where"},
      {"\nlocal e = gt(q, 0) and a or b", 2, "Lua's own if", "where"},
      {"\nlocal e = where(gt(q, 0) or gt(a, 0), a, b)", 2, "Lua's own if", "&, | and ~"},
      {"\nlocal t = { gt(q, 0) }\nlocal e = not t[1]", 3, "Lua's own if", "~"},
      {"\nwhile lt(q, 0) do end", 2, "Lua's own if", "where"},
      {"\nrepeat until lt(q, 0)", 2, "Lua's own if", "where"},
      {"\nlocal e = gt(q, 0) * a", 2, "must be a number, but is a test", "where(test, value, 0)"},
      {"\nlocal e = sign(0.25, q)", 2, "sign takes 1 argument", "copysign(a, b)"},
      {"\nlocal e = center('m', { type = 'i32' })", 2, "takes only a name", "field(name, \"ccc\", options)"},
      {"\nlocal e = diff(q) / center 'e3w'", 2, "mixes", "the location that a field is declared with"},
      {"\nlocal e = where(q, a, b)", 2, "must be a test, but is an expression", "gt(q, 0)"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(kernels) {
  static const struct mistake mistakes[] = {
      {"", 1, "declares no kernel", "kernel \"name\""},
      {"\nkernel 'k'", 2, "never given outputs", "out = expression"},
      {"\nkernel 'k' {}", 2, "has no outputs", "dq = expression"},
      {"\nkernel 'k' { q }", 2, "needs a name", "dq = expression"},
      {"\nkernel 'k' { out = 0 }", 2, "plain number", "broadcast"},
      {"\nkernel 'k' { out = gt(q, 0) }", 2, "is a test", "where"},
      {"\nkernel 'k' { out = curl(a, b) }", 2, "is a table", ".x"},
      {"\nkernel 'k' { out = 2 * interior(q) }", 2, "can only be an output", "last"},
      {"\nkernel 'a b' { out = q }", 2, "cannot be the name of a kernel", "letters"},
      {"\nkernel 'k' { out = q }\nkernel 'k' { out = q }", 3, "already a kernel 'k', on line 2", "another name"},
      {"\nkernel 'k' { out = q }\nkernel 'k_args' { out = q }", 3, "would both declare k_args", "rename"},
      {"\nkernel 'k' { out = center 'int32_t' * field('n', 'ccc', { type = 'i32' }) }", 2,
       "name of the type in which 'n'", "another name"},
      {"\nkernel('k', { precison = 'f32' }) { out = q }", 2, "no option 'precison'", "'precision'?"},
      {"\ndefaults { precision = 32 }", 2, "precision cannot be '32'", "f64, f32"},
      {"\ndefaults { budget = 64 }", 2, "a budget must be a table", "registers = 64"},
      {"\ndefaults { budget = { register = 64 } }", 2, "no option 'budget.register'", "budget.registers"},
      {"\ndefaults { budget = { bytes = -1 } }", 2, "budget.bytes cannot be '-1'", "a number"},
      {"\nlocal e = sin(q)\nkernel('k', { reproducible = true }) { out = e }", 2, "sin does not give the same bits",
       "pass it in as a field"},
      {"\ndefaults { schedule = 'tile:100x4' }", 2, "no valid shape", "128x4"},
      {"\nkernel 'k' { q = interp(q, E) }", 2, "\"ccc\" as an input, but at \"ccf\" as an output", "another name"},
      {"\nlocal e = q * p\nkernel 'k' { p = 2 * p, out = e }", 2, "'p' is updated in place", "another name"},
      {"\nkernel 'k' { dt = 2 * dt }", 2, "passed by value", "another name"},
      {"\nlocal e = scalar 'dx'", 2, "grid's geometry", "without declaring"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(limits) {
  static const struct mistake mistakes[] = {
      {"local function spin() return coroutine.resume(coroutine.create(function()\n"
       "while true do pcall(function() while true do end end) end end)) end while true do pcall(coroutine.wrap(spin)) "
       "end",
       2, "limit of 5 seconds", "never ends"},
      {"\n\nlocal found = ('a'):rep(99):find(('a*'):rep(30) .. 'b')", 3, "limit of 5 seconds", "backtracks"},
      {"\nlocal function again() return 1 + again() end again()", 2, "stack overflow", "calls itself"},
      {"\nlocal e = q\nfor n = 1, 1001 do e = shift(e, 1) end\nkernel 'k' { out = interior(e) }", 3,
       "limit of 1000 points", "split"},
      {"\nlocal e = 0 for n = 1, 1000 do e = e + center('q' .. n) end kernel 'k' { out = e }", 2, "limit of 1000",
       "split"},
  };
  check(mistakes, COUNT_OF(mistakes));
}

DEFINE_TEST(a_condition_on_a_periodic_column_draws_one_warning) {
  compile(format("%s\nlocal e = grad(q, G)\nkernel 'k' { out = e, other = piecewise(q, { top = { 0 } }) } kernel 'm' { "
                 "out = e }",
                 PRELUDE),
          "z=periodic");
  assert_contains(text_string(&context.messages), "test.lua:2: warning: the boundary condition of grad is ignored");
  assert_int_equal(count_occurrences(text_string(&context.messages), "warning:"), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(staggering),
      TEST(slips),
      TEST(scans_and_loops),
      TEST(wall_values_of_tests),
      TEST(several_operators_leave_a_wall_undefined),
      TEST(whole_columns),
      TEST(banded_systems),
      TEST(derivatives),
      TEST(a_derivative_that_is_zero_or_slow_draws_a_warning),
      TEST(jacobians),
      TEST(implicit_steps),
      TEST(what_a_jacobian_leaves_out_draws_a_warning),
      TEST(dimensions),
      TEST(tables_and_remapping),
      TEST(options_of_operators),
      TEST(missing_conditions),
      TEST(wrong_conditions),
      TEST(mistakes_in_lua),
      TEST(pasted_characters),
      TEST(surplus_arguments_draw_a_warning),
      TEST(tests_that_lua_would_consume),
      TEST(kernels),
      TEST(limits),
      TEST(a_condition_on_a_periodic_column_draws_one_warning),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
