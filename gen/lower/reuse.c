// Lets variables share a name where their lives do not overlap. So a local that the script assigns twice is assigned
// twice here too, and the locals of two loops need no suffixes. Each variable has a name of its own to fall back on,
// and the wishes of its value say which others it would rather have. A compiler sees the same values either way.
#include "lower/statements.h"

// A list of statements. Statements are numbered in the order in which they are printed.
struct extent {
  int end;                   // the number of its last statement
  const struct extent *loop; // the innermost body of a loop that is this list or contains it
  int depth;                 // how many loops it lies in
};

// A place where a statement names a variable.
struct mention {
  struct expression *expression;
  int at;
  const struct extent *list;
  const struct statement *assignment; // the statement, if it sets the variable; otherwise NULL
};

// A variable, from one declaration to its last use.
struct life {
  struct symbol variable;
  const struct symbol *original;
  struct statement *declaration; // NULL if a loop's heading declares it
  const struct extent *list;
  int start;
  const struct extent *last_loop; // the outermost loop around its last mention but not its declaration, or NULL
  LIST(struct mention) mentions;
  bool is_merged; // it uses a variable that is already declared
};

struct lives {
  struct life **items;
  int count, capacity;
};

struct sharer {
  struct arena *arena, *scratch;
  struct lives lives;
  struct map in_scope;               // by the address of a symbol: its life
  LIST(const struct extent *) loops; // the loops around the present statement
  int at;                            // the number of the latest statement
  struct map owners, holders;        // by name: the lives that had that name at first, and those that have it now
};

// Finding the lives, in a copy of the statements

// An outer life of the same symbol, which a declaration hides until the end of its list.
struct hidden {
  void **place, *life;
};

struct open_list {
  struct extent *extent;
  LIST(struct hidden) hidden;
};

static struct lives *lives_at(struct map *map, const char *name) {
  struct lives **lives = (struct lives **)map_at_name(map, name);
  return *lives = *lives ? *lives : NEW(map->arena, struct lives, 1);
}

static void **place_of(struct sharer *sharer, const struct symbol *variable) {
  return map_at_pointer(&sharer->in_scope, variable);
}

static void declare(struct sharer *sharer, struct open_list *list, struct symbol *variable, struct statement *let) {
  struct life *life = NEW(sharer->arena, struct life, 1);
  *life = (struct life){*variable, variable, let, list->extent, .start = sharer->at};
  life->variable.mark = 0;
  PUSH(sharer->scratch, &sharer->lives, life);
  struct lives *owners = lives_at(&sharer->owners, variable->name);
  PUSH(sharer->scratch, owners, life);
  void **place = place_of(sharer, variable);
  PUSH(sharer->scratch, &list->hidden, (struct hidden){place, *place});
  *place = life;
}

static const struct expression *copy_expression(struct sharer *sharer, struct open_list *list,
                                                const struct expression *expression, const struct statement *setter) {
  if (!expression || (!expression->count && !expression->variable))
    return expression;
  struct expression *copy = arena_copy(sharer->arena, expression, sizeof *copy);
  if (copy->form == FORM_BINDING || copy->form == FORM_PARAMETER)
    declare(sharer, list, copy->variable, NULL);
  struct life *life = copy->variable ? *place_of(sharer, copy->variable) : NULL;
  if (life) {
    copy->variable = &life->variable;
    life->last_loop = sharer->loops.count > life->list->depth ? sharer->loops.items[life->list->depth] : NULL;
    PUSH(sharer->scratch, &life->mentions, (struct mention){copy, sharer->at, list->extent, setter});
  }
  copy->operands = NEW(sharer->arena, const struct expression *, copy->count);
  for (int n = 0; n < copy->count; n++)
    copy->operands[n] = copy_expression(sharer, list, expression->operands[n], NULL);
  return copy;
}

// `loop` is the statement whose body they are, or NULL.
static void copy_list(struct sharer *sharer, struct statements *statements, struct statement *loop) {
  struct open_list list = {.extent = NEW(sharer->scratch, struct extent, 1)};
  if (loop)
    PUSH(sharer->scratch, &sharer->loops, list.extent);
  list.extent->depth = sharer->loops.count;
  list.extent->loop = sharer->loops.count ? sharer->loops.items[sharer->loops.count - 1] : NULL;
  if (loop) {
    loop->from = copy_expression(sharer, &list, loop->from, NULL);
    loop->to = copy_expression(sharer, &list, loop->to, NULL);
  }
  statements->items =
      arena_copy(sharer->arena, statements->items, (size_t)statements->count * sizeof(struct statement));
  statements->capacity = statements->count;
  for (int n = 0; n < statements->count; n++) {
    struct statement *statement = &statements->items[n];
    sharer->at++;
    if (statement->kind == STATEMENT_LOOP) {
      copy_list(sharer, &statement->body, statement);
      continue;
    }
    statement->from = copy_expression(sharer, &list, statement->from, NULL);
    if (statement->kind == STATEMENT_LET)
      declare(sharer, &list, declared_by(statement->to), statement);
    statement->to = copy_expression(sharer, &list, statement->to, statement);
    if (statement->kind == STATEMENT_IF) {
      copy_list(sharer, &statement->body, NULL);
      copy_list(sharer, &statement->otherwise, NULL);
    }
  }
  list.extent->end = sharer->at;
  sharer->loops.count -= loop != NULL;
  for (int n = list.hidden.count - 1; n >= 0; n--)
    *list.hidden.items[n].place = list.hidden.items[n].life;
}

// Sharing the names

// A loop that uses a variable from outside may use it again in its next turn.
static int end_of(const struct life *life) {
  return life->last_loop ? life->last_loop->end : life->mentions.items[life->mentions.count - 1].at;
}

// The type of a variable that can be assigned whole; otherwise FORM_NOTHING.
static enum form plain_type(const struct life *life) {
  const enum form type = life->declaration && life->declaration->to->variable ? life->declaration->type->form : 0;
  return type == FORM_REAL || type == FORM_TEST || type == FORM_VECTOR || type == FORM_MASK ? type : FORM_NOTHING;
}

// The index of the first mention after a statement.
static int mention_after(const struct life *life, int at) {
  int low = 0, high = life->mentions.count;
  while (low < high) {
    const int middle = (low + high) / 2;
    life->mentions.items[middle].at > at ? (high = middle) : (low = middle + 1);
  }
  return low;
}

static bool is_set_between(const struct life *life, int after, int last) {
  for (int n = mention_after(life, after); n < life->mentions.count && life->mentions.items[n].at <= last; n++)
    if (life->mentions.items[n].assignment)
      return true;
  return false;
}

// Whether the second variable can borrow the first while that is idle. Nothing may read the first until it is assigned
// again, and by then the second must be finished with, or be the value that is assigned.
static bool fits_in_gap(const struct life *first, const struct life *second) {
  const int next = mention_after(first, second->start), end = end_of(second);
  const struct mention *mention = next < first->mentions.count ? &first->mentions.items[next] : NULL;
  if (!mention || !mention->assignment || mention->list != second->list)
    return false;
  return mention->at >= end || (mention->assignment->from->variable == &second->variable &&
                                !is_set_between(first, mention->at, end) && !is_set_between(second, mention->at, end));
}

// Whether two variables can have one name; the first is declared earlier. A loop's local does not take over a variable
// from outside the loop, since the turns may run together.
static bool can_share(const struct life *first, const struct life *second) {
  if (first->list->end < second->start)
    return true;
  return plain_type(first) != FORM_NOTHING && plain_type(first) == plain_type(second) &&
         ((end_of(first) <= second->start && first->list->loop == second->list->loop) || fits_in_gap(first, second));
}

// The lives that have the name. This first drops those that ended before `life` starts.
static struct lives *holders_for(struct sharer *sharer, const struct life *life, const char *name) {
  struct lives *holders = lives_at(&sharer->holders, name);
  int kept = 0;
  for (int n = 0; n < holders->count; n++)
    if ((holders->items[n]->is_merged ? end_of(holders->items[n]) : holders->items[n]->list->end) >= life->start)
      holders->items[kept++] = holders->items[n];
  holders->count = kept;
  return holders;
}

static bool is_free(struct sharer *sharer, const struct life *life, const char *name) {
  const struct lives *holders = holders_for(sharer, life, name), *owners = lives_at(&sharer->owners, name);
  bool suits = owners->count > 0; // a name that no statement declares may belong to a parameter
  for (int n = 0; n < holders->count; n++)
    suits = suits && can_share(holders->items[n], life);
  for (int n = 0; n < owners->count; n++)
    suits = suits && (owners->items[n]->start <= life->start || can_share(life, owners->items[n]));
  return suits;
}

static void give_name(struct sharer *sharer, struct life *life, const char *name) {
  struct lives *holders = holders_for(sharer, life, name);
  life->variable.name = name;
  life->is_merged = holders->count && holders->items[0]->original != life->original && plain_type(life) != FORM_NOTHING;
  for (int n = 0; life->is_merged && n < life->mentions.count; n++)
    life->mentions.items[n].expression->variable = &holders->items[0]->variable;
  if (life->is_merged)
    life->declaration->kind = STATEMENT_ASSIGN;
  PUSH(sharer->scratch, holders, life);
}

// Drops x = x, and what is left of a declaration that had no value.
static void drop_idle(struct statements *statements) {
  int kept = 0;
  for (int n = 0; n < statements->count; n++) {
    struct statement *statement = &statements->items[n];
    drop_idle(&statement->body);
    drop_idle(&statement->otherwise);
    if (statement->kind != STATEMENT_ASSIGN || !statement->to->variable ||
        (statement->from && statement->from->variable != statement->to->variable))
      statements->items[kept++] = *statement;
  }
  statements->count = kept;
}

void reuse_names(struct arena *arena, struct values values, struct statements *statements) {
  struct arena scratch = {0};
  struct sharer sharer = {arena, &scratch, .in_scope.arena = &scratch, .owners.arena = &scratch,
                          .holders.arena = &scratch};
  struct map wishers = {.arena = &scratch};
  for (int n = 0; n < values.count; n++)
    if (values.items[n]->wishes.count)
      *map_at_name(&wishers, values.items[n]->name) = values.items[n];
  copy_list(&sharer, statements, NULL);
  for (int n = 0; n < sharer.lives.count; n++) {
    struct life *life = sharer.lives.items[n];
    const struct value *value = plain_type(life) == FORM_NOTHING ? NULL : map_find_name(&wishers, life->variable.name);
    int wish = 0;
    while (value && wish < value->wishes.count && !is_free(&sharer, life, value->wishes.items[wish]))
      wish++;
    give_name(&sharer, life, value && wish < value->wishes.count ? value->wishes.items[wish] : life->variable.name);
  }
  drop_idle(statements);
  arena_release(&scratch);
}
