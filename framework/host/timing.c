/* Where the time went: a table for people, and a trace for chrome://tracing or Perfetto. */
#include "run.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

void timing_render_table(Buffer *text, const Run *run) {
    int width = (int)strlen("start-up");
    double total = 0, first = run_clock(run);
    for (size_t i = 0; i < run->steps.count; i++)
        if ((int)strlen(run->steps.items[i]->id) > width)
            width = (int)strlen(run->steps.items[i]->id);
    for (size_t i = 0; i < run->records.count; i++) {
        total += run->records.items[i].cpu;
        if (run->records.items[i].start < first)
            first = run->records.items[i].start;
    }

    buffer_printf(text, "%-*s  %6s  %9s  %6s  %9s  %10s  %6s\n", width, "step", "calls", "cpu ms",
                  "share", "busy ms", "longest ms", "cached");
    buffer_printf(text, "%-*s  %6s  %9s  %6s  %9.1f\n", width, "start-up", "", "", "", first * 1e3);
    for (size_t step = 0; step < run->steps.count; step++) {
        size_t calls = 0, cached = 0;
        Counts counts = {0};
        double cpu = 0, busy = 0, longest = 0;
        for (size_t i = 0; i < run->records.count; i++) {
            const Record *record = &run->records.items[i];
            if (record->step != step)
                continue;
            calls++;
            cached += record->cached;
            for (size_t j = 0; j < record->counts.count; j++)
                counts_add(&counts, record->counts.items[j].name, record->counts.items[j].amount);
            cpu += record->cpu;
            busy += record->end - record->start;
            if (record->end - record->start > longest)
                longest = record->end - record->start;
        }
        if (calls)
            buffer_printf(text, "%-*s  %6zu  %9.1f  %5.1f%%  %9.1f  %10.1f  %6zu\n", width,
                          run->steps.items[step]->id, calls, cpu * 1e3,
                          total > 0 ? 100 * cpu / total : 0, busy * 1e3, longest * 1e3, cached);
        for (size_t i = 0; i < counts.count; i++)
            buffer_printf(text, "  %s: %" PRId64 "\n", counts.items[i].name,
                          counts.items[i].amount);
        counts_destroy(&counts);
    }
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    buffer_printf(text, "total: %.1f ms wall, %.1f ms cpu, -j %zu, %ld MiB at the peak\n",
                  run_clock(run) * 1e3, total * 1e3, run->request->jobs, usage.ru_maxrss / 1024);
}

void timing_render_trace(Buffer *text, const Run *run) {
    buffer_printf(text, "{\"displayTimeUnit\": \"ms\", \"traceEvents\": [");
    for (size_t i = 0; i < run->records.count; i++) {
        const Record *record = &run->records.items[i];
        const Step *step = run->steps.items[record->step];
        buffer_printf(text,
                      "%s\n{\"ph\": \"X\", \"pid\": 1, \"tid\": %zu, \"name\": ", i ? "," : "",
                      record->worker + 1);
        buffer_add_quoted(text, step->id);
        buffer_printf(text, ", \"cat\": ");
        buffer_add_quoted(text, step->plugin->stage.name);
        buffer_printf(text,
                      ", \"ts\": %.0f, \"dur\": %.0f, \"args\": {\"module\": ", record->start * 1e6,
                      (record->end - record->start) * 1e6);
        buffer_add_quoted(text, record->module_name);
        buffer_printf(text, ", \"cpu_us\": %.0f, \"cached\": %s}}", record->cpu * 1e6,
                      record->cached ? "true" : "false");
    }
    buffer_printf(text, "\n]}\n");
}
