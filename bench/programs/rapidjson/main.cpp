// Writes a document, and streams it through the reader to lay it out.
#include <cstdio>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

using namespace rapidjson;

int main() {
    StringBuffer text;
    Writer<StringBuffer> writer(text);
    writer.StartArray();
    for (int i = 0; i < 20000; i++) {
        writer.StartObject();
        writer.Key("id");
        writer.Int(i);
        writer.Key("price");
        writer.Double(i / 7.0);
        writer.Key("note");
        writer.String(i % 2 ? "a\tb" : "\xc3\xa9");
        writer.EndObject();
    }
    writer.EndArray();
    size_t total = 0;
    for (int turn = 0; turn < 40; turn++) {
        StringStream source(text.GetString());
        StringBuffer pretty;
        PrettyWriter<StringBuffer> printer(pretty);
        if (Reader().Parse<kParseFullPrecisionFlag>(source, printer).IsError())
            return 1;
        total += pretty.GetSize();
    }
    std::printf("%zu bytes\n", total);
}
