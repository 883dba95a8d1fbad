// A withdrawal that throws must leave the balance as it was.
#include <cassert>
#include <stdexcept>

int nondet_int();

class Account {
public:
    int balance = 100;

    void withdraw(int amount) {
        if (amount < 0 || amount > balance)
            throw std::out_of_range("no such amount");
        balance -= amount;
    }
};

int main() {
    Account account;
    try {
        account.withdraw(nondet_int());
    } catch (const std::exception &) {
        assert(account.balance == 100);
    }
    assert(account.balance >= 0);
}
