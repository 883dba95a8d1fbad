/* For to-goto: CBMC finds the input that makes this divide by zero. */
#include <assert.h>

int __VERIFIER_nondet_int(void); // NOLINT(bugprone-reserved-identifier)

static int average(const int *cells, int count) {
    int total = 0;
    for (int i = 0; i < count; i++)
        total += cells[i];
    return total / count; // NOLINT(clang-analyzer-core.DivideZero)
}

int main(void) {
    int cells[4] = {2, 4, 6, 8};
    int count = __VERIFIER_nondet_int();
    if (count < 0 || count > 4)
        return 1;
    int mean = average(cells, count);
    assert(count == 0 || mean >= 2);
    return 0;
}
