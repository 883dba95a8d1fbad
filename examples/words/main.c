/* A program of two files, for trying pipelines on. It describes its argument. */
#include "words.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    const char *text = argc > 1 ? argv[1] : "one stage after another";
    printf("%d words, checksum %u\n", count_words(text), checksum(text, (int)strlen(text)));
    return 0;
}
