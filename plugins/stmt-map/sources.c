/* From a file, line and column in the IR to the statement there.
 *
 * A name in the IR need not be a file's. After `#line`, it stands for a region of another file, so
 * each module's own source is read first, and its regions come before any file of that name. */
#include "map.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_SOURCE_BYTES ((size_t)256 << 20)
/* In these, a statement is a line. */
#define LINE_BY_LINE ".mlir .cir .ll .ir"

struct Source {
    Buffer file;
    const char *text;
    size_t size;
    VEC(size_t) line_starts;
    Spans statements;
};

/* Lines of a source that go by one name. */
typedef struct Region {
    const char *name;
    size_t first_number, first_line, end_line;
    const Source *source;
} Region;

typedef struct File {
    const char *name;
    bool is_system, is_looked_for;
    VEC(size_t) regions;
} File;

static void find_lines(Source *source, bool as_statements) {
    for (const char *at = source->text; at; at = strchr(at, '\n'), at += at != NULL) {
        size_t start = (size_t)(at - source->text), indent = strspn(at, " \t");
        VEC_PUSH(source->line_starts, start);
        if (as_statements && strcspn(at, "\r\n") > indent)
            VEC_PUSH(source->statements, (Span){start + indent, start + strcspn(at, "\r\n")});
    }
}

static void add_regions(Sources *sources, const Source *source, const char *name,
                        const LineMarks *marks) {
    Region region = {name, 1, 0, .source = source};
    for (size_t i = 0; i <= marks->count; i++) {
        const LineMark *mark = i < marks->count ? &marks->items[i] : NULL;
        region.end_line = mark ? mark->first_line : source->line_starts.count;
        VEC_PUSH(sources->regions, region);
        if (!mark)
            break;
        if (mark->name.end)
            region.name =
                pool_printf(&sources->pool, "%.*s", (int)(mark->name.end - mark->name.start),
                            source->text + mark->name.start);
        region.first_number = mark->number;
        region.first_line = mark->first_line;
    }
}

static bool read_source(Sources *sources, const char *path, const char *name) {
    struct stat status;
    Source *source = pool_alloc(&sources->pool, 1, sizeof(*source));
    VEC_PUSH(sources->sources, source);
    sources->host->depend(sources->host, path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !buffer_read_file(&source->file, path, MAX_SOURCE_BYTES))
        return false;
    source->text = source->file.data;
    source->size = strlen(source->text);
    bool by_line = words_contain(LINE_BY_LINE, path_extension(path));
    LineMarks marks = {0};
    find_lines(source, by_line);
    /* Columns count a byte order mark, so it stays, as blanks. */
    const char *after_mark = text_after_mark(source->text);
    memset(source->file.data, ' ', after_mark ? (size_t)(after_mark - source->text) : 0);
    if (!by_line)
        statements_find(source->text, source->size, &source->statements, &marks);
    add_regions(sources, source, name, &marks);
    free(marks.items);
    return true;
}

static const char *text_of(Pool *pool, const char *(*get)(LLVMMetadataRef, unsigned *),
                           LLVMMetadataRef file) {
    unsigned length = 0;
    const char *text = get(file, &length);
    return pool_printf(pool, "%.*s", (int)length, length ? text : "");
}

static File *file_of(Sources *sources, LLVMMetadataRef metadata) {
    size_t index = map_get(&sources->by_metadata, metadata);
    if (index == MAP_ABSENT) {
        const char *name = text_of(&sources->pool, LLVMDIFileGetFilename, metadata);
        map_put(&sources->by_metadata, metadata, index = sources->files.count);
        VEC_PUSH(sources->files, (File){name, .is_system = text_starts_with(name, "/usr/") &&
                                                           (strstr(name, "/include/") != NULL)});
    }
    return &sources->files.items[index];
}

static void collect_regions(const Sources *sources, File *file) {
    for (size_t i = 0; i < sources->regions.count; i++)
        if (text_equals(sources->regions.items[i].name, file->name))
            VEC_PUSH(file->regions, i);
}

/* IR may have been made elsewhere, and then its source is looked for beside it. */
static const File *find_file(Sources *sources, LLVMMetadataRef metadata) {
    File *file = file_of(sources, metadata);
    if (file->is_looked_for)
        return file;
    file->is_looked_for = true;
    collect_regions(sources, file);
    Pool *pool = &sources->pool;
    const char *folder = text_of(pool, LLVMDIFileGetDirectory, metadata);
    const char *beside = path_directory(pool, sources->input);
    if (!file->regions.count &&
        (read_source(sources, path_resolve(pool, *folder ? folder : ".", file->name), file->name) ||
         read_source(sources, path_resolve(pool, beside, path_base(file->name)), file->name)))
        collect_regions(sources, file);
    return file;
}

void sources_start(Sources *sources, LLVMModuleRef module) {
    unsigned count = LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu");
    LLVMValueRef *units = pool_alloc(&sources->pool, count, sizeof(LLVMValueRef));
    LLVMGetNamedMetadataOperands(module, "llvm.dbg.cu", units);
    for (unsigned i = 0; i < count; i++)
        find_file(sources, LLVMDIScopeGetFile(LLVMValueAsMetadata(units[i])));
}

bool sources_is_system(Sources *sources, LLVMMetadataRef file) {
    return file_of(sources, file)->is_system;
}

/* How many of the items, which start with a rising offset, start at or before this one. */
static size_t count_up_to(const void *items, size_t count, size_t size, size_t offset) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (*(const size_t *)((const char *)items + middle * size) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool find_in_region(const Region *region, unsigned line, unsigned column, Place *place) {
    const Source *source = region->source;
    size_t index = region->first_line + line - region->first_number;
    if (line < region->first_number || index >= region->end_line)
        return false;
    size_t offset = source->line_starts.items[index];
    offset += column ? column - 1 : strspn(source->text + offset, " \t");
    size_t before =
        count_up_to(source->statements.items, source->statements.count, sizeof(Span), offset);
    const Span *span = before ? &source->statements.items[before - 1] : NULL;
    if (!span || offset >= span->end)
        return false;
    size_t first = count_up_to(source->line_starts.items, source->line_starts.count, sizeof(size_t),
                               span->start) -
                   1;
    *place = (Place){span,
                     place->file,
                     line - (unsigned)(index - first),
                     (unsigned)(span->start - source->line_starts.items[first]) + 1,
                     source->text + span->start,
                     span->end - span->start};
    return true;
}

Place sources_find(Sources *sources, LLVMMetadataRef metadata, unsigned line, unsigned column) {
    const File *file = find_file(sources, metadata);
    Place place = {map_key_of(hash_bytes((uintptr_t)metadata, &line, sizeof(line))), file->name,
                   line, .text = ""};
    for (size_t i = 0; i < file->regions.count; i++)
        if (find_in_region(&sources->regions.items[file->regions.items[i]], line, column, &place))
            break;
    return place;
}

void sources_destroy(Sources *sources) {
    for (size_t i = 0; i < sources->sources.count; i++) {
        free(sources->sources.items[i]->file.data);
        free(sources->sources.items[i]->line_starts.items);
        free(sources->sources.items[i]->statements.items);
    }
    for (size_t i = 0; i < sources->files.count; i++)
        free(sources->files.items[i].regions.items);
    free(sources->sources.items);
    free(sources->regions.items);
    free(sources->files.items);
    free(sources->by_metadata.slots);
    pool_destroy(&sources->pool);
}
