/* What Frama-C needs beyond C. It knows what the library's functions do only from its own headers,
 * so for it those replace the program's declarations. The program keeps the names it defines. */
#include "printer.h"

static const struct {
    const char *name, *declares;
} headers[] = {
    {"stdio.h",
     "asprintf clearerr clearerr_unlocked dprintf fclose fdopen feof feof_unlocked ferror "
     "ferror_unlocked fflush fflush_unlocked fgetc fgetc_unlocked fgetpos fgets fgets_unlocked "
     "fileno fileno_unlocked flockfile fmemopen fopen fprintf fputc fputc_unlocked fputs "
     "fputs_unlocked fread fread_unlocked freopen fscanf fseek fseeko fsetpos ftell ftello "
     "ftrylockfile funlockfile fwrite fwrite_unlocked getc getc_unlocked getchar getchar_unlocked "
     "getline gets pclose perror popen printf putc putc_unlocked putchar putchar_unlocked puts "
     "remove rename rewind scanf setbuf setvbuf snprintf sprintf sscanf tmpfile tmpnam ungetc "
     "vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf stdin stdout stderr errno EOF "
     "BUFSIZ __isoc99_scanf __isoc99_sscanf __isoc99_fscanf"},
    {"string.h",
     "memchr memcmp memcpy memmove mempcpy memrchr memset stpcpy stpncpy strcasestr strcat strchr "
     "strchrnul strcmp strcoll strcpy strcspn strdup strerror strerror_r strlcat strlcpy strlen "
     "strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strsignal strspn strstr "
     "strtok "
     "strtok_r strxfrm bcmp bcopy bzero ffs index rindex strcasecmp strncasecmp"},
    {"stdlib.h",
     "_Exit abort abs at_quick_exit atexit atof atoi atol atoll bsearch calloc "
     "canonicalize_file_name div drand48 erand48 exit free getenv jrand48 labs lcong48 ldiv llabs "
     "lldiv lrand48 malloc mblen mbstowcs mbtowc mkstemp mkstemps mrand48 nrand48 posix_memalign "
     "putenv qsort quick_exit rand random realloc reallocarray realpath seed48 setenv srand "
     "srand48 "
     "srandom strtod strtof strtol strtold strtoll strtoul strtoull system unsetenv wcstombs "
     "wctomb"},
};

/* These stand in for words that it does not know. It follows only one thread. */
static const struct {
    const char *word, *definition;
} stand_ins[] = {
    {"_Thread_local", "#define _Thread_local"},
    {"__isoc99_scanf", "#define __isoc99_scanf scanf"},
    {"__isoc99_sscanf", "#define __isoc99_sscanf sscanf"},
    {"__isoc99_fscanf", "#define __isoc99_fscanf fscanf"},
    {"__errno_location", "#include <errno.h>\n#define __errno_location() (&errno)"},
    {"__builtin_inf()", "#define __builtin_inf() 1e999"},
    {"__builtin_inff()", "#define __builtin_inff() 1e999f"},
    {"__builtin_infl()", "#define __builtin_infl() 1e9999L"},
    {"__builtin_nan(", "#define __builtin_nan(payload) (0.0 / 0.0)"},
    {"__builtin_nanf(", "#define __builtin_nanf(payload) (0.0f / 0.0f)"},
    {"__builtin_nanl(", "#define __builtin_nanl(payload) (0.0L / 0.0L)"},
    {"__builtin_unreachable()", "#include <assert.h>\n#define __builtin_unreachable() assert(0)"},
};

/* A contract would tell Eva only of the argument, and nothing of the variables in it. */
static const char assume_macro[] =
    "/*@ assigns \\nothing; ensures \\false; */\nvoid __mtlc_stop(void);\n"
    "#define __VERIFIER_assume(...) ((__VA_ARGS__) ? (void)0 : __mtlc_stop())\n";

/* One bit for the header that declares the name, or 0. */
static unsigned header_of(const char *name) {
    for (unsigned i = 0; i < COUNT_OF(headers); i++)
        if (strstr(headers[i].declares, name) && words_contain(headers[i].declares, name))
            return 1U << i;
    return 0;
}

/* The program's own, whatever a header says of the name. A header's struct is not the program's. */
static bool is_own(const TreeSymbol *global) {
    return global->is_defined ||
           (global->type->kind == TREE_FUNCTION && tree_is_record(global->type->target));
}

void choose_headers(Printer *p) {
    for (size_t i = 0; i < p->program->globals.count; i++)
        if (!is_own(p->program->globals.items[i]))
            p->headers |= header_of(p->program->globals.items[i]->name);
}

bool is_from_header(const Printer *p, const TreeSymbol *global) {
    return !is_own(global) && (header_of(global->name) & p->headers ||
                               words_contain("__VERIFIER_assume __errno_location", global->name));
}

static void add_headers(const Printer *p, Buffer *lines) {
    Buffer after = {0};
    for (size_t i = 0; p->headers && i < p->program->globals.count; i++) {
        const TreeSymbol *global = p->program->globals.items[i];
        /* One header may include another. */
        if (is_own(global) && header_of(global->name)) {
            buffer_printf(lines, "#define %s __library_%s\n", global->name, global->name);
            buffer_printf(&after, "#undef %s\n", global->name);
        }
    }
    for (unsigned i = 0; i < COUNT_OF(headers); i++)
        if (p->headers >> i & 1)
            buffer_printf(lines, "#include <%s>\n", headers[i].name);
    buffer_printf(lines, "%s", buffer_text(&after));
    free(after.data);
}

void put_frama_c_section(Printer *p, const Buffer *parts, size_t count) {
    Buffer lines = {0};
    add_headers(p, &lines);
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        bool is_used = false;
        for (size_t k = 0; k < count; k++)
            is_used = is_used || strstr(buffer_text(&parts[k]), stand_ins[i].word);
        if (is_used)
            buffer_printf(&lines, "%s\n", stand_ins[i].definition);
    }
    if (strstr(buffer_text(&p->library), "__VERIFIER_assume("))
        buffer_printf(&lines, "%s", assume_macro);
    if (lines.size)
        buffer_printf(p->out, "\n#if defined(__FRAMAC__)\n%s#endif\n", lines.data);
    free(lines.data);
}
