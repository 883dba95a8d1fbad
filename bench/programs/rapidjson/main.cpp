// Parses JSON, checks it against a schema, and prints it again.
#include <cstdio>
#include <rapidjson/document.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/schema.h>
#include <string>

int main() try {
    std::string text = "[";
    for (int i = 0; i < 20000; i++)
        text += std::string(i ? "," : "") + R"({"id":)" + std::to_string(i) +
                R"(,"name":"item \u00e9","price":)" + std::to_string(i / 7.0) + "}";
    text += "]";
    rapidjson::Document rules;
    rules.Parse(R"({"items":{"required":["id"],"properties":{"price":{"minimum":0}}}})");
    const rapidjson::SchemaDocument schema(rules);

    size_t total = 0;
    for (int turn = 0; turn < 30; turn++) {
        rapidjson::Document document;
        document.Parse(text.c_str());
        rapidjson::SchemaValidator validator(schema);
        rapidjson::StringBuffer printed;
        rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(printed);
        if (document.Accept(validator) && document.Accept(writer))
            total += printed.GetSize();
    }
    std::printf("%zu bytes\n", total);
} catch (...) {
    return 1;
}
