/* One source on its way through glslang or spirv-as.
 *
 * They see only clean copies of the source and its includes, named by number in a scratch folder. The real
 * names are put back in their messages and in the module, so the output does not depend on that folder. */
#ifndef SHOAL_FRONTEND_TRANSLATION_H
#define SHOAL_FRONTEND_TRANSLATION_H

#include "frontend/hlsl.h"

typedef struct SourceCopy {
    Source source;
    const char *code;    /* the text with its comments blanked */
    const char *copy;    /* the text with numbers for the names that it includes */
    const char *problem; /* why it has no text; an error only if the front end reaches its #include */
    bool reached;
} SourceCopy;

typedef struct Translation {
    SourceOptions options;
    const char *stage;    /* as glslang spells it */
    const char *preamble; /* lines to go before the shader's */
    size_t environment;
    const char *folder;
    VEC(SourceCopy) files; /* the first is the shader, the rest what it may include */
    HlslClaims claims;
    bool marks_nonuniform; /* the preamble defines NonUniformResourceIndex */
    Buffer module;
} Translation;

/* includes.c */

/* Reads the shader's includes, in every branch of #if. */
void gather_sources(Context *context, Translation *translation, const Source *shader);
bool sources_have_token(const Translation *translation, const char *word);
/* Whether the front end's preprocessor could give other tokens than the shader's own text has. */
bool needs_preprocessor(const Translation *translation);
/* Writes every copy, through `filter` unless that is NULL, and returns the shader's. */
const char *write_copies(Context *context, const Translation *translation,
                         const char *(*filter)(Context *context, const char *text));
void write_copy(Context *context, const Translation *translation, uint32_t index, const char *text);
/* Learn which files the front end included, from its Make rule or from its preprocessed text. */
void reach_by_rule(Context *context, Translation *translation, const char *rule);
void reach_by_lines(Translation *translation, const char *preprocessed);

/* real_names.c */

/* The file whose copy `*text` starts by naming, if any; the name is then stepped over. */
SourceCopy *copy_named(const Translation *translation, const char **text);
/* Joins the front end's errors into one line, each as FILE:LINE: message. */
_Noreturn void fail_with_log(Context *context, const Translation *translation, const char *program,
                             const char *log);
/* Gives OpString the real file names and OpSource the real text. */
Buffer restore_sources(Context *context, const Translation *translation, Buffer input);

#endif
