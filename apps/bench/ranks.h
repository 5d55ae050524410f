/* What a benchmark needs to span ranks. Every rank makes these calls, and they work with one rank too. */
#ifndef HEDDLE_BENCH_RANKS_H
#define HEDDLE_BENCH_RANKS_H

#include "impl.h"

#include <stdio.h>

/* The clock, once every rank has got here. */
double bench_now_together(void);

/* Follows calls of Heddle that end in a wait. Gives every rank the same error, if any rank has one. */
bench_error bench_settle(hd_runtime *rt, hd_status status);

/* If there are several ranks, rank 0 states how many, whether they share GPUs, and the route. */
void bench_print_ranks(hd_runtime *rt, FILE *to);

#endif
