/* One self-contained HTML page that links a shader's source lines to their code and cost on some chips. */
#ifndef SHOAL_REPORT_PAGE_H
#define SHOAL_REPORT_PAGE_H

#include "frontend/module.h"

typedef struct PageRequest {
    const char *path;
    Spirv spirv; /* with its source lines */
    Strings source_roots;
    Options options;
    Targets targets;
    /* Sees each compiled shader. If it fails, the page shows that chip as refusing. */
    void (*inspect)(const void *user, const Shader *shader);
    const void *user;
} PageRequest;

typedef struct Page {
    Buffer html;
    const char *advice; /* from find_source_texts() */
} Page;

/* Fails if no chip takes the shader. */
Page report_page(Context *context, const PageRequest *request);

#endif
