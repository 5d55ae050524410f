/* The host touches wrapped memory whose values pass between the whole and the parts of its partitions. */
#include "reports.h"

#include <inttypes.h>

/* View v has 2^v parts, so the finest has one for each cell. */
enum { VIEWS = 3, CELLS = 4, CELL_WORDS = WORDS / CELLS, PROGRAMS_A_COUNT = 30 };

typedef struct piece {
    unsigned view, cells; /* a bit for each that it covers */
    hd_data data;
} piece;

typedef struct program {
    const fixture *t;
    uint64_t seed, random;
    wrapped field;
    const hd_partition *cuts[VIEWS];
    uint32_t values[CELLS];
    bool has_used_devices, owes_write_back;
    piece held;
    /* Sets of cells. Tasks that wait for the held piece's release are in the second pair alone. */
    unsigned stale, to_read, to_write, ever_to_use, ever_to_write;
} program;

static piece draw_piece(program *self) {
    const unsigned view = draw(&self->random, VIEWS), part = draw(&self->random, 1U << view);
    const unsigned width = CELLS >> view;
    return (piece){view, ((1U << width) - 1) << part * width,
                   view ? self->cuts[view]->parts[part].data : self->field.data};
}

static void run_a_task(program *self) {
    const piece used = draw_piece(self);
    const bool writes = draw(&self->random, 2), is_on_device = draw(&self->random, 2);
    const hd_place on = is_on_device ? nth_device(self->t, (int)draw(&self->random, 2)) : hd_on_host();
    const hd_use use = writes ? hd_rw(used.data) : hd_read(used.data);
    OK(hd_task_wait(self->t->rt, SUBMIT(self->t, .on = on, .uses = {use}, .add = 1)));
    for (unsigned cell = 0; cell < CELLS; cell++) self->values[cell] += writes && used.cells >> cell & 1;
    self->has_used_devices |= is_on_device;
    self->owes_write_back |= is_on_device && writes;
    if (draw(&self->random, 4)) return;
    OK(hd_wait(self->t->rt));
    self->owes_write_back = false;
}

static void queue_tasks_behind(program *self, hd_data late) {
    bool is_behind_release = false;
    for (unsigned left = draw(&self->random, 4); left--;) {
        const piece used = draw_piece(self);
        const bool writes = !draw(&self->random, 3);
        const hd_task_desc desc = {.cpu = do_nothing,
                                   .on = hd_on_host(),
                                   .uses = {hd_read(late), writes ? hd_rw(used.data) : hd_read(used.data)}};
        OK(hd_submit(self->t->rt, &desc, NULL));
        is_behind_release |= self->held.cells && used.view != self->held.view;
        if (!is_behind_release) *(writes ? &self->to_write : &self->to_read) |= used.cells;
        self->ever_to_use |= used.cells;
        if (writes) self->ever_to_write |= used.cells;
        if (!draw(&self->random, 4)) OK(hd_flush(self->t->rt, used.data));
    }
}

/* Where a task may or may not count as a user yet, either answer will do. */
static void touch(const program *self, unsigned cell, uint32_t mode, bool is_mistake, bool is_safe) {
    const hd_status status = hd_host_touch(self->t->team, self->field.host + cell * CELL_WORDS, 4, mode);
    if (status ? is_safe : is_mistake)
        FAIL("seed %" PRIu64 ", %s cell %u: %s", self->seed, mode == HD_READ ? "reading" : "writing", cell,
             status ? hd_last_error() : "the mistake was missed");
}

static void touch_cells(const program *self) {
    const unsigned behind = (self->stale | self->to_write) & ~self->held.cells;
    const unsigned current = self->held.cells | (self->owes_write_back ? 0 : ~self->ever_to_write);
    const unsigned needed = self->stale | self->to_write | self->to_read;
    const unsigned unused = self->has_used_devices ? 0 : ~self->ever_to_use;
    for (unsigned cell = 0; cell < CELLS; cell++)
        touch(self, cell, HD_READ, behind >> cell & 1, current >> cell & 1);
    for (unsigned cell = 0; cell < CELLS; cell++)
        touch(self, cell, HD_WRITE, needed >> cell & 1, unused >> cell & 1);
}

static void try_program(const fixture *t, uint64_t seed, uint32_t *memory, hd_data late) {
    program self = {.t = t, .seed = seed, .random = seed, .field.host = fill_words(memory, WORDS, 0)};
    OK(hd_wrap(t->rt, &(hd_data_desc){.name = "field", .host = memory, .bytes = BYTES}, &self.field.data));
    for (unsigned view = 1; view < VIEWS; view++)
        OK(hd_partition_create(t->rt, self.field.data, &(hd_partition_desc){.columns = {.parts = 1U << view}},
                               &self.cuts[view]));
    for (unsigned left = draw(&self.random, 4); left--;) run_a_task(&self);
    if (draw(&self.random, 2)) self.held = draw_piece(&self);
    if (self.held.cells) OK(hd_acquire(t->rt, hd_read(self.held.data), NULL));
    OK(hd_acquire(t->rt, hd_write(late), NULL));
    for (unsigned cell = 0; cell < CELLS; cell++)
        self.stale |= (unsigned)(memory[cell * CELL_WORDS] != self.values[cell]) << cell;
    queue_tasks_behind(&self, late);
    if (!draw(&self.random, 4)) OK(hd_partition_destroy(t->rt, self.cuts[1 + draw(&self.random, 2)]));
    touch_cells(&self);
    OK(hd_release(t->rt, late));
    if (self.held.cells) OK(hd_release(t->rt, self.held.data));
    OK(hd_unwrap(t->rt, self.field.data, NULL));
    OK(hd_wait(t->rt));
    OK(hd_host_touch(t->team, memory, BYTES, HD_RW));
    for (unsigned cell = 0; cell < CELLS; cell++) ALL_EQUAL(memory + cell * CELL_WORDS, 1, self.values[cell]);
}

TEST(random_touches_are_judged_by_the_users_of_every_view) {
    use_checker(t);
    uint32_t *const memory = host_memory(BYTES);
    const hd_data late = alloc_words(t);
    for (uint64_t i = 0; i < options()->count * PROGRAMS_A_COUNT; i++) {
        restart_watchdog();
        try_program(t, options()->seed + i, memory, late);
    }
}

TEST(a_part_that_was_never_at_home_is_behind_too) {
    use_checker(t);
    const wrapped field = wrap_words(t, 0);
    const hd_partition *const halves =
        new_partition(t, field.data, (hd_partition_desc){.columns = {.parts = 2}});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(field.data)}, .add = 1);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(halves->parts[0].data)})));
    GIVES(HD_ERR_CHECK, hd_host_touch(t->team, field.host + WORDS - 1, 4, HD_READ));
    SAYS(LATEST(t, 1, HD_MISTAKE_HOST_RACE), "have not been written back");
    OK(hd_wait(t->rt));
    OK(hd_host_touch(t->team, field.host, BYTES, HD_READ));
}

/* The second partition is likely to get the first one's address. */
TEST(a_held_part_stays_open_when_another_partition_replaces_its_own) {
    enum { ROUNDS = 20 };
    use_checker(t);
    const wrapped field = wrap_words(t, 0);
    const hd_partition_desc halves = {.columns = {.parts = 2}};
    const hd_partition *cut = NULL;
    OK(hd_partition_create(t->rt, field.data, &halves, &cut));
    for (int i = 0; i < ROUNDS; i++) {
        const hd_data held = cut->parts[0].data;
        OK(hd_acquire(t->rt, hd_rw(held), NULL));
        OK(hd_partition_destroy(t->rt, cut));
        OK(hd_partition_create(t->rt, field.data, &halves, &cut));
        SUBMIT(t, .uses = {hd_rw(cut->parts[0].data)}, .add = 1);
        OK(hd_host_touch(t->team, field.host, 4, HD_RW));
        OK(hd_release(t->rt, held));
    }
    OK(hd_wait(t->rt));
    ALL_EQUAL(field.host, WORDS / 2, ROUNDS);
    SILENT(t);
}
