// Draws how some numbers fall over the iterations, on a logarithmic scale.
#ifndef CHART_H
#define CHART_H

#include <stdbool.h>

enum { ITERATIONS = 40 };

struct curve {
  const char *label, *colour;
  bool is_dashed;
  double values[ITERATIONS + 1]; // each as a fraction of the first
};

// Writes the chart as an SVG file. Returns false if it cannot, with the reason in errno.
bool draw_chart(const char *path, const struct curve *curves, int count);

#endif
