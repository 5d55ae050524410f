/* The ring, tree, mesh and star. Steps are submitted round by round, since a device's copies run in order. */
#include "collective_moves.h"

typedef struct job {
    const collective_plan *plan;
    const step_context *context;
    size_t ranks, root;
    const int *devices;
    const size_t *cuts;
    hd_algorithm algorithm;
    target outputs[HD_MAX_DEVICES];
} job;

static size_t after(const job *self, size_t rank, size_t hops) { return (rank + hops) % self->ranks; }

static range piece_of(const job *self, range whole, size_t piece) {
    return range_part(whole, self->cuts[piece], self->cuts[piece + 1]);
}

static parcel input_of(const job *self, size_t rank) {
    return (parcel){self->plan->inputs[rank], self->devices[rank], false};
}

static parcel piece_of_input(const job *self, size_t rank, size_t piece) {
    return (parcel){piece_of(self, self->plan->inputs[rank], piece), self->devices[rank], false};
}

static void put(job *self, size_t rank, size_t offset, range from) {
    move_fill(self->context, &self->outputs[rank], offset, from);
}

/* ---- Ring and mesh: each rank looks after one piece of the whole ---- */

/* Takes each shard round the ring, to the root or from it, and stops one hop short. */
static void ring_relay(job *self, parcel *pieces, bool to_root) {
    for (size_t hop = 1; hop < self->ranks; hop++)
        for (size_t piece = 0; piece < self->ranks; piece++) {
            const size_t first = to_root ? piece : self->root, last = to_root ? self->root : piece;
            if (hop < after(self, last, self->ranks - first))
                pieces[piece] = move_to(self->context, self->devices[after(self, first, hop)], pieces[piece]);
        }
}

/* A ring ends where the piece is wanted, but only a commutative operation may start anywhere but at rank 0.
 */
static void reduce_pieces(job *self, parcel *pieces, bool for_root) {
    const bool is_ring = self->algorithm == HD_ALGORITHM_RING;
    for (size_t round = 0; round < self->ranks; round++)
        for (size_t piece = 0; piece < self->ranks; piece++) {
            const size_t owner = is_ring && for_root ? self->root : piece;
            const size_t rank = self->plan->how->is_builtin ? after(self, owner, round + 1) : round;
            const parcel next = piece_of_input(self, rank, piece);
            pieces[piece] =
                round ? move_combine(self->plan, self->devices[is_ring ? rank : owner], pieces[piece], next)
                      : next;
        }
}

/* Puts every piece in every output. Its way begins at its own rank, or in a ring perhaps at the root. */
static void share_pieces(job *self, const parcel *pieces, bool from_root) {
    const bool is_ring = self->algorithm == HD_ALGORITHM_RING;
    for (size_t hop = 0; hop < self->ranks; hop++)
        for (size_t piece = 0; piece < self->ranks; piece++) {
            const size_t first = is_ring && from_root ? self->root : piece, rank = after(self, first, hop);
            if (!hop || (from_root && rank == self->root)) {
                put(self, rank, self->cuts[piece], pieces[piece].range);
                continue;
            }
            const size_t source = is_ring ? after(self, first, hop - 1) : first;
            put(self, rank, self->cuts[piece], piece_of(self, self->outputs[source].range, piece));
        }
}

static void run_in_pieces(job *self) {
    const hd_collective_kind kind = self->plan->kind;
    const bool from_root = kind == HD_COLLECTIVE_BROADCAST || kind == HD_COLLECTIVE_SCATTER;
    const bool to_root = kind == HD_COLLECTIVE_GATHER || kind == HD_COLLECTIVE_REDUCE;
    const bool to_shards = kind == HD_COLLECTIVE_SCATTER || kind == HD_COLLECTIVE_REDUCE_SCATTER;
    parcel pieces[HD_MAX_DEVICES];
    for (size_t piece = 0; piece < self->ranks; piece++)
        pieces[piece] = from_root ? piece_of_input(self, self->root, piece) : input_of(self, piece);

    if (self->plan->how)
        reduce_pieces(self, pieces, to_root);
    else if (self->algorithm == HD_ALGORITHM_RING && (to_root || to_shards))
        ring_relay(self, pieces, to_root);

    if (!to_root && !to_shards) share_pieces(self, pieces, from_root);
    for (size_t piece = 0; piece < self->ranks; piece++) {
        if (to_root) put(self, self->root, self->cuts[piece], pieces[piece].range);
        if (to_shards) put(self, piece, 0, pieces[piece].range);
        move_finish(self->context, pieces[piece]);
    }
}

/* ---- Tree and star: the whole passes the root ---- */

/* Successive ranks, one of which speaks for all. */
typedef struct branch {
    size_t begin, end, head;
} branch;

static bool is_leaf(branch all) { return all.end - all.begin == 1; }

/* Halving keeps the ranks in order, wherever the root is. */
static void halve(branch all, branch *near, branch *far) {
    const size_t middle = all.begin + (all.end - all.begin + 1) / 2;
    const bool head_is_low = all.head < middle;
    *near = head_is_low ? (branch){all.begin, middle, all.head} : (branch){middle, all.end, all.head};
    *far = head_is_low ? (branch){middle, all.end, middle} : (branch){all.begin, middle, all.begin};
}

static parcel tree_reduce(job *self, branch all) {
    if (is_leaf(all)) return input_of(self, all.head);
    branch near, far;
    halve(all, &near, &far);
    const parcel ours = tree_reduce(self, near), theirs = tree_reduce(self, far);
    const bool ours_first = near.begin < far.begin;
    return move_combine(self->plan, self->devices[all.head], ours_first ? ours : theirs,
                        ours_first ? theirs : ours);
}

static void tree_broadcast(job *self, branch all, range whole) {
    if (is_leaf(all)) return;
    branch near, far;
    halve(all, &near, &far);
    put(self, far.head, 0, whole);
    tree_broadcast(self, near, whole);
    tree_broadcast(self, far, self->outputs[far.head].range);
}

static range part_for(const job *self, branch all, range shards, branch some) {
    const size_t first = self->cuts[all.begin];
    return range_part(shards, self->cuts[some.begin] - first, self->cuts[some.end] - first);
}

static void tree_scatter(job *self, branch all, range shards) {
    if (is_leaf(all)) {
        put(self, all.head, 0, shards);
        return;
    }
    branch near, far;
    halve(all, &near, &far);
    parcel sent = {part_for(self, all, shards, far), self->devices[all.head], false};
    if (!is_leaf(far)) sent = move_to(self->context, self->devices[far.head], sent);
    tree_scatter(self, near, part_for(self, all, shards, near));
    tree_scatter(self, far, sent.range);
    move_finish(self->context, sent);
}

/* The target begins with the shard of rank `first`. */
static void tree_gather(job *self, branch all, target *to, size_t first) {
    if (is_leaf(all)) {
        move_fill(self->context, to, self->cuts[all.head] - self->cuts[first], self->plan->inputs[all.head]);
        return;
    }
    branch near, far;
    halve(all, &near, &far);
    tree_gather(self, near, to, first);
    const size_t bytes = self->cuts[far.end] - self->cuts[far.begin];
    if (is_leaf(far) || !bytes) {
        tree_gather(self, far, to, first);
        return;
    }
    target joined = {{step_temporary(self->context, bytes), 0, bytes}, self->devices[far.head], false};
    tree_gather(self, far, &joined, far.begin);
    move_fill(self->context, to, self->cuts[far.begin] - self->cuts[first], joined.range);
    move_finish(self->context, (parcel){joined.range, joined.device, true});
}

static parcel bring_to_root(job *self, branch all) {
    const hd_collective_kind kind = self->plan->kind;
    const bool is_tree = self->algorithm == HD_ALGORITHM_TREE;
    const int root_device = self->devices[self->root];
    if (kind == HD_COLLECTIVE_BROADCAST || kind == HD_COLLECTIVE_SCATTER) return input_of(self, self->root);
    if (self->plan->how) {
        parcel total = is_tree ? tree_reduce(self, all) : input_of(self, 0);
        for (size_t rank = 1; !is_tree && rank < self->ranks; rank++)
            total = move_combine(self->plan, root_device, total, input_of(self, rank));
        return total;
    }
    if (is_tree) tree_gather(self, all, &self->outputs[self->root], 0);
    for (size_t rank = 0; !is_tree && rank < self->ranks; rank++)
        put(self, self->root, self->cuts[rank], self->plan->inputs[rank]);
    return (parcel){self->outputs[self->root].range, root_device, false};
}

static void run_through_root(job *self) {
    const hd_collective_kind kind = self->plan->kind;
    const bool is_tree = self->algorithm == HD_ALGORITHM_TREE;
    const branch all = {0, self->ranks, self->root};
    const parcel whole = bring_to_root(self, all);
    if (kind == HD_COLLECTIVE_SCATTER || kind == HD_COLLECTIVE_REDUCE_SCATTER) {
        if (is_tree) tree_scatter(self, all, whole.range);
        for (size_t rank = 0; !is_tree && rank < self->ranks; rank++)
            put(self, rank, 0, piece_of(self, whole.range, rank));
    } else {
        if (kind != HD_COLLECTIVE_GATHER && kind != HD_COLLECTIVE_REDUCE) {
            if (is_tree) tree_broadcast(self, all, whole.range);
            for (size_t hop = 1; !is_tree && hop < self->ranks; hop++)
                put(self, after(self, self->root, hop), 0, whole.range);
        }
        put(self, self->root, 0, whole.range);
    }
    move_finish(self->context, whole);
}

void collective_by_copies(const collective_plan *plan, hd_algorithm algorithm) {
    job self = {.plan = plan,
                .context = &plan->context,
                .ranks = plan->ranks,
                .root = plan->root,
                .devices = plan->devices,
                .cuts = plan->cuts,
                .algorithm = algorithm};
    for (size_t rank = 0; rank < plan->ranks; rank++)
        self.outputs[rank] = (target){plan->outputs[rank], plan->devices[rank], plan_is_in_place(plan, rank)};
    if (algorithm == HD_ALGORITHM_RING || algorithm == HD_ALGORITHM_MESH)
        run_in_pieces(&self);
    else
        run_through_root(&self);
}
