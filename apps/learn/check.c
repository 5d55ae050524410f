/* `heddle learn N --check`. The exercise runs in a child process, so that whatever it does gets a verdict. */
#include "cli.h"
#include "compile.h"
#include "request.h"
#include "terminal.h"
#include "timeline.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The limit counts CPU time, which a busy machine does not use up. A blocked exercise gets a multiple. */
enum { PATIENCE = 4, LOOK_MILLISECONDS = 50, MOST_GIB = 2 };

/* What the child tells its parent. */
typedef struct progress {
    volatile int line;
    volatile bool has_reported;
} progress;

static int report(const learn_request *request, const verdict *said, const recording *run) {
    const int number = lesson_number(request->lesson);
    const bool passed = verdict_passed(said);
    if (request->json) {
        printf("{\"lesson\":%d,\"file\":", number);
        cli_json_string(request->file);
        verdict_print_json(said);
        puts("}");
        return passed ? CLI_OK : CLI_FAILED;
    }
    printf("Lesson %d, %s: %s\n\n", number, request->lesson->title, request->file);
    if (run) {
        printf("Its timeline takes %.0f us (modelled):\n", recording_us(run));
        timeline_draw(run, recording_us(run));
        timeline_legend();
        putchar('\n');
    }
    verdict_print(said);
    if (!passed)
        printf("\nNot yet. For help: heddle learn %d --hint\n", number);
    else if (number < LESSON_COUNT)
        printf("\nPassed. Next: heddle learn %d\n", number + 1);
    else
        puts("\nPassed, and that was the last lesson.");
    return passed ? CLI_OK : CLI_FAILED;
}

static exercise_function *load(int object, verdict *said) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", object);
    void *library = dlopen(path, RTLD_NOW);
    void *symbol = library ? dlsym(library, "exercise") : NULL;
    if (!library) {
        const char *why = dlerror();
        if (strncmp(why, path, strlen(path)) == 0) why += strlen(path) + strlen(": ");
        verdict_set(said, ASPECT_BUILD, FAILED, "it compiles, but cannot be loaded: %s%s", why,
                    strstr(why, "symbol") ? "" : ". TMPDIR must name a place where programs may run.");
    } else if (!symbol) {
        verdict_set(said, ASPECT_BUILD, FAILED, "it must define void exercise(hd_team *team, size_t n)");
    }
    exercise_function *code = NULL;
    memcpy((void *)&code, (const void *)&symbol, sizeof code);
    return code;
}

static int run_in_child(const learn_request *request, int object, verdict *said, progress *shared) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none; /* the thread that takes the blocked ones stayed in the parent */
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){request->limit_seconds, request->limit_seconds + 1});
    /* What the student prints goes to stderr, at once, and leaves the verdict alone. */
    const int results = dup(STDOUT_FILENO);
    if (results < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return cli_error("%s", strerror(errno));
    setvbuf(stdout, NULL, _IOLBF, 0);

    recording run = {0};
    exercise_function *code = load(object, said);
    int outcome = code ? judge(request->lesson, code, &shared->line, said, &run) : CLI_OK;
    fflush(stdout);
    dup2(results, STDOUT_FILENO);
    close(results);
    shared->has_reported = true;
    if (outcome) return outcome;
    outcome = report(request, said, code ? &run : NULL);
    if (code && request->trace && hd_trace_write(&run.trace, request->trace))
        outcome = cli_error("%s", hd_last_error());
    return cli_flush() ? CLI_FAILED : outcome;
}

static bool is_too_large(pid_t child) {
    char path[64], sizes[128] = "";
    snprintf(path, sizeof path, "/proc/%d/statm", (int)child);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    const char *resident = fgets(sizes, sizeof sizes, file) ? strchr(sizes, ' ') : NULL;
    fclose(file);
    return resident && strtoll(resident, NULL, 10) * sysconf(_SC_PAGESIZE) > (long long)MOST_GIB << 30;
}

/* Waits for the child, whose end closes `lifeline`, and says why if it gave no verdict. */
static int watch(const learn_request *request, pid_t child, int lifeline, const progress *shared,
                 verdict *said) {
    const double deadline = cli_seconds() + PATIENCE * (double)request->limit_seconds;
    bool late = false, large = false;
    while (!late && !large && poll(&(struct pollfd){.fd = lifeline}, 1, LOOK_MILLISECONDS) <= 0) {
        late = !shared->has_reported && cli_seconds() > deadline;
        large = !shared->has_reported && is_too_large(child);
    }
    if (late || large) kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (shared->has_reported) return WIFEXITED(status) ? WEXITSTATUS(status) : CLI_FAILED;

    char where[128] = "It had passed no CHECK yet.";
    if (shared->line == LINE_AFTER_RETURN)
        snprintf(where, sizeof where,
                 "It had returned by then: did it free or overwrite memory that was still in use?");
    else if (shared->line)
        snprintf(where, sizeof where, "The last CHECK that it passed is on line %d.", shared->line);
    if (large)
        verdict_set(said, ASPECT_RUN, FAILED,
                    "it was stopped for using over %d GiB: is there an endless loop? %s", MOST_GIB, where);
    else if (late || (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU))
        verdict_set(said, ASPECT_RUN, FAILED,
                    "it was stopped after %zu s or more: is there an endless loop? %s",
                    request->limit_seconds, where);
    else if (WIFSIGNALED(status))
        verdict_set(said, ASPECT_RUN, FAILED, "it crashed (%s). %s", strsignal(WTERMSIG(status)), where);
    else
        verdict_set(said, ASPECT_RUN, FAILED, "it ended the process, where it should return. %s", where);
    return report(request, said, NULL);
}

static int run_apart(const learn_request *request, int object, verdict *said) {
    progress *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int lifeline[2];
    if (shared == MAP_FAILED || pipe2(lifeline, O_CLOEXEC) != 0)
        return cli_error("cannot start the exercise: %s", strerror(errno));
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) _exit(run_in_child(request, object, said, shared));
    close(lifeline[1]);
    const int outcome = child < 0 ? cli_error("cannot start the exercise: %s", strerror(errno))
                                  : watch(request, child, lifeline[0], shared, said);
    close(lifeline[0]);
    munmap(shared, sizeof *shared);
    return outcome;
}

int learn_check(const learn_request *request) {
    struct stat found;
    if (stat(request->file, &found) != 0 || access(request->file, R_OK) != 0) {
        if (errno != ENOENT) return cli_error("%s: %s", request->file, strerror(errno));
        return cli_error("there is no %s. 'heddle learn %d --init' writes the exercise", request->file,
                         lesson_number(request->lesson));
    }
    if (!S_ISREG(found.st_mode)) return cli_error("%s is not a regular file", request->file);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, children leave no status */
    verdict said = {0};
    const int object = compile_exercise(request->file, &said);
    if (object < 0) return report(request, &said, NULL);
    const int outcome = run_apart(request, object, &said);
    close(object);
    return outcome;
}
