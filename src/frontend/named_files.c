/* Which of the files that a module or script names may be read. */
#include "frontend/named_files.h"

#include "host/files.h"

static bool lies_under(Context *context, const char *place, const char *folder)
{
    const char *root = real_path(context, folder);
    return root && path_is_within(place, root);
}

bool may_read_named(Context *context, const char *owner, Strings roots, const char *path)
{
    const char *place = real_path(context, path);
    if (!place)
        return false;
    for (uint32_t i = 0; i < roots.count; i++) {
        if (lies_under(context, place, roots.items[i]))
            return true;
    }
    /* What comes through a pipe has no folder. */
    bool has_folder = strcmp(owner, "-") != 0 && strcmp(owner, "/dev/stdin") != 0 && is_file(owner);
    return has_folder && lies_under(context, place, path_beside(context, owner, "."));
}

const char *how_to_allow(Context *context, const char *owner, const char *path)
{
    return format_string(context,
                         "%s is not read, as it lies outside the folder of %s; allow it with "
                         "--source-root DIR",
                         path, owner);
}

/* A compiler records a name as it was typed, in a folder that the module does not give. */
static Strings candidates(Context *context, const char *owner, Strings roots, const char *name)
{
    Strings paths = {0};
    PUSH(&context->arena, paths, path_beside(context, owner, name));
    for (uint32_t i = 0; i < roots.count; i++)
        PUSH(&context->arena, paths,
             path_beside(context, format_string(context, "%s/", roots.items[i]), name));
    PUSH(&context->arena, paths, name);
    return paths;
}

/* Returns the first path that may not be read, if that leaves the file without text. */
static const char *find_text(Context *context, SourceFile *file, const Spirv *spirv, Strings roots)
{
    for (uint32_t i = 0; i < spirv->sources.count && !file->text; i++) {
        if (strcmp(spirv->sources.items[i].name, file->name) == 0)
            file->text = spirv->sources.items[i].text;
    }
    if (file->text || !is_source_name(file->name))
        return NULL;
    const char *owner = spirv->sources.items[0].name, *withheld = NULL;
    Strings paths = candidates(context, owner, roots, file->name);
    for (uint32_t i = 0; i < paths.count; i++) {
        if (!is_file(paths.items[i]))
            continue;
        if (may_read_named(context, owner, roots, paths.items[i])) {
            Buffer bytes = read_file(context, paths.items[i]);
            if (!memchr(bytes.data, 0, bytes.size))
                file->text = clean_text(context, paths.items[i], bytes).data;
            return NULL;
        }
        withheld = withheld ? withheld : paths.items[i];
    }
    return withheld;
}

const char *find_source_texts(Shader *shader, const Spirv *spirv, Strings roots)
{
    Context *context = shader->context;
    const char *advice = NULL;
    for (uint32_t i = 0; i < shader->files.count; i++) {
        const char *withheld = find_text(context, &shader->files.items[i], spirv, roots);
        if (withheld && !advice)
            advice = how_to_allow(context, spirv->sources.items[0].name, withheld);
    }
    return advice;
}
