/* A libFuzzer target: no text may crash the reader, the lowering, or LLVM's verifier after them. */
#include "lower.h"

#include <ctype.h>
#include <string.h>

#define X86_64_LAYOUT "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Of the exact size, so that AddressSanitizer sees any read past the NUL. */
    char *text = memcpy(mem_alloc(size + 1, 1), data, size);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("fuzz", context);
    LLVMSetTarget(module, "x86_64-unknown-linux-gnu");
    LLVMSetDataLayout(module, X86_64_LAYOUT);
    Cir *cir = cir_create(text, size);
    cir_declare_operations(cir);
    Buffer message = {0};
    if (cir_read(cir) && cir_lower(cir, module, (LowerOptions){.line_tables = true}) &&
        cir_verify(cir, module))
        cir_runtime(cir);
    else
        cir_describe_error(cir, "fuzz", &message);
    free(message.data);
    cir_destroy(cir);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    free(text);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

typedef struct {
    size_t start, length;
} Span;

/* The first name with this sigil from a random place on, with any <...> after it. */
static Span find_name(const uint8_t *data, size_t size, char sigil, unsigned *seed) {
    const uint8_t *start = data + (size_t)rand_r(seed) % size, *end = data + size;
    if (!(start = memchr(start, sigil, (size_t)(end - start))))
        return (Span){0};
    const uint8_t *at = start + 1;
    for (int open = 0; at < end && (open || isalnum(*at) || strchr("._<", *at)); at++)
        open += (*at == '<') - (*at == '>' && at[-1] != '-');
    return (Span){(size_t)(start - data), (size_t)(at - start)};
}

/* Changed bytes seldom get past the reader. To reach the lowering's checks, most changes put one
 * type, value, block, symbol, attribute or operation in the place of another. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed) {
    static const char sigils[] = "!!!%%%^@#.";
    if (!size || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, limit);
    char sigil = sigils[(size_t)rand_r(&seed) % strlen(sigils)];
    Span old = find_name(data, size, sigil, &seed), other = find_name(data, size, sigil, &seed);
    if (!old.length || !other.length || size - old.length + other.length > limit)
        return LLVMFuzzerMutate(data, size, limit);
    Buffer changed = {0};
    buffer_add(&changed, data, old.start);
    buffer_add(&changed, data + other.start, other.length);
    buffer_add(&changed, data + old.start + old.length, size - old.start - old.length);
    memcpy(data, changed.data, changed.size);
    free(changed.data);
    return changed.size;
}
