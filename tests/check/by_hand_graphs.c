/* Random stream programs: the checker must agree with graph search, with every wait and without each. */
#include "program.h"
#include "reports.h"

#include <inttypes.h>

#define SOURCE "program"

enum { MANY_REPORTS = 128 /* half of what a team keeps */ };

typedef struct bench {
    hd_config config;
    hd_team *team;
    hd_stream streams[MOST_STREAMS];
    hd_event events[MOST_DEVICES * EVENTS_EACH];
    char *buffers[BUFFERS];
    uint64_t seed;
    unsigned first_line; /* each run has lines of its own, or its reports would count as repeats */
    size_t reports_read;
} bench;

typedef struct tally {
    unsigned removed, necessary;
} tally;

typedef struct totals {
    unsigned graphs, calls, mended;
    tally waits, others;
} totals;

static bool enable_peers(hd_team *team, unsigned devices) {
    bool all = true;
    for (int device = 0; device < (int)devices; device++)
        for (int peer = 0; peer < (int)devices; peer++)
            if (peer != device) all &= hd_team_enable_peer(team, device, peer) == HD_OK;
    return all;
}

/* Gives whether launches can reach every device's memory. */
static bool open_bench(bench *self, unsigned *devices) {
    static char pageable[BUFFER_BYTES];
    OK(hd_team_create(&self->config, &self->team));
    hd_team *const team = self->team;
    *devices =
        hd_team_device_count(team) < MOST_DEVICES ? (unsigned)hd_team_device_count(team) : MOST_DEVICES;
    self->reports_read = 0;
    self->buffers[PAGEABLE] = pageable;
    OK(hd_mem_alloc(team, HD_HOST, BUFFER_BYTES, (void **)&self->buffers[PINNED]));
    for (unsigned i = 0; i < MOST_STREAMS; i++) {
        const char name[] = {'s', (char)('0' + i), 0};
        OK(hd_stream_create(team, (int)(i % *devices), i == 2, &self->streams[i]));
        OK(hd_stream_set_name(team, self->streams[i], name));
    }
    for (unsigned i = 0; i < *devices * EVENTS_EACH; i++)
        OK(hd_event_create(team, (int)(i / EVENTS_EACH), &self->events[i]));
    for (unsigned d = 0; d < *devices; d++) {
        OK(hd_mem_alloc(team, (int)d, BUFFER_BYTES, (void **)&self->buffers[d]));
        OK(hd_stream_fill(team, self->streams[d], self->buffers[d], BUFFER_BYTES, "", 1));
    }
    OK(hd_team_sync(team));
    return enable_peers(team, *devices);
}

static hd_touch touch_of(const bench *self, span range) {
    if (!range.end) return (hd_touch){0};
    return (hd_touch){self->buffers[range.buffer] + range.begin, range.end - range.begin, range.mode};
}

static hd_status barrier(const bench *self, unsigned chosen) {
    hd_stream streams[MOST_STREAMS];
    size_t count = 0;
    for (unsigned i = 0; i < MOST_STREAMS; i++)
        if (chosen >> i & 1) streams[count++] = self->streams[i];
    return (hd_stream_barrier)(self->team, streams, count);
}

/* The brackets keep the macros from giving this file's lines. */
static hd_status make_call(const bench *self, const call *each) {
    hd_team *const team = self->team;
    const hd_stream stream = self->streams[each->stream];
    const hd_event event = self->events[each->event];
    const hd_touch first = touch_of(self, each->spans[0]), second = touch_of(self, each->spans[1]);
    switch (each->verb) {
    case DO_NOTHING: break;
    case DO_LAUNCH:
        return (hd_stream_launch)(team, stream,
                                  DECLARES("work", first, second, touch_of(self, each->spans[2])));
    case DO_COPY: return (hd_stream_copy)(team, stream, (void *)first.memory, second.memory, first.bytes);
    case DO_FILL: return (hd_stream_fill)(team, stream, (void *)first.memory, first.bytes, "x", 1);
    case DO_RECORD: return (hd_stream_record)(team, stream, event);
    case DO_WAIT: return (hd_stream_wait)(team, stream, event);
    case DO_BARRIER: return barrier(self, each->streams);
    case DO_TOUCH: return (hd_host_touch)(team, first.memory, first.bytes, (uint32_t)first.mode);
    case DO_STREAM_SYNC: return (hd_stream_sync)(team, stream);
    case DO_EVENT_SYNC: return (hd_event_sync)(team, event);
    case DO_TEAM_SYNC: return hd_team_sync(team);
    case DO_STREAM_QUERY: return hd_stream_query(team, stream);
    case DO_EVENT_QUERY: return hd_event_query(team, event);
    }
    return HD_OK;
}

/* Notes what the single queries answered. True if any call gave HD_ERR_CHECK. */
static bool run(bench *self, program *code) {
    bool was_told = false;
    self->first_line += MOST_CALLS;
    for (unsigned i = 0; i <= code->count; i++) {
        call *const each = i < code->count ? &code->calls[i] : &(call){.verb = DO_TEAM_SYNC};
        hd_status status;
        do {
            hd_here(SOURCE, (int)(self->first_line + i));
            status = make_call(self, each);
            if (status == HD_BUSY && !self->config.model) sleep_us(20);
        } while (status == HD_BUSY && each->polls);
        each->was_busy = status == HD_BUSY;
        was_told |= status == HD_ERR_CHECK;
        if (status != HD_BUSY && status != HD_ERR_CHECK) OK(status);
    }
    return was_told;
}

typedef struct pair {
    unsigned earlier, later;
} pair;

/* The first two calls of this run that the report cites, which must truly race. */
static pair read_pair(const bench *self, const program *code, hd_report report) {
    unsigned cited[2] = {0}, count = 0;
    for (const char *rest = report.text; count < 2 && (rest = strstr(rest, SOURCE ":")); rest++) {
        const unsigned long number = strtoul(rest + sizeof SOURCE, NULL, 10) - self->first_line;
        if (number < code->count && (!count || number != cited[0])) cited[count++] = (unsigned)number;
    }
    const pair found = {cited[cited[0] > cited[1]], cited[cited[0] <= cited[1]]};
    const hd_mistake kind =
        code->calls[found.later].verb == DO_TOUCH ? HD_MISTAKE_HOST_RACE : HD_MISTAKE_RACE;
    if (count < 2 || report.mistake != (int32_t)kind || !calls_race(code, found.earlier, found.later))
        FAIL("seed %" PRIu64 ": a false alarm:\n%s", self->seed, report.text);
    return found;
}

/* Runs the program and compares the verdicts. Gives the first report, whose text is NULL if there is none. */
static hd_report judge(bench *self, program *code) {
    if (self->reports_read > MANY_REPORTS) {
        hd_team_destroy(self->team);
        open_bench(self, &code->devices);
    }
    const bool was_told = run(self, code);
    hd_report first = {0}, report = {0};
    for (; hd_check_report(self->team, self->reports_read, &report) == HD_OK; self->reports_read++) {
        read_pair(self, code, report);
        if (!first.text) first = report;
    }
    if (!first.text && program_races(code)) FAIL("seed %" PRIu64 ": a race was missed", self->seed);
    assert_int_equal(was_told, first.text != NULL);
    return first;
}

static unsigned number_after(const char *text, const char *words) {
    const char *const found = strstr(text, words);
    if (!found) FAIL("\"%s\" lacks \"%s\"", text, words);
    return (unsigned)strtoul(found + strlen(words), NULL, 10);
}

/* Does what each report says, until there is none. False if the host must wait, or the events run out. */
static bool mend(bench *self, program *code, hd_report report) {
    for (unsigned spare = REUSED_EVENTS; report.text; report = judge(self, code), spare++) {
        if (report.mistake != HD_MISTAKE_RACE || spare == EVENTS_EACH) return false;
        const pair race = read_pair(self, code, report);
        const unsigned recording = number_after(report.text, "record an event on stream 's");
        const unsigned after = number_after(report.text, "after " SOURCE ":") - self->first_line;
        const unsigned waiting = number_after(report.text, "make stream 's");
        const unsigned before = number_after(report.text, "before " SOURCE ":") - self->first_line;
        assert_true(after < before && before < code->count);
        const unsigned event = device_of(code, recording) * EVENTS_EACH + spare;
        program_insert(code, before, (call){DO_WAIT, waiting, .event = event});
        program_insert(code, after + 1, (call){DO_RECORD, recording, .event = event});
        assert_false(calls_race(code, race.earlier, race.later + 2));
    }
    return true;
}

static void try_graph(bench *self, unsigned devices, bool has_peers, bool removes, totals *sums) {
    static program whole, cut;
    program_draw(&whole, self->seed, devices, has_peers);
    assert_false(program_races(&whole));
    assert_null(judge(self, &whole).text);
    sums->graphs++;
    sums->calls += whole.count;
    bool is_mended = false;
    for (unsigned i = 0; removes && i < whole.count; i++) {
        const verb removed = whole.calls[i].verb;
        if (removed < DO_WAIT || removed == DO_TOUCH) continue;
        cut = whole;
        cut.calls[i].verb = DO_NOTHING;
        const hd_report report = judge(self, &cut);
        tally *const count = removed == DO_WAIT ? &sums->waits : &sums->others;
        count->removed++;
        count->necessary += report.text != NULL;
        if (report.text && !is_mended) sums->mended += is_mended = mend(self, &cut, report);
    }
}

static void print_totals(const char *where, totals sums) {
    printf("%u graphs by hand on %s, %u calls: no false alarm\n", sums.graphs, where, sums.calls);
    if (!sums.waits.removed) return;
    printf("  %u waits removed: %u necessary and reported, the rest silent\n"
           "  %u barriers, syncs and queries removed: %u necessary and reported, the rest silent\n"
           "  %u racy graphs mended as their reports said\n",
           sums.waits.removed, sums.waits.necessary, sums.others.removed, sums.others.necessary, sums.mended);
    if (sums.graphs < 10) return;
    assert_in_range(sums.waits.necessary, 1, sums.waits.removed - 1);
    assert_true(sums.mended > 0);
}

TEST(modelled) {
    static const char *const specs[MOST_DEVICES] = {"host:1", "host:2", "host:3", "host:4"};
    totals sums = {0};
    for (uint64_t seed = options()->seed; seed < options()->seed + options()->count; seed++) {
        restart_watchdog();
        const hd_model model = {.dry_run = seed % 5 != 0};
        bench self = {.config = {.devices = specs[seed % MOST_DEVICES], .model = &model}, .seed = seed};
        self.config.flags = HD_CHECK | (seed % 3 ? 0 : HD_NO_PEER);
        unsigned devices = 0;
        const bool has_peers = open_bench(&self, &devices);
        try_graph(&self, devices, has_peers, true, &sums);
        hd_team_destroy(self.team);
    }
    print_totals("modelled host devices", sums);
}

TEST(on_the_devices) {
#ifdef TESTS_FORBID_RACES
    const bool removes = false; /* without their waits the copies truly race */
#else
    const bool removes = true;
#endif
    totals sums = {0};
    for (uint64_t staged = 0; staged < 2; staged++) {
        bench self = {.config = with_defaults((hd_config){.flags = HD_CHECK | (staged ? HD_NO_PEER : 0)})};
        unsigned devices = 0;
        const bool has_peers = open_bench(&self, &devices);
        for (uint64_t i = staged; i < options()->count; i += 2) {
            restart_watchdog();
            self.seed = options()->seed + i;
            try_graph(&self, devices, has_peers, removes, &sums);
        }
        hd_team_destroy(self.team);
    }
    print_totals(options()->devices, sums);
}
