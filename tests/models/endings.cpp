// The ways in which a program starts and ends. The number of arguments picks one.
// RUN: %same --runs 14 %s -- -std=c++14 -w
#include <cstdio>
#include <cstdlib>
#include <exception>

struct Noisy {
    const char *name;
    explicit Noisy(const char *name) : name(name) { std::printf("+%s\n", name); }
    ~Noisy() { std::printf("-%s\n", name); }
};

__attribute__((constructor(101))) static void earliest() {
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    std::puts("earliest");
}
__attribute__((destructor(101))) static void latest() {
    std::puts("latest");
}
__attribute__((destructor)) static void late() {
    std::puts("late");
}

static Noisy global("global");
__attribute__((init_priority(200))) static Noisy urgent("urgent");
static thread_local Noisy own("thread's own");

static void registers_more() {
    static Noisy last("made at exit");
    std::atexit([] { std::puts("registered at exit"); });
}

static void thrower() {
    Noisy local("local");
    throw 1;
}
static void promises() noexcept {
    thrower();
}
static void allows_char() throw(char) {
    thrower();
}
static void allows_bad() throw(std::bad_exception) {
    thrower();
}

struct ThrowsAtEnd {
    ~ThrowsAtEnd() noexcept(false) { throw 2; }
};

struct Abstract {
    Abstract() { call(); }
    void call() { missing(); } // NOLINT(clang-analyzer-cplusplus.PureVirtualCall)
    virtual void missing() = 0;
};
struct Concrete : Abstract {
    void missing() override {}
};

static void handler() {
    try {
        throw;
    } catch (int number) {
        std::printf("terminating with %d\n", number);
    }
    std::exit(9);
}

static void (*const endings[])() = {
    [] {},
    [] { std::exit(4); },
    [] { std::_Exit(5); },
    thrower,
    promises,
    [] { std::set_terminate(handler), thrower(); },
    [] { std::set_terminate([] { throw 3; }), thrower(); },
    [] { throw; },
    [] {
        try {
            ThrowsAtEnd local;
            thrower();
        } catch (int) {
            std::puts("not reached");
        }
    },
    allows_char,
    [] { std::set_unexpected([] { throw 'c'; }), allows_char(); },
    [] { std::set_unexpected([] { throw; }), allows_bad(); },
    [] { std::atexit([] { throw 4; }); },
    [] { Concrete object; },
};

int main(int count, char **) {
    std::atexit(registers_more);
    static Noisy later("static local");
    Noisy local(own.name);
    try {
        endings[count - 1]();
    } catch (char letter) {
        std::printf("caught %c\n", letter);
    } catch (const std::exception &error) {
        std::puts(error.what());
    }
    return 2;
}
