/* Builds a program through libmtlc, writes its object, and prints the milliseconds that each round
 * took. It keeps to the calls that Mettle's libmtlc has too, so it builds against either.
 *
 *     api_client PROGRAM SIZE LEVEL ROUNDS OBJECT
 *
 * `loops` and `branches` have SIZE functions, for compile time. The other programs run for a time
 * that grows with SIZE. Each prints a checksum. */
#include <mtlc/build.h>
#include <mtlc/mtlc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static MtlcBuilder *builder;
static MtlcFn *fn;
static const MtlcType *word, *real, *byte, *address;
static int name_count;

typedef struct {
    char text[24];
} Name;

static Name name_of(const char *prefix, int number) {
    Name name;
    snprintf(name.text, sizeof(name.text), "%s%d", prefix, number);
    return name;
}

static Name fresh(void) {
    return name_of("n", name_count++);
}

static void begin(const char *name, size_t params) {
    const char *names[] = {"a", "b"};
    const MtlcType *types[] = {word, word};
    fn = mtlc_builder_function(builder, name, word, names, types, params, 0);
}

static MtlcValue number(long long value) {
    return mtlc_const_int(fn, word, value);
}

static MtlcValue op(MtlcValue left, const char *which, MtlcValue right) {
    return mtlc_binary(fn, which, left, right, word);
}

static MtlcValue opk(MtlcValue left, const char *which, long long right) {
    return op(left, which, number(right));
}

static void update(MtlcValue storage, const char *which, MtlcValue right) {
    mtlc_assign(fn, storage, op(storage, which, right));
}

static MtlcValue local(const MtlcType *type, MtlcValue first) {
    MtlcValue storage = mtlc_local(fn, fresh().text, type);
    mtlc_assign(fn, storage, first);
    return storage;
}

static MtlcValue call(const char *name, MtlcValue argument) {
    return mtlc_call(fn, name, &argument, 1, word);
}

/* Place the result as a label where the body ends. */
static Name when(MtlcValue condition) {
    Name end = fresh();
    mtlc_branch_if_zero(fn, condition, end.text);
    return end;
}

static Name otherwise(Name then) {
    Name end = fresh();
    mtlc_jump(fn, end.text);
    mtlc_label(fn, then.text);
    return end;
}

typedef struct {
    MtlcValue index;
    Name top, end;
} Loop;

static Loop loop_begin(MtlcValue from, MtlcValue limit) {
    Loop loop = {.index = local(word, from), .top = fresh()};
    mtlc_label(fn, loop.top.text);
    loop.end = when(op(loop.index, "<", limit));
    return loop;
}

static void loop_end(Loop loop, MtlcValue step) {
    update(loop.index, "+", step);
    mtlc_jump(fn, loop.top.text);
    mtlc_label(fn, loop.end.text);
}

static MtlcValue allocate(long long count, const MtlcType *type) {
    MtlcValue args[] = {number(count), number((long long)type->size)};
    return local(address, mtlc_call(fn, "calloc", args, 2, address));
}

static MtlcValue element(MtlcValue base, MtlcValue index, const MtlcType *type) {
    return mtlc_binary(fn, "+", base, opk(index, "*", (long long)type->size), address);
}

static MtlcValue get(MtlcValue base, MtlcValue index, const MtlcType *type) {
    return mtlc_load(fn, element(base, index, type), type);
}

static void put(MtlcValue base, MtlcValue index, MtlcValue value, const MtlcType *type) {
    mtlc_store(fn, element(base, index, type), value, type);
}

/* ---- Programs: each leaves `main` open, and gives the checksum ------------------------------- */

static const char *const mixers[] = {"+", "^", "*", "-", "|", "+", "&", "^"};

static MtlcValue call_each(int count) {
    begin("main", 0);
    MtlcValue sum = local(word, number(0));
    for (int i = 0; i < count; i++) {
        MtlcValue args[] = {opk(opk(sum, "&", 15), "+", 5), sum};
        update(sum, "+", mtlc_call(fn, name_of("f", i).text, args, 2, word));
    }
    return sum;
}

/* A loop of about 60 operations in each function. */
static MtlcValue loops(int count) {
    for (int i = 0; i < count; i++) {
        begin(name_of("f", i).text, 2);
        MtlcValue state[] = {local(word, mtlc_fn_param(fn, 1)), local(word, number(i))};
        Loop loop = loop_begin(number(0), mtlc_fn_param(fn, 0));
        for (int j = 0; j < 12; j++) {
            MtlcValue mixed = op(state[j % 2], mixers[(i + j) % 8], loop.index);
            mixed = opk(mixed, j % 3 ? "*" : ">>", 3 + (i + 5 * j) % 29);
            update(state[1 - j % 2], j % 2 ? "+" : "^", mixed);
        }
        loop_end(loop, number(1));
        mtlc_return(fn, op(state[0], "+", state[1]));
    }
    return call_each(count);
}

/* Conditions, memory and calls in each function. */
static MtlcValue branches(int count) {
    for (int i = 0; i < count; i++) {
        begin(name_of("f", i).text, 2);
        MtlcValue x = local(word, mtlc_fn_param(fn, 1)), cell = local(word, number(i));
        MtlcValue pointer = mtlc_address_of(fn, cell, mtlc_type_pointer(word));
        for (int j = 0; j < 5; j++) {
            Name then = when(op(opk(x, "&", 31), j % 2 ? "<" : ">", mtlc_fn_param(fn, 0)));
            update(x, mixers[(i + j) % 8], opk(mtlc_load(fn, pointer, word), "%", 7 + j));
            Name end = otherwise(then);
            mtlc_store(fn, pointer, opk(x, "+", j), word);
            if (j == 2 && i % 4) {
                MtlcValue args[] = {number(9), x};
                update(x, "^", mtlc_call(fn, name_of("f", i - 1).text, args, 2, word));
            }
            mtlc_label(fn, end.text);
        }
        mtlc_return(fn, op(x, "+", mtlc_load(fn, pointer, word)));
    }
    return call_each(count);
}

static MtlcValue fibonacci(int size) {
    begin("fib", 1);
    MtlcValue n = mtlc_fn_param(fn, 0);
    Name large = when(opk(n, "<", 2));
    mtlc_return(fn, n);
    mtlc_label(fn, large.text);
    MtlcValue first = call("fib", opk(n, "-", 1));
    mtlc_return(fn, op(first, "+", call("fib", opk(n, "-", 2))));
    begin("main", 0);
    return call("fib", number(size));
}

static MtlcValue sieve(int size) {
    begin("main", 0);
    MtlcValue limit = number(200000), marks = allocate(200000, byte),
              found = local(word, number(0));
    Loop round = loop_begin(number(1), number(size)), prime = loop_begin(number(2), limit);
    Name composite = when(op(get(marks, prime.index, byte), "!=", round.index));
    update(found, "+", number(1));
    Loop multiple = loop_begin(opk(prime.index, "*", 2), limit);
    put(marks, multiple.index, round.index, byte);
    loop_end(multiple, prime.index);
    mtlc_label(fn, composite.text);
    loop_end(prime, number(1));
    loop_end(round, number(1));
    return found;
}

static MtlcValue matrix(int size) {
    begin("main", 0);
    MtlcValue cells = number((long long)size * size), side = number(size);
    MtlcValue a = allocate((long long)size * size, real), total = local(word, number(0));
    Loop cell = loop_begin(number(0), cells);
    put(a, cell.index, mtlc_cast(fn, opk(cell.index, "%", 13), real), real);
    loop_end(cell, number(1));
    Loop row = loop_begin(number(0), side), column = loop_begin(number(0), side);
    MtlcValue sum = local(real, mtlc_const_float(fn, real, 0));
    Loop k = loop_begin(number(0), side);
    MtlcValue left = get(a, op(op(row.index, "*", side), "+", k.index), real);
    MtlcValue right = get(a, op(op(k.index, "*", side), "+", column.index), real);
    mtlc_assign(fn, sum, mtlc_binary(fn, "+", sum, mtlc_binary(fn, "*", left, right, real), real));
    loop_end(k, number(1));
    update(total, "+", mtlc_cast(fn, sum, word));
    loop_end(column, number(1));
    loop_end(row, number(1));
    return total;
}

static void define_random(void) {
    begin("next", 1);
    mtlc_return(fn, opk(opk(opk(mtlc_fn_param(fn, 0), "*", 1103515245), "+", 12345), "%", 1000003));
}

static MtlcValue sort(int size) {
    define_random();
    begin("main", 0);
    MtlcValue items = allocate(size, word), seed = local(word, number(1));
    Loop i = loop_begin(number(0), number(size));
    mtlc_assign(fn, seed, call("next", op(seed, "+", i.index)));
    MtlcValue at = local(word, i.index);
    Name top = fresh();
    mtlc_label(fn, top.text);
    Name placed = when(opk(at, ">", 0));
    MtlcValue before = get(items, opk(at, "-", 1), word);
    mtlc_branch_if_zero(fn, op(before, ">", seed), placed.text);
    put(items, at, before, word);
    update(at, "-", number(1));
    mtlc_jump(fn, top.text);
    mtlc_label(fn, placed.text);
    put(items, at, seed, word);
    loop_end(i, number(1));
    return get(items, number(size / 2), word);
}

static MtlcValue histogram(int size) {
    define_random();
    begin("main", 0);
    MtlcValue counts = allocate(1024, word), seed = local(word, number(1));
    Loop i = loop_begin(number(0), number(size));
    mtlc_assign(fn, seed, call("next", op(seed, "+", i.index)));
    MtlcValue bucket = opk(seed, "&", 1023);
    put(counts, bucket, op(get(counts, bucket, word), "+", seed), word);
    loop_end(i, number(1));
    return get(counts, number(77), word);
}

static MtlcValue divisors(int size) {
    begin("gcd", 2);
    MtlcValue a = mtlc_fn_param(fn, 0), b = mtlc_fn_param(fn, 1);
    mtlc_label(fn, "top");
    Name done = when(b);
    MtlcValue rest = op(a, "%", b);
    mtlc_assign(fn, a, b);
    mtlc_assign(fn, b, rest);
    mtlc_jump(fn, "top");
    mtlc_label(fn, done.text);
    mtlc_return(fn, a);

    begin("main", 0);
    MtlcValue sum = local(word, number(0));
    Loop i = loop_begin(number(1), number(size)), j = loop_begin(number(1), number(size));
    MtlcValue args[] = {i.index, j.index};
    update(sum, "+", mtlc_call(fn, "gcd", args, 2, word));
    loop_end(j, number(1));
    loop_end(i, number(1));
    return sum;
}

static MtlcValue collatz(int size) {
    begin("main", 0);
    MtlcValue steps = local(word, number(0));
    Loop start = loop_begin(number(1), number(size));
    MtlcValue n = local(word, start.index);
    mtlc_label(fn, "top");
    Name done = when(opk(n, ">", 1)), odd = when(opk(opk(n, "%", 2), "==", 0));
    update(n, "/", number(2));
    Name end = otherwise(odd);
    mtlc_assign(fn, n, opk(opk(n, "*", 3), "+", 1));
    mtlc_label(fn, end.text);
    update(steps, "+", number(1));
    mtlc_jump(fn, "top");
    mtlc_label(fn, done.text);
    loop_end(start, number(1));
    return steps;
}

/* The rest are loops that a vectorizer would take. */
static MtlcValue reduce(int size, const MtlcType *type, int squares) {
    begin("main", 0);
    MtlcValue items = allocate(4096, type), sum = local(word, number(1));
    Loop round = loop_begin(number(0), number(size));
    put(items, opk(round.index, "&", 4095), opk(round.index, "&", 255), type);
    Loop i = loop_begin(number(0), number(4096));
    MtlcValue item = mtlc_cast(fn, get(items, i.index, type), word);
    update(sum, "+",
           squares ? op(item, "*", mtlc_cast(fn, get(items, i.index, type), word)) : item);
    loop_end(i, number(1));
    loop_end(round, number(1));
    return sum;
}

static MtlcValue sum64(int size) {
    return reduce(size, word, 0);
}

static MtlcValue sum32(int size) {
    return reduce(size, mtlc_type_scalar(MTLC_TYPE_INT32), 0);
}

static MtlcValue dot32(int size) {
    return reduce(size, mtlc_type_scalar(MTLC_TYPE_INT32), 1);
}

static MtlcValue fill(int size) {
    begin("main", 0);
    MtlcValue items = allocate(4096, byte), sum = local(word, number(0));
    Loop round = loop_begin(number(0), number(size)), i = loop_begin(number(0), number(4096));
    put(items, i.index, round.index, byte);
    loop_end(i, number(1));
    update(sum, "+", get(items, opk(sum, "&", 4095), byte));
    loop_end(round, number(1));
    return sum;
}

static const struct {
    const char *name;
    MtlcValue (*build)(int size);
} programs[] = {
    {"loops", loops},     {"branches", branches}, {"fibonacci", fibonacci}, {"sieve", sieve},
    {"matrix", matrix},   {"sort", sort},         {"histogram", histogram}, {"divisors", divisors},
    {"collatz", collatz}, {"sum64", sum64},       {"sum32", sum32},         {"dot32", dot32},
    {"fill", fill},
};

/* ---- Measuring ------------------------------------------------------------------------------ */

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compile(MtlcValue (*build)(int size), int size, int level, const char *object) {
    builder = mtlc_builder_create();
    name_count = 0;
    const char *names[] = {"a", "b"};
    const MtlcType *types[] = {word, word};
    mtlc_builder_function(builder, "calloc", address, names, types, 2, 1);
    mtlc_builder_function(builder, "putchar", word, names, types, 1, 1);
    MtlcValue checksum = build(size);
    checksum = local(word, checksum);
    Loop digit = loop_begin(number(0), number(64));
    call("putchar", opk(opk(op(checksum, ">>", digit.index), "&", 15), "+", 'a'));
    loop_end(digit, number(4));
    mtlc_return(fn, number(0));

    MtlcModule *module = mtlc_builder_finish(builder);
    MtlcContext *context = mtlc_context_create();
    mtlc_context_set_opt_level(context, level);
    int ok = module && mtlc_optimize(context, module) && mtlc_emit_object(context, module, object);
    mtlc_module_destroy(module);
    mtlc_context_destroy(context);
    return ok;
}

int main(int argc, char **argv) {
    size_t which = 0, count = sizeof(programs) / sizeof(programs[0]);
    while (argc == 6 && which < count && strcmp(programs[which].name, argv[1]) != 0)
        which++;
    if (argc != 6 || which == count) {
        fputs("usage: api_client PROGRAM SIZE LEVEL ROUNDS OBJECT\n", stderr);
        return 2;
    }
    word = mtlc_type_scalar(MTLC_TYPE_INT64);
    real = mtlc_type_scalar(MTLC_TYPE_FLOAT64);
    byte = mtlc_type_scalar(MTLC_TYPE_UINT8);
    address = mtlc_type_pointer(byte);
    int size = (int)strtol(argv[2], NULL, 10), level = (int)strtol(argv[3], NULL, 10);
    for (long rounds = strtol(argv[4], NULL, 10); rounds > 0; rounds--) {
        double start = milliseconds();
        if (!compile(programs[which].build, size, level, argv[5]))
            return 1;
        printf("%.3f\n", milliseconds() - start);
    }
    return 0;
}
