/* The list of extensions; and Features and Properties, which have every member of Vulkan's many structures
 * once, with tables of where each goes. */
#include "vulkan/gen/registry.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME = 96, MAX_MEMBERS = 2048 };

typedef struct Flattening {
    Registry *registry;
    FILE *header, *source;
    const char *flat; /* the name of the structure */
    char names[MAX_MEMBERS][MAX_NAME];
    int count;
} Flattening;

static void write_extensions(const Registry *registry, FILE *header, FILE *source)
{
    fputs("typedef enum ExtensionId {\n", header);
    fputs("const ExtensionInfo extension_table[] = {\n", source);
    for (int i = 0; i < registry->extension_count; i++) {
        const Extension *extension = &registry->extensions[i];
        fprintf(header, "    %s,\n", extension->name);
        fprintf(source, "    {\"VK_%s\", %s, %d},\n", extension->name, extension->version,
                extension->is_for_instance);
    }
    fputs("    EXTENSION_COUNT\n} ExtensionId;\n\n", header);
    fputs("};\n\n", source);
}

/* The name in VkPhysicalDeviceVulkan11Properties, where that differs. */
static void flat_name(const Definition *structure, const Field *field, char name[MAX_NAME])
{
    if (strcmp(structure->name, "VkPhysicalDeviceSubgroupProperties") == 0 &&
        strcmp(field->name, "subgroupSize") != 0)
        snprintf(name, MAX_NAME, "subgroup%c%s", toupper(field->name[0]), field->name + 1);
    else
        snprintf(name, MAX_NAME, "%s", field->name);
}

static void declare_once(Flattening *flattening, const Field *field, const char *name)
{
    for (int i = 0; i < flattening->count; i++)
        if (strcmp(flattening->names[i], name) == 0)
            return;
    if (flattening->count == MAX_MEMBERS || field->is_pointer)
        give_up("cannot be flattened", name);
    snprintf(flattening->names[flattening->count++], MAX_NAME, "%s", name);
    fprintf(flattening->header, "    %s %s%s;\n", field->type, name,
            field->is_array ? strchr(field->declaration, '[') : "");
}

static void write_members(Flattening *flattening, const Definition *outer, const Definition *structure,
                          const char *path)
{
    for (int i = structure->tag ? 2 : 0; i < structure->field_count; i++) {
        const Field *field = &structure->fields[i];
        char name[MAX_NAME];
        if (strncmp(field->type, "VkPhysicalDevice", strlen("VkPhysicalDevice")) == 0 &&
            find_structure(flattening->registry, field->type)) {
            snprintf(name, MAX_NAME, "%s%s.", path, field->name);
            write_members(flattening, outer, find_structure(flattening->registry, field->type), name);
            continue;
        }
        flat_name(structure, field, name);
        declare_once(flattening, field, name);
        fprintf(flattening->source,
                "    {%s, offsetof(%s, %s%s), offsetof(%s, %s), sizeof(((%s *)0)->%s), \"%s\"},\n",
                outer->tag, outer->name, path, field->name, flattening->flat, name, flattening->flat, name,
                name);
    }
}

static void flatten(Flattening *flattening, const char *flat, const char *head, const char *table)
{
    Registry *registry = flattening->registry;
    flattening->flat = flat;
    flattening->count = 0;
    fprintf(flattening->header, "typedef struct %s {\n", flat);
    fprintf(flattening->source, "const FlatMember %s[] = {\n", table);
    for (int i = 0; i < registry->structure_count; i++) {
        const Definition *structure = &registry->structures[i];
        if (structure->is_required &&
            (strcmp(structure->name, head) == 0 || is_listed(structure->extends, head)))
            write_members(flattening, structure, structure, "");
    }
    fprintf(flattening->header, "} %s;\n\n", flat);
    fputs("    {0},\n};\n\n", flattening->source);
}

void write_capabilities(Registry *registry, FILE *header, FILE *source)
{
    static Flattening flattening;
    flattening.registry = registry;
    flattening.header = header;
    flattening.source = source;
    write_extensions(registry, header, source);
    flatten(&flattening, "Features", "VkPhysicalDeviceFeatures2", "feature_members");
    flatten(&flattening, "Properties", "VkPhysicalDeviceProperties2", "property_members");
}
