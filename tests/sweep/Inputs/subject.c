/* A program to measure, which goes wrong as its `knob` says. Each run adds its knob to runs.log,
 * and waits while there is a file called gate-N, where N is the number of runs so far. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RIGHT, WRONG_LINE, WRONG_CODE, CRASH, HANG, WRONG_ERRORS, WRONG_LATER };

volatile int knob = RIGHT;

static long log_run(void) {
    FILE *log = fopen("runs.log", "a");
    if (!log)
        exit(99);
    fprintf(log, "%d\n", knob);
    long runs = ftell(log) / 2;
    fclose(log);
    return runs;
}

int main(int argc, char **argv) {
    char gate[32], input[32];
    long runs = log_run();
    snprintf(gate, sizeof(gate), "gate-%ld", runs);
    while (access(gate, F_OK) == 0 || knob == HANG)
        usleep(10000);
    if (knob == CRASH)
        abort();
    printf("I am %s\n", argv[0]);
    printf("the answer is %d\n", knob == WRONG_LINE || (knob == WRONG_LATER && runs > 4) ? 41 : 42);
    fprintf(stderr, "%s\n", knob == WRONG_ERRORS ? "oops" : "fine");
    if (argc > 1 && !strcmp(argv[1], "noisy"))
        fprintf(stderr, "run %ld\n", runs);
    if (argc > 1 && !strcmp(argv[1], "read"))
        return fgets(input, sizeof(input), stdin) ? (int)strtol(input, NULL, 10) : 98;
    return knob == WRONG_CODE;
}
