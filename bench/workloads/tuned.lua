-- Calls, trees, sorting, strings and floating point, in about equal parts.
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function grow(depth)
  if depth == 0 then return {} end
  return { left = grow(depth - 1), right = grow(depth - 1) }
end

local function count(tree)
  return tree.left and 1 + count(tree.left) + count(tree.right) or 1
end

local function sorted(n)
  local values, seed = {}, 7
  for i = 1, n do
    seed = (seed * 1103515245 + 12345) % 2147483648
    values[i] = seed
  end
  table.sort(values, function(a, b) return a > b end)
  return values[n // 2]
end

local function words(n)
  local parts, seen, distinct = {}, {}, 0
  for i = 1, n do parts[i] = string.format("w%d", i * i % 1009) end
  for word in table.concat(parts, " "):gmatch("%w+") do
    if not seen[word] then distinct = distinct + 1 end
    seen[word] = (seen[word] or 0) + 1
  end
  return distinct
end

local function mandelbrot(size)
  local inside = 0
  for y = 0, size - 1 do
    for x = 0, size - 1 do
      local cr, ci, zr, zi, i = 2 * x / size - 1.5, 2 * y / size - 1, 0.0, 0.0, 0
      while i < 50 and zr * zr + zi * zi < 4 do
        zr, zi, i = zr * zr - zi * zi + cr, 2 * zr * zi + ci, i + 1
      end
      if i == 50 then inside = inside + 1 end
    end
  end
  return inside
end

local nodes = 0
for _ = 1, 40 do nodes = nodes + count(grow(12)) end
print(fib(29), nodes, sorted(60000), words(200000), mandelbrot(250))
