// The functions of the planner, grouped by the file that defines them.
#ifndef TENDRIL_PLANNER_H
#define TENDRIL_PLANNER_H

#include "kernel/kernel.h"
#include "plan/divisions.h"

// launches.c: plans and lowers a kernel whose interface is known, as one launch or several.
bool plan_launches(struct context *context, struct compiled *kernel);

// Gives a part of the kernel's graph its interface and its plan.
bool plan_part(struct context *context, const struct compiled *whole, struct graph graph, struct compiled *part);

// Calls plan_part for each graph, and adds the results to the kernel's parts.
bool add_parts(struct context *context, struct compiled *kernel, struct graphs graphs);

// marks.c: the parts that materialize calls for, in order. Without a mark, the one part is the whole graph.
struct graphs split_at_marks(struct splitter *splitter, const struct graph *graph);
const struct site *first_mark(const struct graph *graph); // NULL if no node is marked
void mark_indexed(const struct graph *graph);             // indexed.c

// growth.c: makes each part compute its temporary fields wherever later parts read them, in the halos too.
bool grow_parts(struct context *context, struct compiled *kernel);

// temporaries.c: lists the temporary fields, and lets each reuse the memory of one that is no longer needed.
void list_temporaries(struct arena *arena, struct compiled *kernel);

// cuts.c: gives a kernel whose interface is known a plan, or parts with plans if those are clearly faster.
bool choose_cuts(struct splitter *splitter, struct compiled *kernel);

// frozen.c

// Add to the splitter's decisions: a cut that the planner makes, and at the end the plans of the launches.
void record_cut(struct splitter *splitter, const struct graph *graph, struct cut cut);
struct decisions record_launches(struct splitter *splitter, const struct compiled *kernel);

// Refuses a frozen plan with cuts, if it is for another number of the script's own parts.
bool check_frozen_parts(struct splitter *splitter, const struct compiled *kernel, int parts);

// For a kernel with a frozen plan, the first stands in for choose_cuts, and the second then pins each launch.
bool follow_cuts(struct splitter *splitter, struct compiled *kernel);
bool follow_pins(struct splitter *splitter, struct compiled *kernel);

// choose.c: gives one launch the best plan that its pin allows, and the program of that. It fails only on a kernel that
// is too large. The plan says whether it fits.
bool choose_plan(struct context *context, struct compiled *kernel);

// presets.c

struct plans {
  struct plan *items;
  int count, capacity;
};

// The plans, with only their mappings, that are worth trying for a pin. There are none if the kernel cannot have that
// schedule, and `refusal` then says why.
struct plans list_plans(struct arena *arena, const struct compiled *kernel, const struct pin *pin,
                        const char **refusal);

// Whether neighbouring columns are neighbours in memory, and whether the outputs have an axis.
bool columns_are_adjacent(const struct compiled *kernel);
bool is_present(const struct compiled *kernel, enum axis axis);

// Whether the kernel reads values that it has computed at computed levels. That needs a buffer with the whole column.
bool picks_levels(const struct compiled *kernel);

// Plans to start from.
struct plan new_plan(const struct compiled *kernel, enum axis first, enum axis second, enum axis third);
struct plan whole_columns(const struct compiled *kernel, enum mapping columns, enum mapping levels);

// cpu.c: what list_plans and plan_shape do for a CPU. `need` says why columns must be whole, or is NULL.
struct plans list_cpu_plans(struct arena *arena, const struct compiled *kernel, const struct pin *pin,
                            const char *need);
bool shape_for_cpu(struct compiled *kernel, const struct pin *pin);

// sharing.c: the part of plan_storage for a CPU's lines.
void plan_sharing(struct arena *arena, struct plan *plan);

// storage.c

int node_cost(const struct node *node);

static inline bool is_profile(const struct plan *plan, const struct node *node) {
  return plan->varies[node->id] == 1U << AXIS_Z;
}

// Fills in the stages and the storage of a plan that has its mappings. Returns false if the plan would need too many
// passes.
bool plan_storage(struct arena *arena, const struct compiled *kernel, struct plan *plan);

// windows.c: fills in the windows and the leads of a pass.
void find_windows(struct arena *arena, const struct compiled *kernel, struct plan *plan, int stage);

// passes.c: assigns scans and loops to the passes of a sweep, for plan_storage.
bool plan_passes(struct arena *arena, const struct compiled *kernel, struct plan *plan);

// Whether the node has levels, and is a state or a result of a loop over whole columns.
bool is_loop_column(const struct node *node, const struct node *const *groups);

// shape.c: chooses the threads of a block and their points, unless the pin gives them. Sets `fits`.
void plan_shape(struct compiled *kernel, const struct pin *pin);

// patches.c: what plan_shape does for a sweep or a box. If it returns false, `shape_reason` says what does not fit.
bool shape_patches(struct compiled *kernel, const struct pin *pin);

// dump.c

const char *dump_plan(struct arena *arena, const struct compiled *launch);
const char *plan_fault(const struct plan *plan); // NULL if it is sound

#endif
