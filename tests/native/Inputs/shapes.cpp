#include "objects.h"

thread_local int made_here = 100;

namespace {
struct Square : Shape {
    int side;
    explicit Square(int size) : side(size) {}
    int area() const override {
        if (side < 0)
            throw Failure{42};
        return side * side;
    }
};
} // namespace

std::unique_ptr<Shape> make_shape(int size) {
    made()++;
    made_here++;
    return std::make_unique<Square>(size);
}

int &(*address_of_made())() {
    return &made;
}
