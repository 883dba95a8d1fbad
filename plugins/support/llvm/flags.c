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

#define SHARED_LIBRARY_ENDINGS ".so .dll"
#define OBJECT_ENDINGS ".o .obj"

Product flags_product(const MtlcHost *host) {
    const char *ending = host->setting(host, MTLC_SETTING_ENDING);
    if (flags_switch(host, "-c -r", "", false))
        return PRODUCT_OBJECT;
    if (flags_switch(host, "-shared", "", false) ||
        (ending && words_contain(SHARED_LIBRARY_ENDINGS, ending)))
        return PRODUCT_SHARED_LIBRARY;
    return ending && words_contain(OBJECT_ENDINGS, ending) ? PRODUCT_OBJECT : PRODUCT_PROGRAM;
}

bool path_is_linker_input(const char *path) {
    return words_contain(OBJECT_ENDINGS " " SHARED_LIBRARY_ENDINGS " .a .lib", path_ending(path));
}
