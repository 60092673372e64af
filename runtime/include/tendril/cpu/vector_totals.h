// How the terms of a line go into a total, in the precision that the macros of vectors.h give. Include cpu.h, not this.

TD_ALWAYS TD_REAL TD_F(td_neutral)(td_fold fold) {
  return fold == TD_SUM ? 0 : (TD_REAL)(fold == TD_MIN ? INFINITY : -INFINITY);
}

// A total's terms wait in a spare, as the last vector of a line does.
TD_ALWAYS void TD_F(td_put_term)(TD_REAL *terms, td_fold fold, ptrdiff_t s, TD_MASK counts, TD_VEC term) {
  *(TD_F(td_unaligned) *)(terms + s) = TD_F(td_vwhere)(counts, term, TD_F(td_spread)(TD_F(td_neutral)(fold)));
}

TD_ALWAYS TD_REAL TD_F(td_greatest_lane)(TD_VEC values) {
  TD_REAL greatest = values[0];
  TD_EACH_ELEMENT(n) greatest = TD_F(td_max)(greatest, values[n]);
  return greatest;
}

// The greatest of whole vectors of terms, or of their negatives for TD_MIN, or of their sizes for TD_SUM.
TD_ALWAYS TD_REAL TD_F(td_greatest_term)(td_fold fold, const TD_REAL *terms, int count) {
  TD_VEC greatest = TD_F(td_spread)((TD_REAL)-INFINITY);
  for (int s = 0; s < count; s += TD_F(td_vector_length)) {
    const TD_VEC term = TD_F(td_load)(terms + s);
    greatest = TD_F(td_vmax)(fold == TD_SUM ? TD_F(td_vfabs)(term) : fold == TD_MIN ? -term : term, greatest);
  }
  return TD_F(td_greatest_lane)(greatest);
}

// Adding and subtracting a large power of two rounds each term to a common grid, on which their sum is exact. That
// leaves remainders, which go round again (Rump, Ogita and Oishi 2008, ExtractVector). Gives false, with the terms that
// are still to be added, if the largest is subnormal, too large, or a NaN.
TD_ALWAYS bool TD_F(td_add_exactly)(td_total *share, TD_REAL *terms, int count) {
  for (TD_REAL largest; (largest = TD_F(td_greatest_term)(TD_SUM, terms, count)) != 0;) {
    if (!(largest >= TD_BY_PRECISION(FLT_MIN, DBL_MIN) && largest < TD_BY_PRECISION(0x1p100f, 0x1p1000)))
      return false;
    const TD_VEC size = TD_F(td_spread)(largest);
    const TD_VEC large = (TD_VEC)((TD_MASK)size & (TD_MASK)TD_F(td_spread)((TD_REAL)INFINITY)) * (4 * TD_BATCH);
    TD_VEC sums = {0};
    for (int s = 0; s < count; s += TD_F(td_vector_length)) {
      const TD_VEC term = TD_F(td_load)(terms + s), rounded = (large + term) - large;
      *(TD_F(td_unaligned) *)(terms + s) = term - rounded;
      sums += rounded;
    }
    TD_REAL sum = 0;
    TD_EACH_ELEMENT(n) sum += sums[n];
    td_add_to(share, TD_SUM, sum);
  }
  return true;
}

// Vectors do not tell 0 from -0, so an extreme of 0 is found term by term.
TD_ALWAYS bool TD_F(td_add_extreme)(td_total *share, td_fold fold, const TD_REAL *terms, int count) {
  const TD_REAL greatest = TD_F(td_greatest_term)(fold, terms, count);
  if (greatest != 0)
    td_add_to(share, fold, fold == TD_MIN ? -greatest : greatest);
  return greatest != 0;
}

TD_OUT_OF_LINE void TD_F(td_add_terms)(td_total *share, td_fold fold, TD_REAL *terms, td_span span) {
  for (int n = 0; n < TD_F(td_vector_length) - 1; n++)
    terms[span.end + n] = TD_F(td_neutral)(fold);
  for (int first = span.first; first < span.end; first += TD_BATCH) {
    const int count = td_least(TD_BATCH, span.end - first);
    const bool is_done = fold == TD_SUM ? TD_F(td_add_exactly)(share, terms + first, count)
                                        : TD_F(td_add_extreme)(share, fold, terms + first, count);
    for (int s = first; !is_done && s < first + count; s++)
      td_add_to(share, fold, terms[s]);
  }
}

// For a sum that keeps some axes. The lanes lie along `axis`, and the first goes to that bin.
TD_OUT_OF_LINE void TD_F(td_add_to_bins)(td_bins bins, int thread, int bin, int axis, TD_MASK counts, TD_MASK is_owned,
                                         TD_VEC terms) {
  for (int n = 0; n < TD_F(td_vector_length); n++)
    if (counts[n] && is_owned[n])
      td_add_to_bin(bins, thread, bin + n * bins.stride[axis], terms[n]);
}
