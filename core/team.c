/* Creating, describing and destroying a team. */
#include "annotate.h"
#include "by_hand.h"
#include "call.h"
#include "links.h"
#include "model.h"
#include "observe/observer.h"
#include "stream.h"

#include <errno.h>

enum {
    DEFAULT_WINDOW = 4096,
    SPIN_NS = 100 * MICROSECOND,
    MOST_COPY_THREADS = 12, /* one core copies at a fraction of the rate of PCIe */
    BUSY_BLOCKS = 32,
    LONGEST_TIMEOUT_SECONDS = 1000000000,
    BUSY_STAGING_BLOCKS = 16
};

static hd_status read_shuffle_seed(uint64_t *seed) {
    const char *const text = setting("HEDDLE_SHUFFLE");
    if (*seed || !text) return HD_OK;
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    if (errno || text[strspn(text, "0123456789")])
        return error_set(HD_ERR_INVALID, "HEDDLE_SHUFFLE is \"%.100s\"; it takes a whole number, 0 for off",
                         text);
    return HD_OK;
}

static hd_status bad_timeout(void) {
    return error_set(HD_ERR_INVALID, "a time-out is from 0 to %d seconds", LONGEST_TIMEOUT_SECONDS);
}

static bool is_timeout(double seconds) { return seconds >= 0 && seconds <= LONGEST_TIMEOUT_SECONDS; }

/* Not strtod, which would follow the locale. */
static hd_status read_timeout(double *seconds) {
    const char *const text = setting("HEDDLE_TIMEOUT");
    if (*seconds != 0 || !text) return is_timeout(*seconds) ? HD_OK : bad_timeout();
    const size_t whole = strspn(text, "0123456789"), point = text[whole] == '.';
    const size_t end = whole + point + strspn(text + whole + point, "0123456789");
    double unit = 1;
    for (size_t i = 0; i < end; i++) {
        if (text[i] != '.') *seconds = *seconds * 10 + (text[i] - '0');
        if (i > whole) unit *= 10;
    }
    *seconds /= unit;
    if (end > point && !text[end] && is_timeout(*seconds)) return HD_OK;
    return error_set(HD_ERR_INVALID,
                     "HEDDLE_TIMEOUT is \"%.100s\"; it takes seconds, as in 30 or 0.5, and 0 for none", text);
}

static hd_status read_config(hd_config *config, const hd_config *given, size_t size) {
    hd_status status = descriptor_read(config, sizeof *config, given, size);
    if (!status) status = read_timeout(&config->timeout);
    if (status) return status;
    if (config->flags & ~(uint64_t)(HD_NO_PEER | HD_CHECK | HD_TRACE))
        return error_set(HD_ERR_UNSUPPORTED, "hd_config has unknown flags");
    if (!config->devices || !*config->devices) config->devices = setting("HEDDLE_DEVICES");
    if (!config->devices) config->devices = "auto";
    if (!config->host_threads && config->model) config->host_threads = MODELLED_HOST_THREADS;
    if (!config->window) config->window = DEFAULT_WINDOW;
    return read_shuffle_seed(&config->shuffle);
}

static void init_team(hd_team *team, const hd_config *config) {
    team->config = *config;
    team->born_ns = clock_ns();
    memcpy(team->host_label, "the host", sizeof "the host");
    team->annotates = annotations_wanted();
    pthread_mutexattr_t spinning;
    pthread_mutexattr_init(&spinning);
    pthread_mutexattr_settype(&spinning, PTHREAD_MUTEX_ADAPTIVE_NP);
    pthread_mutex_init(&team->lock, &spinning);
    pthread_rwlock_init(&team->memory_calls, NULL);
    pthread_mutex_init(&team->host_blocks.lock, NULL);
    pthread_mutexattr_destroy(&spinning);
    thread_pool_init(&team->task_pool, team, "host");
    thread_pool_init(&team->copy_pool, team, "copy");
    memory_pool_init(&team->host_memory, team, HD_HOST, BUSY_BLOCKS);
    memory_pool_init(&team->managed_memory, team, HD_HOST, BUSY_BLOCKS);
    team->managed_memory.kind = HD_MEMORY_MANAGED;
    by_hand_init(team);
}

device *team_add_device(hd_team *team, const backend *kind, hd_status *status) {
    device *const added = team->device_count < HD_MAX_DEVICES ? calloc_aligned(sizeof *added) : NULL;
    if (!added) {
        *status = team->device_count < HD_MAX_DEVICES
                      ? error_no_memory()
                      : error_set(HD_ERR_INVALID, "it names more than %d devices", HD_MAX_DEVICES);
        return NULL;
    }
    added->team = team;
    added->backend = kind;
    added->task_streams = kind->task_streams;
    added->number = team->device_count++;
    thread_pool_init(&added->offload_pool, team, "offload");
    memory_pool_init(&added->memory, team, added->number, BUSY_BLOCKS);
    for (size_t way = 0; way < DIRECTIONS; way++) {
        memory_pool_init(&added->staging[way], team, HD_HOST, BUSY_STAGING_BLOCKS);
        added->staging[way].vital = true;
    }
    team->devices[added->number] = added;
    return added;
}

void team_fit_to_devices(hd_team *team) {
    size_t busy_threads = 1;
    team->host_memory.capacity = team->managed_memory.capacity = team_host_bytes(team);
    for (int number = 0; number < team->device_count; number++) {
        device *const each = team->devices[number];
        if (team->config.memory_bytes && team->config.memory_bytes < each->info.memory_bytes)
            each->info.memory_bytes = team->config.memory_bytes;
        each->memory.capacity =
            each->own_bytes && !team->config.memory_bytes ? each->own_bytes : each->info.memory_bytes;
        if (!team->pinner || (each->backend->is_cuda && !team->pinner->backend->is_cuda)) team->pinner = each;
        busy_threads += each->backend->is_cuda ? 1 : 1 + each->task_streams;
    }
    team->core_count = available_cores();
    team->spin_ns = busy_threads <= team->core_count ? SPIN_NS : 0;
    if (!team->config.host_threads) team->config.host_threads = (uint32_t)max_size(team->core_count, 2);
    team->task_pool.limit = team->config.host_threads;
    team->copy_pool.limit = min_size(max_size(team->core_count * 3 / 4, 2), MOST_COPY_THREADS);
}

hd_status hd_team_create_sized(const hd_config *config, size_t size, hd_team **team) {
    return team_create(config, size, (neighbours){0}, team);
}

hd_status team_create(const hd_config *config, size_t size, neighbours on_machine, hd_team **team) {
    if (!team) return error_null("the place for the team");
    hd_config filled;
    hd_status status = read_config(&filled, config, size);
    if (status) return status;
    hd_team *const made = calloc_aligned(sizeof *made);
    if (!made) return error_no_memory();
    init_team(made, &filled);
    made->neighbours = on_machine;
    status = model_create(made);
    if (!status) status = observer_create(made);
    if (!status && !ops_stock(made)) status = error_no_memory();
    made->config.devices = made->config.trace = NULL; /* these are the caller's */
    made->config.model = NULL;
    if (!status) status = team_start(made, filled.devices);
    if (!status) status = model_check_devices(made);
    if (!status) status = thread_pool_start(&made->task_pool);
    if (!status) status = thread_pool_start(&made->copy_pool);
    if (status)
        hd_team_destroy(made);
    else
        *team = made;
    return status;
}

void hd_team_destroy(hd_team *team) {
    if (!team || call_forbid_wait(team, "hd_team_destroy")) return;
    if (team->on_progress) {
        error_write("a runtime's team ends with hd_destroy, not hd_team_destroy");
        return;
    }
    team_lock(team);
    team_wait_idle(team);
    by_hand_destroy(team);
    team_wait_idle(team);
    team_unlock(team);
    thread_pool_destroy(&team->task_pool);
    thread_pool_destroy(&team->copy_pool);
    for (int number = 0; number < team->device_count; number++)
        thread_pool_destroy(&team->devices[number]->offload_pool);
    observer_destroy(team);
    team_stop(team);
    for (int number = 0; number < team->device_count; number++) {
        streams_free(team->devices[number]);
        free(team->devices[number]);
    }
    ops_destroy(team);
    model_destroy(team);
    failure_drop(team_faulted(team));
    pthread_mutex_destroy(&team->lock);
    pthread_rwlock_destroy(&team->memory_calls);
    pthread_mutex_destroy(&team->host_blocks.lock);
    free(team);
}

int hd_team_device_count(const hd_team *team) { return team ? team->device_count : 0; }

int64_t team_clock_ns(const hd_team *team) {
    return team->model ? model_now_ns(team->model) : clock_ns() - team->born_ns;
}

double hd_team_seconds(hd_team *team) {
    if (!team) return 0;
    team_lock(team);
    const int64_t now = team_clock_ns(team);
    team_unlock(team);
    return (double)now / SECOND;
}

hd_status hd_team_set_timeout(hd_team *team, double seconds) {
    if (!team) return error_null("the team");
    if (!is_timeout(seconds)) return bad_timeout();
    team_lock(team);
    team->config.timeout = seconds;
    return team_leave(team, HD_OK);
}

hd_status team_check_device(const hd_team *team, int number) {
    if (number >= 0 && number < team->device_count) return HD_OK;
    return error_set(HD_ERR_INVALID, "there is no device %d; the devices are 0 to %d", number,
                     team->device_count - 1);
}

const char *team_label(const hd_team *team, int number) {
    return number == HD_HOST ? team->host_label : team->devices[number]->label;
}

hd_status hd_team_device_sized(const hd_team *team, int number, hd_device_info *info, size_t size) {
    if (!team || !info) return error_null("the team or the place for the description");
    const hd_status status = team_check_device(team, number);
    if (status) return status;
    hd_device_info now = team->devices[number]->info;
    for (int from = 0; from < team->device_count; from++)
        if (!link_is_direct(team, number, from)) now.peers &= ~(UINT64_C(1) << from);
    descriptor_write(info, size, &now, sizeof now);
    return HD_OK;
}

static void add_counters(hd_team *team, int number, hd_counters *sum) {
    enum { FIELDS = sizeof(hd_counters) / sizeof(uint64_t) };
    uint64_t total[FIELDS], more[FIELDS];
    memcpy(total, sum, sizeof total);
    memcpy(more, team_counters(team, number), sizeof more);
    for (size_t i = 0; i < FIELDS; i++) total[i] += more[i];
    memcpy(sum, total, sizeof total);
    if (number == HD_HOST) return;
    sum->waits_issued += atomic_load(&team->devices[number]->waits_issued);
    sum->waits_elided += atomic_load(&team->devices[number]->waits_overtaken);
}

hd_status hd_team_counters_sized(hd_team *team, int number, hd_counters *counters, size_t size) {
    if (!team || !counters) return error_null("the team or the place for the counters");
    const bool all = number == HD_ALL_DEVICES;
    const hd_status status = all || number == HD_HOST ? HD_OK : team_check_device(team, number);
    if (status) return status;
    team_lock(team);
    hd_counters sum = {.tasks_submitted = all ? team->tasks_submitted : 0};
    for (int each = HD_HOST; each < team->device_count; each++)
        if (all || each == number) add_counters(team, each, &sum);
    team_unlock(team);
    descriptor_write(counters, size, &sum, sizeof sum);
    return HD_OK;
}
