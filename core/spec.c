#include "spec.h"

#include "error.h"

#include <ctype.h>
#include <string.h>

enum { LARGEST_NUMBER = 1000000 };

/* Each step moves `*at` past what it understood, and gives NULL or what is wrong. */
static const char *const TOO_MANY = "it names more than 64 devices";

static bool accept_word(const char **at, const char *word) {
    while (isspace((unsigned char)**at)) ++*at;
    const size_t length = strlen(word);
    if (strncmp(*at, word, length) != 0) return false;
    *at += length;
    return true;
}

static bool accept_end(const char **at) { return accept_word(at, "") && !**at; }

static bool accept_number(const char **at, unsigned *number) {
    if (accept_end(at) || !isdigit((unsigned char)**at)) return false;
    for (*number = 0; isdigit((unsigned char)**at); ++*at)
        if (*number <= LARGEST_NUMBER) *number = *number * 10 + (unsigned)(**at - '0');
    return true;
}

static const char *add_part(spec *parsed, const spec_part *part) {
    if (!part->count) return "a count of devices must be at least 1";
    size_t devices = part->count;
    for (size_t i = 0; i < parsed->count; i++) {
        const spec_part *const other = &parsed->parts[i];
        devices += other->count;
        if (part->kind != HD_DEVICE_HOST && other->kind != HD_DEVICE_HOST &&
            (part->gpu == other->gpu || part->gpu == EVERY_GPU || other->gpu == EVERY_GPU))
            return "it names a GPU twice (to share one, slice it: cuda:0/2)";
    }
    if (devices > HD_MAX_DEVICES) return TOO_MANY;
    parsed->parts[parsed->count++] = *part;
    return NULL;
}

/* A file's name may have a "+" in it, so only one that begins another part ends the name. */
static bool begins_part(const char *at) {
    if (!accept_word(&at, "+")) return false;
    if (accept_word(&at, "host")) return accept_word(&at, ":");
    return accept_word(&at, "cuda") && (accept_end(&at) || *at == ':' || *at == '+');
}

static const char *parse_file(const char **at, spec *parsed) {
    spec_part part = {.kind = HD_DEVICE_HOST, .count = 1, .file = *at};
    for (const char *rest = *at; !accept_end(&rest) && !begins_part(rest); rest++) *at = rest + 1;
    part.file_length = (size_t)(*at - part.file);
    return part.file_length ? add_part(parsed, &part) : "\"@\" needs the name of an hwloc XML file";
}

static const char *parse_host(const char **at, spec *parsed) {
    unsigned count = 0;
    const bool has_colon = accept_word(at, ":");
    if (has_colon && accept_word(at, "@")) return parse_file(at, parsed);
    if (!has_colon || !accept_number(at, &count)) return "\"host\" needs a count, as in host:4";
    return add_part(parsed, &(spec_part){.kind = HD_DEVICE_HOST, .count = count});
}

static const char *parse_slices(const char **at, spec *parsed, int gpu) {
    spec_part part = {.kind = HD_DEVICE_SLICE, .gpu = gpu};
    do {
        if (part.count == HD_MAX_DEVICES) return TOO_MANY;
        unsigned *const number = &part.multiprocessors[part.count++];
        if (!accept_number(at, number) || !*number)
            return "\"/\" needs a count of slices, or the SMs of each, all above 0";
    } while (accept_word(at, ","));
    if (part.count == 1) {
        part.count = part.multiprocessors[0];
        part.multiprocessors[0] = 0;
    }
    return add_part(parsed, &part);
}

static const char *parse_cuda(const char **at, spec *parsed) {
    if (!accept_word(at, ":"))
        return add_part(parsed, &(spec_part){.kind = HD_DEVICE_GPU, .gpu = EVERY_GPU, .count = 1});
    for (bool first = true;; first = false) {
        unsigned gpu = 0, count = 0;
        if (!accept_number(at, &gpu) || gpu > LARGEST_NUMBER) return "a GPU's number is missing or too large";
        if (first && accept_word(at, "/")) return parse_slices(at, parsed, (int)gpu);
        if (first && accept_word(at, "x")) {
            if (!accept_number(at, &count)) return "\"x\" needs a count of contexts";
            return add_part(parsed, &(spec_part){.kind = HD_DEVICE_CONTEXT, .gpu = (int)gpu, .count = count});
        }
        const char *const wrong =
            add_part(parsed, &(spec_part){.kind = HD_DEVICE_GPU, .gpu = (int)gpu, .count = 1});
        if (wrong || !accept_word(at, ",")) return wrong;
    }
}

static const char *parse_parts(const char **at, spec *parsed) {
    do {
        const char *const wrong = accept_word(at, "host") ? parse_host(at, parsed)
                                  : accept_word(at, "cuda")
                                      ? parse_cuda(at, parsed)
                                      : "each part must begin with \"cuda\" or \"host\"";
        if (wrong) return wrong;
    } while (accept_word(at, "+"));
    return NULL;
}

hd_status spec_parse(const char *text, spec *parsed) {
    const char *at = text;
    parsed->count = 0;
    parsed->automatic = accept_word(&at, "auto");
    const char *wrong = parsed->automatic ? NULL : parse_parts(&at, parsed);
    if (!wrong && !accept_end(&at)) wrong = "there is something unexpected at its end";
    if (!wrong) return HD_OK;
    return error_set(HD_ERR_INVALID,
                     "bad device spec \"%.200s\": %s. The forms are auto, cuda, cuda:0,2, cuda:0/4, "
                     "cuda:0/64,32,16, cuda:0x4, host:4 and host:@FILE; all but auto can be joined with +",
                     text, wrong);
}
