/* Running a pipeline's programs on the machine. */
#include "vulkan/pipeline.h"

void replay_dispatch(Replay *replay, Variant *compute, const Launch *launch)
{
    launch_dispatch(replay->machine, compute->program, launch);
}

void replay_draw(Replay *replay, Variant *vertex, Variant *fragment, const Launch *launch, const Draw *draw)
{
    launch_draw(replay->machine, vertex->program, fragment ? fragment->program : NULL, launch, draw);
}
