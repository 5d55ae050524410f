/* Wrapped memory and acquired views, by address. Ranges may overlap, so they are sorted by the power of two
 * of their size first: within one such tier, all that reach an address begin close to it. */
#include "observer.h"

#include <search.h>

typedef struct lent_range {
    lent_key after, last;
} lent_range;

static int compare(const lent_key *a, const lent_key *b) {
    if (a->tier != b->tier) return a->tier < b->tier ? -1 : 1;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static int by_key(const void *a, const void *b) {
    return compare(&((const watched *)a)->key, &((const watched *)b)->key);
}

static int by_range(const void *range, const void *each) {
    const lent_range *const wanted = range;
    const lent_key *const key = &((const watched *)each)->key;
    return (compare(&wanted->after, key) >= 0) - (compare(&wanted->last, key) < 0);
}

bool lent_add(lent_index *index, watched *self, const void *memory) {
    const unsigned tier = 63 - (unsigned)__builtin_clzll(self->bytes | 1);
    self->key = (lent_key){tier, (uintptr_t)memory, ++index->added};
    if (!tsearch(self, &index->root, by_key)) return false;
    index->tiers |= UINT64_C(1) << tier;
    self->listed_in = index;
    return true;
}

void lent_remove(watched *self) {
    if (self->listed_in) tdelete(self, &self->listed_in->root, by_key);
    self->listed_in = NULL;
}

static bool overlaps(const watched *self, size_t begin, size_t end) {
    const size_t start = self->key.address;
    const size_t first = max_size(begin, start), last = min_size(end, start + self->bytes);
    if (first >= last || self->pitch <= self->row_bytes) return first < last;
    const size_t column = (first - start) % self->pitch;
    return column < self->row_bytes || last - first > self->pitch - column;
}

static const watched *lowest_in(const lent_index *index, lent_range range) {
    const watched *lowest = NULL, *const * found;
    while ((found = tfind(&range, &index->root, by_range))) {
        lowest = *found;
        range.last = lowest->key;
        range.last.serial--;
    }
    return lowest;
}

const watched *lent_next(const lent_index *index, size_t begin, size_t end, const watched *previous) {
    uint64_t tiers = begin < end ? index->tiers : 0;
    if (previous) tiers &= UINT64_MAX << previous->key.tier;
    for (; tiers; tiers &= tiers - 1) {
        const unsigned tier = (unsigned)__builtin_ctzll(tiers);
        const size_t longest = SIZE_MAX >> (63 - tier);
        lent_range range = {{tier, begin - min_size(begin, longest), 0}, {tier, end - 1, UINT64_MAX}};
        if (previous && previous->key.tier == tier) range.after = previous->key;
        for (const watched *each; (each = lowest_in(index, range)); range.after = each->key)
            if (overlaps(each, begin, end)) return each;
    }
    return NULL;
}

bool lent_has_view_at(const lent_index *index, size_t address) {
    for (const watched *each = NULL; (each = lent_next(index, address, address + 1, each));)
        if (!each->lent_to) return true;
    return false;
}

/* Other data may lie in the gaps between the rows. */
void lent_visit_rows(const buffer *wrapped, shadow_access access,
                     void (*visit)(shadow *, const shadow_access *)) {
    const watched *const shape = wrapped->watched;
    const bool has_gaps = shape->pitch > shape->row_bytes;
    const size_t pitch = has_gaps ? shape->pitch : wrapped->bytes,
                 width = has_gaps ? shape->row_bytes : pitch;
    const size_t begin = access.begin, end = access.end;
    for (size_t row = begin < end ? begin - begin % pitch : end; row < end; row += pitch) {
        access.begin = (uintptr_t)wrapped->ptr + max_size(row, begin);
        access.end = (uintptr_t)wrapped->ptr + min_size(row + width, end);
        visit(&access.team->observer->addresses, &access);
    }
}
