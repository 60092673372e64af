// Estimates the registers and the time of a plan for a GPU. Times are first found in issue slots, each of which is the
// time for one lane to issue one instruction.
//
// A kernel is bound by memory, by instructions, or by latency if too few threads are resident to hide it. The three
// times overlap, but not wholly, so the estimate is a little more than the greatest of them. docs/performance.md says
// how well it fits.
#include "plan/price.h"

#include <math.h>

enum { MOST_AT_ONCE = 24 }; // the most divisions and functions that the assembler interleaves
enum { LONG_STEP = 2000 };  // the instructions that fill a multiprocessor's instruction cache

// The cost of one thread. It needs `needed` registers, and `resident` threads share its multiprocessor. For its own
// `points`, it issues instructions for `issued` slots, and waits for `waits` slots.
struct thread {
  double needed, resident;
  double points, issued, waits;
  double bytes; // for each point, weighted by how well memory serves them
};

static const struct costs *costs_of(const struct compiled *launch) { return &launch->options.target->costs; }
static double words_of(const struct compiled *launch) { return launch->program.demands.element_size / 4.0; }

// Converts a count of instructions from planned_cost into issue slots.
static double arithmetic(const struct options *options, double cost) {
  return cost *
         (options->arithmetic.single ? options->target->costs.operation : options->target->costs.double_operation);
}

static double overlapped(double memory, double instructions, double waiting) {
  return cbrt(memory * memory * memory + instructions * instructions * instructions + waiting * waiting * waiting);
}

double least_picoseconds(const struct options *options, double numbers, double instructions) {
  const struct target *target = options->target;
  return target->slot_picoseconds * overlapped(numbers * number_size(options->arithmetic) * target->costs.byte,
                                               arithmetic(options, instructions), 0);
}

static double computing(const struct compiled *launch, const struct tally *tally) {
  const struct costs *costs = costs_of(launch);
  return arithmetic(&launch->options, tally->work) + tally->branches * costs->branch +
         tally->selects * (words_of(launch) - 1) * costs->double_select;
}

// The weighted number of offsets that a thread holds. A load that stays within a halo needs no offset of its own, and
// an offset that wraps around costs more than a clamped one.
static double offsets_of(const struct compiled *launch, const struct tally *tally) {
  const struct plan *plan = &launch->plan;
  const enum axis first = plan->order[0], second = plan->order[1];
  const bool is_free = (plan->graph.has_halo[first] || plan->graph.has_halo[second]) &&
                       !overlap_along(&launch->program.demands, first) &&
                       !overlap_along(&launch->program.demands, second);
  return tally->offsets * (plan->graph.periodic[first] || plan->graph.periodic[second]
                               ? costs_of(launch)->wrapped_offset
                           : is_free ? costs_of(launch)->halo_offset
                                     : 1);
}

static double registers_by(const struct register_costs *costs, const struct compiled *launch, const struct tally *tally,
                           struct pressure pressure) {
  const double words = words_of(launch);
  const enum axis serial = serial_axis(&launch->plan);
  const double later_planes = serial == AXIS_COUNT ? 0 : 1 - 1.0 / launch->plan.along[serial].unroll;
  const double at_once = 1 - later_planes * costs->in_turn;
  return costs->thread + costs->offset * offsets_of(launch, tally) + costs->held * pressure.held * words +
         at_once * (costs->access * pressure.accesses +
                    (costs->live * tally->live + costs->branch * sqrt(fmin(pressure.branches, MOST_AT_ONCE))) * words +
                    costs->work * sqrt(pressure.work * words));
}

static double room_for_registers(const struct compiled *launch) {
  const struct target *target = launch->options.target;
  return min_int(target->multiprocessor_registers / (launch->plan.threads * max_int(launch->plan.least_blocks, 1)),
                 target->registers);
}

// The cost of spills. Registers that do not fit go to the first-level cache, and a large excess goes further. The
// estimate of the registers is uncertain, so the cost begins smoothly near the limit.
static double spilling(const struct compiled *launch, double needed) {
  const double threads = launch->options.target->multiprocessor_registers / room_for_registers(launch);
  const double excess = needed - room_for_registers(launch), doubt = 0.1 * room_for_registers(launch);
  const double spilled = excess > doubt    ? excess
                         : excess < -doubt ? 0
                                           : (excess + doubt) * (excess + doubt) / (4 * doubt);
  return spilled * (costs_of(launch)->spill + spilled * threads * costs_of(launch)->deep_spill);
}

// The threads that are resident on a multiprocessor. The number of blocks is whole, but the registers are uncertain, so
// this takes a mean over a few more and a few fewer registers. Only __launch_bounds__ guarantees a number of blocks.
static double resident_threads(const struct compiled *launch, double wanted, int threads, double shared_bytes) {
  const struct target *target = launch->options.target;
  const double registers = fmax(fmin(wanted, room_for_registers(launch)), 32);
  const double blocks =
      fmin(target->multiprocessor_registers / (registers * threads), target->most_shared_bytes / fmax(shared_bytes, 1));
  return threads * fmax(blocks - 0.4, max_int(launch->plan.least_blocks, 1));
}

// A flat tile has enough threads to hide its loads, so a thread waits only for its own instructions.
static struct thread thread_of_tile(const struct compiled *launch, const struct tally *tally) {
  const struct demands *demands = &launch->program.demands;
  const struct costs *costs = costs_of(launch);
  const int slots = slot_count(&launch->plan);
  struct thread thread = {.needed = 32 + tally->live * words_of(launch), .points = slots};
  thread.resident = resident_threads(launch, thread.needed, launch->plan.threads, 0);
  thread.issued = computing(launch, tally) + spilling(launch, thread.needed) + costs->thread +
                  (tally->accesses + tally->exchanges) * costs->access +
                  demands->totals * (slots * costs->addend + costs->total);
  thread.waits = thread.issued * costs->issue_wait;
  thread.bytes = (tally->streamed + tally->beside) * demands->element_size;
  return thread;
}

// The threads of a block of whole columns. Its columns are halved until their pieces fit, so a block may have little
// more than half of the threads that the plan allows. This follows td::columns::launch.
static int threads_of_columns(const struct plan *plan, int levels) {
  enum { FEWEST_THREADS = 128 };
  const int pieces = levels / slot_count(plan) + 1;
  int threads = pieces * plan->along[plan->order[0]].extent;
  while (threads < FEWEST_THREADS)
    threads *= 2;
  while (threads > plan->threads && threads > pieces)
    threads /= 2;
  return min_int(threads, plan->threads);
}

// The pieces of a column take turns in a scan. In a solve or a sum, one thread of the column joins the results of all
// the pieces.
static struct thread thread_of_pieces(const struct compiled *launch, const struct tally *tally) {
  const struct plan *plan = &launch->plan;
  const struct demands *demands = &launch->program.demands;
  const struct piece_costs *costs = &costs_of(launch)->pieces;
  const int slots = slot_count(plan), sums = demands->collectives - demands->solves;
  const double pieces = (double)tally->levels / slots + 0.5, words = words_of(launch);
  const int threads = threads_of_columns(plan, tally->levels);
  struct thread thread = {.points = tally->levels / pieces};
  const double wanted = registers_by(&costs->registers, launch, tally, pressure_of(tally)) +
                        (demands->solves > 0) * slots * words * costs->solver;
  thread.needed = wanted * costs->needed;
  const int lanes = launch->options.target->lanes, in_whole_warps = (threads + lanes - 1) / lanes * lanes;
  const double shared_bytes = threads * (demands->storages * slots + demands->cells) * demands->element_size;
  thread.resident = resident_threads(launch, wanted, in_whole_warps, shared_bytes) * threads / in_whole_warps;

  const double turn = arithmetic(&launch->options, demands->serial_cost * slots);
  thread.issued = computing(launch, tally) + spilling(launch, thread.needed) + costs->thread +
                  tally->accesses * (plan->is_staged ? costs->fetch : costs->access) +
                  tally->exchanges * costs->buffer + demands->solves * slots * words * costs->solve +
                  demands->totals * (slots * costs_of(launch)->addend + costs_of(launch)->total) +
                  pieces * (sums * costs->sum + demands->scans * costs->turn) +
                  turn * fmin(pieces, costs->turns_in_warp);
  thread.waits = tally->waits * costs->memory_wait + thread.issued * costs->issue_wait +
                 pieces * (demands->solves * sqrt(words) * costs->solve_wait + sums * costs->sum_wait +
                           demands->scans * costs->turn_wait + turn * costs->scan_wait);
  thread.bytes = (tally->streamed + tally->beside * costs->beside) * demands->element_size *
                 (1 + (plan->is_staged ? costs->staged : costs->strided) * slots * words * sqrt(tally->compulsory));
  return thread;
}

// The fraction of a block's points that it stores. The others overlap a neighbouring block, or lie past the end of a
// row, as half of a row's last block does on average. This follows td::deal_rectangles.
static double owned_share(const struct compiled *launch) {
  const struct plan *plan = &launch->plan;
  const struct demands *demands = &launch->program.demands;
  const struct axis_plan *first = &plan->along[plan->order[0]];
  if (!demands->barriers && first->mapping != MAP_LANES)
    return 1;
  const int column = USUAL_LEVELS / first->unroll, rows = plan->along[plan->order[1]].unroll;
  const int lost_across = lost_points(demands, plan), lost_rows = overlap_along(demands, plan->order[1]);
  const bool is_whole_column = plan->order[0] == AXIS_Z && first->mapping != MAP_LANES && !lost_across &&
                               column < 3 * first->extent && plan->threads / (column + 1) * rows > 3 * lost_rows;
  const int across = is_whole_column ? column : first->extent, down = plan->threads / across;
  const bool is_ragged = plan->order[0] == AXIS_Z && plan->width * words_of(launch) == 1;
  const double beyond_row = plan->order[0] == AXIS_Z || !lost_across ? 0 : across * first->unroll / 2.0 / USUAL_ROW;
  return (double)(across * first->unroll - lost_across) * (down * rows - lost_rows) /
         (plan->threads * first->unroll * rows) / (1 + beyond_row + is_ragged * costs_of(launch)->ragged);
}

// The length of a stretch of the serial axis on a usual grid. This follows td::stretch_of.
static double stretch_of(const struct plan *plan, int levels) {
  const int longest = plan->along[plan->order[2]].extent;
  return !longest                   ? levels
         : plan->order[2] == AXIS_Z ? levels / ceil((double)levels / longest)
                                    : min_int(longest, USUAL_LEVELS);
}

// The bytes for each point of a sweep or a box, with penalties. Loads that are in flight crowd the second-level cache,
// and prefetches crowd it most. A stretch loads again the last planes of the stretch before it. If those planes hold
// whole columns, they are still in the cache, unless the stretch is long.
static double bytes_of_patches(const struct compiled *launch, const struct tally *tally, const struct thread *thread) {
  const struct plan *plan = &launch->plan;
  const struct costs *costs = costs_of(launch);
  const struct axis_plan *third = &plan->along[plan->order[2]];
  const int size = launch->program.demands.element_size;
  const double in_flight =
      thread->resident * thread->points * tally->compulsory * size / launch->options.target->cache_share;
  double waste = in_flight * (costs->in_flight + plan->ahead * costs->prefetched);
  const struct axis_plan *first = &plan->along[plan->order[0]];
  if (plan->order[0] != AXIS_Z && lost_points(&launch->program.demands, plan))
    waste += costs->misaligned * launch->options.target->line_bytes /
             (first->extent * first->unroll * launch->program.demands.item_size);
  if (third->mapping == MAP_SERIAL)
    waste += costs->sweep + costs->step / third->unroll +
             (plan->width * launch->program.demands.item_size < launch->options.target->widest_load) * costs->narrow;
  if (third->mapping == MAP_SERIAL && !third->is_whole)
    waste += plan->order[2] == AXIS_Z ? costs->refill * tally->depth / stretch_of(plan, tally->levels) +
                                            costs->level_drift * third->extent / USUAL_LEVELS
                                      : costs->drift * stretch_of(plan, tally->levels) / USUAL_LEVELS;
  return (tally->streamed + tally->beside * costs->reload) * size * (1 + waste + plan->is_staged * costs->turntable);
}

static struct thread thread_of_patches(const struct compiled *launch, const struct tally *tally) {
  const struct plan *plan = &launch->plan;
  const struct demands *demands = &launch->program.demands;
  const struct costs *costs = costs_of(launch);
  const struct axis_plan *third = &plan->along[plan->order[2]];
  const bool is_serial = third->mapping == MAP_SERIAL;
  const double steps = !is_serial ? 1 : stretch_of(plan, tally->levels) / third->unroll;
  const double early = is_serial && !third->is_whole ? tally->depth / stretch_of(plan, tally->levels) : 0;

  // With a number of blocks in __launch_bounds__, the assembler issues the loads of a step together, unless barriers
  // separate them. Otherwise it spreads the loads out, to save registers.
  const bool is_together = plan->least_blocks && !demands->storages;
  struct thread thread = {.points = slot_count(plan) * owned_share(launch)};
  const double wanted =
      registers_by(is_together ? &costs->together : &costs->spread, launch, tally, pressure_of(tally));
  thread.needed = registers_by(&costs->needed, launch, tally, tally->busiest);
  thread.resident = resident_threads(launch, wanted, plan->threads, 0);
  const double squeezed = fmax(1 - room_for_registers(launch) / wanted, 0);

  const struct axis_plan *first = &plan->along[plan->order[0]];
  const double lines =
      (first->is_spread ? plan->width : first->unroll) * demands->item_size / 4.0; // the cache lines of a warp's load
  const double step =
      computing(launch, tally) + spilling(launch, thread.needed) * tally->steps + costs->loop +
      offsets_of(launch, tally) * (costs->offset + squeezed * costs->squeezed_offset) +
      tally->accesses * ((is_serial ? costs->access : costs->box_access) + lines * costs->line) +
      (plan->ahead ? tally->fields * costs->prefetch : 0) +
      tally->exchanges * (demands->storages ? costs->exchange : costs->shuffle) * sqrt(words_of(launch)) +
      tally->moves * words_of(launch) * costs->move + demands->totals * slot_count(plan) * costs->addend;
  const double once = costs->thread + tally->once * words_of(launch) * costs->once +
                      arithmetic(&launch->options, tally->early) * costs->early + demands->totals * costs->total;
  const bool is_seldom_wide = plan->order[0] == AXIS_Z && plan->width > 2; // few columns are whole vectors
  thread.issued =
      (step + once / steps) * (1 + is_seldom_wide * costs->uneven + fmin(step / LONG_STEP, 1) * costs->long_step);

  const double each_load = is_together ? squeezed * costs->load_wait
                           : is_serial ? costs->load_wait
                                       : costs->box_load_wait;
  const double waits =
      (plan->ahead ? costs->cache_wait : costs->memory_wait) + tally->accesses * each_load +
      (demands->storages
           ? (demands->barriers * costs->barrier_wait + tally->accesses * costs->lockstep_wait) * plan->threads
           : 0);
  thread.waits = waits * (1 + early) + costs->start_wait / steps +
                 thread.issued * (costs->issue_wait + (words_of(launch) - 1) * costs->double_wait +
                                  costs->lone_wait / slot_count(plan));
  thread.bytes = bytes_of_patches(launch, tally, &thread);
  return thread;
}

// How many of a thread's indices are useful, on average. A short last group repeats an index.
static double useful_copies(const struct compiled *launch) {
  const struct dimension *dealt =
      deals_indices(launch) ? launch->graph.dimensions[first_of(launch->interface.dimensions)] : NULL;
  return dealt ? usual_groups(dealt, 1) / usual_groups(dealt, launch->copies) : 1;
}

struct price price_of_tally(const struct compiled *launch, const struct tally *tally) {
  const struct target *target = launch->options.target;
  const struct thread thread = has_patches(&launch->plan)      ? thread_of_patches(launch, tally)
                               : shares_columns(&launch->plan) ? thread_of_pieces(launch, tally)
                                                               : thread_of_tile(launch, tally);
  const double slot = target->slot_picoseconds * tally->turns / useful_copies(launch);
  const double memory = slot * thread.bytes * target->costs.byte, instructions = slot * thread.issued / thread.points,
               waiting = slot * thread.waits * target->schedulers_lanes / (thread.points * thread.resident);
  const double time = overlapped(memory, instructions, waiting);
  return (struct price){(int)fmin(thread.needed, ENDLESS), memory, instructions, waiting, time};
}

struct workload workload_of(const struct compiled *launch) {
  return launch->workload                     ? *launch->workload
         : launch->options.target->has_blocks ? (struct workload){.tally = tally_of(launch)}
                                              : (struct workload){.cpu_time = cpu_picoseconds(launch)};
}

void keep_workload(struct arena *arena, struct compiled *launch) {
  const struct workload workload = workload_of(launch);
  launch->workload = arena_copy(arena, &workload, sizeof workload);
}

static struct price price_at(const struct compiled *launch, long long levels) {
  if (!launch->options.target->has_blocks)
    return (struct price){.time = workload_of(launch).cpu_time};
  struct tally tally = workload_of(launch).tally;
  tally.levels = (int)fmax(fmin((double)levels, ENDLESS), 1);
  return price_of_tally(launch, &tally);
}

struct price price_of(const struct compiled *launch) {
  return price_at(launch, USUAL_LEVELS);
}

double launch_ms(const struct compiled *launch, struct price price, const long long cells[AXIS_COUNT]) {
  double points = 1;
  FOR_EACH_AXIS (axis) {
    points *= launch->interface.has_axis[axis] ? (double)cells[axis] : 1;
  }
  FOR_EACH_DIMENSION (number, launch->interface.dimensions) {
    points *= usual_groups(launch->graph.dimensions[number], 1);
  }
  return (launch->options.target->launch_picoseconds + points * price.time) / 1e9;
}

double estimated_ms(const struct compiled *kernel, const long long cells[AXIS_COUNT]) {
  double ms = 0;
  for (const struct compiled *launch = first_launch(kernel); launch < first_launch(kernel) + launch_count(kernel);
       launch++)
    ms += launch_ms(launch, price_at(launch, cells[AXIS_Z]), cells);
  return ms;
}
