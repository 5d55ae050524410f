/* The packed traces of ranks, one behind the other. What is accepted is merged, and written in each format.
 */
#include "error.h"
#include "fuzz.h"
#include "trace/formats.h"
#include "trace/merge.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 4, MAGIC_BYTES = 8 };

/* A task, a copy and a message to the other rank, and one from it. */
static void pack_rank(int32_t rank, FILE *out) {
    const hd_trace_device device = {.name = "d"};
    const hd_trace_lane lanes[] = {{.name = "s", .is_stream = 1}, {.name = "m", .device = HD_HOST}};
    const hd_trace_edge edge = {"x", 8, 0, HD_NEEDS_VALUES, HD_BY_EVENT};
    const hd_trace_member member = {"m", 1, 5};
    hd_trace_op ops[] = {{.kind = HD_OP_BODY, .members = &member, .member_count = 1, .failure = "f"},
                         {.kind = HD_OP_COPY, .to = HD_HOST, .edges = &edge, .edge_count = 1},
                         {.kind = HD_OP_SEND, .lane = 1, .from = rank, .to = 1 - rank},
                         {.kind = HD_OP_RECEIVE, .lane = 1, .from = 1 - rank, .to = rank}};
    const size_t count = sizeof ops / sizeof *ops;
    for (size_t i = 0; i < count; i++) {
        ops[i].name = ops[i].source = ops[i].purpose = "x";
        ops[i].emitted_ns = ops[i].start_ns = 10 * (int64_t)i;
        ops[i].end_ns = ops[i].start_ns + 9;
        ops[i].delay = i ? HD_DELAY_STREAM : HD_DELAY_NONE;
        ops[i].delayed_by = (int32_t)i - 1;
    }
    const hd_trace trace = {.ops = ops,
                            .op_count = count,
                            .lanes = lanes,
                            .lane_count = 2,
                            .devices = &device,
                            .device_count = 1};
    size_t bytes = 0;
    void *packed = trace_pack(&trace, 0, &bytes);
    fwrite(packed, 1, bytes, out);
    free(packed);
}

static void add_seeds(void) {
    char *seed = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&seed, &bytes);
    for (int32_t rank = 0; rank < 2; rank++) {
        pack_rank(rank, out);
        fflush(out);
        fuzz_add_seed(seed, bytes);
    }
    fclose(out);
    free(seed);
}

static void check_op(const hd_trace *trace, size_t index) {
    const hd_trace_op *op = &trace->ops[index];
    MUST(op->lane >= 0 && (size_t)op->lane < trace->lane_count && op->start_ns <= op->end_ns);
    MUST(op->delayed_by >= -1 && op->delayed_by < (int32_t)trace->op_count);
    for (size_t i = 0; i < op->edge_count; i++) MUST(op->edges[i].from < index);
}

static void run_trace(const char *input, size_t bytes) {
    packed_trace of_rank[MOST_RANKS];
    size_t ranks = 0;
    for (const char *at = input, *end = input + bytes; at && ranks < MOST_RANKS; ranks++) {
        const char *next = end - at > MAGIC_BYTES ? memmem(at + 1, end - at - 1, input, MAGIC_BYTES) : NULL;
        of_rank[ranks] = (packed_trace){at, (next ? next : end) - at};
        at = next;
    }
    hd_trace *trace = NULL;
    error_write("%s", "");
    const hd_status status = trace_merge(of_rank, ranks, &trace);
    MUST(status ? status == HD_ERR_INVALID && !trace && strstr(hd_last_error(), "trace") : trace != NULL);
    if (status) return;
    for (size_t i = 0; i < trace->op_count; i++) check_op(trace, i);
    MUST(trace_write_json(trace, stdout) && trace_write_dot(trace, stdout) &&
         trace_write_html(trace, stdout));
    hd_trace_free(trace);
}

const fuzz_target fuzz_trace = {"trace", run_trace, .start = add_seeds};
