/* Naming the bugs that a shader has on a trial's inputs, as `run --check` does. */
#include "verify/trial.h"

typedef struct CauseSearch {
    const Subject *subject;
    const TrialInputs *inputs;
    Cause cause;
    Arena *arena; /* for the answer */
} CauseSearch;

/* A reference that stopped has made up no numbers past that point, so only the first bug is worth naming. */
static void search_in(Context *context, void *data)
{
    CauseSearch *search = data;
    const Subject *subject = search->subject;
    const Program *checked =
        program_as_written(context, subject->job, subject->spirv, subject->path, INSTRUMENT_CHECKS);
    Trial *trial = trial_new(context, subject, search->inputs);
    bool is_complete = trial_run_reference(trial, false) == STATUS_OK;
    Inspection inspection = {&context->arena};
    trial_run_inspected(trial, checked, &inspection);
    Buffer text = {.arena = search->arena};
    unsigned kinds = 0;
    for (uint32_t i = 0; i < inspection.bugs.count && (is_complete || !kinds); i++) {
        const Bug *bug = &inspection.bugs.items[i];
        if (kinds >> bug->kind & 1 || bug_is_consequence(&inspection, bug))
            continue;
        buffer_printf(&text, "%s%s", kinds ? "; " : "", bug->line);
        kinds |= 1u << bug->kind;
    }
    search->cause = (Cause){text.data, kinds >> BUG_RACE & 1};
}

Cause find_cause(Context *context, const Subject *subject, const TrialInputs *inputs)
{
    CauseSearch search = {subject, inputs, .arena = &context->arena};
    Context own;
    context_init(&own, NULL);
    context_run(&own, search_in, &search);
    context_release(&own);
    return search.cause;
}
