// Virtual calls, every form of new and delete, and the real library beside the models.
// RUN: %same %s
// RUN: %same --one-shape %s -- -DREPLACED
// RUN: %same --one-shape --library %s -- -DSTREAMS
// RUN: mtlc-run to-c %s --set externalize_std=false -o - | FileCheck %s
// CHECK-DAG: __VERIFIER_virtual_call_i_pv_i({{.*}}, 2, 5)
// CHECK-DAG: __VERIFIER_virtual_call_v_r40_pv_m40({{.*}}, 3,
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#ifdef STREAMS
#include <iostream>
#include <sstream>
#include <system_error>
#endif

#ifdef REPLACED
void *operator new(std::size_t size) {
    std::printf("new %zu\n", size);
    return size < 100 ? std::malloc(size) : throw std::bad_alloc();
}
void operator delete(void *memory) noexcept {
    std::puts("delete");
    std::free(memory);
}
#endif

struct Large {
    long values[5];
};

struct Shape {
    virtual ~Shape() { std::puts("~Shape"); }
    virtual int scaled(int by) const = 0;
    virtual Large turned(Large large) { return large; }
};
struct Named {
    virtual const char *name() { return "named"; }
    virtual ~Named() = default;
};
struct Square : Named, virtual Shape {
    int side = 3;
    Square() { std::puts(name()); } // NOLINT(clang-analyzer-optin.cplusplus.VirtualCall)
    int scaled(int by) const override { return side * by; }
    Large turned(Large large) override { return {{large.values[4], side}}; }
    const char *name() override { return "square"; }
};

struct alignas(256) Aligned {
    char byte = 1;
};

static void allocate() {
    delete new int(1);
    delete[] new Square[2];
    delete[] new (std::nothrow) char[1000];
    auto *aligned = new Aligned[3], *quiet = new (std::nothrow) Aligned;
    std::printf("%d\n", static_cast<int>((reinterpret_cast<std::uintptr_t>(aligned) |
                                          reinterpret_cast<std::uintptr_t>(quiet)) %
                                         alignof(Aligned)));
    delete[] aligned;
    delete quiet;
    std::set_new_handler([] { std::puts("no room"), std::set_new_handler(nullptr); });
    volatile std::size_t huge = SIZE_MAX / 4;
    char *nothing = new (std::nothrow) char[huge];
    std::printf("%d\n", nothing == nullptr);
    delete[] nothing;
}

int main() {
    Shape *shape = new Square;
    int (Shape::*method)(int) const = &Shape::scaled;
    std::printf("%d %d %ld\n", shape->scaled(5), (shape->*method)(2),
                shape->turned({{1, 2, 3, 4, 5}}).values[0]);
    std::puts(dynamic_cast<Named *>(shape)->name());
    delete shape;
    allocate();
#ifdef STREAMS
    std::stringstream text("12 words");
    std::ios *base = &text;
    int number = 0;
    std::string word;
    text >> number >> word;
    try {
        throw std::system_error(std::make_error_code(std::errc::invalid_argument), word);
    } catch (const std::runtime_error &error) {
        std::cout << number << error.what() << !dynamic_cast<std::ostream *>(base) << std::endl;
    }
#endif
}
