#include "note.h"

#include "observer.h"

#include <stdio.h>

static _Thread_local source here;

static atomic_size_t teams_listening; /* so that other programs do not pay for thread-local storage */

void hd_here(const char *file, int line) {
    if (atomic_load_explicit(&teams_listening, memory_order_relaxed)) here = (source){file, line};
}

void sources_listen(bool begins) { atomic_fetch_add(&teams_listening, begins ? 1 : SIZE_MAX); }
source source_now(void) { return here; }
void source_forget(void) { here = (source){0}; }

note *note_new(hd_team *team, note_role role, hd_op_kind kind, int device) {
    note *const self = malloc(sizeof *self);
    if (!self) {
        team_fault_no_memory(team);
        return NULL;
    }
    *self = (note){.references = 1, .role = role, .kind = kind, .device = device, .source = here};
    self->serial = ++team->observer->notes;
    return self;
}

void note_drop(note *self) {
    if (!self || --self->references) return;
    failure_drop(self->failure);
    free(self->members.at);
    free(self);
}

void name_copy(char *to, size_t bytes, const char *from) {
    size_t length = strnlen(from, bytes - 1);
    while (length && ((unsigned char)from[length] & 0xc0) == 0x80) length--;
    memmove(to, from, length);
    to[length] = '\0';
}

const char *source_phrase(source where, const char *otherwise, char *text) {
    enum { LONGEST_PATH = 100 };
    if (!where.file) return otherwise;
    const size_t length = strlen(where.file);
    snprintf(text, PHRASE_BYTES, "%s%s:%d", length > LONGEST_PATH ? "..." : "",
             where.file + (length > LONGEST_PATH ? length - LONGEST_PATH : 0), where.line);
    return text;
}

const char *note_phrase(const note *self, char *text) {
    const char *const noun = self->kind == HD_OP_COPY ? "copy" : "fill";
    if (self->role == NOTE_OF_HOST) return "the host";
    if (self->kind == HD_OP_BODY)
        snprintf(text, PHRASE_BYTES, "%s '%s'", self->role == NOTE_OF_CALL ? "launch" : "task", self->name);
    else if (self->kind != HD_OP_COPY && self->kind != HD_OP_FILL)
        snprintf(text, PHRASE_BYTES, "%s", self->name);
    else if (*self->purpose)
        snprintf(text, PHRASE_BYTES, "the %s of '%s' for '%s'", noun, self->name, self->purpose);
    else
        snprintf(text, PHRASE_BYTES, "a %s", noun);
    return text;
}

const char *note_place(const hd_team *team, const note *self, char *text) {
    snprintf(text, PHRASE_BYTES, "%s%s%s", self->stream, *self->stream ? " of " : "",
             team_label(team, self->device));
    return text;
}
