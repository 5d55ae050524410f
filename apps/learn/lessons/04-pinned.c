/* Lesson 4: pinned and pageable memory.
 *
 * This filters n words, and gets the right result. But nearly all of its time goes into the two copies.
 * Make them run at the speed of the link.
 */
#include "lesson.h"

#include <stdlib.h>

void exercise(hd_team *team, size_t n) {
    const size_t bytes = n * sizeof(word);
#ifdef SOLVED
    void *host = NULL;
    CHECK(hd_mem_alloc(team, HD_HOST, bytes, &host));
#else
    void *host = malloc(bytes);
#endif
    word *data = new_buffer(0, "data", n);
    hd_stream stream = new_stream(0, "stream");
    read_input(host, n);

    CHECK(hd_stream_copy(team, stream, data, host, bytes));
    CHECK(hd_stream_launch(team, stream, filter(data, data, n)));
    CHECK(hd_stream_copy(team, stream, host, data, bytes));
    CHECK(hd_stream_sync(team, stream));

    hand_in(host, n);
#ifdef SOLVED
    CHECK(hd_mem_free(team, host));
#else
    free(host); /* only for memory from malloc: pinned memory would crash it */
#endif
}
