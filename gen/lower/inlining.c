// Decides which values get a statement. The others are written out wherever they are used. What the script keeps in a
// variable gets one, and so does what is costly and used twice. The compiler finds a cheap repetition by itself.
#include "graph/origins.h"
#include "lower/passes.h"

// The most operations in an expression without a statement: if it is used again, if it has a label, and in any case.
enum {
  LONGEST_REPEATED = 2,
  LONGEST_NAMED = 8,
  LONGEST_EXPRESSION = 24,
};

enum { MOST_ARGUMENTS = 2 }; // a parameter that stands for more values, such as the f of a helper, says nothing of each

struct note {
  int size;               // the operations in its expression
  bool is_costly;         // one of those operations costs more than a sum
  bool frees_name;        // it uses a variable that is free again after it; see is_passing
  int squares;            // how many of its uses are only the second factor of its own square
  bool is_squared_within; // a longer expression has such a square
  bool is_replaced;       // it is `sum` before `sum = sum + term`, and has no other use
};

// Whether it can be written out as part of another's expression.
static bool is_formula(const struct value *value) {
  return value->kind == VALUE_OPERATION || (value->kind == VALUE_CALL && value->results.count == 1);
}

// In a sweep, the result of a scan is a copy of the state's next value. The copy needs no variable if that value can
// take its label.
static void drop_copy(struct value *copy) {
  struct value *next = is_swept_result(copy) ? copy->args[0] : NULL;
  if (!next || copy->is_statement || !is_formula(next) || next->is_trivial ||
      (is_variable(next->label) && is_variable(copy->label) && !equal(next->label.text, copy->label.text)))
    return;
  copy->is_trivial = true;
  if (label_beats(copy->label, next->label)) {
    next->label = copy->label;
    next->label_offset = copy->label_offset;
  }
}

static int *count_of_label(struct map *counts, struct label label) {
  const void *key[] = {label.origin->text, label.origin->function};
  int **count = (int **)map_at(counts, key, sizeof key);
  return *count = *count ? *count : NEW(counts->arena, int, 1);
}

static bool is_parameter(struct label label) { return label.text && label.origin && label.rank == PARAMETER_RANK; }

// Drops the label of a parameter that stands for many values. Also drops that of an entry such as out.rain, if it is
// stored in the output rain, whose own name is better.
static void drop_poor_labels(struct arena *scratch, struct values values) {
  struct map counts = {.arena = scratch};
  for (int n = 0; n < values.count; n++)
    if (is_parameter(values.items[n]->label))
      ++*count_of_label(&counts, values.items[n]->label);
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    if (is_parameter(value->label) && *count_of_label(&counts, value->label) > MOST_ARGUMENTS)
      value->label = (struct label){0};
    struct label *stored = value->kind == VALUE_STORE ? &stored_by(value)->label : NULL;
    if (stored && stored->origin && stored->origin->is_key && stored->rank > LOAD_RANK &&
        ends_with(stored->text, value->field))
      *stored = (struct label){0};
  }
}

// A CPU's lines compute what is the same for a whole line before their loop, and so have given each such operation a
// statement. A step within such a formula needs none, unless a compiler might then fuse it or skip it.
static void join_scalar_steps(struct value *user) {
  const bool is_sum = user->op == OP_ADD || user->op == OP_SUB || user->op == OP_NEG;
  if (user->kind != VALUE_OPERATION || user->is_vector || user->is_test || user->op == OP_WHERE)
    return;
  for (int a = 0; a < user->arg_count; a++) {
    struct value *step = user->args[a];
    if (step->kind == VALUE_OPERATION && step->uses == 1 && step->loop == user->loop && !is_uniform(step) &&
        !step->is_array && !step->branch && !step->is_exported && !(is_sum && step->op == OP_MUL))
      step->is_statement = false;
  }
}

static void mark_statement(struct value *value) { value->is_statement |= !value->is_trivial; }

static void mark_operands(struct value *value, struct note *notes, bool has_squares) {
  const bool has_effect = value->kind == VALUE_PUT || value->kind == VALUE_STORE || value->kind == VALUE_EXCHANGE;
  const int marked = value->kind == VALUE_BLOCK || value->kind == VALUE_CARRY ? value->arg_count : has_effect;
  for (int a = 0; a < marked; a++)
    mark_statement(value->args[a]);
  if (is_square(value) && has_squares) {
    notes[value->args[0]->id].squares++;
    notes[value->args[0]->id].is_squared_within |= !value->is_statement;
  }
  for (int a = 0; is_formula(value) && value->label.text && a < value->arg_count; a++) {
    const struct value *arg = value->args[a];
    notes[arg->id].is_replaced |= arg->uses == 1 && arg->label.text && equal(arg->label.text, value->label.text);
  }
}

// A choice that has a branch and no name, or a local of a counted loop that has one use. A sum of such values takes a
// statement for each term, so that one variable can serve them all.
static bool is_passing(const struct value *value) {
  const struct counter *counter = is_variable(value->label) ? value->label.counters : NULL;
  return value->label.text ? counter && counter->is_loop && value->uses == 1 : value->branch != NULL;
}

// Whether the label alone earns a statement. It does not for an entry of a table that only negates another value.
static bool insists(struct label label, struct note note) {
  const bool is_sign = note.size == 0 && label.origin && label.origin->is_key;
  return is_firm(label) && !is_sign && (!note.is_replaced || note.frees_name);
}

static bool needs_statement(const struct value *value, struct note note) {
  const bool is_named = value->label.text && value->label.rank < LAST_RANK;
  if (!is_formula(value) || value->role || insists(value->label, note))
    return true;
  // A division in the middle of an expression would part calls of exp, say, which could share their constants.
  if (value->uses - note.squares > 1 || (note.is_squared_within && op_cost(value->op) >= op_cost(OP_DIV)))
    return note.is_costly || note.size > (is_named ? 1 : LONGEST_REPEATED);
  return note.size > (is_named ? LONGEST_NAMED : LONGEST_EXPRESSION);
}

void choose_statements(const struct compiled *kernel, struct values values) {
  struct arena scratch = {0};
  struct note *notes = NEW(&scratch, struct note, count_ids(values));
  for (int n = 0; n < values.count && has_lines(&kernel->plan); n++)
    join_scalar_steps(values.items[n]);
  for (int n = 0; n < values.count; n++) {
    drop_copy(values.items[n]);
    mark_operands(values.items[n], notes, !kernel->options.arithmetic.reproducible);
  }
  drop_poor_labels(&scratch, values);
  for (int n = 0; n < values.count; n++) {
    struct value *value = values.items[n];
    struct note *note = &notes[value->id];
    if (value->is_trivial)
      continue;
    note->size = value->kind == VALUE_CALL ? value->arg_count : value->op != OP_NOT && value->op != OP_NEG;
    note->is_costly = value->kind == VALUE_CALL || (is_pointwise(value->op) && op_cost(value->op) > op_cost(OP_ADD));
    for (int a = is_square(value); a < value->arg_count; a++) {
      const struct value *arg = value->args[a];
      const struct note own = arg->is_statement ? (struct note){.frees_name = is_passing(arg)} : notes[arg->id];
      note->size += own.size;
      note->is_costly |= own.is_costly;
      note->frees_name |= own.frees_name;
    }
    value->is_statement |= needs_statement(value, *note);
  }
  arena_release(&scratch);
}
