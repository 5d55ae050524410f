/* The jacobi sample's own solver. */
#include "jacobi.h"
#include "jacobi/solver.h"
#include "ranks.h"

static bench_error create(const bench_job *job, void *state) {
    const jacobi_work *work = job->work;
    return bench_heddle_error(jacobi_create(job->rt, work->side, work->side, state));
}

static bench_error create_omp(const bench_job *job, void *state) {
    const bench_error error = create(job, state);
    ((jacobi_solver *)state)->omp = true;
    return error;
}

static bench_error run(const bench_job *job, void *state, double *seconds) {
    const jacobi_work *work = job->work;
    bench_error error = bench_settle(job->rt, jacobi_load(state, work->input));
    if (error) return error;
    const double start = bench_now_together();
    hd_status status = jacobi_iterate(state, work->iters);
    if (!status) status = hd_wait(job->rt); /* for all ranks */
    *seconds = bench_now() - start;
    error = bench_settle(job->rt, status);
    return error ? error : bench_settle(job->rt, jacobi_store(state, work->output));
}

const bench_ops jacobi_heddle = {sizeof(jacobi_solver), create, run, NULL};
const bench_ops jacobi_heddle_omp = {sizeof(jacobi_solver), create_omp, run, NULL};
