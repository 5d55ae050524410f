/* For baseline.sh: the structs that programs read, but to which no exported function leads for certain. */
#include <heddle/batch.h>

void unreached(const hd_choice *choice, const hd_batch *batch, const hd_block *block,
               const hd_block_use *use) {
    (void)choice, (void)batch, (void)block, (void)use;
}
