// The types and functions that the files of the front end share, grouped by the file that defines them.
#ifndef TENDRIL_STATE_H
#define TENDRIL_STATE_H

#include "graph/build.h"
#include "script/outline.h"
#include "script/script.h"

#include <lauxlib.h>
#include <lua.h>

// A name that takes no room in the arena, which a script that loops for ever would fill.
struct word {
  char text[64];
};

// A function of the script's that is running, and what its parameters and loop variables hold. See struct label_origin.
struct lua_scope {
  struct word function, keys[4], arguments[6];
  int key_count, argument_count;
  bool has_subject; // the call has one argument, which is a named expression
  int first_node;   // that the call may have made
};

// The latest error of fail_in_text.
struct text_error {
  const char *message, *chunk;
  int line;
};

struct state {
  struct context *context;
  struct arena *arena;
  const struct script_request *request;
  struct script *script;

  struct graph graph;       // every node that the script has made
  struct map sources;       // the loaded sources, by Lua's name for the chunk
  struct map names;         // one copy of each string that outlives Lua
  struct map numbers;       // what numbers.c knows
  struct map kernel_sites;  // where each kernel was declared, by its name
  struct map modules;       // the sources of the user's modules, by their files
  struct map option_values; // the entries that script.option_values already has
  struct options defaults;
  struct activations *activations; // what activations.c knows
  struct scope *scope;             // the innermost scan or loop that the script is running
  const struct site *latest_site;
  const struct site *error_site;
  struct text_error text_error;
  const struct site *standing_site; // once the script has run: the site of the kernel whose derivatives are being made
  bool lacks_levels;                // the error being raised is that a value does not vary along z
  LIST(struct kernel *) named_kernels; // every kernel that was named, whether or not it then got outputs

  struct lua_scope calls[DEEPEST_LOCAL + 1]; // the latest at each depth
  struct label_origin *operation;            // of the innermost operator that is running, or NULL
  int label_count, named_number_count;
  int events; // the calls and returns that have been followed

  struct map births; // by address
  long long birth_count;
  size_t lua_bytes;
};

static inline struct state *state_of(lua_State *L) { return *(struct state **)lua_getextraspace(L); }

// errors.c

// The user's lines on the Lua stack.
const struct site *current_site(lua_State *L);

// Raises a Lua error. The fix may be NULL.
_Noreturn void fail(lua_State *L, const char *fix, const char *format, ...) PRINTF_LIKE(3);

// Raises an error at a line of a file that is being compiled. That file is not running, so the stack lacks the line.
_Noreturn void fail_in_text(lua_State *L, const char *chunk, int line, const char *fix, const char *message);

// Warns if the user gave the running C function more than `most` arguments. The fix may be NULL.
void warn_of_surplus(lua_State *L, const char *function, int most, const char *fix);

// The message handler of the whole run. It notes the error's site while the Lua stack still exists.
int note_error(lua_State *L);
void report_lua_error(struct state *state, const char *message);

// A copy of the string that lasts as long as the arena.
const char *keep_string(struct state *state, const char *string);

// "a string", "nil", "a test" and so on.
const char *describe_value(lua_State *L, int index);
void open_suggestions(lua_State *L);

// modules.c

// Pushes a function that runs a user's file with the user's globals. If `text` is NULL, it reads the file.
const struct source *load_script(lua_State *L, const char *path, const char *text);
void require_module(lua_State *L, const char *name);
void open_modules(lua_State *L); // the table on top of the stack becomes the module "tendril.core"

#define USER_GLOBALS "tendril.globals" // in the registry

// syntax.c

// Pushes the text as a function. A syntax error is raised at the source whose key in `sources` is `source_key`.
void compile_text(lua_State *L, const char *text, const char *chunk_name, const char *source_key);

// instrument.c

// Which hooks a text calls, besides truth, equal and output.
enum hooks {
  HOOKS_NAME,      // name alone: for the library, and the text of a `load`
  HOOKS_ALL,       // for a file of the user's
  HOOKS_TOP_LEVEL, // name and run, in top-level statements only: for such a file, if Lua has no room for more
};

// Takes valid Lua, and returns it with the same lines and meaning, as a chunk that expects the hooks and returns
// the original as a function. It also fills in the outline.
const char *instrument(struct arena *arena, const char *text, enum hooks hooks, struct outline *outline);

// hooks.c

// Expects the chunk of instrumented text on the stack, and replaces it with the function that runs the text. The source
// is NULL for the text of a `load`.
void bind_hooks(lua_State *L, const struct source *source);
const struct top_statement *running_statement(lua_State *L); // NULL before the first
void set_running_statement(lua_State *L, const struct top_statement *statement);
void stop_following(lua_State *L); // the script then skips the hooks turn, enter and entry
void open_hooks(lua_State *L);

static inline const struct source *source_of_hook(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

// labels.c. A scope is the name of the running function, or nil, and then its parameters and loop variables.

int hook_name(lua_State *L);   // name("x", x, declaration, scope) follows x = ...
int hook_entry(lua_State *L);  // entry("t", t, declaration, 2, "a", k, scope) follows t.a[k] = ...
int hook_enter(lua_State *L);  // enter("a,b", declaration of a, scope) begins a function of a and b
int hook_result(lua_State *L); // result("f", f(...)) stands for a call within an expression

// The outermost name that the script has for a table, such as C.over_ice; or NULL.
const char *as_key(lua_State *L, int index); // a string, or the name of an axis; else NULL. It lasts as the value does
const char *path_of_table(lua_State *L, int index);

struct operator_call {
  struct label_origin *origin;
  struct label_origin *outer;
  int first_node;
};

// The arguments of an operator are on the stack for the first, and its results for the second. A result is called after
// the operator and its last argument that has a name, as in grad_q.
struct operator_call begin_operator(lua_State *L, const char *name);
void end_operator(lua_State *L, struct operator_call call);
void open_labels(lua_State *L);

// activations.c

// Following a call takes ten times as long as making it. So a script that calculates for long is followed only so far,
// and the rest of it gives fewer names and no functions to generated code.
enum { MOST_EVENTS = 8000000 };
static inline bool is_followed(lua_State *L) { return state_of(L)->events < MOST_EVENTS; }

void follow_call(lua_State *L, lua_Debug *event); // Lua's hook for calls and returns

// instrument.c adds turn(loop, "a,b", a, b) at the start of a loop's body, and turn(loop) after the loop.
int hook_turn(lua_State *L);

void note_origin(struct state *state, struct node *node);                       // of the node that was just added
const struct counter *counters_in_force(struct state *state);                   // the innermost, or NULL
void note_name(struct state *state, const char *name, const struct node *node); // in the running call
void find_last_uses(const struct state *state);                                 // once the script has run
void open_activations(lua_State *L);

// variables.c

void note_local(lua_State *L, const struct source *source, lua_Integer declaration, int index);

// Pushes what a name and its members held when last seen, or nil. Gives its type.
int push_path(lua_State *L, const struct source *source, struct run tokens);

// "did you mean ...?" if the line reads that member of a table which has a similar one; otherwise NULL.
const char *suggest_member(lua_State *L, struct place place, const char *member);

// numbers.c

void note_numbers(struct state *state, const struct source *source); // once it has an outline
bool is_worth_naming(const struct state *state, double value);
void note_named_number(struct state *state, const char *path, double value);

// How the running line wrote the number; NULL if its shortest decimal will do.
const struct spelling *find_spelling(lua_State *L, double value);

// watchdog.c

enum { CALL_HUNG = -1, TICKS_A_SECOND = 50 };

// As lua_pcall(L, 0, 0, 1), with a deadline of that much processor time. If it has a timer, it calls the hook at each
// tick; and soon after the deadline it gives up, with the stack as it was.
int watched_pcall(lua_State *L, lua_Hook hook, int seconds);
bool has_timer(void);
void let_tick(bool ticks); // stops the timer, or starts it with a whole period to go
double seconds_worked(void);
void extend_deadline(double seconds);
void leave_at_most(double seconds);
void excuse(double seconds);               // extends the deadline too, but by less than the limit in all
bool is_late(lua_State *L);                // once it is, the hook is called before every instruction
int open_watched_coroutines(lua_State *L); // stands for luaopen_coroutine

// The watchdog does not interrupt while it is held.
void hold_watchdog(bool holds);

// order.c

// What we know of the latest table or function that Lua made at an address.
struct birth {
  long long order;
  bool is_labelled; // otherwise `label` is NULL, or room that an earlier table has left
  struct table_label *label;
};

struct birth *birth_of(struct state *state, const void *address);
void note_birth(struct state *state, const void *address, int type);
void open_order(lua_State *L);

// expression.c

struct handle {
  struct node *node;
  bool interior;
  enum total total;
  struct location kept;        // the location of a total
  const struct format *format; // from stored(), or NULL
};

struct handle *to_handle(lua_State *L, int index); // NULL if the value is not an expression
struct node *add_node(lua_State *L, struct node node);
void check_limits(lua_State *L, const struct node *node); // for a node that has just been added
void push_node(lua_State *L, struct node *node);

// The node of an expression, or a constant node for a number. `role` is for messages, such as "argument 1 of exp".
struct node *check_node(lua_State *L, int index, const char *role);

// The location of a pointwise combination, or an error that names `what` and the two operands that disagree.
struct location check_join(lua_State *L, struct node *const *operands, int count, const char *what);
void open_expressions(lua_State *L);

// stencil.c

struct location check_location(lua_State *L, int index, const char *function);
int call_operator(lua_State *L); // its first upvalue is the struct operator_info
void open_stencils(lua_State *L);

// columns.c

// Refuses a value that a scan carries, or that a loop carries if the axis is not z, as the operand of a stencil.
void check_not_carried(lua_State *L, const struct node *operand, enum axis axis, const char *what);
void check_in_scope(lua_State *L, const struct node *node, const char *role);
enum op check_fold(lua_State *L, int index); // "sum", "min" or "max"
void open_columns(lua_State *L);

// dimensions.c

void check_not_dimension(lua_State *L, const char *name);
const char *describe_dimensions(lua_State *L, dimension_set set);

// Notes that the value is read at other indices of the dimension, which may couple the states that it depends on.
void note_coupling(lua_State *L, const struct node *value, const struct dimension *dimension, const char *what);

// Refuses an index that varies over the grid, if f cannot be computed again at that index.
void check_index(lua_State *L, const struct node *f, const struct dimension *dimension, const struct node *index);

#define DIMENSION_AS_NUMBER_FIX "a dimension n is not a number: write n.index, or n.size"

const struct dimension *to_dimension(lua_State *L, int index); // NULL if the value is not a dimension
// The type and the dimensions in a table of options, which may be nil.
struct format read_format(lua_State *L, int options, const char *what);
void open_dimensions(lua_State *L);

// derivatives.c

// A builder that adds to the script's graph, at the running line. No node may be made in any other way until the
// builder is closed.
struct builder open_builder(lua_State *L);

// Refuses nodes that the script could not have made itself, such as a column sum within a scan. `what` names the
// function that made them.
void close_builder(lua_State *L, const struct builder *builder, const char *what);

// Pushes a derived value as a new node, since the script may go on to differentiate by that value.
struct handle *push_derived(lua_State *L, struct node *value);
void open_derivatives(lua_State *L);

// jacobians.c

void open_jacobians(lua_State *L);

// totals.c

// If the operation on the Lua arguments gives a domain sum, pushes that and returns true. It does for the sum or the
// difference of two domain sums, and for a multiple of one.
bool combine_totals(lua_State *L, enum op op);

// Gives an output that is a domain sum the location `kept`. A sum that keeps all of its x and y becomes a plain field.
void keep_axes(lua_State *L, struct output *output, struct location kept);
void open_totals(lua_State *L);

// declare.c

const char *check_name(lua_State *L, int index, const char *what);

// Pushes the expression already declared under a name and returns its input, or pushes nil.
const struct input *push_declared(lua_State *L, const char *name);

// Pushes the table of a kernel's outputs, as they were when it was declared.
void push_outputs(lua_State *L, const char *kernel);
void open_declarations(lua_State *L);

// Applies --set to the kernels, once the script's own options are known.
bool apply_settings(struct state *state);

// sets.c

// Declares a tangent and an adjoint after each kernel that is to have them.
void add_sets(lua_State *L);
void open_sets(lua_State *L);

#endif
