/* The values of a partitioned datum are in one view at a time: the whole, or the parts of one partition. A
 * task on another view gets a switch before it, a step that the graph sees as a writer of both views. That
 * gives every edge between the whole and its parts, and tasks on parts need know nothing of each other. */
#include "copy.h"
#include "ranks/across.h"

/* A switch's arguments. Its use 0 is the whole, and the others are the parts. */
typedef struct view_switch {
    bool to_parts, keep_values;
    bool via_home;    /* a device has only the length's bytes, and the parts must not bring others home */
    int wanted_on;    /* where the task behind it will run, as far as that is known */
    size_t offsets[]; /* of each part in the whole */
} view_switch;

static const view_switch *switch_of(const task *self) { return self->args; }
static bool is_source(const task *self, size_t use_index) {
    return (use_index == 0) == switch_of(self)->to_parts;
}

/* There the parts lie inside the whole, and no byte moves. */
static bool is_at_home(const task *self) {
    const datum *const whole = self->uses.at[0].data;
    return whole->wrapped && self->site == whole->home.device;
}

static void set_uses(task *self, bool moves_values) {
    for (size_t i = 0; i < self->uses.count; i++) {
        use *const each = &self->uses.at[i];
        each->mode = !moves_values ? 0 : is_source(self, i) ? HD_READ : HD_WRITE;
        each->where =
            is_source(self, i) && !is_at_home(self) && !switch_of(self)->to_parts ? AT_BEST : AT_SITE;
    }
}

static failure *lost_source(const task *self) {
    for (size_t i = 0; switch_of(self)->keep_values && i < self->uses.count; i++)
        if (is_source(self, i) && self->uses.at[i].data->lost) return self->uses.at[i].data->lost;
    return NULL;
}

/* On a device that has or wants the values, if both views fit there; else at home. Values that are all at
 * home stay there, as the caller's memory may be read-only. */
static void place_switch(task *self) {
    const view_switch *const how = switch_of(self);
    const datum *const whole = self->uses.at[0].data;
    uint64_t holders = 0;
    bool has_values = false, are_at_home = true;
    for (size_t i = 0; i < self->uses.count; i++) {
        if (!is_source(self, i)) continue;
        has_values |= datum_has_replica(self->uses.at[i].data);
        are_at_home &= self->uses.at[i].data->home_is_valid;
        if (!holders) holders = self->uses.at[i].data->on_devices;
    }
    const bool moves_values = how->keep_values && has_values && !lost_source(self);
    const int holder = holders ? __builtin_ctzll(holders) : HD_HOST;
    self->site = how->to_parts                  ? (how->via_home ? HD_HOST : holder)
                 : how->wanted_on == ANY_DEVICE ? holder
                                                : how->wanted_on;
    if (self->site == HD_HOST || whole->memory || are_at_home) self->site = datum_home_device(whole);
    set_uses(self, moves_values);
    if (working_set_fit(self, self->site) == FITS) return;
    self->site = datum_home_device(whole);
    set_uses(self, moves_values);
}

static void copy_parts(const task *self) {
    hd_team *const team = self->rt->team;
    const view_switch *const how = switch_of(self);
    const use *const whole = &self->uses.at[0];
    /* A fill of no bytes begins the new version, so that the copies spoil no earlier one. */
    if (!how->to_parts) zero_emit(team, whole->replica, 0, whole->data->capacity, false);

    for (size_t i = 1; i < self->uses.count; i++) {
        const use *const part = &self->uses.at[i];
        if (how->to_parts) zero_emit(team, part->replica, 0, SIZE_MAX, false);
        if (!part->data->capacity) continue;
        const size_t row_bytes = datum_row_bytes(part->data), pitch = whole->data->shape.pitch;
        const copy_side in_whole = {whole->replica, how->offsets[i - 1], pitch > row_bytes ? pitch : 0};
        const copy_side own = datum_side(part->data, part->replica, 0);
        copy_emit(team, &(copy_request){.to = how->to_parts ? own : in_whole,
                                        .from = how->to_parts ? in_whole : own,
                                        .bytes = part->data->capacity,
                                        .row_bytes = row_bytes,
                                        .partial = true});
    }
}

static point emit_switch(task *self) {
    const bool moves_values = self->uses.at[0].mode;
    if (moves_values && !is_at_home(self)) copy_parts(self);
    /* On a device it goes in a stream, so that the tasks behind it follow by events. */
    timeline *const line = moves_values && self->site != HD_HOST
                               ? copy_stream(self->rt->team, self->site, FROM_PEER, false)
                               : NULL;
    const int number = line ? self->site : HD_HOST;
    op *const last = moves_values ? bind_last_run(self, number) : bind_last_op(self, number);
    failure *const lost = failure_hold(lost_source(self));
    bool fenced = false;
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        /* The homes of the two views are the same memory, so the new one's users follow all of the old one's.
         */
        if (each->data->wrapped) op_write(last, &each->data->home);
        fenced |= point_pending(each->data->fence);
        op_after(last, each->data->fence);
        if (moves_values) op_access(last, each->replica, 0, SIZE_MAX, !is_source(self, i));
    }
    const point switched = line ? op_emit(last, line) : op_emit_alone(last, RUN_UNDER_LOCK);
    for (size_t i = 0; i < self->uses.count; i++) {
        datum *const data = self->uses.at[i].data;
        if (is_source(self, i) || !moves_values) replicas_drop(data, is_source(self, i) ? NULL : lost);
        if (fenced) data->fence = switched;
    }
    failure_drop(lost);
    return switched;
}

static task *make_switch(hd_runtime *rt, const partition *parts, view_switch wanted) {
    task *const self = task_new(rt, TASK_STEP, "a change of view");
    if (!self) return NULL;
    bool complete = vec_reserve(&self->copies, sizeof wanted + parts->count * sizeof(size_t)) &&
                    task_add_use(self, parts->whole, HD_WRITE);
    for (size_t i = 0; complete && i < parts->count; i++)
        complete = task_add_use(self, parts->data[i], HD_WRITE);
    if (!complete) {
        task_discard(self);
        return NULL;
    }
    view_switch *const how = memcpy(self->copies.at, &wanted, sizeof wanted);
    const hd_shape *const shape = &parts->whole->shape;
    for (size_t i = 0; i < parts->count; i++)
        how->offsets[i] =
            parts->parts[i].first_row * shape->pitch + parts->parts[i].first_column * shape->element_bytes;
    self->args = how;
    self->is_switch = true;
    self->site = HD_HOST;
    self->place = place_switch;
    self->emit = emit_switch;
    return self;
}

static void insert_switch(hd_runtime *rt, const partition *parts, view_switch wanted, const task *next) {
    task *const self = make_switch(rt, parts, wanted);
    if (!self) {
        team_fault_no_memory(rt->team);
        return;
    }
    if (next) self->group = next->group;
    if (rt->ranks)
        ((view_switch *)self->copies.at)->keep_values =
            ranks_switch(self, wanted.to_parts, wanted.keep_values);
    graph_insert(self);
    if (wanted.to_parts) groups_pass_debts(rt, parts->whole, parts->data, parts->count);
    for (size_t i = 0; !wanted.to_parts && i < parts->count; i++)
        groups_pass_debts(rt, parts->data[i], &parts->whole, 1);
}

void views_switch(hd_runtime *rt, datum *whole, partition *view, const task *next, bool keep_values) {
    if (whole->view == view) return;
    batches_close(rt);
    const int wanted_on = view || !next ? HD_HOST : next->is_hint ? next->uses.at[0].where : task_site(next);
    if (whole->view)
        insert_switch(rt, whole->view, (view_switch){.keep_values = keep_values, .wanted_on = wanted_on},
                      next);
    if (view)
        insert_switch(rt, view,
                      (view_switch){.to_parts = true,
                                    .keep_values = true,
                                    .via_home = whole->wrapped && whole->may_be_short},
                      next);
    whole->may_be_short = false;
    whole->view = view;
}

static datum *whole_of(const use *wanted) { return datum_whole(wanted->data); }

void views_enter(const task *self) {
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        /* An acquire may be abandoned, and then overwrites nothing. */
        const bool overwrites = each->mode == HD_WRITE && !each->data->part_of && self->kind != TASK_ACQUIRE;
        if (each->mode) views_switch(self->rt, whole_of(each), each->data->part_of, self, !overwrites);
    }
}

bool views_clash(const task *self) {
    for (size_t i = 0; i < self->uses.count; i++)
        whole_of(&self->uses.at[i])->view_wanted = self->uses.at[i].data->part_of;
    for (size_t i = 0; i < self->uses.count; i++)
        if (whole_of(&self->uses.at[i])->view_wanted != self->uses.at[i].data->part_of) return true;
    return false;
}
