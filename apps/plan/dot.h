/* Reading a DOT file. */
#ifndef HEDDLE_PLAN_DOT_H
#define HEDDLE_PLAN_DOT_H

#include "graph.h"

/* Of the file; and of the attributes that are read, once each node and edge has its own copy. */
enum { DOT_MOST_BYTES = 64 << 20, DOT_MOST_VALUE_BYTES = 128 << 20 };

typedef struct dot_request {
    const char *path;  /* "-" for standard input */
    const char *which; /* of several graphs: a name, or a number from 1; NULL for the first */
    double default_cost_us;
} dot_request;

/* Fills in the nodes and edges of a graph that has only its `file`. CLI_OK, or CLI_FAILED after a message. */
int dot_read(const dot_request *request, task_graph *graph);

/* The file as UTF-8 with plain line ends, to be freed; or NULL after a message about `shown_as`. */
char *dot_load_text(const char *path, const char *shown_as);

/* CLI_OK, or CLI_FAILED after a message if the text is too much for cgraph. */
int dot_check_limits(const char *text, const char *shown_as);

/* Each is false for text that is no such value. */
bool dot_parse_time(const char *text, double *microseconds);
bool dot_parse_bytes(const char *text, uint64_t *bytes);
bool dot_parse_device(const char *text, int *device);
typedef enum label_kind { LABEL_PLAIN, LABEL_HTML, LABEL_RECORD, LABEL_KINDS } label_kind;
/* What a label shows, to be freed. It is cut off once it passes DOT_MOST_VALUE_BYTES. */
char *dot_label_text(const char *label, label_kind kind, const char *node_id, const char *graph_id);
/* A port without its compass point, which only says where to draw; to be freed. */
char *dot_port_name(const char *port);

#endif
