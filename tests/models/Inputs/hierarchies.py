"""Prints a seeded C++ program that tries every catch and dynamic_cast among random classes."""

import random

rng = random.Random(9)
FAMILIES, CLASSES = 6, 7

print("#include <cstdio>\n#include <type_traits>")
for family in range(FAMILIES):
    print(f"namespace family{family} {{")
    for own in range(CLASSES):
        bases = [
            f"{rng.choice(['public'] * 4 + ['private'])} {rng.choice(['', 'virtual'])} C{base}"
            for base in rng.sample(range(own), min(own, rng.randint(1, 3)))
        ]
        print(f"struct C{own} {':' if bases else ''} {', '.join(bases)} {{")
        print(f"  long field{own} = {own}; virtual void key{own}() {{}} }};")
    print("}")

print("""
template <class... All> struct Family {
    static long place(const void *part, const void *whole) {
        return part ? (const char *)part - (const char *)whole : -1;
    }
    template <class To, class From> static void cast(From *from, void *whole) {
        if constexpr (!std::is_base_of_v<To, From>)
            std::printf("%ld ", place(dynamic_cast<To *>(from), whole));
    }
    template <class Part, class Whole> static void take(Whole *whole) {
        try {
            throw whole;
        } catch (Part *part) {
            std::printf("[%ld] ", place(part, whole));
            if (part)
                (cast<All>(part, whole), ...);
        } catch (...) {
            std::printf("no ");
        }
    }
    template <class Whole> static void row() {
        Whole whole;
        (take<All>(&whole), ...);
        (take<All, Whole>(nullptr), ...);
        std::puts("");
    }
    static void run() { (row<All>(), ...); }
};
int main() {""")
for family in range(FAMILIES):
    print(f"Family<{', '.join(f'family{family}::C{own}' for own in range(CLASSES))}>::run();")
print("}")
