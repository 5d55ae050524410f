/* What must be counted before cgraph parses: it keeps each attribute's name for every node or edge, and each
 * node in every subgraph around it, so a short text could take any amount of memory. */
#include "cli.h"
#include "dot.h"

#include <ctype.h>
#include <string.h>

enum { MOST_ATTRIBUTE_NAMES = 256, MOST_NESTING = 100, HASHES = 1 << 16 };

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte & 0x80 || byte == '_' || byte == '.';
}

static const char *past(const char *at, const char *end) {
    const char *found = strstr(at, end);
    return found ? found + strlen(end) : at + strlen(at);
}

/* The end of the word, string or HTML label that begins here; `at` if none does. */
static const char *past_name(const char *at) {
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++) at += at[0] == '\\' && at[1];
        return at + (*at != '\0');
    }
    if (*at == '<') {
        size_t open = 1;
        for (at++; *at && open; at++) open = open + (*at == '<') - (*at == '>');
        return at;
    }
    while (is_in_word(*at)) at++;
    return at;
}

int dot_check_limits(const char *text, const char *shown_as) {
    bool is_seen[HASHES] = {false}; /* by hash, so it may count a few names too few */
    size_t names = 0, depth = 0, hash = 0;
    for (const char *at = text, *end; *at;) {
        if (*at == '#' || (at[0] == '/' && at[1] == '/')) {
            at = past(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            at = past(at + 2, "*/");
        } else if ((end = past_name(at)) > at) {
            for (hash = 0; at < end; at++) hash = (hash * 31 + (unsigned char)*at) % HASHES;
        } else {
            if (*at == '=' && !is_seen[hash] && ++names > MOST_ATTRIBUTE_NAMES)
                return cli_error("%s: too large: the limit is %d different attributes", shown_as,
                                 MOST_ATTRIBUTE_NAMES);
            is_seen[hash] |= *at == '=';
            if (*at == '{' && ++depth > MOST_NESTING)
                return cli_error("%s: too large: the limit is %d levels of braces", shown_as, MOST_NESTING);
            depth -= *at++ == '}' && depth;
        }
    }
    return CLI_OK;
}
