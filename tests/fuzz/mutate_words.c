/* Changed bytes rarely leave text that parses, so a word is replaced by one that follows the same character
 * elsewhere: a value by a value, a type by a type, an opcode by an opcode. */
#include "mutate.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_WORD = 32, TRIES = 200 };

typedef struct Word {
    size_t start, end;
} Word;

static bool is_letter(uint8_t character)
{
    return isalnum(character) || character == '_';
}

/* The first word that starts after `at`; it is empty if there is none. */
static Word word_after(const uint8_t *text, size_t size, size_t at)
{
    Word word = {at + 1, 0};
    while (word.start < size && (is_letter(text[word.start - 1]) || !is_letter(text[word.start])))
        word.start++;
    for (word.end = word.start; word.end < size && is_letter(text[word.end]);)
        word.end++;
    return word;
}

size_t mutate_words(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (!size || memchr(data, 0, size))
        return 0;
    Word old = word_after(data, size, rand_r(&seed) % size);
    for (unsigned i = 0; i < TRIES && old.start < size; i++) {
        Word other = word_after(data, size, rand_r(&seed) % size);
        size_t length = other.end - other.start, rest = size - old.end;
        if (!length || length > LONGEST_WORD || old.start + length + rest > max_size ||
            data[other.start - 1] != data[old.start - 1] ||
            !isdigit(data[other.start]) != !isdigit(data[old.start]))
            continue;
        uint8_t word[LONGEST_WORD];
        memcpy(word, data + other.start, length);
        memmove(data + old.start + length, data + old.end, rest);
        memcpy(data + old.start, word, length);
        return old.start + length + rest;
    }
    return 0;
}
