// Seeded work on the containers whose parts are modelled. The count of comparisons shows the shape
// of a tree, and the order of a hash table's elements shows its hashes and its buckets.
// UNSUPPORTED: sanitized
// RUN: %same --one-shape %s
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

static unsigned long seed = 1, comparisons;

static int below(int end) {
    seed = seed * 6364136223846793005UL + 1442695040888963407UL;
    return static_cast<int>((seed >> 33) % end);
}

struct Counting {
    bool operator()(int a, int b) const { return ++comparisons, a < b; }
};

template <class Range> static unsigned long digest(Range first, Range end) {
    unsigned long sum = 0;
    for (; first != end; ++first)
        sum = sum * 31 + *first;
    return sum;
}

static void trees() {
    std::multiset<int, Counting> tree;
    unsigned long sum = 0;
    for (int step = 0; step < 20000; step++) {
        int key = below(step % 4000 < 2000 ? 200 : 4);
        auto found = tree.lower_bound(key);
        if (step % 4000 < 2000 && below(3))
            tree.insert(key);
        else if (found != tree.end())
            tree.erase(found);
        if (step % 50 == 0 || tree.size() < 4)
            sum += digest(tree.begin(), tree.end()) ^ digest(tree.rbegin(), tree.rend());
    }
    printf("%lu %lu\n", sum, comparisons);
}

static void lists() {
    std::list<int> a, b;
    unsigned long sum = 0;
    for (int step = 0; step < 2000; step++) {
        const std::function<void()> moves[] = {[&] { a.push_back(step); },
                                               [&] { b.push_front(-step); },
                                               [&] { a.swap(b); },
                                               [&] { a.reverse(); },
                                               [&] { b.sort(); },
                                               [&] { a.splice(a.begin(), b); },
                                               [&] { a.resize(a.size() / 2); }};
        moves[below(7)]();
        sum += digest(a.begin(), a.end()) ^ digest(b.rbegin(), b.rend());
    }
    printf("%lu\n", sum);
}

static void hashes() {
    std::unordered_map<std::string, int> table;
    std::string key;
    std::vector<int> order;
    for (int step = 0; step < 700; step++) {
        key = key.substr(key.size() / 20) + static_cast<char>(below(256));
        table[key] = step;
        if (step == 100)
            table.max_load_factor(0.7F);
        order.push_back(static_cast<int>(table.bucket_count()));
    }
    for (const auto &entry : table)
        order.push_back(entry.second);
    printf("%lu\n", digest(order.begin(), order.end()));
}

static void (*const failures[])() = {
    [] { std::vector<int>(3).at(1234567); },
    [] { std::vector<int>().reserve(-1); },
    [] { std::string("four").insert(5, "x"); },
    [] { std::map<int, int>().at(1); },
    [] { std::stoi("none"); },
    [] { std::function<void()>()(); },
    [] { std::shared_ptr<int> owner{std::weak_ptr<int>()}; },
    [] { throw std::domain_error(std::string(40, 'x')); },
};

int main() {
    trees(), lists(), hashes();
    for (auto failure : failures) {
        try {
            failure();
        } catch (const std::exception &error) {
            puts(error.what());
        }
    }
}
