// Takes a document to JSON text and back.
#include <cstdio>
#include <picojson.h>

using picojson::value;

int main() try {
    picojson::array records;
    for (int i = 0; i < 5000; i++) {
        const picojson::array tags = {value(i % 2 == 0), value(), value("a\tb")};
        records.emplace_back(picojson::object{{"price", value(i / 8.0)}, {"tags", value(tags)}});
    }
    const value document(records);
    size_t total = 0;
    for (int turn = 0; turn < 30; turn++) {
        value copy;
        const std::string text = document.serialize(turn % 2 == 0);
        if (!picojson::parse(copy, text).empty() || copy != document)
            return 1;
        total += text.size();
    }
    std::printf("%zu bytes\n", total);
} catch (...) {
    return 1;
}
