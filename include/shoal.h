/* shoal: SPIR-V in, AMD or Adreno machine code out.
 *
 * The library keeps no global state, prints nothing and never ends the process. Any number of threads may
 * compile at once, with the same options too, as long as none changes or destroys those meanwhile. A result
 * belongs to one thread at a time.
 *
 * Enumerations and the structures that the library hands out only ever grow at their end. Reach such a
 * structure through the pointer returned for it, and never allocate one or index an array of them. */
#ifndef SHOAL_H
#define SHOAL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define SHOAL_API __attribute__((visibility("default")))
#else
#define SHOAL_API
#endif

#define SHOAL_VERSION "0.1.0"

#ifdef __cplusplus
}
#endif

#endif
