/* The values of attributes. */
#include "allocate.h"
#include "cli.h"
#include "dot.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The model counts nanoseconds in 64 bits, and the binder's estimates end near here. */
static const double MOST_MICROSECONDS = 1e10, MOST_BYTES = 0x1p50;

typedef struct unit {
    const char *name;
    double factor;
} unit;

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\n"); }

static bool is_word(const char *text, const char *word) {
    const size_t length = strlen(word);
    text = skip_spaces(text);
    return strncasecmp(text, word, length) == 0 && !*skip_spaces(text + length);
}

/* A decimal number that is not negative, and one of the units. */
static bool parse_amount(const char *text, const unit *units, size_t unit_count, double *amount) {
    text = skip_spaces(text);
    char *end = NULL;
    const double number = strtod(text, &end);
    if (end == text || end > text + strspn(text, "0123456789.eE+-") || signbit(number)) return false;
    for (size_t i = 0; i < unit_count; i++) {
        *amount = number * units[i].factor;
        if (is_word(end, units[i].name)) return true;
    }
    return false;
}

bool dot_parse_time(const char *text, double *microseconds) {
    static const unit units[] = {{"", 1},   {"ns", 1e-3}, {"us", 1}, {"µs", 1},
                                 {"μs", 1}, {"ms", 1e3},  {"s", 1e6}};
    return parse_amount(text, units, CLI_COUNT(units), microseconds) && *microseconds <= MOST_MICROSECONDS;
}

bool dot_parse_bytes(const char *text, uint64_t *bytes) {
    static const unit units[] = {{"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},
                                 {"KiB", 0x1p10}, {"M", 0x1p20},  {"MB", 0x1p20},  {"MiB", 0x1p20},
                                 {"G", 0x1p30},   {"GB", 0x1p30}, {"GiB", 0x1p30}, {"T", 0x1p40},
                                 {"TB", 0x1p40},  {"TiB", 0x1p40}};
    double amount = 0;
    if (!parse_amount(text, units, CLI_COUNT(units), &amount) || amount > MOST_BYTES) return false;
    *bytes = (uint64_t)ceil(amount);
    return amount == ceil(amount) || strpbrk(text, "KMGTkmgt"); /* 1.3M is a size, and 1.3 is a mistake */
}

bool dot_parse_device(const char *text, int *device) {
    static const unit no_unit = {"", 1};
    double number = 0;
    if (is_word(text, "") || is_word(text, "any"))
        *device = ANY_DEVICE;
    else if (is_word(text, "host"))
        *device = HD_HOST;
    else if (parse_amount(text, &no_unit, 1, &number) && number < HD_MAX_DEVICES && number == floor(number))
        *device = (int)number;
    else
        return false;
    return true;
}

typedef struct builder {
    char *text;
    size_t length;
} builder;

static void append(builder *to, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        to->text = plan_grow(to->text, to->length, 1);
        to->text[to->length++] = text[i];
    }
}

static void append_space(builder *to) {
    if (to->length && !isspace((unsigned char)to->text[to->length - 1])) append(to, " ", 1);
}

static void append_code_point(builder *to, unsigned long code) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    const unsigned followers = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    for (unsigned i = 0; i <= followers; i++) {
        const unsigned long bits = code >> 6 * (followers - i);
        const char byte = (char)(i ? 0x80 | (bits & 0x3F) : leads[followers] | bits);
        append(to, &byte, 1);
    }
}

/* Each of these three takes the piece of a label that begins at `at`, and gives its length. */

static size_t take_entity(builder *to, const char *at) {
    static const char *const named[][2] = {{"&amp;", "&"},   {"&lt;", "<"},   {"&gt;", ">"},
                                           {"&quot;", "\""}, {"&apos;", "'"}, {"&nbsp;", " "}};
    for (size_t i = 0; i < CLI_COUNT(named); i++) {
        if (strncmp(at, named[i][0], strlen(named[i][0])) != 0) continue;
        append(to, named[i][1], 1);
        return strlen(named[i][0]);
    }
    char *end = NULL;
    const bool is_numeric = at[1] == '#', is_hex = is_numeric && tolower((unsigned char)at[2]) == 'x';
    const unsigned long code = is_numeric ? strtoul(at + 2 + is_hex, &end, is_hex ? 16 : 10) : 0;
    if (!code || *end != ';' || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
        append(to, at, 1);
        return 1;
    }
    append_code_point(to, code);
    return (size_t)(end + 1 - at);
}

static size_t take_tag(builder *to, const char *at, bool is_html) {
    if (is_html && (strncasecmp(at, "<br", 3) == 0 || strncasecmp(at, "<td", 3) == 0)) append_space(to);
    const size_t length = strcspn(at, ">");
    return at[length] ? length + 1 : length;
}

static size_t take_escape(builder *to, const char *at, const char *node_id, const char *graph_id) {
    const char *id = at[1] == 'N' ? node_id : at[1] == 'G' ? graph_id : NULL;
    if (id)
        append(to, id, strlen(id));
    else if (!strchr("nlr", at[1]))
        append(to, at + 1, 1);
    else if (at[2])
        append(to, "\n", 1);
    return 2;
}

char *dot_label_text(const char *label, label_kind kind, const char *node_id, const char *graph_id) {
    const bool is_html = kind == LABEL_HTML, has_markup = kind != LABEL_PLAIN;
    builder shown = {0};
    for (const char *at = label; *at && shown.length <= DOT_MOST_VALUE_BYTES;) {
        if (*at == '&') {
            at += take_entity(&shown, at);
        } else if (has_markup && *at == '<') {
            at += take_tag(&shown, at, is_html);
        } else if (!is_html && *at == '\\' && at[1]) {
            at += take_escape(&shown, at, node_id, graph_id);
        } else if (has_markup && (isspace((unsigned char)*at) || (!is_html && strchr("{|}", *at)))) {
            append_space(&shown);
            at++;
        } else {
            append(&shown, at++, 1);
        }
    }
    while (has_markup && shown.length && isspace((unsigned char)shown.text[shown.length - 1])) shown.length--;
    if (!shown.length) append(&shown, node_id, strlen(node_id));
    append(&shown, "", 1);
    return shown.text;
}

char *dot_port_name(const char *port) {
    static const char *const compass[] = {"n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_"};
    const char *colon = strrchr(port, ':'), *last = colon ? colon + 1 : port;
    for (size_t i = 0; i < CLI_COUNT(compass); i++)
        if (strcmp(last, compass[i]) == 0) return plan_format("%.*s", colon ? (int)(colon - port) : 0, port);
    return plan_format("%s", port);
}
