// Draws the departure of the potential temperature as a PNG: warm air glows like fire, and cold air like ice.
#include "host.h"

#ifdef HAVE_PNG
#include <math.h>
#include <png.h>
#include <stdlib.h>

const bool has_png = true;

enum { LEAST_WIDTH = 1200, MOST_WIDTH = 4096, SHADES = 127, STOPS = 6 }; // shades and stops on each side of zero

// The colours from the coldest to the warmest, evenly spaced.
static const unsigned char stops[2 * STOPS + 1][3] = {
    {235, 252, 255}, {150, 228, 245}, {72, 186, 232}, {40, 132, 205}, {32, 82, 160},  {24, 44, 96},    {13, 16, 36},
    {70, 24, 98},    {142, 36, 112},  {210, 64, 82},  {246, 126, 42}, {252, 196, 70}, {255, 250, 210},
};

static void mix_palette(unsigned char palette[2 * SHADES + 1][3]) {
  for (int shade = 0; shade <= 2 * SHADES; shade++) {
    const double place = (double)shade * STOPS / SHADES;
    const int below = (int)fmin(place, 2 * STOPS - 1);
    for (int channel = 0; channel < 3; channel++) {
      const double low = stops[below][channel], high = stops[below + 1][channel];
      palette[shade][channel] = (unsigned char)lround(low + (place - below) * (high - low));
    }
  }
}

// The weight of a cell at some distance, in Catmull and Rom's cubic interpolation.
static double weight(double distance) {
  const double d = fabs(distance);
  return d < 1 ? 1 + d * d * (1.5 * d - 2.5) : 2 + d * (d * (2.5 - 0.5 * d) - 4);
}

// x and z count cells from the center of the first.
static double sample(const double *values, int nx, int nz, double x, double z) {
  const int left = (int)floor(x), below = (int)floor(z);
  double sum = 0;
  for (int k = below - 1; k <= below + 2; k++) {
    const double *row = values + (size_t)nx * (k < 0 ? 0 : k >= nz ? nz - 1 : k);
    for (int i = left - 1; i <= left + 2; i++)
      sum += weight(z - k) * weight(x - i) * row[i < 0 ? i + nx : i >= nx ? i - nx : i];
  }
  return sum;
}

bool picture_draw(const double *theta, int nx, int nz, double *scale) {
  const int width = nx < LEAST_WIDTH ? LEAST_WIDTH : nx > MOST_WIDTH ? MOST_WIDTH : nx, height = width * HEIGHT / WIDTH;
  unsigned char palette[2 * SHADES + 1][3], *pixels = malloc((size_t)width * height);
  if (!pixels)
    return draft_fail(PNG, "out of memory");
  mix_palette(palette);
  *scale = 0;
  for (size_t n = 0; n < (size_t)nx * nz; n++)
    *scale = fmax(*scale, fabs(theta[n]));
  for (int row = 0; row < height; row++) {
    for (int column = 0; column < width; column++) {
      const double value =
          sample(theta, nx, nz, (column + 0.5) * nx / width - 0.5, nz - (row + 0.5) * nz / height - 0.5);
      const double level = *scale > 0 ? fmin(fmax(value / *scale, -1), 1) : 0;
      pixels[row * width + column] = (unsigned char)lround(SHADES * (1 + level));
    }
  }
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)width,
                     .height = (png_uint_32)height,
                     .format = PNG_FORMAT_RGB_COLORMAP,
                     .colormap_entries = 2 * SHADES + 1};
  const bool written = png_image_write_to_file(&image, draft_path(PNG), 0, pixels, 0, palette);
  free(pixels);
  return written || draft_fail(PNG, image.message);
}
#else
const bool has_png = false;

bool picture_draw(const double *theta, int nx, int nz, double *scale) {
  (void)theta, (void)nx, (void)nz, (void)scale;
  return draft_fail(PNG, "this program was built without libpng");
}
#endif
