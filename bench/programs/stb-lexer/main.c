/* Cuts some lines of C into tokens, many times over. */
#include <stdio.h>
#include <string.h>
#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>

static const char source[] = "/* A comment. */ static int total = 0x1f + 017; // Another.\n"
                             "double mean(const char *text) {\n"
                             "    for (int i = 0; text[i] != '\\n' && i <= 80; i++)\n"
                             "        total <<= text->width >= 2.5e3 ? \"wide\\t\" : --i;\n"
                             "}\n";

int main(void) {
    unsigned long sum = 0;
    for (int turn = 0; turn < 400000; turn++) {
        char store[64];
        stb_lexer lexer;
        stb_c_lexer_init(&lexer, source, source + strlen(source), store, sizeof(store));
        while (stb_c_lexer_get_token(&lexer))
            sum = sum * 31 + (unsigned long)lexer.token;
    }
    printf("checksum %lu\n", sum);
    return 0;
}
