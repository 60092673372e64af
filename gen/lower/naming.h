// What the files that name values share. name_values, in naming.c, has the order in which values get their names.
#ifndef TENDRIL_NAMING_H
#define TENDRIL_NAMING_H

#include "lower/passes.h"

// The value that has a name.
struct holder {
  const struct value *value;
  int requests; // for numbered variants of its name
};

// A value that is called after a state, such as next_q.
struct kin {
  struct value *head; // the state, or NULL
  const char *format;
};

struct namer {
  struct arena *arena, *scratch;
  const struct plan *plan;
  struct values values, by_precedence;
  struct map holders; // by name
  struct map stems;   // by a name without its place: the first value that has it at any place
  struct kin *kin;    // by id
};

// A state, or in a sweep the choice that stands for it.
static inline bool is_state(const struct value *value) {
  return value->kind == VALUE_STATE ||
         (value->op == OP_WHERE && value->arg_count == 3 && is_swept_state(value->args[2]));
}

// Some statements have no variable.
static inline bool wants_name(const struct value *value) {
  return value->is_statement && !value->name && !is_alias(value) && value->kind != VALUE_BLOCK &&
         value->kind != VALUE_CARRY && value->kind != VALUE_KEEP && value->kind != VALUE_FILL;
}

// naming.c

struct holder *holder_of(const struct namer *namer, const char *name); // NULL if the name is free
const char *labelled_name(const struct namer *namer, const struct value *value);

// Gives the value that name, with a number if need be.
void claim(struct namer *namer, struct value *value, const char *wish);

// The same for a stem, to which this adds the script's counters if another value has it, and then the value's place.
void claim_counted(struct namer *namer, struct value *value, const char *stem, struct offset place);

// Lets the value wish for whatever the other's variable comes to be called.
void follow(struct namer *namer, struct value *value, const struct value *other);

// counters.c: the script's counters in which a value differs from another, such as _r2. It is empty if there are none.
const char *different_counters(struct arena *arena, const struct value *value, const struct value *other);

// kin.c

void find_kin(struct namer *namer);
void label_states(struct namer *namer); // once their results have names
void name_kin(struct namer *namer);     // once the states have names

// unlabelled.c

// By id: the nearest named value, or the store, that uses each; of several, the first that the script made.
const struct value **find_users(struct arena *arena, struct values values);
const char *name_of_user(const struct value *user); // which may be NULL
void name_the_rest(struct namer *namer);

#endif
