#include "trial.h"

#include <heddle/ranks.h>

#include <stdlib.h>
#include <string.h>

enum { POISON = 0xEE };

typedef struct array {
    hd_data data;
    unsigned char *host;
    size_t bytes;
} array;

const int *rank_devices(const fixture *t) {
    static _Thread_local int devices[HD_MAX_DEVICES];
    for (int rank = 0; rank < HD_MAX_DEVICES; rank++)
        devices[rank] = rank / hd_rank_count(t->rt) % t->devices;
    return devices;
}

static hd_data seated(const fixture *t, size_t rank, hd_data data) {
    OK(hd_set_owner(t->rt, data, (int)rank % hd_rank_count(t->rt)));
    return data;
}

static size_t bytes_of(hd_type type) {
    return type <= HD_U8 ? 1 : type == HD_I32 || type == HD_U32 || type == HD_F32 ? 4 : 8;
}

/* Floats are a few small numbers, whose sums and products are exact in any order. */
static void make_up(hd_type type, uint64_t seed, unsigned char *element) {
    const uint64_t bits = scramble(seed);
    const double wide = (double)(bits % 4 + 1) * (bits & 4 ? -1 : 1);
    const float narrow = (float)wide;
    const void *const value = type == HD_F64   ? (const void *)&wide
                              : type == HD_F32 ? (const void *)&narrow
                                               : &bits;
    memcpy(element, value, bytes_of(type));
}

static double combine_reals(hd_combine combine, double a, double b) {
    return combine == HD_SUM ? a + b : combine == HD_PRODUCT ? a * b : (a < b) == (combine == HD_MIN) ? a : b;
}

static uint64_t combine_bits(hd_combine combine, uint64_t sign, uint64_t a, uint64_t b) {
    switch (combine) {
    case HD_SUM: return a + b;
    case HD_PRODUCT: return a * b;
    case HD_AND: return a & b;
    case HD_OR: return a | b;
    case HD_XOR: return a ^ b;
    default: return ((a ^ sign) < (b ^ sign)) == (combine == HD_MIN) ? a : b;
    }
}

static void combine_element(const trial *self, unsigned char *into, const unsigned char *from) {
    const size_t bytes = bytes_of(self->type);
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } a = {0}, b = {0};
    memcpy(&a, into, bytes);
    memcpy(&b, from, bytes);
    const bool is_signed = self->type == HD_I8 || self->type == HD_I32 || self->type == HD_I64;
    if (self->composition.id)
        a.bits = compose(*into, *from);
    else if (self->type == HD_F64)
        a.wide = combine_reals(self->combine, a.wide, b.wide);
    else if (self->type == HD_F32)
        a.narrow = (float)combine_reals(self->combine, a.narrow, b.narrow);
    else
        a.bits = combine_bits(self->combine, (uint64_t)is_signed << (8 * bytes - 1), a.bits, b.bits);
    memcpy(into, &a, bytes);
}

static array new_bytes(size_t bytes) {
    const array made = {.host = malloc(bytes + 1), .bytes = bytes};
    if (!made.host) FAIL("no memory for %zu bytes", bytes);
    memset(made.host, POISON, bytes);
    return made;
}

static array copy_of(const unsigned char *from, size_t bytes) {
    const array made = new_bytes(bytes);
    memcpy(made.host, from, bytes);
    return made;
}

static bool combines(hd_collective_kind kind) { return kind >= HD_COLLECTIVE_REDUCE; }
static bool takes_shards(hd_collective_kind kind) {
    return kind == HD_COLLECTIVE_GATHER || kind == HD_COLLECTIVE_ALL_GATHER;
}
static bool gives_shards(hd_collective_kind kind) {
    return kind == HD_COLLECTIVE_SCATTER || kind == HD_COLLECTIVE_REDUCE_SCATTER;
}
static bool has_input(const trial *self, size_t rank) {
    return rank == self->root || combines(self->kind) || takes_shards(self->kind);
}
static bool has_output(const trial *self, size_t rank) {
    return rank == self->root || (self->kind != HD_COLLECTIVE_GATHER && self->kind != HD_COLLECTIVE_REDUCE);
}

static void find_cuts(const trial *self, size_t *cuts) {
    const bool implied = self->in_place && (self->kind == HD_COLLECTIVE_ALL_GATHER ||
                                            self->kind == HD_COLLECTIVE_REDUCE_SCATTER);
    size_t left = self->elements;
    for (size_t rank = 0; rank < self->ranks; rank++) {
        size_t share = (left + self->ranks - rank - 1) / (self->ranks - rank);
        if (self->unequal && !implied && rank + 1 < self->ranks) share = (rank + self->root) % 3 * left / 4;
        cuts[rank + 1] = cuts[rank] + share * bytes_of(self->type);
        left -= share;
    }
}

/* Makes up the inputs, and gives the whole that the outputs are taken from. */
static array make_inputs(const trial *self, const size_t *cuts, array *inputs) {
    uint64_t seed = scramble(self->elements << 16 | self->kind << 8 | self->ranks);
    const size_t size = bytes_of(self->type), bytes = self->elements * size;
    const array whole = new_bytes(bytes);
    for (size_t at = 0; at < bytes; at += size) make_up(self->type, ++seed, whole.host + at);
    for (size_t rank = 0; rank < self->ranks; rank++) {
        if (!has_input(self, rank)) continue;
        if (!takes_shards(self->kind)) {
            inputs[rank] = copy_of(whole.host, bytes);
        } else if (self->in_place && has_output(self, rank)) {
            inputs[rank] = new_bytes(bytes);
            memcpy(inputs[rank].host + cuts[rank], whole.host + cuts[rank], cuts[rank + 1] - cuts[rank]);
        } else {
            inputs[rank] = copy_of(whole.host + cuts[rank], cuts[rank + 1] - cuts[rank]);
        }
        for (size_t at = 0; rank && combines(self->kind) && at < bytes; at += size) {
            make_up(self->type, ++seed, inputs[rank].host + at);
            combine_element(self, whole.host + at, inputs[rank].host + at);
        }
    }
    return whole;
}

static int touch(const hd_call *call) { return hd_ptr(call, 0) == NULL; }

/* Some values stay on the host, some move to their rank's device, and some to another. */
static void lend(const fixture *t, const trial *self, size_t rank, array *lent) {
    if (!lent->bytes) return;
    const hd_data_desc desc = {
        .host = lent->host, .bytes = lent->bytes, .shape.element_bytes = bytes_of(self->type)};
    OK(hd_wrap(t->rt, &desc, &lent->data));
    seated(t, rank, lent->data);
    const size_t way = (rank + self->elements) % 3;
    const hd_task_desc task = {
        .cpu = touch, .cuda = touch, .on = nth_device(t, (int)(rank + way)), .uses = {hd_rw(lent->data)}};
    if (way < 2) OK(hd_submit(t->rt, &task, NULL));
}

static void take_back(const fixture *t, const trial *self, const char *what, size_t rank, array lent,
                      array expected) {
    if (lent.data.id) OK(hd_unwrap(t->rt, lent.data, NULL));
    for (size_t at = 0; at < lent.bytes; at++)
        if (lent.host[at] != expected.host[at])
            FAIL("%s by %s, %u ranks, root %u, %zu of type %d, combine %d%s%s: byte %zu of %s %zu is %d, not "
                 "%d",
                 hd_collective_name(self->kind), hd_algorithm_name(self->algorithm), self->ranks, self->root,
                 self->elements, self->type, self->combine, self->composition.id ? " (composed)" : "",
                 self->in_place ? ", in place" : "", at, what, rank, lent.host[at], expected.host[at]);
    free(lent.host);
    free(expected.host);
}

void run_trial(const fixture *t, trial self) {
    if (!self.combine) self.combine = HD_SUM;
    size_t cuts[MOST_RANKS + 1] = {0};
    array inputs[MOST_RANKS] = {0}, inputs_after[MOST_RANKS] = {0};
    array outputs[MOST_RANKS] = {0}, outputs_after[MOST_RANKS] = {0};
    hd_data input_data[MOST_RANKS] = {0}, output_data[MOST_RANKS] = {0};
    find_cuts(&self, cuts);
    const array whole = make_inputs(&self, cuts, inputs);

    for (size_t rank = 0; rank < self.ranks; rank++) {
        const size_t begin = gives_shards(self.kind) ? cuts[rank] : 0;
        const size_t bytes = gives_shards(self.kind) ? cuts[rank + 1] - begin : whole.bytes;
        const bool gives = has_input(&self, rank);
        if (gives) inputs_after[rank] = copy_of(inputs[rank].host, inputs[rank].bytes);
        if (has_output(&self, rank) && self.in_place && gives) {
            memcpy(inputs_after[rank].host + begin, whole.host + begin, bytes);
        } else if (has_output(&self, rank)) {
            outputs[rank] = new_bytes(bytes);
            outputs_after[rank] = copy_of(whole.host + begin, bytes);
        }
        lend(t, &self, rank, &inputs[rank]);
        lend(t, &self, rank, &outputs[rank]);
        input_data[rank] = self.in_place && !has_input(&self, rank) ? outputs[rank].data : inputs[rank].data;
        output_data[rank] = outputs[rank].data;
    }
    hd_collective_desc desc = {.kind = self.kind,
                               .algorithm = self.algorithm,
                               .ranks = self.ranks,
                               .root = self.root,
                               .devices = rank_devices(t),
                               .inputs = input_data,
                               .outputs = self.in_place ? NULL : output_data};
    if (combines(self.kind))
        desc.operation = self.composition.id ? self.composition : hd_builtin(self.combine, self.type);
    OK(hd_collective(t->rt, &desc));
    OK(hd_wait(t->rt));

    for (size_t rank = 0; rank < self.ranks; rank++) {
        take_back(t, &self, "input", rank, inputs[rank], inputs_after[rank]);
        take_back(t, &self, "output", rank, outputs[rank], outputs_after[rank]);
    }
    free(whole.host);
}

/* Sizes with fewer elements than ranks, and sizes that do not divide, take turns; so do the roots. */
void try_every_kind(const fixture *t, hd_algorithm algorithm, uint32_t most_ranks) {
    static const size_t sizes[] = {1, 5, 840, 1009, 3};
    uint32_t turn = 0;
    for (uint32_t ranks = 1; ranks <= most_ranks; ranks++) EACH_KIND(kind) {
            for (int in_place = 0; in_place < 2; in_place++, turn++)
                run_trial(t, (trial){kind, algorithm, ranks, (uint32_t)(scramble(turn) % ranks),
                                     sizes[turn % COUNT(sizes)], HD_U32, .in_place = in_place,
                                     .unequal = turn % 3 == 0});
        }
}

static void try_nccl_among_tasks(const fixture *t, uint32_t ranks) {
    hd_data inputs[MOST_RANKS], outputs[MOST_RANKS];
    for (size_t rank = 0; rank < ranks; rank++) {
        inputs[rank] = seated(t, rank, wrap_words(t, 1).data);
        outputs[rank] = seated(t, rank, alloc_words(t));
    }
    const hd_data last = inputs[ranks - 1];
    hd_collective_desc desc = {.kind = HD_COLLECTIVE_ALL_REDUCE,
                               .algorithm = HD_ALGORITHM_NCCL,
                               .ranks = ranks,
                               .devices = rank_devices(t),
                               .inputs = inputs,
                               .outputs = outputs,
                               .operation = hd_builtin(HD_SUM, HD_U32)};
    const hd_place there = hd_on_device(rank_devices(t)[ranks - 1]);
    SUBMIT(t, .on = there, .uses = {hd_write(last)}, .result = 1);
    OK(hd_collective(t->rt, &desc));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    for (size_t rank = 0; rank < ranks; rank++)
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(outputs[rank]), NULL));

    SUBMIT(t, .on = there, .uses = {hd_write(last)}, .add = 5, .delay_us = SLOW_US);
    OK(hd_collective(t->rt, &desc));
    SUBMIT(t, .on = there, .uses = {hd_write(last)}, .add = 100);
    for (size_t rank = 0; rank < ranks; rank++)
        SUBMIT(t, .on = hd_on_device(rank_devices(t)[rank]), .uses = {hd_rw(outputs[rank])}, .add = 1);
    for (size_t rank = 0; rank < ranks; rank++) DATUM_IS(t, outputs[rank], ranks + 5);

    desc.operation = hd_builtin(HD_XOR, HD_U32);
    GIVES(HD_ERR_UNSUPPORTED, hd_collective(t->rt, &desc));
    ERROR_NAMES("bitwise");
    desc.operation = hd_builtin(HD_MIN, HD_F32);
    GIVES(HD_ERR_UNSUPPORTED, hd_collective(t->rt, &desc));
    ERROR_NAMES("NaN");
}

void try_nccl(const fixture *t, uint32_t most_ranks) {
    try_every_kind(t, HD_ALGORITHM_NCCL, most_ranks);
    EACH_KIND(kind) {
        for (int in_place = 0; in_place < 2; in_place++) /* 840 gives equal shards on any number of ranks */
            run_trial(t, (trial){kind, HD_ALGORITHM_NCCL, most_ranks, 0, 840, HD_F64, .in_place = in_place});
    }
    for (hd_type type = HD_I8; type <= HD_F64; type++)
        for (hd_combine combine = HD_SUM; combine <= (type < HD_F32 ? HD_MAX : HD_PRODUCT); combine++)
            run_trial(t, (trial){HD_COLLECTIVE_ALL_REDUCE, HD_ALGORITHM_NCCL, most_ranks, 0, 301, type,
                                 combine, .in_place = false});
    try_nccl_among_tasks(t, most_ranks);
}
