/* The placement policies. */
#include "bundle.h"

static void assign(task *self, int number) {
    self->device = number;
    self->eligible = device_bit(number);
}

/* The library's own steps go by their data, whatever the policy. */
static policy_kind kind_for(const task *self) {
    return self->is_internal && !self->bundle ? EARLIEST_FINISH : self->rt->policy.kind;
}

/* ---- At submission: round-robin and weighted ---- */

static uint64_t devices_large_enough(const task *self) {
    uint64_t devices = 0;
    for (uint64_t left = self->eligible; left; left &= left - 1)
        if (working_set_fit(self, __builtin_ctzll(left)) != NEVER_FITS) devices |= left & -left;
    return devices ? devices : self->eligible;
}

static int take_turn(policy *self, uint64_t devices) {
    const uint64_t later = devices & ~(UINT64_MAX >> (HD_MAX_DEVICES - 1 - self->last_turn));
    return self->last_turn = __builtin_ctzll(later ? later : devices);
}

/* Of the devices that are owed work, the one that would soonest be owed a whole task. That keeps each within
 * one task of its share, which taking the one that is owed most does not. */
static int take_share(policy *self, uint64_t devices, double amount) {
    double total = 0, soonest = 0;
    for (uint64_t left = devices; left; left &= left - 1) total += self->weights[__builtin_ctzll(left)];
    int best = ANY_DEVICE;
    for (uint64_t left = devices; left; left &= left - 1) {
        const int number = __builtin_ctzll(left);
        if (self->weights[number] == 0) continue;
        self->credit[number] += amount * self->weights[number] / total;
        const double due = (amount - self->credit[number]) / self->weights[number];
        const bool is_owed = self->credit[number] > 0;
        if (best == ANY_DEVICE || (is_owed != (self->credit[best] > 0) ? is_owed : due < soonest)) {
            best = number;
            soonest = due;
        }
    }
    if (best == ANY_DEVICE) return take_turn(self, devices); /* all have the weight 0 */
    self->credit[best] -= amount;
    return best;
}

void policy_at_submission(task *self) {
    policy *const rules = &self->rt->policy;
    const double amount = self->bundle     ? (double)self->bundle->roster->members.count
                          : self->hint > 0 ? self->hint
                                           : 1;
    if (kind_for(self) == ROUND_ROBIN) assign(self, take_turn(rules, devices_large_enough(self)));
    if (kind_for(self) == WEIGHTED) assign(self, take_share(rules, devices_large_enough(self), amount));
}

/* ---- When ready: the user's callback, and a short cut ---- */

static double seconds(int64_t ns) { return (double)ns / SECOND; }

static void ask_user(task *self) {
    const hd_config *const config = &self->rt->team->config;
    candidate found[HD_MAX_DEVICES];
    hd_candidate shown[HD_MAX_DEVICES];
    const size_t count = forecast_candidates(self, self->rt->team->device_count - 1, found);
    for (size_t i = 0; i < count; i++)
        shown[i] = (hd_candidate){.device = found[i].device,
                                  .has_room = found[i].has_room,
                                  .missing_bytes = found[i].missing_bytes,
                                  .queued_seconds = seconds(found[i].queued_ns),
                                  .copy_seconds = seconds(found[i].copy_ns),
                                  .run_seconds = seconds(found[i].run_ns)};
    const hd_choice choice = {self->name, self->args, self->args_bytes, self->hint, self->rank.priority,
                              shown,      count};
    const int answer = count > 1 ? config->choose(config->choose_context, &choice) : found->device;
    size_t chosen = 0;
    while (chosen < count && found[chosen].device != answer) chosen++;
    self->is_misplaced = count && chosen == count;
    self->site = self->is_misplaced ? answer : self->site;
    assign(self, self->is_misplaced ? found->device : answer);
}

failure *policy_refusal(const task *self) {
    return failure_new(HD_ERR_INVALID,
                       "task '%s' failed: the policy chose device %d, which is not one of its candidates",
                       self->name, self->site);
}

/* What policy_at_binding would find whatever the load, for the tasks where its time matters. */
static void follow_brief_task_home(task *self) {
    uint64_t homes = self->eligible;
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_READ) homes &= self->uses.at[i].data->on_devices;
    if (!homes || homes & (homes - 1)) return;
    const int home = __builtin_ctzll(homes);
    if (forecast_estimate(self, home)->brief && working_set_fit(self, home) == FITS)
        assign(self, self->rt->policy.last_chosen = home);
}

void policy_when_ready(task *self) {
    if (kind_for(self) == CALLBACK)
        ask_user(self);
    else if (self->state != TASK_RECORDED)
        follow_brief_task_home(self);
}

/* ---- At binding: dynamic and earliest-finish ---- */

static const candidate *first_with_room(const candidate *found, size_t count) {
    const candidate *best = found;
    for (const candidate *each = found + 1; each < found + count; each++) {
        const bool is_nearer = each->missing_bytes != best->missing_bytes
                                   ? each->missing_bytes < best->missing_bytes
                                   : each->queued_ns < best->queued_ns;
        if (each->has_room != best->has_room ? each->has_room : is_nearer) best = each;
    }
    return best;
}

/* A brief task never pays for a copy, which takes longer to issue than the task itself. Nor does a chain of
 * one kind of task move while its time is unsure: first launches are slow, and that is no lasting imbalance.
 */
static bool stays_with_data(task *self, int number) {
    const estimate *const expected = forecast_estimate(self, number);
    for (size_t i = 0; expected->samples < SAMPLES_TO_TRUST && i < self->uses.count; i++)
        if (self->uses.at[i].mode == HD_RW && self->uses.at[i].data->written_as == expected) return true;
    return expected->brief;
}

static int64_t finish_ns(const candidate *option) {
    return option->wait_ns + option->copy_ns + option->run_ns;
}

/* Queues are uncertain, and a copy is work for the links too. So moving must gain clearly: a shorter wait
 * counts by half and only beyond one task's time, and the copy counts twice. Hints make queues surer. */
static bool is_worth_copying(task *self, const candidate *farther, const candidate *nearer) {
    const int64_t sooner = nearer->wait_ns - farther->wait_ns, beyond = sooner - farther->run_ns;
    const int64_t gain = (sooner < 0 || self->hint > 0 ? sooner
                          : beyond > 0                 ? beyond / 2
                                                       : 0) +
                         nearer->run_ns - farther->run_ns;
    return gain > 2 * (farther->copy_ns - nearer->copy_ns) && !stays_with_data(self, nearer->device);
}

static bool is_better(task *self, const candidate *option, const candidate *best) {
    if (!best) return true;
    if (option->copy_ns > best->copy_ns) return is_worth_copying(self, option, best);
    if (option->copy_ns < best->copy_ns) return !is_worth_copying(self, best, option);
    /* Following the previous task draws brief tasks that share data together, and then their copies end. */
    if (option->copy_ns && option->has_an_input && option->device == self->rt->policy.last_chosen &&
        stays_with_data(self, option->device))
        return true;
    return finish_ns(option) == finish_ns(best) ? option->needs_no_wait : finish_ns(option) < finish_ns(best);
}

static const candidate *earliest_finish(task *self, const candidate *found, size_t count) {
    const candidate *best = NULL, *best_with_room = NULL;
    for (const candidate *each = found; each < found + count; each++) {
        if (is_better(self, each, best)) best = each;
        if (each->has_room && is_better(self, each, best_with_room)) best_with_room = each;
    }
    /* Room is a fact and queues are estimates, so a full device wins only by its data, its speed or a
     * predecessor. */
    const bool is_as_good =
        best_with_room && best_with_room->copy_ns <= best->copy_ns && best_with_room->run_ns <= best->run_ns;
    return is_as_good && !best->needs_no_wait ? best_with_room : best;
}

int policy_at_binding(task *self) {
    policy *const rules = &self->rt->policy;
    candidate found[HD_MAX_DEVICES];
    const size_t count = forecast_candidates(self, rules->last_chosen, found); /* so that equals take turns */
    self->is_guess = self->hint == 0;
    if (!count) return found->device;
    const candidate *const best =
        kind_for(self) == DYNAMIC ? first_with_room(found, count) : earliest_finish(self, found, count);
    return rules->last_chosen = best->device;
}
