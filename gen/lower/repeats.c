// Finds work that a GPU kernel repeats over fields or indices: runs of statements that follow one another and have the
// same shape. Unlike a function of functions.c, a run may load, store and wait at barriers. Nothing changes its order.
#include "lower/repeats.h"

#include <stdlib.h>

enum { LONGEST_RUN = 256, LEAST_RUNS = 3, LEAST_STATEMENTS = 24 };

// Shapes

static void add_number(struct text *key, intptr_t number) { text_add_bytes(key, (const char *)&number, sizeof number); }

static void describe_expression(struct text *out, const struct expression *expression, bool has_numbers) {
  add_number(out, expression ? expression->count : -1);
  if (!expression)
    return;
  const char *word = expression->form == FORM_WORD ? expression->word : "";
  const int numbers[] = {expression->form, expression->op, has_numbers ? expression->number : 0,
                         expression->form == FORM_CONSTANT && expression->value->is_test};
  text_add_bytes(out, (const char *)numbers, sizeof numbers);
  add_number(out, (intptr_t)expression->definition);
  text_add_bytes(out, word, strlen(word) + 1);
  for (int n = 0; n < expression->count; n++)
    describe_expression(out, expression->operands[n], has_numbers);
}

// A number that is the same for statements that differ only in their variables, fields, constants and comments.
static int shape_of(struct folder *folder, const struct statement *statement) {
  struct text text = {.arena = folder->scratch};
  add_number(&text, statement->kind);
  add_number(&text, statement->body.count);
  describe_expression(&text, statement->type, true);
  describe_expression(&text, statement->to, true);
  describe_expression(&text, statement->from, !takes_buffer(statement));
  for (int n = 0; n < statement->body.count; n++)
    add_number(&text, shape_of(folder, &statement->body.items[n]));
  for (int n = 0; n < statement->otherwise.count; n++)
    add_number(&text, shape_of(folder, &statement->otherwise.items[n]));
  int **shape = (int **)map_at(&folder->shapes, text.bytes, text.length);
  *shape = *shape ? *shape : arena_copy(folder->scratch, &(int){(int)folder->shapes.count}, sizeof(int));
  return **shape;
}

// Lives

static bool is_among(const struct statement *statement, struct statements list) {
  return (uintptr_t)statement >= (uintptr_t)list.items && (uintptr_t)statement < (uintptr_t)(list.items + list.count);
}

static void note_names(struct folder *folder, const struct expression *expression, struct statements list,
                       const struct statement *user) {
  struct life *life = expression && expression->variable ? life_of(folder, expression->variable) : NULL;
  if (life && is_among(life->declaration, list))
    life->last_use = user;
  for (int n = 0; expression && n < expression->count; n++)
    note_names(folder, expression->operands[n], list, user);
}

static void note_statement(struct folder *folder, const struct statement *statement, struct statements list,
                           const struct statement *user) {
  note_names(folder, statement->to, list, user);
  note_names(folder, statement->from, list, user);
  for (int n = 0; n < statement->body.count; n++)
    note_statement(folder, &statement->body.items[n], list, user);
  for (int n = 0; n < statement->otherwise.count; n++)
    note_statement(folder, &statement->otherwise.items[n], list, user);
}

// Returns, for the place before each statement, how many of the list's variables are in use across it.
static int *find_lives(struct folder *folder, struct statements list) {
  int *crossing = NEW(folder->scratch, int, list.count + 1);
  for (const struct statement *statement = list.items; statement < list.items + list.count; statement++) {
    if (statement->kind == STATEMENT_LET)
      life_of(folder, declared_by(statement->to))->declaration = statement;
    note_statement(folder, statement, list, statement);
  }
  for (int n = 0; n < list.count; n++) {
    if (list.items[n].kind == STATEMENT_LET) {
      crossing[n + 1]++;
      crossing[life_of(folder, declared_by(list.items[n].to))->last_use - list.items + 1]--;
    }
    crossing[n + 1] += crossing[n];
  }
  return crossing;
}

// Runs

// Statements from `start` to `end`, of which each has the shape of the one `length` before it.
struct stretch {
  int start, end, length;
};

struct stretches {
  struct stretch *items;
  int count, capacity;
};

static int compare_stretches(const void *a, const void *b) {
  const struct stretch *first = a, *second = b;
  const int gain = (second->end - second->start - second->length) - (first->end - first->start - first->length);
  return gain ? gain : first->start != second->start ? first->start - second->start : first->length - second->length;
}

// The stretches that could save the most statements come first. A stretch is left out if it only repeats a shorter run.
static struct stretches find_stretches(struct folder *folder, struct statements list) {
  struct stretches stretches = {0};
  int *shapes = NEW(folder->scratch, int, list.count), *covered_to = NEW(folder->scratch, int, list.count);
  for (int n = 0; n < list.count; n++)
    shapes[n] = shape_of(folder, &list.items[n]);
  for (int length = 1; length <= min_int(LONGEST_RUN, list.count / LEAST_RUNS); length++) {
    for (int start = 0, end = length; end <= list.count; end++) {
      if (end < list.count && shapes[end] == shapes[end - length])
        continue;
      if (end - start >= LEAST_RUNS * length && covered_to[start] < end) {
        covered_to[start] = end;
        PUSH(folder->scratch, &stretches, (struct stretch){start, end, length});
      }
      start = end - length + 1;
    }
  }
  if (stretches.count)
    qsort(stretches.items, (size_t)stretches.count, sizeof *stretches.items, compare_stretches);
  return stretches;
}

// Cuts a stretch into runs. They start where the fewest variables pass from one run to the next, and if possible at a
// comment. Each statement that no run covers counts against a start.
static struct repeat choose_start(struct statements list, const int *crossing, struct stretch stretch) {
  struct repeat best = {0};
  for (int start = stretch.start, least = 0; start < stretch.start + stretch.length; start++) {
    const int count = (stretch.end - start) / stretch.length;
    int cost = stretch.end - stretch.start - count * stretch.length + (list.items[start].kind != STATEMENT_NOTE);
    for (int n = 0; n < count; n++)
      cost += crossing[start + n * stretch.length] * (stretch.end - stretch.start) / (count * stretch.length);
    if (count >= LEAST_RUNS && (!best.first || cost < least))
      best = (struct repeat){list.items + start, stretch.length, count}, least = cost;
  }
  return best;
}

// The lambda and the calls that replace some runs.
struct folded {
  struct statements statements;
  int count; // how many statements they replace
};

// Tries all the runs, and then without the first, the last or both. Those two may differ from the others in which
// variables they take from outside.
static void try_repeat(struct folder *folder, struct repeat repeat, struct statements list, struct folded *folded,
                       bool *is_taken) {
  for (int trim = 0; trim < 4; trim++) {
    const struct repeat trimmed = {repeat.first + (ptrdiff_t)(trim & 1) * repeat.length, repeat.length,
                                   repeat.count - (trim + 1) / 2};
    const int start = (int)(trimmed.first - list.items), count = trimmed.count * trimmed.length;
    if (trimmed.count < LEAST_RUNS || memchr(is_taken + start, true, (size_t)count) ||
        count_statements(statements_from(trimmed.first, count)) < LEAST_STATEMENTS ||
        !add_lambda(folder, trimmed, &folded[start].statements))
      continue;
    folded[start].count = count;
    memset(is_taken + start, true, (size_t)count);
    return;
  }
}

static void fold_list(struct folder *folder, struct statements *list) {
  if (count_statements(*list) < LEAST_STATEMENTS)
    return;
  const int *crossing = find_lives(folder, *list);
  const struct stretches stretches = find_stretches(folder, *list);
  struct folded *folded = NEW(folder->scratch, struct folded, list->count);
  bool *is_taken = NEW(folder->scratch, bool, list->count);
  for (int n = 0; n < stretches.count; n++)
    try_repeat(folder, choose_start(*list, crossing, stretches.items[n]), *list, folded, is_taken);
  struct statements shorter = {0};
  for (int n = 0; n < list->count; n += max_int(folded[n].count, 1)) {
    for (int f = 0; f < folded[n].statements.count; f++)
      PUSH(folder->arena, &shorter, folded[n].statements.items[f]);
    if (folded[n].count)
      continue;
    struct statement statement = list->items[n];
    fold_list(folder, &statement.body);
    fold_list(folder, &statement.otherwise);
    PUSH(folder->arena, &shorter, statement);
  }
  *list = shorter;
}

bool fold_repeats(struct arena *arena, struct statements *statements) {
  struct arena scratch = {0};
  struct folder folder = {arena, &scratch, .shapes.arena = &scratch, .lives.arena = &scratch};
  fold_list(&folder, statements);
  arena_release(&scratch);
  return folder.takes_fields;
}
