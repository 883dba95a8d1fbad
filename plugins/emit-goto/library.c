/* What stands in for each function of the C library. A function is listed only if its model allows
 * all that the real one can do, or else fails: CBMC's pow, exp and log do neither. */
#include "translate.h"

#include <string.h>

/* The functions of CBMC's library. It drops a body whose declaration disagrees, so the table says
 * what each takes, whatever the program has declared. A signature is the result and then the
 * parameters, in the letters of type_of_letter, and ends in "." if it is variadic. */
static const struct {
    const char *signature, *names;
} provided[] = {
    {"pz", "malloc valloc"},
    {"pzz", "calloc"},
    {"ppz", "realloc"},
    {"vp", "free"},
    {"iPzz", "posix_memalign"},
    {"v", "abort"},
    {"vi", "exit _Exit"},
    {"i", "rand getchar fegetround"},
    {"l", "random"},
    {"I", "__errno_location"},
    {"ii", "abs fesetround tolower toupper isalnum isalpha isblank iscntrl isdigit isgraph"},
    {"ii", "islower isprint ispunct isspace isupper isxdigit"},
    {"ll", "labs llabs imaxabs"},
    {"uu", "htonl ntohl sleep"},
    {"hh", "htons ntohs"},
    {"lL", "time"},

    {"pppz", "memcpy memmove"},
    {"ppiz", "memset"},
    {"ippz", "memcmp"},
    {"vpz", "bzero"},
    {"zs", "strlen"},
    {"is", "atoi"},
    {"ls", "atol"},
    {"lsSi", "strtol"},
    {"ss", "strdup getenv"},
    {"iss", "strcmp strcasecmp"},
    {"issz", "strncmp strncasecmp"},
    {"sss", "strcpy strcat"},
    {"sssz", "strncpy strncat"},
    {"ssi", "strchr strrchr"},

    {"dd", "fabs floor ceil trunc round rint nearbyint sqrt sin cos"},
    {"ff", "fabsf floorf ceilf truncf roundf rintf nearbyintf sqrtf sinf cosf"},
    {"ddd", "fmin fmax fdim copysign"},
    {"fff", "fminf fmaxf fdimf copysignf"},
    {"ld", "lrint lround llround"},
    {"lf", "lrintf lroundf llroundf"},
    {"ddD", "modf"},

    {"oss", "fopen"},
    {"io", "getc fgetc fclose feof ferror"},
    {"ssio", "fgets"},
    {"zpzzo", "fread"},
    {"ioli", "fseek"},
    {"lo", "ftell"},
    {"vo", "rewind"},
    {"is.", "__isoc99_scanf"},
    {"ios.", "__isoc99_fscanf"},
    {"iss.", "__isoc99_sscanf"},

    {"ip", "setjmp _setjmp"},
    {"vpi", "longjmp _longjmp"},
    {"iZppp", "pthread_create"},
    {"izP", "pthread_join"},
    {"vp", "pthread_exit"},
    {"ipp", "pthread_mutex_init"},
    {"ip", "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_mutex_destroy"},
};

static const struct {
    Model model;
    const char *names;
} functions[] = {
    {MODEL_PRINTF, "printf"},
    {MODEL_UNKNOWN, "fprintf vprintf vfprintf puts fputs putchar putc fputc fwrite fflush perror"},
    {MODEL_UNKNOWN, "srand srandom clock getpid usleep write"},
    {MODEL_END, "_exit quick_exit"},
};

/* These give any result in all three precisions, unless CBMC provides them. */
static const char mathematics[] =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 "
    "expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp llrint llround log log10 log1p "
    "log2 "
    "logb lrint lround nearbyint nextafter pow remainder rint round scalbn sin sinh sqrt tan tanh "
    "tgamma trunc";

const char *library_name(const char *link_name) {
    static const char *const aliases[][2] = {
        {"bcmp", "memcmp"},
        {"scanf", "__isoc99_scanf"},
        {"fscanf", "__isoc99_fscanf"},
        {"sscanf", "__isoc99_sscanf"},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_equals(link_name, aliases[i][0]))
            return aliases[i][1];
    return link_name;
}

static const char *signature_of(const char *link_name) {
    link_name = library_name(link_name);
    for (size_t i = 0; i < COUNT_OF(provided); i++)
        if (words_contain(provided[i].names, link_name))
            return provided[i].signature;
    return NULL;
}

/* A capital is a pointer to the type of the small letter. */
static Irep *type_of_letter(Translator *t, char letter) {
    switch (letter) {
    case 'v':
        return t->empty;
    case 'i':
        return t->integer;
    case 'l':
        return t->index;
    case 'z':
        return t->size;
    case 'h':
    case 'u':
        return type_scalar(t, IREP_UNSIGNED, letter == 'h' ? 16 : 32);
    case 'f':
    case 'd':
        return type_float(t, letter == 'f' ? 32 : 64);
    case 'p':
        return t->address;
    case 's':
        return type_pointer(t, t->character);
    case 'o':
        return type_stream(t);
    default:
        return type_pointer(t, type_of_letter(t, (char)(letter - 'A' + 'a')));
    }
}

Irep *library_type(Translator *t, const TreeSymbol *global) {
    if (global->is_defined)
        return NULL;
    if (global->type->kind == TREE_POINTER &&
        words_contain("stdin stdout stderr", global->link_name))
        return type_stream(t);
    const char *signature =
        global->type->kind == TREE_FUNCTION ? signature_of(global->link_name) : NULL;
    if (!signature)
        return NULL;
    Irep *parameters[4];
    size_t count = strcspn(signature, ".") - 1;
    for (size_t i = 0; i < count; i++)
        parameters[i] = type_of_letter(t, signature[i + 1]);
    return type_code(t, type_of_letter(t, signature[0]), parameters, count, signature[count + 1]);
}

Model library_model(const char *link_name) {
    if (signature_of(link_name))
        return MODEL_CBMC;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (words_contain(functions[i].names, link_name))
            return functions[i].model;
    char stem[16] = "";
    size_t length = strlen(link_name);
    if (length && length <= sizeof(stem) && strchr("fl", link_name[length - 1]))
        memcpy(stem, link_name, length - 1);
    bool is_known =
        words_contain(mathematics, link_name) || (*stem && words_contain(mathematics, stem));
    return is_known ? MODEL_UNKNOWN : MODEL_NONE;
}
