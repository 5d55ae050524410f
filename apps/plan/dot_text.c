/* From a file's bytes to the text that cgraph parses. */
#include "allocate.h"
#include "cli.h"
#include "dot.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct block {
    char bytes[4096];
} block;

static char *read_all(FILE *in, size_t *length) {
    block *blocks = NULL;
    *length = 0;
    for (size_t count = 0; *length == count * sizeof *blocks && *length <= DOT_MOST_BYTES; count++) {
        blocks = plan_grow(blocks, count, sizeof *blocks);
        *length += fread(&blocks[count], 1, sizeof *blocks, in);
    }
    return (char *)blocks;
}

/* NULL if the bytes are not in that encoding, or hold a zero. */
static char *decode(const char *encoding, char *bytes, size_t length) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return NULL;
    size_t room = 2 * length;
    char *text = plan_array(room + 1, 1), *end = text;
    const bool is_whole = iconv(converter, &bytes, &length, &end, &room) != (size_t)-1;
    iconv_close(converter);
    if (is_whole && text + strlen(text) == end) return text;
    free(text);
    return NULL;
}

/* Graphviz too takes what is not UTF-8 for Latin-1. */
static char *decode_any(char *bytes, size_t length) {
    if (length >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0))
        return decode("UTF-16", bytes, length);
    char *text = decode("UTF-8", bytes, length);
    return text ? text : decode("ISO-8859-1", bytes, length);
}

static void drop_mark_and_returns(char *text) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const size_t mark_bytes = sizeof byte_order_mark - 1;
    const char *from = strncmp(text, byte_order_mark, mark_bytes) == 0 ? text + mark_bytes : text;
    for (; *from; from++)
        if (*from != '\r')
            *text++ = *from;
        else if (from[1] != '\n')
            *text++ = '\n';
    *text = '\0';
}

char *dot_load_text(const char *path, const char *shown_as) {
    FILE *opened = strcmp(path, "-") == 0 ? NULL : fopen(path, "rbe");
    if (!opened && strcmp(path, "-") != 0) {
        cli_error("%s: cannot read the file: %s", shown_as, strerror(errno));
        return NULL;
    }
    FILE *in = opened ? opened : stdin;
    size_t length = 0;
    char *bytes = read_all(in, &length), *text = NULL;
    if (ferror(in))
        cli_error("%s: cannot read the file: %s", shown_as, strerror(errno));
    else if (length > DOT_MOST_BYTES)
        cli_error("%s: too large: the limit is %d MiB of DOT", shown_as, DOT_MOST_BYTES >> 20);
    else if ((text = decode_any(bytes, length)))
        drop_mark_and_returns(text);
    else
        cli_error("%s: this is not a text file; save the graph as UTF-8", shown_as);
    if (opened) fclose(opened);
    free(bytes);
    return text;
}
