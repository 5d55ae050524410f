/* DOT through Graphviz's cgraph. It is loaded here, so that the command starts on machines without it. */
#include "dot.h"

#include "allocate.h"
#include "cli.h"

#include <cgraph.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define CGRAPH_FUNCTIONS(X) \
    X(agread) X(agclose) X(agseterr) X(agerrors) X(aglasterr) X(agisdirected) X(agnameof) X(agget) X(aghtmlstr) \
    X(agnnodes) X(agnedges) X(agfstnode) X(aglstnode) X(agnxtnode) X(agfstout) X(agnxtout) X(agfstsubg) \
    X(agnxtsubg) X(agparent) X(agbindrec) X(aggetrec) X(AgDefaultDisc)
/* clang-format on */
#define MEMBER(name) __typeof__(name) *(name);
#define LOAD(name) &&(cgraph.name = (__typeof__(name) *)dlsym(library, #name))

enum { MOST_NODES_IN_A_STATEMENT = 2500, MOST_OF_A_KIND = 1000000 };

static struct { CGRAPH_FUNCTIONS(MEMBER) } cgraph;

static bool load_cgraph(void) {
    void *library = dlopen(CGRAPH_LIBRARY, RTLD_NOW);
    return library CGRAPH_FUNCTIONS(LOAD);
}

/* What the file has made so far. A short one can make much: {a b c} -> {d e f} is nine edges. */
static struct {
    const char *file;
    size_t graphs, nodes, edges, value_bytes;
} made;

/* cgraph has no way to stop parsing, so this ends the process. */
static void add_up(size_t *total, size_t more, size_t most, const char *what) {
    *total += more;
    if (*total > most) exit(cli_error("%s: too large: the limit is %zu %s", made.file, most, what));
}

/* cgraph forgets ids that begin with '%' once it has parsed the file, though compilers' dumps are full of
 * them. */
typedef struct kept_id {
    Agrec_t header;
    char text[];
} kept_id;
static char KEPT_ID[] = "heddle id";

static void keep_id(Agnode_t *node) {
    const char *const id = cgraph.agnameof(node);
    if (*id != '%') return;
    const size_t bytes = strlen(id) + 1;
    kept_id *const kept = cgraph.agbindrec(node, KEPT_ID, (unsigned)(sizeof *kept + bytes), 0);
    if (kept) memcpy(kept->text, id, bytes);
}

static const char *id_of(Agnode_t *node) {
    const kept_id *const kept = (const kept_id *)cgraph.aggetrec(node, KEPT_ID, 0);
    return kept ? kept->text : cgraph.agnameof(node);
}

static void count_object(void *state, int kind, void *object) {
    if (kind == AGRAPH)
        add_up(&made.graphs, 1, MOST_OF_A_KIND, "graphs and subgraphs");
    else if (kind == AGNODE)
        add_up(&made.nodes, 1, MOST_OF_A_KIND, "nodes");
    else
        add_up(&made.edges, 1, MOST_OF_A_KIND, "edges");
    cgraph.AgDefaultDisc->id->idregister(state, kind, object);
    if (kind == AGNODE) keep_id(object);
}

static const char *counted(const char *value) {
    add_up(&made.value_bytes, strlen(value), DOT_MOST_VALUE_BYTES,
           "bytes in the labels and values of all nodes and edges");
    return value;
}

/* The graphs keep pointers to it. */
static Agdisc_t *counting_discipline(void) {
    static Agiddisc_t ids;
    static Agdisc_t discipline;
    discipline = *cgraph.AgDefaultDisc;
    ids = *discipline.id;
    ids.idregister = count_object;
    discipline.id = &ids;
    return &discipline;
}

/* cgraph's parser runs out of stack in a long statement, and calls that a syntax error. */
static bool may_have_long_statement(const char *text) {
    size_t arrows = 0;
    for (; *text && arrows < MOST_NODES_IN_A_STATEMENT - 1; text++)
        arrows = *text == ';' ? 0 : arrows + (text[0] == '-' && (text[1] == '>' || text[1] == '-'));
    return arrows == MOST_NODES_IN_A_STATEMENT - 1;
}

/* Prints cgraph's latest complaint, if it has one. Gives CLI_FAILED if that was more than a warning. */
static int report_complaint(const char *file, const char *text) {
    char *said = cgraph.aglasterr();
    const bool failed = cgraph.agerrors() >= AGERR;
    const int length = said ? (int)strcspn(said, "\n") : 0;
    if (failed)
        cli_error("%s: this is not valid DOT: %.*s\n"
                  "Names and values such as \"my-task\", \"1e6\" and \"4M\" need their quotes.",
                  file, length, length ? said : "");
    else if (length)
        fprintf(stderr, "heddle: %s: warning: %.*s\n", file, length, said);
    if (failed && may_have_long_statement(text))
        fprintf(stderr, "Graphviz reads under %d nodes in one statement: write a longer chain as several.\n",
                MOST_NODES_IN_A_STATEMENT);
    free(said);
    return failed ? CLI_FAILED : CLI_OK;
}

/* Parses to the end, so that no mistake is passed over. NULL after a message. */
static Agraph_t *choose_graph(FILE *in, const char *text, const char *file, const char *which) {
    size_t count = 0, number = which ? 0 : 1;
    if (which) (void)cli_parse_number(which, strlen(which), 1, SIZE_MAX, &number);
    Agraph_t *chosen = NULL;
    cgraph.agseterr(AGMAX); /* keeps its messages for aglasterr */
    for (Agraph_t *each; (each = cgraph.agread(in, counting_discipline()));) {
        const bool is_wanted =
            ++count == number || (which && !number && !strcmp(cgraph.agnameof(each), which));
        if (is_wanted && !chosen)
            chosen = each;
        else
            cgraph.agclose(each);
    }
    if (report_complaint(file, text)) {
        if (chosen) cgraph.agclose(chosen);
        return NULL;
    }
    if (!count)
        cli_error("%s: there is no graph in it; the least is: digraph { a -> b }", file);
    else if (!chosen)
        cli_error("%s: there is no graph '%s' among the %zu in it", file, which, count);
    else if (count > 1 && !which)
        fprintf(stderr, "heddle: %s: this plans the first of %zu graphs; --graph picks another\n", file,
                count);
    return chosen;
}

static const char *attribute(void *object, char *name) {
    const char *value = cgraph.agget(object, name);
    return value ? counted(value) : "";
}

/* What is known of a node, by its AGSEQ. */
typedef struct node_notes {
    size_t index;
    Agraph_t *placed_by; /* the innermost subgraph around it that sets a device; of several, the first */
    bool is_disputed;    /* one of the others sets another */
} node_notes;

static Agraph_t *next_subgraph(Agraph_t *at) {
    Agraph_t *next = cgraph.agfstsubg(at);
    for (; !next && cgraph.agparent(at); at = cgraph.agparent(at)) next = cgraph.agnxtsubg(at);
    return next;
}

static bool encloses(const Agraph_t *outer, Agraph_t *part) {
    while (part && part != outer) part = cgraph.agparent(part);
    return part;
}

/* An edge in a later subgraph puts both its ends there too, but Graphviz draws a node in the first. */
static void note_placement(node_notes *node, Agraph_t *part) {
    if (!node->placed_by || encloses(node->placed_by, part)) {
        node->placed_by = part;
        return;
    }
    node->is_disputed |= strcmp(attribute(node->placed_by, "device"), attribute(part, "device")) != 0;
    if (AGSEQ(part) < AGSEQ(node->placed_by)) node->placed_by = part;
}

static void warn_of_dispute(const char *file, const char *id, const char *device) {
    static bool has_warned;
    if (!has_warned)
        fprintf(
            stderr,
            "heddle: %s: warning: subgraphs give node '%s' different devices; the first one's, %s, counts\n",
            file, id, device);
    has_warned = true;
}

static void note_subgraph_devices(Agraph_t *root, node_notes *notes) {
    for (Agraph_t *part = root; part; part = next_subgraph(part)) {
        const char *inherited = part == root ? "" : attribute(cgraph.agparent(part), "device");
        const char *own = attribute(part, "device");
        if (!*own || strcmp(own, inherited) == 0) continue;
        for (Agnode_t *node = cgraph.agfstnode(part); node; node = cgraph.agnxtnode(part, node))
            note_placement(&notes[AGSEQ(node)], part);
    }
}

static label_kind kind_of_label(Agnode_t *node, char *label) {
    if (label && *label && cgraph.aghtmlstr(label)) return LABEL_HTML;
    const char *const shape = cgraph.agget(node, "shape");
    return shape && (!strcmp(shape, "record") || !strcmp(shape, "Mrecord")) ? LABEL_RECORD : LABEL_PLAIN;
}

static int add_node(task_graph *graph, Agraph_t *root, Agnode_t *node, node_notes *notes, double cost_us) {
    notes->index = graph->node_count++;
    graph_node *added = &graph->nodes[notes->index];
    char *label = cgraph.agget(node, "label");
    added->id = plan_format("%s", id_of(node));
    added->name = dot_label_text(label ? counted(label) : "", kind_of_label(node, label), added->id,
                                 cgraph.agnameof(root));
    counted(added->name);
    added->cost_us = cost_us;
    const char *cost = attribute(node, "cost"), *device = attribute(node, "device");
    if (!*device && notes->placed_by) {
        device = attribute(notes->placed_by, "device");
        if (notes->is_disputed) warn_of_dispute(graph->file, added->id, device);
    }
    if (*cost && !dot_parse_time(cost, &added->cost_us))
        return cli_error(
            "%s: node '%s' has cost '%s'; a cost is microseconds from 0 to 1e10, as in 250, 0.5 or "
            "\"2ms\"",
            graph->file, added->id, cost);
    if (!dot_parse_device(device, &added->device))
        return cli_error("%s: node '%s' has device '%s'; a device is a number from 0 to %d, host or any",
                         graph->file, added->id, device, HD_MAX_DEVICES - 1);
    return CLI_OK;
}

static int add_edge(task_graph *graph, Agedge_t *edge, const node_notes *notes) {
    graph_edge *added = &graph->edges[graph->edge_count++];
    added->from = notes[AGSEQ(AGTAIL(edge))].index;
    added->to = notes[AGSEQ(AGHEAD(edge))].index;
    added->port = dot_port_name(attribute(edge, "tailport"));
    const char *bytes = attribute(edge, "bytes");
    if (!*bytes || dot_parse_bytes(bytes, &added->bytes)) return CLI_OK;
    return cli_error("%s: edge '%s' -> '%s' has bytes '%s'; that takes a whole number from 0 to 1024T, as in "
                     "4096, \"1e6\" or \"16M\"",
                     graph->file, graph->nodes[added->from].id, graph->nodes[added->to].id, bytes);
}

static int convert(Agraph_t *root, double default_cost_us, task_graph *graph) {
    Agnode_t *last = cgraph.aglstnode(root);
    node_notes *notes = plan_array(last ? (size_t)AGSEQ(last) + 1 : 0, sizeof *notes);
    graph->nodes = plan_array((size_t)cgraph.agnnodes(root), sizeof *graph->nodes);
    graph->edges = plan_array((size_t)cgraph.agnedges(root), sizeof *graph->edges);
    note_subgraph_devices(root, notes);
    int code = CLI_OK;
    for (Agnode_t *node = cgraph.agfstnode(root); !code && node; node = cgraph.agnxtnode(root, node))
        code = add_node(graph, root, node, &notes[AGSEQ(node)], default_cost_us);
    for (Agnode_t *node = cgraph.agfstnode(root); !code && node; node = cgraph.agnxtnode(root, node))
        for (Agedge_t *edge = cgraph.agfstout(root, node); !code && edge; edge = cgraph.agnxtout(root, edge))
            code = add_edge(graph, edge, notes);
    if (!code && graph->edge_count && !cgraph.agisdirected(root))
        fprintf(stderr, "heddle: %s: the graph is undirected, so a -- b is taken as a -> b\n", graph->file);
    free(notes);
    return code;
}

int dot_read(const dot_request *request, task_graph *graph) {
    if (!load_cgraph())
        return cli_error("reading DOT files needs Graphviz's %s: install the package graphviz",
                         CGRAPH_LIBRARY);
    char *text = dot_load_text(request->path, graph->file);
    if (!text || dot_check_limits(text, graph->file)) {
        free(text);
        return CLI_FAILED;
    }
    made.file = graph->file;
    char *ended = plan_format("%s\n", text); /* a last comment ends, and the stream is never empty */
    FILE *in = fmemopen(ended, strlen(ended), "r");
    if (!in) cli_error("out of memory");
    Agraph_t *root = in ? choose_graph(in, text, graph->file, request->which) : NULL;
    if (in) fclose(in);
    free(ended);
    free(text);
    if (!root) return CLI_FAILED;
    const int code = convert(root, request->default_cost_us, graph);
    cgraph.agclose(root);
    return code;
}
