/* Options as the flags of a command that compiles. */
#ifndef SHOAL_HOST_OPTION_WORDS_H
#define SHOAL_HOST_OPTION_WORDS_H

#include "host/text.h"
#include "ir/options.h"

/* Each flag and each value is one word. */
Strings option_words(Context *context, const Options *options);

#endif
