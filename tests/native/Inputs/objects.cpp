// Constructor order, virtual calls, inline statics, thread-locals, and exceptions that pass
// through several functions. With shapes.cpp.
#include "objects.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <vector>

// NOLINTBEGIN(bugprone-throwing-static-initialization)
static const Noisy first("first global");
static const Noisy second("second global");
__attribute__((init_priority(200))) static const Noisy early("early global");
// NOLINTEND(bugprone-throwing-static-initialization)

__attribute__((noinline)) static int descend(int depth) {
    const Noisy guard("frame " + std::to_string(depth));
    return depth ? descend(depth - 1) + 1 : make_shape(-1)->area();
}

__attribute__((noinline)) static void translate() {
    try {
        descend(2);
    } catch (const Failure &failure) {
        std::printf("caught %d\n", failure.code);
        throw std::runtime_error("translated");
    }
}

int main() try {
    try {
        translate();
    } catch (const std::exception &error) {
        std::printf("caught %s\n", error.what());
    }
    std::map<int, std::vector<int>> by_parity;
    for (int size = 5; size > 0; size--)
        by_parity[size % 2].push_back(make_shape(size)->area());
    std::sort(by_parity[1].begin(), by_parity[1].end());
    for (const int area : by_parity[1])
        std::printf("area %d\n", area);
    std::printf("made %d, %d on this thread\n", made(), made_here);
    std::printf("one address: %d\n", address_of_made() == &made);
} catch (...) {
    return 1;
}
