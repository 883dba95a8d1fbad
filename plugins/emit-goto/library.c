/* What stands in for each function of the C library. A function is listed only if its model allows
 * all that the real one can do, or else fails: CBMC's pow, exp and log do neither. */
#include "translate.h"

#include <string.h>

static const struct {
    Model model;
    const char *names;
} functions[] = {
    {MODEL_CBMC, "malloc calloc realloc free posix_memalign valloc abort exit _Exit"},
    {MODEL_CBMC, "abs labs llabs imaxabs atoi atol strtol getenv rand random __errno_location"},
    {MODEL_CBMC, "memcpy memmove memset memcmp bzero strlen strcmp strncmp strcasecmp strncasecmp"},
    {MODEL_CBMC, "strcpy strncpy strcat strncat strchr strrchr strdup htonl htons ntohl ntohs"},
    {MODEL_CBMC, "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace"},
    {MODEL_CBMC, "isupper isxdigit tolower toupper"},
    {MODEL_CBMC,
     "fabs fabsf fmin fminf fmax fmaxf fdim fdimf copysign copysignf floor floorf ceil"},
    {MODEL_CBMC, "ceilf trunc truncf round roundf rint rintf nearbyint nearbyintf lrint lrintf"},
    {MODEL_CBMC, "lround lroundf llround llroundf modf modff sqrt sqrtf sin sinf cos cosf"},
    {MODEL_CBMC, "fegetround fesetround time sleep usleep _setjmp setjmp longjmp _longjmp"},
    {MODEL_CBMC, "getchar getc fgetc fgets fread fopen fclose feof ferror fseek ftell rewind"},
    {MODEL_CBMC, "scanf fscanf sscanf __isoc99_scanf __isoc99_fscanf __isoc99_sscanf"},
    {MODEL_CBMC, "pthread_create pthread_join pthread_exit pthread_mutex_init pthread_mutex_lock"},
    {MODEL_CBMC, "pthread_mutex_trylock pthread_mutex_unlock pthread_mutex_destroy"},

    {MODEL_PRINTF, "printf"},
    {MODEL_UNKNOWN, "fprintf vprintf vfprintf puts fputs putchar putc fputc fwrite fflush perror"},
    {MODEL_UNKNOWN, "srand srandom clock getpid"},
    {MODEL_END, "_exit quick_exit"},
};

/* These give any result in all three precisions, unless a row above has them. */
static const char mathematics[] =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 "
    "expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp llrint llround log log10 log1p "
    "log2 "
    "logb lrint lround nearbyint nextafter pow remainder rint round scalbn sin sinh sqrt tan tanh "
    "tgamma trunc";

Model library_model(const char *link_name) {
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
