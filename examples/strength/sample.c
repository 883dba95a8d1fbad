#include <stdio.h>

unsigned bytes_for(unsigned bits) {
    return (bits + 7) / 8;
}

int quarter(int degrees) {
    return degrees / 4;
}

int main(void) {
    printf("%u %d\n", bytes_for(20), quarter(-10));
    return 0;
}
