// What explain says of a kernel, and what diff compares.
#ifndef TENDRIL_FACTS_H
#define TENDRIL_FACTS_H

#include "check/problem.h"
#include "run/usage.h"

struct fact {
  const char *key, *heading; // in JSON, and for people
  const char *value;
  bool is_number;
};

struct facts {
  struct fact *items;
  int count, capacity;
};

void add_text_fact(struct arena *arena, struct facts *facts, const char *key, const char *heading, const char *value);
void add_number_fact(struct arena *arena, struct facts *facts, const char *key, const char *heading, int value);

// One for each argument. Its key is its name.
struct facts list_argument_facts(struct arena *arena, const struct compiled *kernel);

// What else a host must know; and then what the kernel costs, and why.
struct facts list_interface_facts(struct arena *arena, const struct compiled *kernel);
struct facts list_cost_facts(struct arena *arena, const struct compiled *kernel, struct usage usage);

// The pin that gives each launch its plan.
struct strings list_pins(struct arena *arena, const struct compiled *kernel);

// The plan of each launch, as a file of plans has it.
struct strings list_launches(struct arena *arena, const struct compiled *kernel);

// estimate.c: how many milliseconds it should take at the problem's cells and sizes. One of those may be TD_ANY_SIZE.
double estimate_for(const struct compiled *kernel, const struct problem *problem);
struct facts list_estimate_facts(struct arena *arena, const struct compiled *kernel, const struct problem *problem);

struct loser {
  const char *plan;
  int launch;   // that it was for, from 1; or 0 for the whole kernel
  double ratio; // of its estimate to the winner's
};

struct losers {
  struct loser *items;
  int count, capacity;
};

struct losers list_losers(struct arena *arena, const struct compiled *kernel);

// A number, or a string in quotes.
const char *json_value(struct arena *arena, struct fact fact);

#endif
