// Calls, trees, sorting, strings and floating point, in about equal parts.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

function grow(depth) {
  return depth === 0 ? {} : { left: grow(depth - 1), right: grow(depth - 1) };
}

function count(tree) { return tree.left ? 1 + count(tree.left) + count(tree.right) : 1; }

function sorted(n) {
  var values = [], seed = 7;
  for (var i = 0; i < n; i++) values.push(seed = (seed * 16807) % 2147483647);
  values.sort(function (a, b) { return b - a; });
  return values[n / 2];
}

function words(n) {
  var parts = [], seen = {};
  for (var i = 0; i < n; i++) parts.push("w" + (i * i % 1009));
  parts.join(" ").split(" ").forEach(function (word) { seen[word] = (seen[word] || 0) + 1; });
  return Object.keys(seen).length;
}

function mandelbrot(size) {
  var inside = 0;
  for (var y = 0; y < size; y++)
    for (var x = 0; x < size; x++) {
      var cr = 2 * x / size - 1.5, ci = 2 * y / size - 1, zr = 0, zi = 0, i = 0;
      for (; i < 50 && zr * zr + zi * zi < 4; i++) {
        var next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
      }
      if (i === 50) inside++;
    }
  return inside;
}

var nodes = 0;
for (var round = 0; round < 12; round++) nodes += count(grow(11));
print(fib(27), nodes, sorted(20000), words(20000), mandelbrot(120));
