// Reads a TOML document, and writes it as TOML and as JSON.
#include <cstdio>
#include <sstream>
#include <toml++/toml.h>

int main() try {
    std::ostringstream source;
    for (int i = 0; i < 2000; i++)
        source << "[server.s" << i << "]\nport = " << 8000 + i << "\nload = " << i << ".25\n"
               << "since = 2020-02-1" << i % 10
               << "T07:32:00Z\ntags = [\"a\\tb\", true, {x = 0xff}]\n";
    size_t total = 0;
    for (int turn = 0; turn < 15; turn++) {
        const toml::table table = toml::parse(source.str());
        std::ostringstream text;
        text << table << toml::json_formatter(table);
        total += text.str().size() + table["server"]["s7"]["port"].value_or(0U);
    }
    std::printf("%zu\n", total);
} catch (...) {
    return 1;
}
