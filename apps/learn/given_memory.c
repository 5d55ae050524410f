/* An exercise's buffers, its input and its result. */
#include "answers.h"
#include "lab.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const lab_buffer *lab_buffer_at(const word *address) {
    for (size_t i = 0; i < the_lab.log.buffers; i++) {
        const lab_buffer *each = &the_lab.buffers[i];
        if ((uintptr_t)address - (uintptr_t)each->at < each->words * sizeof(word)) return each;
    }
    return NULL;
}

void lab_clear_host_buffers(void) {
    for (const lab_buffer *each = the_lab.buffers; each < the_lab.buffers + LAB_MAX_BUFFERS; each++)
        if (each->at && each->device == HD_HOST) memset(each->at, 0, each->words * sizeof(word));
}

word *given_buffer(int device, const char *name, size_t words, const char *file, int line) {
    if (the_lab.log.buffers == LAB_MAX_BUFFERS || !words || words > SIZE_MAX / sizeof(word)) {
        lab_refuse_at(line, "new_buffer: an exercise may have %d buffers, each of one word or more",
                      LAB_MAX_BUFFERS);
        return NULL;
    }
    lab_buffer *buffer = &the_lab.buffers[the_lab.log.buffers];
    if (!buffer->at) {
        void *memory = NULL;
        snprintf(buffer->name, sizeof buffer->name, "%s", name ? name : "buffer");
        hd_here(file, line);
        if ((hd_mem_alloc)(the_lab.team, device, words * sizeof(word), &memory) ||
            hd_mem_set_name(the_lab.team, memory, buffer->name)) {
            lab_refuse_at(line, "new_buffer of '%s': %s", buffer->name, hd_last_error());
            return NULL;
        }
        buffer->at = memory;
        buffer->words = words;
        buffer->device = device;
    }
    if (buffer->device != device || buffer->words < words) {
        lab_refuse_at(line, "new_buffer: '%s' of an earlier run is too small or on another device",
                      buffer->name);
        return NULL;
    }
    the_lab.log.buffers++;
    return buffer->at;
}

/* Whether the host may go on to use the memory. A race is no reason not to: it shows in the result. */
static bool touch(const char *caller, const word *memory, size_t words, size_t amount, uint32_t mode,
                  const char *file, int line) {
    const lab_buffer *buffer = lab_buffer_at(memory);
    if (!memory)
        lab_refuse_at(line, "%s got NULL", caller);
    else if (words != amount * the_lab.n)
        lab_refuse_at(line, "%s takes all %zu words at once, not %zu", caller, amount * the_lab.n, words);
    else if (buffer && buffer->device != HD_HOST)
        lab_refuse_at(line, "%s runs on the host, and '%s' is memory of device %d", caller, buffer->name,
                      buffer->device);
    else if (buffer && words > buffer->words - (size_t)(memory - buffer->at))
        lab_refuse_at(line, "%s would run past the end of '%s'", caller, buffer->name);
    else {
        hd_here(file, line);
        if (the_lab.is_checked) (void)(hd_host_touch)(the_lab.team, memory, words * sizeof(word), mode);
        return !the_lab.is_dry;
    }
    return false;
}

static void write_input(word *to, size_t words) {
    for (size_t i = 0; i < words; i++) to[i] = answer_input(i);
}

void given_input(word *to, size_t words, const char *file, int line) {
    if (touch("read_input", to, words, the_lab.setup.lesson->input, HD_WRITE, file, line))
        write_input(to, words);
}

static const word *right_answer(void) {
    if (the_lab.answer) return the_lab.answer;
    const size_t words = the_lab.setup.lesson->input * the_lab.n;
    word *values = malloc(words * sizeof(word));
    if (values) write_input(values, words);
    if (values && the_lab.setup.lesson->answer(values, words)) return the_lab.answer = values;
    free(values);
    lab_refuse_at(0, "out of memory");
    return NULL;
}

void given_result(const word *result, size_t words, const char *file, int line) {
    if (!touch("hand_in", result, words, the_lab.setup.lesson->output, HD_READ, file, line)) return;
    const word *right = right_answer();
    the_lab.log.handed_in = right != NULL;
    if (!right || memcmp(result, right, words * sizeof(word)) == 0) return;
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < words; i++)
        if (result[i] != right[i] && !wrong++) first = i;
    if (wrong == words)
        snprintf(the_lab.log.wrong, LAB_TEXT, "all %zu words are wrong", words);
    else
        snprintf(the_lab.log.wrong, LAB_TEXT, "%zu of %zu words are wrong, the first at index %zu (n is %zu)",
                 wrong, words, first, the_lab.n);
}
