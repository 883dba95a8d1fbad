/* What the `sweep` pipeline measures when it is given no inputs: the edit distance between two
 * strings of random letters. */
#include <stdio.h>

enum { LENGTH = 3000 };

static char first[LENGTH], second[LENGTH];
static int row[LENGTH + 1];

static int smaller(int a, int b) {
    return a < b ? a : b;
}

int main(void) {
    unsigned state = 1;
    for (int i = 0; i < LENGTH; i++) {
        state = state * 1664525U + 1013904223U;
        first[i] = (char)('a' + (state >> 30));
        second[i] = (char)('a' + (state >> 20 & 3));
        row[i + 1] = i + 1;
    }
    for (int i = 0; i < LENGTH; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < LENGTH; j++) {
            int replaced = diagonal + (first[i] != second[j]);
            diagonal = row[j + 1];
            row[j + 1] = smaller(replaced, smaller(row[j], diagonal) + 1);
        }
    }
    printf("%d\n", row[LENGTH]);
    return 0;
}
