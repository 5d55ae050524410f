/* A producer and freshly spawned workers. Items and results pass through shared memory on a device, and the
 * items of a worker that dies go to the others.
 *
 *     cc workers.c $(pkg-config --cflags --libs heddle)
 *
 * Built like that, it has no kernel, and among GPUs its bodies run on the host. For one, add -DWITH_KERNEL
 * and workers_kernel.cu. */
#define _GNU_SOURCE
#include <heddle/ipc.h>

#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VALUES = 1024, MOST_WORKERS = 64, MOST_ITEMS = 100000, EXIT_USAGE = 2 };

#ifdef WITH_KERNEL
int square_on_gpu(const hd_call *call);
#else
#define square_on_gpu NULL
#endif

/* What a worker reads from its pipe. */
typedef struct orders {
    hd_ipc_handle in, out, ready, done;
    bool dies; /* during its second item */
} orders;

/* The two data go back and forth: `ready` hands them to the worker, and `done` hands them back. */
typedef struct channel {
    hd_ipc_datum in, out;
    hd_ipc_event ready, done;
} channel;

/* ---- A worker ---- */

static int square(const hd_call *call) {
    const uint64_t *in = hd_ptr(call, 0);
    uint64_t *out = hd_ptr(call, 1);
    for (size_t i = 0; i < VALUES; i++) out[i] = in[i] * in[i];
    return 0;
}

static hd_status serve(hd_runtime *rt, const orders *given) {
    channel own;
    hd_status status = hd_ipc_import(rt, &given->in, (hd_place){0}, &own.in);
    if (!status) status = hd_ipc_import(rt, &given->out, (hd_place){0}, &own.out);
    if (!status) status = hd_ipc_event_import(rt, &given->ready, &own.ready);
    if (!status) status = hd_ipc_event_import(rt, &given->done, &own.done);
    for (int served = 0; !status; served++) {
        status = hd_ipc_submit_wait(rt, own.ready, 0, NULL, NULL);
        if (!status)
            status = hd_submit(rt,
                               &(hd_task_desc){.name = "square",
                                               .cpu = square,
                                               .cuda = square_on_gpu,
                                               .uses = {hd_read(own.in.data), hd_write(own.out.data)}},
                               NULL);
        if (!status && given->dies && served == 1 && !(status = hd_wait(rt))) raise(SIGKILL);
        if (!status) status = hd_ipc_submit_record(rt, own.done, NULL, NULL);
        if (!status) status = hd_wait(rt);
    }
    return status == HD_ERR_STALE ? HD_OK : status; /* the producer has destroyed `ready`, or is gone */
}

static int work(const char *devices) {
    orders given;
    if (fread(&given, sizeof given, 1, stdin) != 1) return EXIT_FAILURE;
    hd_runtime *rt = NULL;
    hd_status status = hd_create(&(hd_config){.devices = devices}, &rt);
    if (!status) status = serve(rt, &given);
    if (status) fprintf(stderr, "worker in process %d: %s\n", (int)getpid(), hd_last_error());
    hd_destroy(rt);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* ---- The producer ---- */

typedef struct worker {
    pid_t process;
    bool dies, is_up;
    channel channel;
    hd_group group; /* so that its failure stays apart from the others' */
} worker;

typedef struct item {
    uint64_t number, sum;
    int worker;
    bool is_done;
} item;

static int produce(const hd_call *call) {
    const item *own = *(item *const *)hd_args(call);
    uint64_t *in = hd_ptr(call, 0);
    for (size_t i = 0; i < VALUES; i++) in[i] = own->number + i;
    return 0;
}

static int collect(const hd_call *call) {
    item *own = *(item *const *)hd_args(call);
    const uint64_t *out = hd_ptr(call, 0);
    for (size_t i = 0; i < VALUES; i++) own->sum += out[i];
    own->is_done = true;
    return 0;
}

/* A child that was only forked could use neither CUDA nor OpenMP. Gives the pipe to its input, or -1. */
static int spawn(worker *self, char *devices) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return -1;
    char *arguments[] = {"workers", "--worker", "--devices", devices, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    const int error = posix_spawn(&self->process, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (!error) return ends[1];
    close(ends[1]);
    self->process = 0;
    return -1;
}

static hd_status open_channel(hd_runtime *rt, worker *self, int device, orders *given) {
    channel *own = &self->channel;
    hd_data_desc desc = {.name = "in", .bytes = VALUES * sizeof(uint64_t), .on = hd_on_device(device)};
    hd_status status = hd_ipc_alloc(rt, &desc, &own->in);
    desc.name = "out";
    if (!status) status = hd_ipc_alloc(rt, &desc, &own->out);
    const hd_data both[] = {own->in.data, own->out.data};
    *given = (orders){.in = own->in.handle, .out = own->out.handle, .dies = self->dies};
    hd_ipc_event_desc event = {.name = "ready", .data = both, .data_count = 2};
    if (!status) status = hd_ipc_event_create(rt, &event, &own->ready, &given->ready);
    event.name = "done";
    event.recorder = self->process;
    if (!status) status = hd_ipc_event_create(rt, &event, &own->done, &given->done);
    return status ? status : hd_group_create(rt, &self->group);
}

static void start(hd_runtime *rt, worker *self, int number, char *devices) {
    const int input = spawn(self, devices);
    orders given;
    if (input < 0)
        fprintf(stderr, "worker %d could not be started\n", number);
    else if (open_channel(rt, self, number % hd_device_count(rt), &given))
        fprintf(stderr, "worker %d: %s\n", number, hd_last_error());
    else
        self->is_up = write(input, &given, sizeof given) == sizeof given;
    if (input >= 0) close(input);
}

static hd_status submit_item(hd_runtime *rt, const worker *to, item *own) {
    const hd_ipc_order order = {.group = to->group};
    hd_task_desc task = {.name = "produce",
                         .cpu = produce,
                         .uses = {hd_write(to->channel.in.data)},
                         .args = &own,
                         .args_bytes = sizeof own,
                         .group = to->group};
    hd_status status = hd_submit(rt, &task, NULL);
    if (!status) status = hd_ipc_submit_record(rt, to->channel.ready, &order, NULL);
    if (!status) status = hd_ipc_submit_wait(rt, to->channel.done, 0, &order, NULL);
    task.name = "collect";
    task.cpu = collect;
    task.uses[0] = hd_read(to->channel.out.data);
    return status ? status : hd_submit(rt, &task, NULL);
}

/* Deals the items that are not done to the workers that are up. False if there is no point in another. */
static bool run_round(hd_runtime *rt, worker *workers, int worker_count, item *items, int item_count) {
    int up[MOST_WORKERS], up_count = 0, dealt = 0;
    for (int w = 0; w < worker_count; w++)
        if (workers[w].is_up) up[up_count++] = w;
    hd_status status = HD_OK;
    for (item *next = items; !status && up_count && next < items + item_count; next++) {
        if (next->is_done) continue;
        next->worker = up[dealt++ % up_count];
        status = submit_item(rt, &workers[next->worker], next);
    }
    if (status) fprintf(stderr, "%s\n", hd_last_error());
    for (int k = 0; k < up_count; k++) {
        workers[up[k]].is_up = !hd_group_wait(rt, workers[up[k]].group);
        if (!workers[up[k]].is_up) fprintf(stderr, "worker %d is lost: %s\n", up[k], hd_last_error());
    }
    return dealt && !status;
}

/* The workers end before the memory that they have imported does. */
static void stop(hd_runtime *rt, const worker *self, int number) {
    if (self->channel.ready.id) hd_ipc_event_destroy(rt, self->channel.ready);
    int ending = 0;
    if (!self->process || waitpid(self->process, &ending, 0) < 0) return;
    if (WIFSIGNALED(ending))
        fprintf(stderr, "worker %d died of signal %d\n", number, WTERMSIG(ending));
    else if (WEXITSTATUS(ending))
        fprintf(stderr, "worker %d exited with status %d\n", number, WEXITSTATUS(ending));
}

static int report(const item *items, int count) {
    int done = 0;
    for (int i = 0; i < count; i++) {
        done += items[i].is_done;
        if (items[i].is_done)
            printf("item %d: %ju from worker %d\n", i, (uintmax_t)items[i].sum, items[i].worker);
        else
            fprintf(stderr, "item %d was not processed\n", i);
    }
    printf("%d of %d items processed\n", done, count);
    return done == count ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int lead(char *devices, worker *workers, int worker_count, int item_count) {
    signal(SIGPIPE, SIG_IGN); /* a worker may die before it reads its orders */
    hd_runtime *rt = NULL;
    item *const items = calloc((size_t)item_count + 1, sizeof *items);
    if (!items || hd_create(&(hd_config){.devices = devices}, &rt)) {
        fprintf(stderr, "%s\n", items ? hd_last_error() : "out of memory");
        free(items);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < item_count; i++) items[i].number = (uint64_t)i;
    for (int w = 0; w < worker_count; w++) start(rt, &workers[w], w, devices);
    while (run_round(rt, workers, worker_count, items, item_count)) continue;
    for (int w = 0; w < worker_count; w++) stop(rt, &workers[w], w);
    hd_destroy(rt);
    const int result = report(items, item_count);
    free(items);
    return result;
}

static int usage(FILE *to, int result) {
    fprintf(to,
            "usage: workers [--devices SPEC] [--items N] [--workers N] [--die WORKER]...\n"
            "Sums the squares of %d numbers for each of 7 items, on 2 workers (at most %d and %d).\n"
            "--die kills a worker, counted from 0, during its second item.\n",
            VALUES, MOST_ITEMS, MOST_WORKERS);
    return result;
}

static bool read_number(const char *text, long least, long most, int *number) {
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    *number = (int)value;
    return end != text && !*end && value >= least && value <= most;
}

int main(int argc, char **argv) {
    static const struct option known[] = {{"devices", required_argument, NULL, 'd'},
                                          {"items", required_argument, NULL, 'i'},
                                          {"workers", required_argument, NULL, 'w'},
                                          {"die", required_argument, NULL, 'k'},
                                          {"worker", no_argument, NULL, 'W'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    static worker workers[MOST_WORKERS];
    char *devices = "";
    int item_count = 7, worker_count = 2, victim = 0, last_victim = 0;
    bool is_worker = false, is_valid = true;
    for (int found; is_valid && (found = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (found == 'h') return usage(stdout, EXIT_SUCCESS);
        if (found == 'd') devices = optarg;
        if (found == 'i') is_valid = read_number(optarg, 0, MOST_ITEMS, &item_count);
        if (found == 'w') is_valid = read_number(optarg, 1, MOST_WORKERS, &worker_count);
        if (found == 'k' && (is_valid = read_number(optarg, 0, MOST_WORKERS - 1, &victim)))
            workers[victim].dies = true;
        if (victim > last_victim) last_victim = victim;
        is_worker |= found == 'W';
        is_valid &= found != '?';
    }
    if (!is_valid || optind < argc || last_victim >= worker_count) return usage(stderr, EXIT_USAGE);
    return is_worker ? work(devices) : lead(devices, workers, worker_count, item_count);
}
