/* Pthreads that run ops outside streams, by priority. More start as needed, and idle ones sleep. */
#ifndef HEDDLE_THREAD_POOL_H
#define HEDDLE_THREAD_POOL_H

#include "op.h"

#include <pthread.h>

typedef struct thread_pool {
    hd_team *team;
    const char *role;
    size_t limit; /* of threads; 1 at first */
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    heap queue;
    size_t queued, busy, named;
    bool stopping;
    VEC(pthread_t) threads;
} thread_pool;

void thread_pool_init(thread_pool *pool, hd_team *team, const char *role);
/* Starts the first thread, so that posting cannot fail. */
hd_status thread_pool_start(thread_pool *pool);
void thread_pool_destroy(thread_pool *pool);
/* With the team's lock. */
void thread_pool_post(thread_pool *pool, op *work);

#endif
