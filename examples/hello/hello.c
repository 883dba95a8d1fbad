#include <math.h>
#include <stdio.h>

int main(void) {
    double sum = 0;
    for (int n = 1; n <= 1000000; n++)
        sum += 1.0 / n / n;
    printf("Hello from mtlc: pi is about %.5f\n", sqrt(6 * sum));
    return 0;
}
