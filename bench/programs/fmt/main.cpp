// Formats numbers, strings and containers.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <vector>

int main() try {
    size_t total = 0;
    std::string line;
    for (int i = 0; i < 400000; i++) {
        const std::vector<int> row = {i, -i, i % 97};
        line = fmt::format("{:>8x} {:.3f} {} {:*^12} {}", i, i / 7.0, 1.0F / (float)(i + 1), "mid",
                           row);
        total += line.size();
    }
    fmt::print("{} bytes, ending in {}\n", total, line);
} catch (...) {
    return 1;
}
