-- Backtracking, a sieve, methods, dynamic programming and a matrix product.
local function queens(n)
  local columns, rising, falling, found = {}, {}, {}, 0
  local function place(row)
    if row > n then found = found + 1 return end
    for column = 1, n do
      if not (columns[column] or rising[row + column] or falling[row - column + n]) then
        columns[column], rising[row + column], falling[row - column + n] = true, true, true
        place(row + 1)
        columns[column], rising[row + column], falling[row - column + n] = false, false, false
      end
    end
  end
  place(1)
  return found
end

local function primes(limit)
  local crossed, found = {}, 0
  for i = 1, limit do crossed[i] = false end
  for i = 2, limit do
    if not crossed[i] then
      found = found + 1
      for j = i * i, limit, i do crossed[j] = true end
    end
  end
  return found
end

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector:plus(other) return Vector.new(self.x + other.x, self.y + other.y) end

local function walk(steps)
  local at, step = Vector.new(0, 0), Vector.new(1, 2)
  for _ = 1, steps do at = at:plus(step) end
  return at.x + at.y
end

local function distance(a, b)
  local above = {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local change = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + change)
    end
    above = row
  end
  return above[#b]
end

local function trace_of_square(n)
  local matrix, trace = {}, 0
  for i = 1, n do
    matrix[i] = {}
    for j = 1, n do matrix[i][j] = (i - j) / (i + j) end
  end
  for i = 1, n do
    for j = 1, n do
      local sum = 0
      for k = 1, n do sum = sum + matrix[i][k] * matrix[k][j] end
      if i == j then trace = trace + sum end
    end
  end
  return trace
end

print(queens(10), primes(1000000), walk(400000),
  distance(("kitten"):rep(110), ("sitting"):rep(100)), trace_of_square(160))
