/* One round of steps is recorded, halo exchanges and all, and then replayed.
 *
 * The rounds leave their residuals in two data in turn. Acquiring one waits for its own round alone, so the
 * devices work on the next while the host decides. */
#include "converge.h"

typedef struct rounds {
    jacobi_solver *solver;
    jacobi_goal goal;
    hd_recording recording;
    hd_data residuals[2];
    size_t queued, tested; /* rounds */
    size_t steps;          /* in those queued */
} rounds;

static hd_status record_round(rounds *self) {
    hd_runtime *rt = self->solver->rt;
    hd_status status = hd_recording_begin(rt);
    if (status) return status;
    status = jacobi_iterate(self->solver, JACOBI_ROUND);
    const hd_status ended = hd_recording_end(rt, &self->recording);
    return status ? status : ended;
}

static hd_status queue_round(rounds *self) {
    hd_runtime *rt = self->solver->rt;
    const size_t steps = jacobi_next_round(self->goal, self->steps);
    const hd_data residual = self->residuals[self->queued++ % 2];
    self->steps += steps;
    hd_status status =
        steps == JACOBI_ROUND ? hd_replay(rt, self->recording) : jacobi_iterate(self->solver, steps);
    if (!status) status = jacobi_measure(self->solver, residual);
    return status ? status : hd_flush(rt, residual);
}

/* Also clears the datum for its next turn. */
static hd_status take_residual(rounds *self, double *residual) {
    hd_runtime *rt = self->solver->rt;
    const hd_data data = self->residuals[self->tested++ % 2];
    hd_view view;
    const hd_status status = hd_acquire(rt, hd_rw(data), &view);
    if (status) return status;
    double *value = view.ptr;
    *residual = *value;
    *value = 0;
    return hd_release(rt, data);
}

static hd_status run_rounds(rounds *self, double *residual) {
    hd_status status = HD_OK;
    for (size_t tests_left = 2; !status && tests_left;) {
        const size_t in_flight = self->queued - self->tested;
        if (in_flight < tests_left && self->steps < self->goal.limit) {
            status = queue_round(self);
        } else if (in_flight) {
            status = take_residual(self, residual);
            tests_left = jacobi_is_final(self->goal, *residual) ? tests_left - 1 : 2;
        } else {
            break;
        }
    }
    return status;
}

hd_status jacobi_converge(jacobi_solver *solver, jacobi_goal goal, jacobi_progress *reached) {
    rounds self = {.solver = solver, .goal = goal};
    const hd_data_desc residual = {.name = "residual", .bytes = sizeof(double)};
    *reached = (jacobi_progress){0};
    hd_status status = record_round(&self);
    for (size_t i = 0; !status && i < 2; i++) status = hd_alloc(solver->rt, &residual, &self.residuals[i]);
    if (!status) status = run_rounds(&self, &reached->residual);
    reached->steps = self.steps;
    /* An acquire says only that the values are invalid. A wait gives the cause. */
    const hd_status cause = status == HD_ERR_SKIPPED ? hd_wait(solver->rt) : HD_OK;
    return cause ? cause : status;
}
