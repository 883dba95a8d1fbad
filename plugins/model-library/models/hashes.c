/* What the unordered containers leave to the library. A program can see the order of their
 * elements, so the hashes and the numbers of buckets are the same as libstdc++'s. */
#include "cxx.h"

#define HASH_FACTOR 0xc6a4a7935bd1e995UL

static size_t __mtlc_scatter(size_t bits) {
    return bits ^ bits >> 47;
}

static size_t __mtlc_read_word(const unsigned char *bytes, size_t count) {
    size_t word = 0;
    while (count--)
        word = word << 8 | bytes[count];
    return word;
}

/* MurmurHash64A. */
size_t hash_bytes(const unsigned char *bytes, size_t size, size_t seed)
    AS("_ZSt11_Hash_bytesPKvmm");
size_t hash_bytes(const unsigned char *bytes, size_t size, size_t seed) {
    size_t hash = seed ^ size * HASH_FACTOR;
    for (; size >= 8; size -= 8, bytes += 8) {
        size_t word = __mtlc_scatter(__mtlc_read_word(bytes, 8) * HASH_FACTOR) * HASH_FACTOR;
        hash = (hash ^ word) * HASH_FACTOR;
    }
    if (size)
        hash = (hash ^ __mtlc_read_word(bytes, size)) * HASH_FACTOR;
    return __mtlc_scatter(__mtlc_scatter(hash) * HASH_FACTOR);
}

static const unsigned __mtlc_bucket_counts[] = {
    2,          3,          5,          7,          11,         13,         17,         19,
    23,         29,         31,         37,         41,         43,         47,         53,
    59,         61,         67,         71,         73,         79,         83,         89,
    97,         103,        109,        113,        127,        137,        139,        149,
    157,        167,        179,        193,        199,        211,        227,        241,
    257,        277,        293,        313,        337,        359,        383,        409,
    439,        467,        503,        541,        577,        619,        661,        709,
    761,        823,        887,        953,        1031,       1109,       1193,       1289,
    1381,       1493,       1613,       1741,       1879,       2029,       2179,       2357,
    2549,       2753,       2971,       3209,       3469,       3739,       4027,       4349,
    4703,       5087,       5503,       5953,       6427,       6949,       7517,       8123,
    8783,       9497,       10273,      11113,      12011,      12983,      14033,      15173,
    16411,      17749,      19183,      20753,      22447,      24281,      26267,      28411,
    30727,      33223,      35933,      38873,      42043,      45481,      49201,      53201,
    57557,      62233,      67307,      72817,      78779,      85229,      92203,      99733,
    107897,     116731,     126271,     136607,     147793,     159871,     172933,     187091,
    202409,     218971,     236897,     256279,     277261,     299951,     324503,     351061,
    379787,     410857,     444487,     480881,     520241,     562841,     608903,     658753,
    712697,     771049,     834181,     902483,     976369,     1056323,    1142821,    1236397,
    1337629,    1447153,    1565659,    1693859,    1832561,    1982627,    2144977,    2320627,
    2510653,    2716249,    2938679,    3179303,    3439651,    3721303,    4026031,    4355707,
    4712381,    5098259,    5515729,    5967347,    6456007,    6984629,    7556579,    8175383,
    8844859,    9569143,    10352717,   11200489,   12117689,   13109983,   14183539,   15345007,
    16601593,   17961079,   19431899,   21023161,   22744717,   24607243,   26622317,   28802401,
    31160981,   33712729,   36473443,   39460231,   42691603,   46187573,   49969847,   54061849,
    58488943,   63278561,   68460391,   74066549,   80131819,   86693767,   93793069,   101473717,
    109783337,  118773397,  128499677,  139022417,  150406843,  162723577,  176048909,  190465427,
    206062531,  222936881,  241193053,  260944219,  282312799,  305431229,  330442829,  357502601,
    386778277,  418451333,  452718089,  489790921,  529899637,  573292817,  620239453,  671030513,
    725980837,  785430967,  849749479,  919334987,  994618837,  1076067617, 1164186217, 1259520799,
    1362662261, 1474249943, 1594975441, 1725587117, 1866894511, 2019773507, 2185171673, 2364114217,
    2557710269, 2767159799, 2993761039, 3238918481, 3504151727, 3791104843, 4101556399, 4294967291,
};
#define LAST_COUNT (sizeof(__mtlc_bucket_counts) / sizeof(unsigned) - 1)

struct __mtlc_rehash_policy {
    float most_per_bucket;
    size_t limit; /* of the elements, before the next look */
};

#define POLICY(rest) AS("_ZNKSt8__detail20_Prime_rehash_policy" rest)

static void __mtlc_set_limit(struct __mtlc_rehash_policy *policy, size_t buckets) {
    policy->limit = (size_t)((double)buckets * policy->most_per_bucket);
}

size_t next_bucket_count(struct __mtlc_rehash_policy *policy, size_t least)
    POLICY("11_M_next_bktEm");
size_t next_bucket_count(struct __mtlc_rehash_policy *policy, size_t least) {
    if (!least)
        return 1;
    __mtlc_assert(least <= __mtlc_bucket_counts[LAST_COUNT], "no-model",
                  "a hash table has fewer than 2^32 buckets");
    size_t at = 0;
    while (__mtlc_bucket_counts[at] < least)
        at++;
    __mtlc_set_limit(policy, __mtlc_bucket_counts[at]);
    return __mtlc_bucket_counts[at];
}

struct __mtlc_rehash {
    bool is_needed;
    size_t buckets;
};

#define FIRST_CAPACITY 11

struct __mtlc_rehash need_rehash(struct __mtlc_rehash_policy *policy, size_t buckets,
                                 size_t elements, size_t added) POLICY("14_M_need_rehashEmmm");
struct __mtlc_rehash need_rehash(struct __mtlc_rehash_policy *policy, size_t buckets,
                                 size_t elements, size_t added) {
    struct __mtlc_rehash rehash = {false, 0};
    elements += added;
    if (elements <= policy->limit)
        return rehash;
    if (!policy->limit && elements < FIRST_CAPACITY)
        elements = FIRST_CAPACITY;
    double needed = (double)elements / policy->most_per_bucket;
    if (needed < (double)buckets) {
        __mtlc_set_limit(policy, buckets);
        return rehash;
    }
    size_t least = (size_t)needed + 1;
    rehash.is_needed = true;
    rehash.buckets = next_bucket_count(policy, least > 2 * buckets ? least : 2 * buckets);
    return rehash;
}
