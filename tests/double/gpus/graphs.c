/* Graphs. A node keeps the context that it was captured in, and has no order but its edges. */
#include "parts.h"

typedef struct CUgraphExec_st {
    object head;
    const graph *source;
    graph *own;
    item *last_launch;
} executable;

static node *node_new(graph *self, CUgraphNodeType type, job *work) {
    node *const made = zeroed(sizeof *made);
    *made = (node){self, self->nodes.count, type, .work = work};
    PUSH(&self->nodes, made);
    return made;
}

node *graph_add(graph *self, CUgraphNodeType type, job *work, const CUgraphNode *after, size_t count) {
    node *const made = node_new(self, type, work);
    for (size_t i = 0; i < count; i++) PUSH(&made->after, after[i]->number);
    return made;
}

static graph *clone_graph(const graph *original) {
    graph *const made = zeroed(sizeof *made);
    for (size_t i = 0; i < original->nodes.count; i++) {
        const node *const each = original->nodes.at[i];
        node *const twin = node_new(made, each->type, job_copy(each->work));
        if (each->child) twin->child = clone_graph(each->child);
        for (size_t k = 0; k < each->after.count; k++) PUSH(&twin->after, each->after.at[k]);
    }
    return made;
}

/* A clone has no handle, and so can be freed. */
void graph_end(graph *self) {
    for (size_t i = 0; i < self->nodes.count; i++) {
        node *const each = self->nodes.at[i];
        if (each->child) graph_end(each->child);
        free(each->work);
        free(each->after.at);
        free(each);
    }
    free(self->nodes.at);
    if (self->head.is_alive)
        object_end(&self->head);
    else
        free(self);
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags) {
    ENTER_IN_CONTEXT;
    if (flags) return CUDA_ERROR_INVALID_VALUE;
    *phGraph = object_new(DOUBLE_GRAPH, sizeof(graph));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    HOLD_LOCK;
    TRY(object_check(hGraph, DOUBLE_GRAPH));
    graph_end(hGraph);
    return admit(__func__, current_context());
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes) {
    ENTER(current_context());
    TRY(object_check(hGraph, DOUBLE_GRAPH));
    if (!nodes || *numNodes > hGraph->nodes.count) *numNodes = hGraph->nodes.count;
    for (size_t i = 0; nodes && i < *numNodes; i++) nodes[i] = hGraph->nodes.at[i];
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType *type) {
    ENTER(current_context());
    *type = hNode->type;
    return CUDA_SUCCESS;
}

/* No stand-in is cooperative or has clusters. */
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode hNode, CUkernelNodeAttrID attr,
                                       CUkernelNodeAttrValue *value_out) {
    (void)attr;
    ENTER(current_context());
    *value_out = (CUkernelNodeAttrValue){0};
    return hNode->type == CU_GRAPH_NODE_TYPE_KERNEL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* The job stands for the function and its parameters, and like those it lasts as long as the node. */
CUresult cuGraphKernelNodeGetParams(CUgraphNode hNode, CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    ENTER(current_context());
    *nodeParams = (CUDA_KERNEL_NODE_PARAMS){.func = (CUfunction)hNode->work};
    return hNode->type == CU_GRAPH_NODE_TYPE_KERNEL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult check_edges(const graph *self, const CUgraphNode *after, size_t count) {
    TRY(object_check(self, DOUBLE_GRAPH));
    for (size_t i = 0; i < count; i++) {
        bool is_sound = after[i] && after[i]->graph == self;
        for (size_t k = 0; k < i; k++) is_sound &= after[k] != after[i];
        if (!is_sound)
            return misuse(CUDA_ERROR_INVALID_VALUE, "an edge is given twice, or from another graph");
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
                             size_t numDependencies) {
    ENTER_IN_CONTEXT;
    TRY(check_edges(hGraph, dependencies, numDependencies));
    *phGraphNode = graph_add(hGraph, CU_GRAPH_NODE_TYPE_EMPTY, NULL, dependencies, numDependencies);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
                              size_t numDependencies, const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    ENTER_IN_CONTEXT;
    TRY(check_edges(hGraph, dependencies, numDependencies));
    const job *const kernel = (const job *)nodeParams->func;
    if (kernel->where != current_context())
        return misuse(CUDA_ERROR_INVALID_CONTEXT, "a kernel node is added on another device than its own");
    *phGraphNode =
        graph_add(hGraph, CU_GRAPH_NODE_TYPE_KERNEL, job_copy(kernel), dependencies, numDependencies);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
                                  size_t numDependencies, CUgraph childGraph) {
    ENTER_IN_CONTEXT;
    TRY(check_edges(hGraph, dependencies, numDependencies));
    TRY(object_check(childGraph, DOUBLE_GRAPH));
    *phGraphNode = graph_add(hGraph, CU_GRAPH_NODE_TYPE_GRAPH, NULL, dependencies, numDependencies);
    (*phGraphNode)->child = clone_graph(childGraph);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long flags) {
    (void)flags;
    ENTER_IN_CONTEXT;
    TRY(object_check(hGraph, DOUBLE_GRAPH));
    executable *const made = object_new(DOUBLE_EXECUTABLE, sizeof *made);
    made->source = hGraph;
    made->own = clone_graph(hGraph);
    *phGraphExec = made;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
    HOLD_LOCK;
    TRY(object_check(hGraphExec, DOUBLE_EXECUTABLE));
    graph_end(hGraphExec->own);
    item_keep(&hGraphExec->last_launch, NULL);
    object_end(&hGraphExec->head);
    return admit(__func__, current_context());
}

/* ---- Updates ---- */

static CUresult find_twin(const executable *self, const node *original, CUgraphNodeType type, node **twin) {
    TRY(object_check(self, DOUBLE_EXECUTABLE));
    TRY(object_check(self->source, DOUBLE_GRAPH));
    if (original->graph != self->source || original->type != type)
        return misuse(CUDA_ERROR_INVALID_VALUE, "an update names a node of another graph or type");
    *twin = self->own->nodes.at[original->number];
    return CUDA_SUCCESS;
}

static bool has_same_shape(const graph *a, const graph *b) {
    bool same = a->nodes.count == b->nodes.count;
    for (size_t i = 0; same && i < a->nodes.count; i++) {
        const node *const x = a->nodes.at[i], *const y = b->nodes.at[i];
        same = x->type == y->type && x->after.count == y->after.count &&
               (!x->work || x->work->where == y->work->where) &&
               (!x->child || has_same_shape(x->child, y->child));
        for (size_t k = 0; same && k < x->after.count; k++) same = x->after.at[k] == y->after.at[k];
    }
    return same;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    ENTER_IN_CONTEXT;
    node *twin = NULL;
    TRY(find_twin(hGraphExec, hNode, CU_GRAPH_NODE_TYPE_KERNEL, &twin));
    const job *const kernel = (const job *)nodeParams->func;
    if (kernel->where != twin->work->where) return CUDA_ERROR_INVALID_VALUE;
    free(twin->work);
    twin->work = job_copy(kernel);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode, CUgraph childGraph) {
    ENTER_IN_CONTEXT;
    node *twin = NULL;
    TRY(find_twin(hGraphExec, hNode, CU_GRAPH_NODE_TYPE_GRAPH, &twin));
    TRY(object_check(childGraph, DOUBLE_GRAPH));
    if (!has_same_shape(twin->child, childGraph)) return CUDA_ERROR_INVALID_VALUE;
    graph_end(twin->child);
    twin->child = clone_graph(childGraph);
    return CUDA_SUCCESS;
}

/* ---- Launches ---- */

/* Gives the item behind all of its nodes, which the caller holds. */
static item *unfold(const graph *self, int gpu, item *start) {
    item **const ends = zeroed((self->nodes.count + 1) * sizeof(item *));
    item *const last = item_new(gpu, NULL);
    item_after(last, start);
    for (size_t i = 0; i < self->nodes.count; i++) {
        const node *const each = self->nodes.at[i];
        item *own = item_new(each->work ? each->work->where->gpu : gpu, job_copy(each->work));
        if (!each->after.count) item_after(own, start);
        for (size_t k = 0; k < each->after.count; k++) item_after(own, ends[each->after.at[k]]);
        item_start(own);
        ends[i] = each->child ? unfold(each->child, gpu, own) : own;
        if (each->child) item_keep(&own, NULL);
        item_after(last, ends[i]);
    }
    for (size_t i = 0; i < self->nodes.count; i++) item_keep(&ends[i], NULL);
    free((void *)ends);
    item_start(last);
    return last;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    HOLD_LOCK;
    TRY(object_check(hGraphExec, DOUBLE_EXECUTABLE));
    TRY(stream_admit(__func__, &hStream));
    if (hStream->capture) return capture_spoil(hStream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    stream_append(hStream, NULL, hGraphExec->last_launch);
    item *last = unfold(hGraphExec->own, hStream->where->gpu, hStream->tail);
    stream_append(hStream, NULL, last);
    item_keep(&hGraphExec->last_launch, last);
    item_keep(&last, NULL);
    return CUDA_SUCCESS;
}
