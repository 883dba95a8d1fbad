// Which handler takes which exception, and what is destroyed when.
// UNSUPPORTED: sanitized
// RUN: %same %s
// RUN: %same --optimize --one-shape %s
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <typeinfo>

struct Noisy {
    const char *name;
    explicit Noisy(const char *name) : name(name) { std::printf("+%s ", name); }
    Noisy(const Noisy &other) : name(other.name) { std::printf("copy %s ", name); }
    ~Noisy() { std::printf("-%s/%d ", name, std::uncaught_exceptions()); }
};

struct Root {
    int root = 1;
    virtual ~Root() = default;
};
struct Other {
    int other = 2;
};
struct Left : virtual Root {
    int left = 3;
};
struct Right : virtual Root {
    int right = 4;
};
struct Diamond : Other, Left, Right {};
struct First : Other {};
struct Second : Other {};
struct Twice : First, Second {};
struct Hidden : private Other {};
struct Secret : private virtual Root {};
struct EitherWay : Secret, Left {};
enum Color { RED, GREEN };

static int value(const Root &part) {
    return part.root;
}
static int value(const Other &part) {
    return part.other;
}
static int value(const Right &part) {
    return part.right;
}
template <class T> static int value(T *pointer) {
    return pointer != nullptr;
}
template <class T> static int value(T Other::*member) {
    return member != nullptr;
}
static int value(const Other *part) {
    return part ? part->other : 0;
}
static int value(Root *part) {
    return part ? part->root : 0;
}
static int value(long number) {
    return static_cast<int>(number);
}

template <class Wanted, class Thrown> static void try_one(Thrown thrown) {
    try {
        throw thrown;
    } catch (Wanted caught) {
        std::printf("%d", value(caught));
    } catch (...) {
        std::printf(".");
    }
}

template <class... Thrown> static void try_all(Thrown... thrown) {
    auto row = [](auto one) {
        try_one<Root &>(one), try_one<const Other &>(one), try_one<Right>(one);
        try_one<Root *>(one), try_one<const Other *>(one), try_one<void *>(one);
        try_one<const void *>(one), try_one<int **>(one), try_one<const int *const *>(one);
        try_one<const int **>(one), try_one<int>(one), try_one<long>(one), try_one<Color>(one);
        try_one<const int Other::*>(one), try_one<void (Other::*)()>(one), try_one<void (*)()>(one);
        std::printf(" %s\n", typeid(one).name());
    };
    (row(thrown), ...);
}

static void quiet() noexcept {}

static void matching() {
    static Diamond diamond;
    static Twice twice;
    static Hidden hidden;
    static int number = 7, *pointer = &number;
    try_all(diamond, twice, hidden, EitherWay(), &diamond, &twice, &hidden,
            static_cast<const Diamond *>(&diamond), static_cast<Diamond *>(nullptr), nullptr,
            &pointer, 7, GREEN, "text", &Other::other, &quiet);
}

struct Fails {
    Noisy member{"member"};
    Fails() try { throw Noisy("in constructor"); } catch (const Noisy &) {
        std::printf("seen ");
    }
};

struct ThrowsAtEnd {
    Noisy member{"kept"};
    ~ThrowsAtEnd() noexcept(false) { throw 5; }
};

struct CatchesInside {
    ~CatchesInside() {
        try {
            throw Noisy("inner");
        } catch (const Noisy &) {
            std::printf("inner caught ");
        }
    }
};

static int once(bool fail) {
    static int kept = fail ? throw 1 : 42;
    return kept;
}

static void again() {
    try {
        throw;
    } catch (const Noisy &noisy) {
        std::printf("again %s ", noisy.name);
        throw;
    }
}

static void (*const stories[])() = {
    [] { delete new Fails[2]; }, // NOLINT(clang-analyzer-unix.MismatchedDeallocator)
    [] { ThrowsAtEnd local; },
    [] {
        CatchesInside local;
        throw Noisy("outer");
    },
    [] {
        try {
            throw Noisy("first");
        } catch (...) {
            Noisy local("local");
            again();
        }
    },
    [] {
        try {
            throw Noisy("replaced");
        } catch (Noisy copy) {
            throw std::out_of_range("new one");
        }
    },
    [] { once(true); },
    [] { std::printf("%d ", once(false) + once(true)); },
    [] {
        std::exception_ptr held;
        try {
            throw Noisy("held");
        } catch (...) {
            held = std::current_exception();
        }
        std::printf("later ");
        std::rethrow_exception(held);
    },
    [] { std::rethrow_exception(std::make_exception_ptr(std::overflow_error("made"))); },
    [] {
        try {
            try {
                throw std::logic_error("cause");
            } catch (...) {
                std::throw_with_nested(std::runtime_error("effect"));
            }
        } catch (const std::exception &error) {
            std::printf("%s ", error.what());
            std::rethrow_if_nested(error);
        }
    },
    [] {
        std::runtime_error error("one"), other = error;
        error = std::runtime_error("two");
        std::printf("%s ", other.what());
        throw error;
    },
    [] {
        Left left;
        (void)dynamic_cast<Right &>(static_cast<Root &>(left));
    },
    [] {
        Root *nothing = nullptr;
        std::puts(typeid(*nothing).name());
    },
    [] {
        volatile unsigned long size = -1UL / 4;
        std::printf("%p", static_cast<void *>(new char[size]));
    },
};

int main() {
    matching();
    for (auto story : stories) {
        try {
            story();
        } catch (const std::exception &error) {
            std::printf("%s: %s", typeid(error).name(), error.what());
        } catch (...) {
            std::printf("something ");
        }
        std::puts("");
    }
    return std::current_exception() ? 1 : 3;
}
