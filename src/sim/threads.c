/* Threads wait between calls of threads_run(). One that comes after the jobs are gone is not waited for. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity() */
#include "sim/threads.h"

#include "support/context.h"

#include <sched.h>

/* Waking a thread takes as long as thousands of instructions do. So one that waits first yields this often.
 */
enum { YIELDS_BEFORE_SLEEP = 2000 };

/* Called with the lock held. Returns once the count is zero, or is not, as asked. */
static void await_count(Threads *threads, const _Atomic uint32_t *count, bool is_zero,
                        pthread_cond_t *changed)
{
    pthread_mutex_unlock(&threads->lock);
    for (unsigned i = 0; i < YIELDS_BEFORE_SLEEP && !*count != is_zero; i++)
        sched_yield();
    pthread_mutex_lock(&threads->lock);
    while (!*count != is_zero)
        pthread_cond_wait(changed, &threads->lock);
}

static void invite(Threads *threads, uint32_t count)
{
    pthread_mutex_lock(&threads->lock);
    threads->invited = count;
    pthread_cond_broadcast(&threads->has_jobs);
    pthread_mutex_unlock(&threads->lock);
}

void threads_init(Threads *threads, uint32_t wanted)
{
    *threads = (Threads){.wanted = MIN(wanted, MAX_THREADS), .started = 1};
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->has_jobs, NULL);
    pthread_cond_init(&threads->is_idle, NULL);
}

void threads_stop(Threads *threads)
{
    if (threads->started == 1)
        return;
    threads->must_exit = true;
    invite(threads, MAX_THREADS);
    while (threads->started > 1)
        pthread_join(threads->others[--threads->started], NULL);
}

void threads_release(Threads *threads)
{
    threads_stop(threads);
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
    for (uint32_t thread = ++threads->numbered;;) {
        await_count(threads, &threads->invited, false, &threads->has_jobs);
        if (threads->must_exit)
            break;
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

static void call_others(Threads *threads)
{
    uint32_t taken = threads->next_job;
    if (!threads->wanted)
        threads->wanted = host_cores();
    if (threads->wanted == 1 || taken >= threads->job_count)
        return;
    uint32_t useful = MIN(threads->wanted, 1 + threads->job_count - taken);
    invite(threads, useful - 1);
    while (threads->started < useful &&
           !pthread_create(&threads->others[threads->started], NULL, serve, threads))
        threads->started++;
}

void threads_wake(Threads *threads)
{
    if (!threads->is_awake)
        call_others(threads);
    threads->is_awake = true;
}

void threads_run(Threads *threads, uint32_t job_count, ThreadJob *run, void *data)
{
    threads->run = run;
    threads->data = data;
    threads->job_count = job_count;
    threads->next_job = 0;
    if (threads->is_awake && job_count > 1)
        call_others(threads);
    take_jobs(threads, 0);
    pthread_mutex_lock(&threads->lock);
    threads->invited = 0;
    await_count(threads, &threads->working, true, &threads->is_idle);
    pthread_mutex_unlock(&threads->lock);
}
