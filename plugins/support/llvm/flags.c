#include "flags.h"

#include "base.h"

#include <string.h>

bool flags_switch(const MtlcHost *host, const char *on, const char *off, bool fallback) {
    for (const char *const *flag = host->flags(host); *flag; flag++)
        if (words_contain(on, *flag) || words_contain(off, *flag))
            fallback = words_contain(on, *flag);
    return fallback;
}

const char *flags_value(const MtlcHost *host, const char *prefix) {
    const char *value = NULL;
    for (const char *const *flag = host->flags(host); *flag; flag++)
        if (text_starts_with(*flag, prefix))
            value = *flag + strlen(prefix);
    return value;
}

const char *flags_language(const MtlcHost *host) {
    const char *language = NULL;
    for (const char *const *flag = host->flags(host); *flag; flag++)
        if (text_starts_with(*flag, "-x"))
            language = (*flag)[2] ? *flag + 2 : flag[1];
    return text_equals(language, "none") ? NULL : language;
}

bool flags_position_independent(const MtlcHost *host) {
    return flags_switch(host, "-fpic -fPIC -fpie -fPIE", "-fno-pic -fno-PIC -fno-pie -fno-PIE",
                        true);
}

/* libz.so, libz.so.1.2 or z.dll. */
static bool is_shared_library(const char *path) {
    for (const char *at = strstr(path_base(path), ".so"); at; at = strstr(at + 1, ".so"))
        if (!at[3] || (at[3] == '.' && !at[3 + strspn(at + 3, ".0123456789")]))
            return true;
    return text_ends_with(path, ".dll");
}

static bool is_object(const char *path) {
    return words_contain(".o .obj", path_extension(path));
}

Product flags_product(const MtlcHost *host) {
    const char *output = host->setting(host, MTLC_SETTING_OUTPUT);
    if (flags_switch(host, "-c -r", "", false))
        return PRODUCT_OBJECT;
    if (flags_switch(host, "-shared", "", false) || (output && is_shared_library(output)))
        return PRODUCT_SHARED_LIBRARY;
    return output && is_object(output) ? PRODUCT_OBJECT : PRODUCT_PROGRAM;
}

bool path_is_linker_input(const char *path) {
    return is_object(path) || is_shared_library(path) ||
           words_contain(".a .lib", path_extension(path));
}
