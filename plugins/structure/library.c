/* The prototypes of the C library's functions that take pointers or sizes. The IR gives those no
 * types, and compilers object to a declaration that differs from the one that they know. */
#include "unit.h"

/* A prototype is the result and then the parameters:
 *
 *     v void   i int   u unsigned   l long   z size_t   h unsigned short   d double   f float
 *     D long double   c char   F FILE   a va_list   C the comparison for qsort   X void (void)
 *     * a pointer to what follows   # a pointer to what follows, which is constant   . more */
static const struct {
    const char *prototype, *names;
} prototypes[] = {
    {"*vz", "malloc valloc"},
    {"*vzz", "calloc aligned_alloc memalign"},
    {"*v*vz", "realloc"},
    {"v*v", "free"},
    {"i**vzz", "posix_memalign"},
    {"*v*v#vz", "memcpy memmove mempcpy"},
    {"*v*viz", "memset"},
    {"i#v#vz", "memcmp bcmp"},
    {"*v#viz", "memchr memrchr"},
    {"v*vz", "bzero"},
    {"v#v*vz", "bcopy"},
    {"z#c", "strlen"},
    {"z#cz", "strnlen"},
    {"z#c#c", "strspn strcspn"},
    {"i#c#c", "strcmp strcasecmp strcoll rename"},
    {"i#c#cz", "strncmp strncasecmp"},
    {"*c*c#c", "strcpy strcat stpcpy strtok"},
    {"*c*c#cz", "strncpy strncat stpncpy"},
    {"z*c#cz", "strxfrm"},
    {"*c#ci", "strchr strrchr index rindex"},
    {"*c#c#c", "strstr strpbrk"},
    {"*c#c", "strdup getenv"},
    {"*c#cz", "strndup"},
    {"*ci", "strerror"},
    {"i#c", "puts atoi remove system"},
    {"l#c", "atol"},
    {"d#c", "atof nan"},
    {"f#c", "nanf"},
    {"d#c**c", "strtod"},
    {"f#c**c", "strtof"},
    {"D#c**c", "strtold"},
    {"l#c**ci", "strtol"},
    {"z#c**ci", "strtoul"},
    {"v#c", "perror"},
    {"i#c.", "printf scanf __isoc99_scanf"},
    {"i*c#c.", "sprintf"},
    {"i#c#c.", "sscanf __isoc99_sscanf execl execlp"},
    {"i*cz#c.", "snprintf"},
    {"i*F#c.", "fprintf fscanf __isoc99_fscanf"},
    {"i#c*a", "vprintf vscanf"},
    {"i*c#c*a", "vsprintf"},
    {"i#c#c*a", "vsscanf"},
    {"i*cz#c*a", "vsnprintf"},
    {"i*F#c*a", "vfprintf vfscanf"},
    {"*F#c#c", "fopen"},
    {"*F#c#c*F", "freopen"},
    {"*F", "tmpfile"},
    {"i*F", "fclose fflush feof ferror fgetc getc fileno"},
    {"ii*F", "fputc putc ungetc"},
    {"i#c*F", "fputs"},
    {"*c*ci*F", "fgets"},
    {"z*vzz*F", "fread"},
    {"z#vzz*F", "fwrite"},
    {"i*Fli", "fseek"},
    {"l*F", "ftell"},
    {"v*F", "rewind clearerr"},
    {"v*vzz*C", "qsort"},
    {"*v#v#vzz*C", "bsearch"},
    {"i*X", "atexit"},
    {"vu", "srand"},
    {"l*l", "time"},
    {"z*cz#c#v", "strftime"},
    {"dd*i", "frexp"},
    {"ff*i", "frexpf"},
    {"DD*i", "frexpl"},
    {"dd*d", "modf"},
    {"ff*f", "modff"},
    {"DD*D", "modfl"},
    {"ddd*i", "remquo"},
    {"vd*d*d", "sincos"},
    {"*i", "__errno_location"},
    {"*#h", "__ctype_b_loc"},
    {"v#c#cu#c", "__assert_fail"},
    {"v#c#ci", "__assert"},
    {"vi#cu#c", "__assert_perror_fail"},
    {"v*vz", "__VERIFIER_nondet_memory"},
    {"u", "__VERIFIER_nondet_uint __VERIFIER_nondet_unsigned __VERIFIER_nondet_u32"},
    {"z", "__VERIFIER_nondet_ulong __VERIFIER_nondet_ulonglong __VERIFIER_nondet_size_t"},
};

static const TreeType *parse_function(Unit *u, const char *text);

static const TreeType *file_type(Unit *u) {
    const TreeType *type = lookup(&u->library, prototypes);
    if (!type) {
        type = debug_record_named(u, "_IO_FILE", 216);
        type = type ? type : record_create(u, TREE_STRUCT, "_IO_FILE", 0)->type;
        remember(&u->library, prototypes, type);
    }
    return type;
}

static const TreeType *parse_type(Unit *u, const char **text) {
    char letter = *(*text)++;
    switch (letter) {
    case '*':
    case '#':
        return tree_pointer(u->program, parse_type(u, text), letter == '#' ? TREE_CONST : 0);
    case 'c':
    case 'i':
    case 'l':
        return integer_type(u, letter == 'c' ? 8 : letter == 'i' ? 32 : 64, true);
    case 'h':
    case 'u':
    case 'z':
        return integer_type(u, letter == 'h' ? 16 : letter == 'u' ? 32 : 64, false);
    case 'f':
    case 'd':
    case 'D':
        return float_type(u, letter == 'f' ? 32 : letter == 'd' ? 64 : 80);
    case 'F':
        return file_type(u);
    case 'a':
        return u->va_list_type;
    case 'C':
    case 'X':
        return parse_function(u, letter == 'C' ? "i#v#v" : "v");
    default:
        return u->void_type;
    }
}

static const TreeType *parse_function(Unit *u, const char *text) {
    TreeField parameters[8] = {0};
    TreeType shape = {.kind = TREE_FUNCTION, .fields = parameters, .target = parse_type(u, &text)};
    while (*text && *text != '.')
        parameters[shape.field_count++].type = parse_type(u, &text);
    shape.is_variadic = *text == '.';
    return tree_type(u->program, shape);
}

const TreeType *library_type(Unit *u, const char *name) {
    for (size_t i = u->library.count ? COUNT_OF(prototypes) : 0; i < COUNT_OF(prototypes); i++)
        for (const char **word = pool_split(&u->pool, prototypes[i].names, " "); *word; word++)
            remember(&u->library, text_key(*word, 0), prototypes[i].prototype);
    const char *prototype = lookup(&u->library, text_key(name, 0));
    return prototype ? parse_function(u, prototype) : NULL;
}
