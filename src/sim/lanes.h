/* Loops over a wave's lanes are plain C, which the host's compiler vectorizes. */
#ifndef SHOAL_SIM_LANES_H
#define SHOAL_SIM_LANES_H

/* Goes before a function, to build it for AVX2 and AVX-512 too; the loader picks. What it calls must be
 * inlined to gain. The sanitizers' runtimes are not ready when the loader does that. */
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && __GNUC__ >= 12 &&                    \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define LANE_LOOPS __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#define HAS_LANE_CLONES 1
#else
#define LANE_LOOPS
#define HAS_LANE_CLONES 0
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
