#pragma once
#include <cstdio>
#include <memory>
#include <string>

struct Noisy {
    std::string name;
    explicit Noisy(std::string text) : name(std::move(text)) { std::printf("+%s\n", name.c_str()); }
    ~Noisy() { std::printf("-%s\n", name.c_str()); }
};

struct Failure {
    int code;
};

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
};

inline int &made() {
    static int count = 0;
    return count;
}

inline const Noisy shared("inline global");
extern thread_local int made_here;
std::unique_ptr<Shape> make_shape(int size);
int &(*address_of_made())();
