#include "thread_pool.h"

#include "team.h"

static void *serve(void *context) {
    thread_pool *const pool = context;
    team_unbind_thread(pool->team);
    pthread_mutex_lock(&pool->lock);
    thread_name(pool->role, pool->named++);
    while (pool->queued || !pool->stopping) {
        if (!pool->queued) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        op *const work = container_of(heap_pop(&pool->queue), op, in_pool);
        pool->queued--;
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        op_run_alone(work);
        team_make_progress(pool->team);
        pthread_mutex_lock(&pool->lock);
        pool->busy--;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void thread_pool_init(thread_pool *pool, hd_team *team, const char *role) {
    *pool = (thread_pool){.team = team, .role = role, .limit = 1};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
}

void thread_pool_destroy(thread_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->threads.count; i++) pthread_join(pool->threads.at[i], NULL);
    free(pool->threads.at);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
}

static bool add_thread(thread_pool *pool) {
    if (!vec_reserve(&pool->threads, pool->threads.count + 1)) return false;
    if (pthread_create(&pool->threads.at[pool->threads.count], NULL, serve, pool)) return false;
    pool->threads.count++;
    return true;
}

hd_status thread_pool_start(thread_pool *pool) {
    return add_thread(pool) ? HD_OK : error_set(HD_ERR_MEMORY, "cannot start a thread for the host's pool");
}

void thread_pool_post(thread_pool *pool, op *work) {
    pthread_mutex_lock(&pool->lock);
    heap_push(&pool->queue, &work->in_pool);
    pool->queued++;
    /* If this fails, the threads that exist do the work. */
    if (pool->queued + pool->busy > pool->threads.count && pool->threads.count < pool->limit)
        add_thread(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
}
