/* Shares numbered jobs out among the host's threads. The others start only once the work is worth it. */
#ifndef SHOAL_SIM_THREADS_H
#define SHOAL_SIM_THREADS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_THREADS = 64 };

/* It must return. Thread 0 is the caller's. */
typedef void ThreadJob(void *data, uint32_t job, uint32_t thread);

typedef struct Threads {
    uint32_t wanted, started; /* with the caller's; 0 is all the host's cores */
    pthread_t others[MAX_THREADS];
    pthread_mutex_t lock;
    pthread_cond_t has_jobs, is_idle;
    uint32_t numbered;
    _Atomic uint32_t invited, working; /* these change under the lock, and are watched without it */
    bool is_awake, must_exit;
    ThreadJob *run;
    void *data;
    uint32_t job_count;
    _Atomic uint32_t next_job;
} Threads;

void threads_init(Threads *threads, uint32_t wanted);
/* No jobs may follow. */
void threads_stop(Threads *threads);
void threads_release(Threads *threads);
/* Jobs are taken in order. Returns when all are done. */
void threads_run(Threads *threads, uint32_t job_count, ThreadJob *run, void *data);
/* A job on thread 0 calls this to have the others join in, now and in later runs. */
void threads_wake(Threads *threads);

#endif
