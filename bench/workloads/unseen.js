// Backtracking, a sieve, methods and dynamic programming.
function queens(n) {
  var columns = [], rising = [], falling = [], found = 0;
  for (var i = 0; i < 2 * n; i++) columns[i] = rising[i] = falling[i] = false;
  (function place(row) {
    if (row === n) { found++; return; }
    for (var column = 0; column < n; column++) {
      if (columns[column] || rising[row + column] || falling[row - column + n]) continue;
      columns[column] = rising[row + column] = falling[row - column + n] = true;
      place(row + 1);
      columns[column] = rising[row + column] = falling[row - column + n] = false;
    }
  })(0);
  return found;
}

function primes(limit) {
  var crossed = [], found = 0, i;
  for (i = 0; i <= limit; i++) crossed.push(false);
  for (i = 2; i <= limit; i++) {
    if (crossed[i]) continue;
    found++;
    for (var j = i * i; j <= limit; j += i) crossed[j] = true;
  }
  return found;
}

function Vector(x, y) { this.x = x; this.y = y; }
Vector.prototype.plus = function (other) { return new Vector(this.x + other.x, this.y + other.y); };

function walk(steps) {
  var at = new Vector(0, 0), step = new Vector(1, 2);
  while (steps--) at = at.plus(step);
  return at.x + at.y;
}

function distance(a, b) {
  var above = [], i, j;
  for (j = 0; j <= b.length; j++) above.push(j);
  for (i = 1; i <= a.length; i++) {
    var row = [i];
    for (j = 1; j <= b.length; j++)
      row.push(Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1)));
    above = row;
  }
  return above[b.length];
}

function repeat(text, times) { return new Array(times + 1).join(text).split(""); }

print(queens(9), primes(200000), walk(120000), distance(repeat("kitten", 60), repeat("sitting", 60)));
