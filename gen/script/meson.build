generator_sources += files(
  'activations.c', 'columns.c', 'declare.c', 'derivatives.c', 'dimensions.c', 'errors.c', 'expression.c', 'hooks.c',
  'instrument.c', 'jacobians.c', 'labels.c', 'modules.c', 'numbers.c', 'order.c', 'quote.c', 'script.c', 'sets.c',
  'slice.c', 'stencil.c', 'syntax.c', 'tokens.c', 'totals.c', 'variables.c', 'watchdog.c',
)
