// A small minimiser: L-BFGS (Nocedal, 1980), with steps that are halved until the cost falls.
#ifndef MINIMISE_H
#define MINIMISE_H

enum { MOST_UNKNOWNS = 1024, MEMORY = 8 };

// Gives the cost at x, and sets its gradient.
typedef double cost_function(const double *x, double *gradient);

struct search {
  cost_function *cost_of;
  int unknowns, pairs;
  double cost, x[MOST_UNKNOWNS], gradient[MOST_UNKNOWNS];
  double moved[MEMORY][MOST_UNKNOWNS], turned[MEMORY][MOST_UNKNOWNS]; // the latest changes of x and of the gradient
};

void start_search(struct search *search, cost_function *cost_of, int unknowns, const double *guess);

// Leaves the search as it is if no step lowers the cost.
void improve(struct search *search);

#endif
