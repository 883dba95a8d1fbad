// RUN: mtlc-run to-c %s -o %t.c && FileCheck %s < %t.c
// RUN: FileCheck %s --check-prefix=CLEAN < %t.c
// RUN: mtlc-run to-c %s --set flatten=true | FileCheck %s --check-prefix=FLAT --implicit-check-not='{{while|for \(|switch|else|break|continue}}'
// CLEAN-NOT: {{goto|any_|\bt[0-9]}}
#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>

typedef struct {
    int x, y;
} Point;
enum kind { LEAF, PAIR = 4 };
// CHECK-DAG: enum kind {
// CHECK-DAG: PAIR = 4,
// CHECK-DAG: union node_value {
// CHECK-DAG: unsigned depth : 3;
struct node {
    enum kind kind;
    unsigned depth : 3;
    union {
        long number;
        const char *text;
    } value;
    struct node *next;
};

// CHECK: struct node first = {.kind = PAIR, .depth = 2, .value = {.text = "one"}, .next = &first};
struct node first = {PAIR, 2, {.text = "one"}, &first};
int grid[3][4];

// CHECK-LABEL: struct Point add(struct Point a, struct Point b) {
// CHECK-NEXT: return (struct Point){.x = a.x + b.x, .y = a.y + b.y};
Point add(Point a, Point b) {
    return (Point){a.x + b.x, a.y + b.y};
}

// CHECK-LABEL: int fibonacci(int n) {
// CHECK-NEXT: return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

// CHECK-LABEL: int loops(int limit) {
// CHECK:      for (int i = 0; i < 3; i++) {
// CHECK-NEXT:   for (int j = 0; j < 4; j++) {
// CHECK-NEXT:     if (i == j || (grid[i][j] < 0 && !limit))
// CHECK-NEXT:       continue;
// CHECK-NEXT:     sum += grid[i][j] * 2;
// CHECK-NEXT:     if (sum > limit)
// CHECK-NEXT:       break;
// CHECK:      do {
// CHECK-NEXT:   sum /= 2;
// CHECK-NEXT: } while (sum > 9);
// FLAT-LABEL: int loops(int limit) {
// FLAT: if (i >= 3)
// FLAT-NEXT: goto
int loops(int limit) {
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 4; j++) {
            if (i == j || (grid[i][j] < 0 && !limit))
                continue;
            sum += grid[i][j] * 2;
            if (sum > limit)
                break;
        }
    }
    do {
        sum /= 2;
    } while (sum > 9);
    return sum;
}

// CHECK-LABEL: int classify(const char *text, char *copy) {
// CHECK-NEXT: while ((*copy++ = *text++)) {
// CHECK-NEXT:   switch (*text) {
// CHECK-NEXT:   case 'a':
// CHECK-NEXT:   case 'b':
// CHECK-NEXT:     grid[0][0]++;
// CHECK-NEXT:   case ' ':
// CHECK-NEXT:     continue;
// CHECK:      if (copy[-1] < 0) {
// CHECK-NEXT:   return -1;
// CHECK-NEXT: } else if (text == NULL) {
// FLAT-LABEL: int classify(
// FLAT: == 97)
// FLAT-NEXT: goto
int classify(const char *text, char *copy) {
    while ((*copy++ = *text++)) {
        switch (*text) {
        case 'a':
        case 'b':
            grid[0][0]++;
        case ' ':
            continue;
        default:
            break;
        }
        grid[1][1] = 0;
    }
    if (copy[-1] < 0)
        return -1;
    else if (text == NULL)
        return 0;
    return 1;
}

// CHECK-LABEL: struct node *push(struct node *head, long number) {
// CHECK-NEXT: struct node *node = malloc(sizeof(struct node));
// CHECK-NEXT: assert(node != NULL);
// CHECK-NEXT: node->depth = head->depth + 1;
// CHECK-NEXT: node->value.number = head->kind == LEAF ? number : -number;
struct node *push(struct node *head, long number) {
    struct node *node = malloc(sizeof *node);
    assert(node != NULL);
    node->depth = head->depth + 1;
    node->value.number = head->kind == LEAF ? number : -number;
    return node;
}

// CHECK-LABEL: int last(int count, ...) {
// CHECK:      int values[count];
// CHECK:      values[i] = va_arg(list, int);
int last(int count, ...) {
    va_list list;
    va_start(list, count);
    int values[count];
    for (int i = 0; i < count; i++)
        values[i] = va_arg(list, int);
    va_end(list);
    return values[count - 1];
}
