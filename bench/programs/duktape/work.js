// Calls, arithmetic, arrays, objects, strings, regular expressions and JSON, in about equal parts.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
print(fib(27));

var composite = [], primes = 0;
for (var i = 0; i < 150000; i++) composite.push(false);
for (var i = 2; i < composite.length; i++) {
    if (composite[i]) continue;
    primes++;
    for (var j = 2 * i; j < composite.length; j += i) composite[j] = true;
}
print(primes);

function Tree(depth) {
    this.left = depth ? new Tree(depth - 1) : null;
    this.right = depth ? new Tree(depth - 1) : null;
}
Tree.prototype.size = function () { return 1 + (this.left ? this.left.size() + this.right.size() : 0); };
print(new Tree(15).size());

var words = [], state = 1;
for (var i = 0; i < 20000; i++) {
    state = state * 16807 % 2147483647;
    words.push(state.toString(36));
}
var text = words.sort().join(" ");
print(text.replace(/[a-f]+\d/g, function (match) { return match.toUpperCase(); }).slice(0, 60));

var records = words.map(function (word, index) { return {word: word, index: index, parts: [index / 8]}; });
print(JSON.parse(JSON.stringify(records)).filter(function (r) { return r.word.length < 6; }).length);
