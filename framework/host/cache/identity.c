#include "identity.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

static const char *string_table(const struct link_map *object) {
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            return (const char *)entry->d_un.d_ptr; // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

static Digest object_identity(Identities *identities, const struct link_map *object,
                              DependencyKind kind) {
    size_t index = map_get(&identities->by_object, object);
    if (index != MAP_ABSENT)
        return identities->digests.items[index];
    /* Entered first, since libraries may need each other. */
    index = identities->digests.count;
    map_put(&identities->by_object, object, index);
    VEC_PUSH(identities->digests, (Digest){0});

    Buffer fields = {0};
    fields_put_digest(
        &fields, trace_depend(&identities->files, kind, object->l_name, TRACE_CONTENT_LIMIT, NULL));
    const char *names = string_table(object);
    for (const ElfW(Dyn) *entry = object->l_ld; names && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        void *library = dlopen(names + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD);
        struct link_map *needed = NULL;
        if (library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&needed) == 0)
            fields_put_digest(&fields, object_identity(identities, needed, DEPEND_STAMP));
        else
            identities->files.unsteady = true;
        if (library)
            dlclose(library);
    }
    Digest digest = digest_finish(&fields);
    identities->digests.items[index] = digest;
    return digest;
}

Digest identity_of(Identities *identities, const void *address) {
    Dl_info ignored;
    struct link_map *object = NULL;
    if (dladdr1(address, &ignored, (void **)&object, RTLD_DL_LINKMAP))
        return object_identity(identities, object, DEPEND_CONTENT);
    identities->files.unsteady = true;
    return (Digest){0};
}

/* A linker replaces its output with a new file, and the kernel then calls the loaded one deleted.
 */
bool identities_are_current(const Identities *identities) {
    static const char mark[] = " (deleted)\n";
    Buffer maps = {0};
    bool current =
        !identities->files.unsteady && buffer_read_file(&maps, "/proc/self/maps", SIZE_MAX);
    bool any_deleted = current && strstr(maps.data, mark);
    for (size_t i = 0; any_deleted && current && i < identities->files.dependencies.count; i++) {
        char *path = realpath(identities->files.dependencies.items[i].name, NULL);
        Buffer line = {0};
        buffer_printf(&line, "%s%s", path ? path : "", mark);
        current = !strstr(maps.data, line.data);
        free(line.data);
        free(path);
    }
    free(maps.data);
    return current;
}

void identities_destroy(Identities *identities) {
    trace_destroy(&identities->files);
    free(identities->by_object.slots);
    free(identities->digests.items);
}

static Digest processor;

static void read_processor(void) {
    Buffer fields = {0};
    fields_put_number(&fields, getauxval(AT_HWCAP));
    fields_put_number(&fields, getauxval(AT_HWCAP2));
#ifdef __x86_64__
    /* The model, the features, and the registers that the system saves. EBX is left out where it
     * differs between cores. Each question is slow in a virtual machine. */
    static const struct {
        unsigned leaf, subleaf;
        bool with_ebx;
    } questions[] = {
        {1, 0, false}, {7, 0, true}, {7, 1, true}, {13, 0, true}, {0x80000001, 0, false}};
    unsigned last_leaf = __get_cpuid_max(0, NULL);
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        unsigned answer[4] = {0};
        if (questions[i].leaf <= last_leaf || questions[i].leaf >= 0x80000000)
            __cpuid_count(questions[i].leaf, questions[i].subleaf, answer[0], answer[1], answer[2],
                          answer[3]);
        answer[1] *= questions[i].with_ebx;
        fields_put_bytes(&fields, answer, sizeof(answer));
    }
#else
    buffer_read_file(&fields, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1",
                     SIZE_MAX);
#endif
    processor = digest_finish(&fields);
}

Digest identity_of_processor(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_processor);
    return processor;
}
