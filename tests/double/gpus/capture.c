/* Stream capture and its rules. Bodies may break these, so that is an error and no misuse. */
#include "parts.h"

struct capture {
    graph *made; /* NULL once it has ended */
    stream *origin;
    pthread_t thread;
    CUstreamCaptureMode mode;
    bool is_spoilt;
    VEC(stream *) streams;
    LIST_ENTRY(capture) link;
};

static LIST_HEAD(capture_list, capture) open_captures, ended_captures;

CUresult capture_spoil(capture *self, CUresult why) {
    self->is_spoilt = true;
    return why;
}

CUresult captures_allow_unsafe_call(void) {
    capture *each;
    LIST_FOREACH(each, &open_captures, link) {
        if (each->mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
            (each->mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL &&
             pthread_equal(each->thread, pthread_self())))
            return capture_spoil(each, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return CUDA_SUCCESS;
}

CUresult captures_allow_waiting_for(int gpu) {
    CUresult result = CUDA_SUCCESS;
    capture *each;
    LIST_FOREACH(each, &open_captures, link) {
        if (each->origin->where->gpu == gpu)
            result = capture_spoil(each, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

static void pull_in(capture *self, stream *line, CUgraphNode last) {
    line->capture = self;
    line->last_captured = last;
    PUSH(&self->streams, line);
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    HOLD_LOCK;
    TRY(stream_admit(__func__, &hStream));
    if (hStream == hStream->where->legacy) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (hStream->capture) return CUDA_ERROR_ILLEGAL_STATE;
    capture *const made = zeroed(sizeof *made);
    *made = (capture){object_new(DOUBLE_GRAPH, sizeof(graph)), hStream, pthread_self(), .mode = mode};
    LIST_INSERT_HEAD(&open_captures, made, link);
    pull_in(made, hStream, NULL);
    return CUDA_SUCCESS;
}

CUresult capture_add(stream *self, CUgraphNodeType type, job *work) {
    if (self->capture->is_spoilt) {
        free(work);
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    }
    self->last_captured =
        graph_add(self->capture->made, type, work, &self->last_captured, self->last_captured != NULL);
    return CUDA_SUCCESS;
}

CUresult capture_join(stream *self, capture *other, CUgraphNode last) {
    if (!other->made) return CUDA_ERROR_INVALID_VALUE;
    if (self->capture && self->capture != other)
        return capture_spoil(self->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    if (!self->capture)
        pull_in(other, self, last);
    else if (last && self->last_captured && last != self->last_captured)
        self->last_captured = graph_add(other->made, CU_GRAPH_NODE_TYPE_EMPTY, NULL,
                                        (CUgraphNode[]){last, self->last_captured}, 2);
    else if (last)
        self->last_captured = last;
    return CUDA_SUCCESS;
}

/* Every node must lead to the origin's last, so only that one may have no follower. */
static bool has_rejoined(const capture *self) {
    const graph *const made = self->made;
    bool *const leads_on = zeroed(made->nodes.count + 1);
    bool all = true;
    for (size_t i = made->nodes.count; i-- > 0;) {
        const node *const each = made->nodes.at[i];
        all &= leads_on[i] || each == self->origin->last_captured;
        for (size_t k = 0; k < each->after.count; k++) leads_on[each->after.at[k]] = true;
    }
    free(leads_on);
    return all;
}

/* Whatever else goes wrong, the capture ends. */
CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    HOLD_LOCK;
    *phGraph = NULL;
    CUresult result = stream_admit(__func__, &hStream);
    if (result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_INVALID_CONTEXT) return result;
    capture *const self = hStream->capture;
    if (!self) return CUDA_ERROR_ILLEGAL_STATE;
    if (self->origin != hStream) return capture_spoil(self, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    if (self->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !pthread_equal(self->thread, pthread_self()))
        result = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (!result && self->is_spoilt) result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (!result && !has_rejoined(self)) result = CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    if (result)
        graph_end(self->made);
    else
        *phGraph = self->made;
    for (size_t i = 0; i < self->streams.count; i++) self->streams.at[i]->capture = NULL;
    free(self->streams.at);
    self->made = NULL;
    LIST_REMOVE(self, link);
    LIST_INSERT_HEAD(&ended_captures, self, link); /* events may still point to it */
    return result;
}
