#include "chart.h"

#include <math.h>
#include <stdio.h>

enum { LEFT = 56, RIGHT = 520, TOP = 16, BOTTOM = 316, DECADES = 10 };

static double across(int iteration) { return LEFT + (double)(RIGHT - LEFT) * iteration / ITERATIONS; }
static double down(double value) { return TOP + (BOTTOM - TOP) * fmin(fmax(-log10(value) / DECADES, 0), 1); }

static void draw_axes(FILE *file) {
  for (int decade = 0; decade <= DECADES; decade += 2) {
    const double y = down(pow(10, -decade));
    fprintf(file, "<path d='M%d %.0fH%d' stroke='#ddd'/><text x='%d' y='%.0f' text-anchor='end'>%.0e</text>\n", LEFT, y,
            RIGHT, LEFT - 8, y + 4, pow(10, -decade));
  }
  for (int iteration = 0; iteration <= ITERATIONS; iteration += 10)
    fprintf(file, "<text x='%.0f' y='%d' text-anchor='middle'>%d</text>\n", across(iteration), BOTTOM + 18, iteration);
  fprintf(file, "<text x='%d' y='%d' text-anchor='middle'>iteration</text>\n", (LEFT + RIGHT) / 2, BOTTOM + 38);
}

static void draw_curve(FILE *file, const struct curve *curve, int place) {
  const int legend = TOP + 24 + 22 * place;
  fprintf(file, "<path fill='none' stroke='%s' stroke-width='2' stroke-dasharray='%s' d='M%d %dh24M", curve->colour,
          curve->is_dashed ? "5 3" : "none", RIGHT + 16, legend - 4);
  for (int iteration = 0; iteration <= ITERATIONS; iteration++)
    fprintf(file, " %.1f %.1f", across(iteration), down(curve->values[iteration]));
  fprintf(file, "'/>\n<text x='%d' y='%d'>%s</text>\n", RIGHT + 48, legend, curve->label);
}

bool draw_chart(const char *path, const struct curve *curves, int count) {
  FILE *file = fopen(path, "w");
  if (!file)
    return false;
  fputs("<svg xmlns='http://www.w3.org/2000/svg' width='720' height='364' font-family='sans-serif' font-size='13'>\n"
        "<rect width='100%' height='100%' fill='white'/>\n",
        file);
  draw_axes(file);
  for (int n = 0; n < count; n++)
    draw_curve(file, &curves[n], n);
  const bool written = fputs("</svg>\n", file) >= 0 && !ferror(file);
  return fclose(file) == 0 && written;
}
