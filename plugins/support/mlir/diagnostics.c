/* MLIR's diagnostics, worded as a compiler's: the place, the message, the source line, a caret.
 *
 * A context asks its newest handler first, and ours never pass a diagnostic on. So attaching a
 * handler is all it takes to replace the one before. */
#include "context.h"

#include <mlir-c/Diagnostics.h>
#include <string.h>

/* Generated files have lines, and operations, of many megabytes. */
#define MAX_QUOTED 200
#define OPERATION_NOTE "see current operation: "

/* The place in a file that a location stands for; a null location if there is none. */
static MlirLocation file_location(MlirLocation location) {
    if (mlirLocationIsAFileLineColRange(location))
        return location;
    if (mlirLocationIsAName(location))
        return file_location(mlirLocationNameGetChildLoc(location));
    if (mlirLocationIsACallSite(location))
        return file_location(mlirLocationCallSiteGetCallee(location));

    MlirLocation found = {NULL};
    if (mlirLocationIsAFused(location)) {
        unsigned count = mlirLocationFusedGetNumLocations(location);
        MlirLocation *parts = mem_alloc(count, sizeof(*parts));
        mlirLocationFusedGetLocations(location, parts);
        for (unsigned i = 0; i < count && mlirLocationIsNull(found); i++)
            found = file_location(parts[i]);
        free(parts);
    }
    return found;
}

typedef struct {
    const char *file; /* "" if there is no place */
    int line, column;
} Place;

static Place place_of(MlirLocation location) {
    location = file_location(location);
    if (mlirLocationIsNull(location))
        return (Place){.file = ""};
    MlirStringRef file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
    return (Place){file.length ? file.data : "", mlirLocationFileLineColRangeGetStartLine(location),
                   mlirLocationFileLineColRangeGetStartColumn(location)};
}

void mlir_add_place(Buffer *text, MlirLocation location) {
    Place place = place_of(location);
    if (*place.file && place.line)
        buffer_printf(text, "%s:%d:%d: ", place.file, place.line, place.column);
}

/* A module can name any file as a location, so only the run's own inputs are quoted. */
static void add_source_line(Buffer *text, const MtlcHost *host, Place place) {
    Buffer file = {0};
    const char *line = NULL;
    if (place.line > 0 && list_contains(host->inputs(host), place.file) &&
        file_is_regular(place.file) && buffer_read_file(&file, place.file, INPUT_MAX_BYTES))
        line = buffer_text(&file);
    for (int i = 1; line && i < place.line; i++)
        if ((line = strchr(line, '\n')))
            line++;

    size_t length = line ? strcspn(line, "\r\n") : 0;
    if (length && length <= MAX_QUOTED) {
        buffer_printf(text, "%.*s\n", (int)length, line);
        for (int i = 0; i + 1 < place.column && (size_t)i < length; i++)
            buffer_add(text, line[i] == '\t' ? "\t" : " ", 1);
        buffer_add(text, "^\n", 2);
    }
    free(file.data);
}

static void add_note(Buffer *text, MlirDiagnostic note) {
    Buffer message = {0};
    mlirDiagnosticPrint(note, mlir_append, &message);
    const char *said = buffer_text(&message);
    size_t length = message.size;
    if (text_starts_with(said, OPERATION_NOTE)) {
        said += strlen(OPERATION_NOTE);
        said += strspn(said, "\n");
        length = strcspn(said, "\n");
        length = length < MAX_QUOTED ? length : MAX_QUOTED;
    }
    mlir_add_place(text, mlirDiagnosticGetLocation(note));
    buffer_printf(text, "note: %s%.*s\n", said == message.data ? "" : "the operation is ",
                  (int)length, said);
    free(message.data);
}

static void say(const MtlcHost *host, MlirLocation location, MlirDiagnosticSeverity severity,
                const char *message, const char *notes) {
    bool is_error = severity == MlirDiagnosticError;
    const char *word = is_error                            ? "error"
                       : severity == MlirDiagnosticWarning ? "warning"
                                                           : "remark";
    Buffer text = {0};
    mlir_add_place(&text, location);
    if (text.size) {
        buffer_printf(&text, "%s: %s\n", word, message);
        add_source_line(&text, host, place_of(location));
        buffer_printf(&text, "%s", notes);
        host->relay(host, text.data, is_error);
    } else {
        (is_error ? host->error : host->warning)(host, "%s\n%s", message, notes);
    }
    free(text.data);
}

static MlirLogicalResult on_diagnostic(MlirDiagnostic diagnostic, void *host) {
    if (!host)
        return mlirLogicalResultSuccess();
    Buffer message = {0}, notes = {0};
    mlirDiagnosticPrint(diagnostic, mlir_append, &message);
    for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
        add_note(&notes, mlirDiagnosticGetNote(diagnostic, i));
    say(host, mlirDiagnosticGetLocation(diagnostic), mlirDiagnosticGetSeverity(diagnostic),
        buffer_text(&message), buffer_text(&notes));
    free(message.data);
    free(notes.data);
    return mlirLogicalResultSuccess();
}

void mlir_context_attach(MlirContext context, const MtlcHost *host) {
    mlirContextAttachDiagnosticHandler(context, on_diagnostic, (void *)host, NULL);
}

void mlir_error(MlirOperation at, const char *format, ...) {
    Buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    mlirEmitError(mlirOperationGetLocation(at), message.data);
    free(message.data);
}

void mlir_warning(const MtlcHost *host, MlirOperation at, const char *format, ...) {
    Buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    say(host, mlirOperationGetLocation(at), MlirDiagnosticWarning, message.data, "");
    free(message.data);
}

static MlirLogicalResult on_captured(MlirDiagnostic diagnostic, void *text) {
    if (mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError) {
        if (((Buffer *)text)->size)
            buffer_add(text, "\n", 1);
        mlir_add_place(text, mlirDiagnosticGetLocation(diagnostic));
        mlirDiagnosticPrint(diagnostic, mlir_append, text);
    }
    return mlirLogicalResultSuccess();
}

uint64_t mlir_capture_begin(MlirContext context, Buffer *text) {
    return mlirContextAttachDiagnosticHandler(context, on_captured, text, NULL);
}

void mlir_capture_end(MlirContext context, uint64_t capture) {
    mlirContextDetachDiagnosticHandler(context, capture);
}
