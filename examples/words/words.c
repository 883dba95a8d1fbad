#include "words.h"

static int is_letter(char c) {
    return c > ' ';
}

int count_words(const char *text) {
    int words = 0;
    for (int i = 0; text[i]; i++)
        if (is_letter(text[i]) && !is_letter(text[i + 1]))
            words++;
    return words;
}

unsigned checksum(const char *text, int length) {
    unsigned sum = 0;
    for (int i = 0; i < length; i++)
        sum += (unsigned char)text[i];
    return sum;
}
