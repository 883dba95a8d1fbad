/* Runs a JavaScript file on Duktape. */
#include <duktape.h>
#include <stdio.h>

static duk_ret_t print(duk_context *context) {
    puts(duk_safe_to_string(context, 0));
    return 0;
}

int main(int argc, char **argv) {
    static char script[1 << 20];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("usage: js FILE\n", stderr);
        return 2;
    }
    size_t size = fread(script, 1, sizeof(script), file);
    fclose(file);

    duk_context *context = duk_create_heap_default();
    duk_push_c_function(context, print, 1);
    duk_put_global_string(context, "print");
    int failed = duk_peval_lstring(context, script, size);
    if (failed)
        fprintf(stderr, "%s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
