/* Preloaded, this names the machine localhost. Slurm's daemons listen on the address of the
 * machine's name, which is then the loopback one. */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t size) {
    snprintf(name, size, "localhost");
    return 0;
}
