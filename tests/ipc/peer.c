#include "peer.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROLE_CASE "as_the_other_process"

/* Both processes run one program, at different addresses. */
static uintptr_t origin(void) { return (uintptr_t)start_peer; }

static void play_role(fixture *t) {
    const peer other = {getppid(), STDIN_FILENO};
    uintptr_t address = 0;
    hear(other, &address, sizeof address);
    address += origin();
    void (*role)(fixture *, peer);
    memcpy((void *)&role, &address, sizeof role);
    role(t, other);
}

__attribute__((constructor)) static void offer_role(void) {
    if (getenv("HEDDLE_TEST_PEER")) register_case(__FILE__, ROLE_CASE, play_role);
}

peer start_peer(void (*role)(fixture *t, peer other)) {
    static char *environment[1024] = {"HEDDLE_TEST_PEER=1"};
    for (size_t i = 0; environ[i] && i + 2 < COUNT(environment); i++) environment[i + 1] = environ[i];
    char shuffle[32], observe[32];
    snprintf(shuffle, sizeof shuffle, "--shuffle=%ju", (uintmax_t)options()->shuffle);
    snprintf(observe, sizeof observe, "--observe=%ju", (uintmax_t)options()->observe);
    char *arguments[] = {"peer", (char *)options()->devices, ROLE_CASE, shuffle, observe, NULL};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    peer other = {.line = ends[0]};
    assert_int_equal(posix_spawn(&other.process, "/proc/self/exe", &actions, NULL, arguments, environment),
                     0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    const uintptr_t offset = (uintptr_t)role - origin();
    tell(other, &offset, sizeof offset);
    return other;
}

static int ending_of(peer other) {
    int ending = 0;
    assert_int_equal(waitpid(other.process, &ending, 0), other.process);
    close(other.line);
    return ending;
}

void join_peer(peer other) { assert_int_equal(ending_of(other), 0); }

void kill_peer(peer other) {
    assert_int_equal(kill(other.process, SIGKILL), 0);
    assert_true(WIFSIGNALED(ending_of(other)));
}

void tell(peer other, const void *what, size_t bytes) {
    assert_int_equal(send(other.line, what, bytes, MSG_NOSIGNAL), bytes);
}

void hear(peer other, void *what, size_t bytes) {
    assert_int_equal(recv(other.line, what, bytes, MSG_WAITALL), bytes);
}

void meet(peer other) {
    char token = 0;
    tell(other, &token, 1);
    hear(other, &token, 1);
}

void linger(peer other) {
    char token = 0;
    hear(other, &token, 1);
}

duplex export_duplex(const fixture *t, peer other, int device) {
    duplex both;
    OK(hd_ipc_alloc(t->rt, &(hd_data_desc){.name = "x", .bytes = BYTES, .on = nth_device(t, device)},
                    &both.x));
    OK(hd_ipc_alloc(t->rt, &(hd_data_desc){.name = "y", .bytes = BYTES, .on = nth_device(t, device)},
                    &both.y));
    const hd_data data[] = {both.x.data, both.y.data};
    hd_ipc_handle handles[4] = {both.x.handle, both.y.handle};
    OK(hd_ipc_event_create(t->rt, &(hd_ipc_event_desc){"forth", data, 2, 0}, &both.out, &handles[2]));
    OK(hd_ipc_event_create(t->rt, &(hd_ipc_event_desc){"back", data, 2, other.process}, &both.in,
                           &handles[3]));
    tell(other, handles, sizeof handles);
    return both;
}

duplex import_duplex(const fixture *t, peer other) {
    hd_ipc_handle handles[4];
    hear(other, handles, sizeof handles);
    duplex both;
    OK(hd_ipc_import(t->rt, &handles[0], (hd_place){0}, &both.x));
    OK(hd_ipc_import(t->rt, &handles[1], (hd_place){0}, &both.y));
    OK(hd_ipc_event_import(t->rt, &handles[2], &both.in));
    OK(hd_ipc_event_import(t->rt, &handles[3], &both.out));
    return both;
}

hd_task send_record(const fixture *t, const duplex *both) {
    hd_task made = {0};
    OK(hd_ipc_submit_record(t->rt, both->out, NULL, &made));
    return made;
}

hd_task await_record(const fixture *t, const duplex *both, uint64_t number) {
    hd_task made = {0};
    OK(hd_ipc_submit_wait(t->rt, both->in, number, NULL, &made));
    return made;
}
