/* Threads sleep between calls of threads_run(). One that wakes after the jobs are gone is not waited for. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity() */
#include "sim/threads.h"

#include "support/context.h"

#include <sched.h>

void threads_init(Threads *threads, uint32_t wanted)
{
    *threads = (Threads){.wanted = MIN(wanted, MAX_THREADS), .started = 1};
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->has_jobs, NULL);
    pthread_cond_init(&threads->is_idle, NULL);
}

void threads_release(Threads *threads)
{
    pthread_mutex_lock(&threads->lock);
    threads->must_exit = true;
    pthread_cond_broadcast(&threads->has_jobs);
    pthread_mutex_unlock(&threads->lock);
    while (--threads->started)
        pthread_join(threads->others[threads->started], NULL);
    pthread_cond_destroy(&threads->is_idle);
    pthread_cond_destroy(&threads->has_jobs);
    pthread_mutex_destroy(&threads->lock);
}

static void take_jobs(Threads *threads, uint32_t thread)
{
    for (uint32_t job; (job = atomic_fetch_add(&threads->next_job, 1)) < threads->job_count;)
        threads->run(threads->data, job, thread);
}

static void *serve(void *data)
{
    Threads *threads = data;
    pthread_mutex_lock(&threads->lock);
    for (uint32_t thread = ++threads->numbered; !threads->must_exit;) {
        if (!threads->invited) {
            pthread_cond_wait(&threads->has_jobs, &threads->lock);
            continue;
        }
        threads->invited--;
        threads->working++;
        pthread_mutex_unlock(&threads->lock);
        take_jobs(threads, thread);
        pthread_mutex_lock(&threads->lock);
        if (!--threads->working)
            pthread_cond_signal(&threads->is_idle);
    }
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

static uint32_t host_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : MIN((uint32_t)CPU_COUNT(&cores), MAX_THREADS);
}

void threads_wake(Threads *threads)
{
    if (threads->is_awake)
        return;
    threads->is_awake = true;
    uint32_t taken = threads->next_job;
    if (!threads->wanted)
        threads->wanted = host_cores();
    if (threads->wanted == 1 || taken >= threads->job_count)
        return;
    uint32_t useful = MIN(threads->wanted, 1 + threads->job_count - taken);
    pthread_mutex_lock(&threads->lock);
    threads->invited = useful - 1;
    pthread_cond_broadcast(&threads->has_jobs);
    pthread_mutex_unlock(&threads->lock);
    while (threads->started < useful &&
           !pthread_create(&threads->others[threads->started], NULL, serve, threads))
        threads->started++;
}

void threads_run(Threads *threads, uint32_t job_count, ThreadJob *run, void *data)
{
    threads->run = run;
    threads->data = data;
    threads->job_count = job_count;
    threads->next_job = 0;
    threads->is_awake = false;
    take_jobs(threads, 0);
    pthread_mutex_lock(&threads->lock);
    threads->invited = 0;
    while (threads->working)
        pthread_cond_wait(&threads->is_idle, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
}
