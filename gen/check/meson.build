generator_sources += files(
  'derivatives.c', 'dot_product.c', 'linearization.c', 'taylor.c',
  'problem.c', 'random.c', 'reference.c', 'reference_checks.c', 'reference_columns.c', 'reference_dimensions.c',
  'reference_totals.c', 'sizes.c', 'trial.c', 'verify.c',
)
