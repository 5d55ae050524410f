/* Where memory lies, and of what kind it is. All of it needs the team's lock. */
#ifndef HEDDLE_MEMORY_KINDS_H
#define HEDDLE_MEMORY_KINDS_H

#include "team.h"

/* Fills in where memory that the user names lies; it is an error to overrun a known block. Mapped and managed
 * memory lie on HD_HOST and are not pageable; only managed memory has a `kind`. */
hd_status memory_locate(hd_team *team, const void *memory, size_t bytes, buffer *described);

/* The allocation by hand that holds the address, or NULL. */
block *memory_block_at(const hd_team *team, const void *memory);

/* Mapped memory needs no pool of its own: kernels reach every pinned block. */
static inline memory_pool *team_managed_memory(hd_team *team) { return &team->managed_memory; }

#endif
