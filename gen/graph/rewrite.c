#include "graph/rewrite.h"

struct visit {
  struct original original;
  struct node **image;
  int next_arg;
};

struct walk {
  struct arena *scratch;
  struct map images;         // the images so far, by the original's address and variant
  LIST(struct visit) visits; // the stack of unfinished nodes, from an output down
  LIST(struct node *) ready; // the stack of the operands' images that those nodes have so far
};

// Pushes the original's image on `ready` if it has been made, and otherwise starts a visit to make it.
static void ask_for(struct walk *walk, struct original original) {
  const uintptr_t key[] = {(uintptr_t)original.node, (uintptr_t)original.variant};
  struct node **image = original.variant == LEFT_OUT ? NULL : (struct node **)map_at(&walk->images, key, sizeof key);
  if (image && !*image)
    PUSH(walk->scratch, &walk->visits, (struct visit){original, image, 0});
  else
    PUSH(walk->scratch, &walk->ready, image ? *image : NULL);
}

// Makes the image of the node on top of the stack. On `ready`, that image replaces those of its operands.
static void finish_visit(struct walk *walk, struct builder *builder, struct rewrite rewrite) {
  const struct visit visit = walk->visits.items[--walk->visits.count];
  struct node copy = *visit.original.node;
  walk->ready.count -= copy.arg_count;
  copy.args = copy.arg_count ? &walk->ready.items[walk->ready.count] : NULL;
  builder->site = copy.site;
  builder->birth = copy.birth;
  builder->origins = copy.origins;
  *visit.image = rewrite.rule ? rewrite.rule(rewrite.pass, visit.original, &copy) : add_copy(builder, &copy);
  PUSH(walk->scratch, &walk->ready, *visit.image);
}

static struct node *image_of(struct walk *walk, struct builder *builder, struct rewrite rewrite,
                             const struct node *node) {
  ask_for(walk, (struct original){node, 0});
  while (walk->visits.count) {
    struct visit *visit = &walk->visits.items[walk->visits.count - 1];
    const struct original reader = visit->original;
    if (visit->next_arg == reader.node->arg_count) {
      finish_visit(walk, builder, rewrite);
      continue;
    }
    const int n = visit->next_arg++;
    const int variant = rewrite.operand_variant ? rewrite.operand_variant(rewrite.pass, reader, n) : 0;
    ask_for(walk, (struct original){reader.node->args[n], variant});
  }
  return walk->ready.items[--walk->ready.count];
}

void rewrite_graph(struct builder *builder, const struct graph *graph, struct rewrite rewrite) {
  struct arena scratch = {0};
  struct walk walk = {.scratch = &scratch, .images.arena = &scratch};
  struct output *outputs = arena_copy(builder->arena, graph->outputs, (size_t)graph->output_count * sizeof *outputs);
  for (int n = 0; n < graph->output_count; n++)
    outputs[n].node = image_of(&walk, builder, rewrite, outputs[n].node);
  builder->graph.outputs = outputs;
  builder->graph.output_count = graph->output_count;
  builder->site = NULL;
  builder->birth = 0;
  builder->origins = NULL;
  arena_release(&scratch);
}

struct graph prune_graph(struct arena *arena, const struct graph *graph) {
  struct builder builder = start_graph(arena, graph);
  rewrite_graph(&builder, graph, (struct rewrite){0});
  return builder.graph;
}
