// tendril diff: what changed in the interface, the cost and the plan of each kernel, between two scripts.
#include "cli/plan_change.h"
#include "emit/emit.h"

#include <stdlib.h>

// One of the two may have no value.
struct change {
  const char *group;
  struct fact before, after;
};

struct comparison {
  const char *name;
  const char *verdict; // "added", "removed", "changed" or "unchanged"
  bool breaks_hosts;
  LIST(struct change) changes;
  const struct plan_change *plan; // NULL unless the plan changed
};

struct version {
  struct compilation compilation;
  const struct usage *usages;
  struct map kernels; // by name
};

static struct map by_key(struct arena *arena, struct facts facts) {
  struct map map = {.arena = arena};
  for (int n = 0; n < facts.count; n++)
    *map_at_name(&map, facts.items[n].key) = &facts.items[n];
  return map;
}

// Reasons and names follow from the rest.
static void compare_facts(struct arena *arena, const char *group, struct facts old, struct facts new,
                          struct comparison *comparison) {
  const struct map olds = by_key(arena, old), news = by_key(arena, new);
  for (int n = 0; n < old.count; n++)
    if (!map_find_name(&news, old.items[n].key))
      PUSH(arena, &comparison->changes,
           (struct change){group, old.items[n], {old.items[n].key, old.items[n].heading, NULL, false}});
  for (int n = 0; n < new.count; n++) {
    const struct fact *before = map_find_name(&olds, new.items[n].key);
    if (new.items[n].heading[0] != ' ' && (!before || !equal(before->value, new.items[n].value)))
      PUSH(arena, &comparison->changes, (struct change){group, before ? *before : (struct fact){0}, new.items[n]});
  }
}

// Without the comments that open it, which quote the script and give the reasons for its plan.
static const char *code_of(struct arena *arena, const struct compiled *kernel) {
  struct text code = {.arena = arena};
  for (const char *line = emit_kernel(arena, kernel); *line; line = next_line(line))
    text_add_bytes(&code, line, starts_with(line, "//") ? 0 : (size_t)(next_line(line) - line));
  return text_string(&code);
}

static struct comparison compare(struct arena *arena, const char *name, const struct version versions[2]) {
  struct comparison comparison = {.name = name};
  const struct compiled *kernels[2];
  struct facts arguments[2] = {0}, interfaces[2] = {0}, costs[2] = {0};
  for (int n = 0; n < 2; n++) {
    if (!(kernels[n] = map_find_name(&versions[n].kernels, name)))
      continue;
    arguments[n] = list_argument_facts(arena, kernels[n]);
    interfaces[n] = list_interface_facts(arena, kernels[n]);
    costs[n] =
        list_cost_facts(arena, kernels[n], versions[n].usages[kernels[n] - versions[n].compilation.kernels.items]);
  }
  if (kernels[1]) {
    compare_facts(arena, "argument", arguments[0], arguments[1], &comparison);
    compare_facts(arena, "interface", interfaces[0], interfaces[1], &comparison);
    for (int n = 0; kernels[0] && n < comparison.changes.count; n++)
      comparison.breaks_hosts |= !equal(comparison.changes.items[n].group, "interface") ||
                                 !equal(comparison.changes.items[n].after.key, "modes");
    compare_facts(arena, "cost", costs[0], costs[1], &comparison);
  }
  if (kernels[0] && kernels[1])
    comparison.plan = find_plan_change(arena, (struct plan_version[]){{&versions[0].compilation.request, kernels[0]},
                                                                      {&versions[1].compilation.request, kernels[1]}});
  comparison.verdict = !kernels[0]   ? "added"
                       : !kernels[1] ? "removed"
                       : comparison.changes.count || !equal(code_of(arena, kernels[0]), code_of(arena, kernels[1]))
                           ? "changed"
                           : "unchanged";
  return comparison;
}

static const char *summary_of(const struct comparison *comparison) {
  return !equal(comparison->verdict, "changed") ? comparison->verdict
         : comparison->breaks_hosts             ? "its interface changed, so check the code that calls it"
         : comparison->changes.count && equal(comparison->changes.items[0].group, "interface")
             ? "its modes changed, but not its interface"
         : comparison->changes.count ? "its cost changed, but not its interface"
                                     : "its code changed, but not its interface or its cost";
}

static const char *plan_summary(const struct comparison *comparison) {
  return comparison->plan ? "; it has a new plan" : "";
}

static const char *shown(struct fact fact) { return fact.value ? fact.value : "-"; }

// Such as "+8 (+20 %)", or nothing.
static const char *difference_of(struct arena *arena, struct change change) {
  if (!change.before.is_number || !change.after.is_number)
    return !change.before.value ? "added" : !change.after.value ? "removed" : "";
  const double before = strtod(change.before.value, NULL), rise = strtod(change.after.value, NULL) - before;
  return before > 0 ? arena_printf(arena, "%+.0f (%+.0f %%)", rise, 100 * rise / before)
                    : arena_printf(arena, "%+.0f", rise);
}

static void add_plain(struct text *out, const struct comparison *comparison) {
  text_printf(out, "%s: %s%s\n", comparison->name, summary_of(comparison), plan_summary(comparison));
  for (int n = 0; n < comparison->changes.count; n++) {
    const struct change change = comparison->changes.items[n];
    const char *difference = difference_of(out->arena, change);
    if (change.before.value && change.after.value)
      text_printf(out, "  %-26s %s -> %s%s%s\n", change.after.heading, change.before.value, change.after.value,
                  *difference ? "  " : "", difference);
    else
      text_printf(out, "  %-26s %s: %s\n", change.after.heading, difference,
                  shown(change.before.value ? change.before : change.after));
  }
  if (comparison->plan)
    add_plan_change(out, comparison->plan, false);
}

static void add_markdown(struct text *out, const struct comparison *comparison) {
  text_printf(out, "%s### `%s`: %s%s\n", out->length ? "\n" : "", comparison->name, summary_of(comparison),
              plan_summary(comparison));
  text_add(out, comparison->changes.count ? "\n| | before | after | change |\n| --- | --- | --- | --- |\n" : "");
  for (int n = 0; n < comparison->changes.count; n++) {
    const struct change change = comparison->changes.items[n];
    const char *tick = equal(change.group, "argument") ? "`" : "";
    text_printf(out, "| %s%s%s | %s | %s | %s |\n", tick, change.after.heading, tick, shown(change.before),
                shown(change.after), difference_of(out->arena, change));
  }
  if (comparison->plan)
    add_plan_change(out, comparison->plan, true);
}

static void add_json(struct text *out, const struct comparison *comparison) {
  text_printf(out, "%s\n  {\"name\": \"%s\", \"status\": \"%s\", \"changes\": [", out->length ? "," : "",
              comparison->name, comparison->verdict);
  for (int n = 0; n < comparison->changes.count; n++) {
    const struct change change = comparison->changes.items[n];
    text_printf(out, "%s\n   {\"kind\": \"%s\", \"key\": \"%s\", \"old\": %s, \"new\": %s}", n ? "," : "", change.group,
                change.after.key, change.before.value ? json_value(out->arena, change.before) : "null",
                change.after.value ? json_value(out->arena, change.after) : "null");
  }
  text_printf(out, "]%s%s}", comparison->plan ? ",\n   \"plan\": " : "",
              comparison->plan ? json_plan_change(out->arena, comparison->plan) : "");
}

// Adds the names of its kernels that the list lacks.
static bool read_version(struct context *context, const struct invocation *invocation, struct version *version,
                         const struct version *other, struct strings *names) {
  version->kernels.arena = &context->arena;
  for (int n = 0; n < version->compilation.kernels.count; n++) {
    struct compiled *kernel = &version->compilation.kernels.items[n];
    *map_at_name(&version->kernels, kernel->name) = kernel;
    if ((!invocation->kernel || equal(invocation->kernel, kernel->name)) &&
        !map_find_name(&other->kernels, kernel->name))
      PUSH(&context->arena, names, kernel->name);
  }
  return (version->usages = measure_usage(context, &version->compilation, invocation->architecture, NULL)) != NULL;
}

bool command_diff(struct context *context, const struct invocation *invocation, const struct compilation *compilation) {
  struct script_request request = invocation->request;
  struct version versions[2] = {{.compilation = *compilation}};
  struct strings names = {0};
  request.path = invocation->second_script;
  request.is_on_stdin = false;
  if (!compile_script(context, &request, NULL, &versions[1].compilation) ||
      !check_settings(context, &request, &compilation->script, &versions[1].compilation.script) ||
      !read_version(context, invocation, &versions[1], &versions[0], &names) ||
      !read_version(context, invocation, &versions[0], &versions[1], &names))
    return false;
  if (names.count == 0)
    return report_failure(context, "neither script has a kernel '%s'", invocation->kernel);
  struct text out = {.arena = &context->arena};
  bool is_same = true;
  for (int n = 0; n < names.count; n++) {
    const struct comparison comparison = compare(out.arena, names.items[n], versions);
    is_same &= equal(comparison.verdict, "unchanged");
    (invocation->json ? add_json : invocation->markdown ? add_markdown : add_plain)(&out, &comparison);
  }
  fprintf(invocation->out, invocation->json ? "{\"kernels\": [%s\n]}\n" : "%s", out.bytes);
  return is_same;
}
