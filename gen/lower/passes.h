// The passes of the lowering, in the order in which they run.
#ifndef TENDRIL_PASSES_H
#define TENDRIL_PASSES_H

#include "kernel/kernel.h"

enum { MAX_VALUES = 2000000 };

// The passes up to find_resources need a plan's mappings and storage, but not its shape.

// values.c: the value of each output, by way of read(node, offset). Fails only beyond MAX_VALUES.
bool lower_values(struct arena *arena, const struct compiled *kernel, struct values *values);

// regions.c: where each value is read, and from that the depth of each pass and the overlap of blocks.
void find_regions(struct arena *arena, const struct plan *plan, struct values values, struct program *program);

// The offsets at which a thread computes a value, and the offsets at which it holds the value.
struct box computed_box(const struct plan *plan, const struct value *value);
struct box stored_box(const struct plan *plan, const struct value *value);
bool has_window(const struct plan *plan, const struct value *value);

// steps.c: orders the values, and cuts them into steps. No group of steps has more than `most_buffers` buffers.
void schedule_steps(struct arena *arena, const struct compiled *kernel, struct values values, int most_buffers,
                    struct program *program);

// resources.c: finds the barriers, the storage of each buffer, and the program's demands.
void find_resources(struct arena *scratch, const struct compiled *kernel, struct program *program, int most_buffers);

// planes.c: for a CPU's lines, assigns the values to loops in place of find_loops, and gives them planes of scratch.
void find_planes(struct arena *arena, const struct compiled *kernel, struct program *program);
int planes_of(const struct plan *plan, const struct value *value);

// Whether a load or a store has every axis that the kernel has; and whether it goes through a column of scratch.
bool is_full_size(const struct compiled *kernel, const struct value *value);
bool is_transposed(const struct compiled *kernel, const struct value *value);

// Whether a read of a buffer may go past the buffer's ends, into its margins. Otherwise the level is clamped or
// wrapped.
bool is_read_by_margin(const struct compiled *kernel, const struct value *get);

// A store must follow the loads of its own field. It must also follow the loads of any field at the same location that
// is read only at its own point, because the caller may pass one array for both.
struct hazards {
  struct map by_field, by_location; // the last load of each field, and at each location
};
struct hazards find_hazards(struct arena *arena, struct values values);
int first_safe_step(const struct hazards *hazards, const struct value *store);

// lower.c: runs the rest, once the plan has its shape, and checks what they make. Gives NULL, or else the fault.
// The launcher may work out so many values for the kernel.
const char *lower_launch(struct arena *arena, struct compiled *kernel, int most_launcher_values);

// loops.c: assigns the values of each step to loops, and finds the values that must be arrays.
void find_loops(struct arena *arena, const struct plan *plan, struct program *program);

// The axes along which a thread has several points, as bits; and whether a thread computes the value at just one point.
unsigned unrolled_axes(const struct plan *plan);
bool is_single(const struct plan *plan, const struct value *value);

// branches.c: moves costly values that only one arm of a choice needs into a branch.
void find_branches(struct arena *arena, const struct plan *plan, struct program *program);
struct value *arm_of(const struct value *choice, bool holds); // where the test of its branch does

// functions.c: turns the formulas that the script calls several times into functions, and their uses into calls.
void find_functions(struct arena *arena, const struct compiled *kernel, struct program *program);

// nest/expressions.c: FORM_OPERATION, or the form that the kernel's target has instead for this operation.
enum form form_of_operation(const struct compiled *kernel, const struct value *value);

// constants.c: gives a formula to each constant that can be printed as one. Returns the named constants that only those
// formulas use. They must join the lists of values, in which named constants then come first, in the order of their
// names.
struct values spell_constants(struct arena *arena, struct arithmetic arithmetic, struct values values, int *id_count);
void put_constants_first(struct arena *arena, struct values added, struct values *values);

// inlining.c: decides which values get a statement.
void choose_statements(const struct compiled *kernel, struct values values);

// phrasing.c: changes how some operands of those statements are written.
void rephrase(struct arena *arena, struct values values, struct arithmetic arithmetic);

// twins.c: adds a species or an axis to the labels of the values that differ in that.
void tell_twins_apart(struct arena *arena, struct values values);

// descriptions.c: a short formula in words, such as g_times_dt; or NULL.
const char *describe_formula(struct arena *arena, const struct value *value);

// signatures.c: the words that two names both start with, or NULL.
const char *first_words(struct arena *arena, const char *a, const char *b);

// naming.c: names the values that have a statement.
void name_values(struct arena *arena, const struct plan *plan, struct values values);

// The name of a value that is so far from the one with this name.
const char *at_offset(struct arena *arena, const struct plan *plan, const char *name, struct offset offset);

// dump.c
const char *dump_values(struct arena *arena, const struct program *program);
const char *values_fault(struct arena *arena, const struct program *program); // NULL if they are sound

#endif
