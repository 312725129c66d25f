/* The graph, and the findings. */
#include "codegen/paths/paths.h"

void paths_init(Paths *paths, Arena *arena, uint32_t count)
{
    enum { FIXED_STEPS = 1 << 22, STEPS_PER_INSTRUCTION = 1 << 11 };
    paths->arena = arena;
    paths->count = count;
    paths->edges = NEW_ARRAY(arena, Edge *, count);
    paths->findings = NEW_ARRAY(arena, Finding *, count);
    paths->sets = lane_sets_new(arena, FIXED_STEPS + (uint64_t)count * STEPS_PER_INSTRUCTION);
}

void paths_connect(Paths *paths, uint32_t from, uint32_t to, EdgeKind kind)
{
    Edge *edge = NEW(paths->arena, Edge);
    *edge = (Edge){from, to, kind, paths->edges[from]};
    paths->edges[from] = edge;
}

void paths_report(Paths *paths, Finding finding)
{
    Finding **last = &paths->findings[finding.second];
    for (; *last; last = &(*last)->next)
        if (!strcmp((*last)->name, finding.name))
            return;
    *last = NEW(paths->arena, Finding);
    **last = finding;
}

static void print_place(const Paths *paths, Buffer *out, uint32_t at)
{
    buffer_text(out, "`");
    uint32_t offset = paths->print_instruction(paths, out, at);
    buffer_printf(out, "` at 0x%x", offset);
}

Findings paths_findings(const Paths *paths)
{
    Arena *arena = &paths->arena->context->arena;
    Findings lines = {0};
    for (uint32_t at = 0; at < paths->count; at++) {
        for (const Finding *finding = paths->findings[at]; finding; finding = finding->next) {
            Buffer line = {.arena = arena};
            buffer_printf(&line, "%s: ", finding->name);
            print_place(paths, &line, at);
            buffer_printf(&line, " needs %s", finding->needs);
            if (finding->subject != NO_SUBJECT) {
                buffer_text(&line, " for ");
                paths->print_subject(&line, finding->subject);
            }
            if (finding->first != NO_INSTRUCTION) {
                buffer_text(&line, " after ");
                print_place(paths, &line, finding->first);
            }
            PUSH(arena, lines, line.data);
        }
    }
    return lines;
}
