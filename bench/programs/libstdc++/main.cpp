// Containers, algorithms and regular expressions from the standard library's headers.
#include <algorithm>
#include <cstdio>
#include <map>
#include <queue>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

int main() try {
    std::vector<unsigned> numbers(1000000);
    unsigned state = 1;
    std::generate(numbers.begin(), numbers.end(),
                  [&] { return state = state * 1664525 + 1013904223; });

    std::map<std::string, int> ordered;
    std::unordered_map<unsigned, int> hashed;
    std::priority_queue<unsigned> heap;
    std::string text;
    for (size_t i = 0; i < 400000; i++) {
        ordered[std::to_string(numbers[i] >> 20)]++;
        hashed[numbers[i] >> 16]++;
        heap.push(numbers[i]);
        if (i % 3 == 0)
            heap.pop();
        text += std::to_string(numbers[i] >> 18) + (i % 5 ? " " : "@host.");
    }
    std::sort(numbers.begin(), numbers.end());
    const std::regex address(R"((\d+)@([a-z]+)\.(\d*7))");
    const auto matches = std::distance(std::sregex_iterator(text.begin(), text.end(), address), {});
    std::printf("%zu %zu %u %u %td\n", ordered.size(), hashed.size(), heap.top(), numbers[1000],
                matches);
} catch (...) {
    return 1;
}
