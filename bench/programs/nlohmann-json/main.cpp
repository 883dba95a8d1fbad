// Takes a document through JSON text, CBOR and a patch.
#include <cstdio>
#include <nlohmann/json.hpp>

using nlohmann::json;

int main() try {
    json records = json::array();
    for (int i = 0; i < 5000; i++)
        records.push_back({{"id", i},
                           {"name", "item " + std::to_string(i * 7919)},
                           {"price", i / 7.0},
                           {"tags", {i % 2 == 0, nullptr, "a\tb"}}});
    size_t total = 0;
    for (int turn = 0; turn < 12; turn++) {
        json copy = json::from_cbor(json::to_cbor(json::parse(records.dump(turn % 3))));
        copy[turn]["id"] = -1;
        total += records.patch(json::diff(records, copy)).dump().size();
    }
    std::printf("%zu bytes\n", total);
} catch (...) {
    return 1;
}
