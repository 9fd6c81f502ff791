//===- simulator.h - What libingot-sim exports beside the HIP calls -------===//
//
// libingot-sim.so stands in for the HIP library and runs AMD code objects on
// the CPU. These calls control it. They apply to the whole process, and any
// thread may make them. Those that change a setting or a profile first finish
// the work that has been enqueued.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_C_SIMULATOR_H
#define INGOT_C_SIMULATOR_H

#include <stdbool.h>
#include <stdint.h>

#define INGOT_SIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// Turns the sanitizer on or off, as INGOT_SIM_SANITIZE does at start-up.
/// Memory allocated while it was off counts as initialised.
INGOT_SIM_API void ingotSimSetSanitizer(bool enabled);

/// Seeds the order of waves, workgroups, streams and graph nodes, as
/// INGOT_SIM_SEED does at start-up.
INGOT_SIM_API void ingotSimSetSeed(uint64_t seed);

/// Starts counting what launches do, and drops any earlier counts.
INGOT_SIM_API void ingotSimBeginProfile(void);

/// Stops counting, and returns a JSON array with one object for each launch
/// since ingotSimBeginProfile. docs/simulator.md lists the fields. The text
/// lasts until the same thread calls this again.
INGOT_SIM_API const char *ingotSimEndProfile(void);

/// Lets `skip` HIP calls pass, then makes one return the hipError_t `error`
/// and do nothing. An `error` of 0 cancels a failure that is still to come.
INGOT_SIM_API void ingotSimInjectFailure(uint64_t skip, int error);

/// Returns how many HIP calls have been made that a failure could have hit.
INGOT_SIM_API uint64_t ingotSimCountCalls(void);

/// Returns how many allocations, modules, streams, events and graphs exist.
INGOT_SIM_API uint64_t ingotSimCountObjects(void);

#ifdef __cplusplus
}
#endif

#endif // INGOT_C_SIMULATOR_H
