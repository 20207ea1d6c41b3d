// Writes a small program for the model of time to learn from, the same for the same seed.
//
//   programs SEED
//
// It has one or two routines of kinds that real programs spend their time in, with types, constants
// and expressions drawn at random. All its arithmetic is unsigned or floating, and so defined.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// In these templates, $E is an expression and $C a condition in x and y, $K a constant from 2 to 9,
// and $L a length that the compiler may or may not know. The arrays a, b and c have 4096 numbers,
// and n is 64.
static const char *const routines[] = {
    "for (int i = 0; i < $L * n / 2; i++) { T x = a[i], y = b[i]; c[i] = $E; }",
    "for (int i = 0; i < n * n; i++) { T x = a[i], y = b[i]; if ($C) c[i] = $E; else s += x; }",
    "for (int i = 0; i < n; i++) for (int j = 0; j < $L; j++) { T x = a[i * n + j], y = b[j]; c[i] "
    "+= $E; }",
    "for (int i = 0; i < 8; i++) for (int j = 0; j < $L; j++) { T t = 0; for (int k = 0; k < $L; "
    "k++) t += a[i * n + k] * (b[k * n + j] + 1U); c[i * n + j] = t; }",
    "for (int i = 1; i < n - 1; i++) for (int j = 1; j < $L - 1; j++) { T x = a[i * n + j - 1] + "
    "a[i * n + j + 1], y = a[(i - 1) * n + j] + a[(i + 1) * n + j]; c[i * n + j] = $E; }",
    "for (int i = 0; i + 16 < n * n; i++) { T t = 0; for (int k = 0; k < $K; k++) { T x = a[i + "
    "k], y = b[k]; t += $E; } c[i] = t; }",
    "for (int i = 0; i < n * n; i++) { T x = a[i], y = c[(unsigned)b[i] % 64]; c[(unsigned)b[i] % "
    "64] = $E; }",
    "for (int i = 0; i < n; i++) c[i] = a[i]; for (int i = 1; i < n; i++) { T x = c[i]; int j = i; "
    "for (; j > 0 && less(x, c[j - 1]); j--) c[j] = c[j - 1]; c[j] = x; }",
    "for (int i = 0; i < 8 * n; i++) { int low = 0, high = $L * n; while (low < high) { int mid = "
    "(low + high) / 2; if (less(a[mid], b[i])) low = mid + 1; else high = mid; } s += low; }",
    "for (int i = 1; i < n; i++) for (int j = 1; j < $L; j++) { T x = c[(i - 1) * n + j], y = c[i "
    "* n + j - 1]; c[i * n + j] = a[i] == b[j] ? c[(i - 1) * n + j - 1] + 1 : larger(x, y); }",
    "T x = 0, y = 1; for (int i = 0; i < n * n; i++) switch ((unsigned)a[i] % $K) { case 0: x = "
    "b[i]; break; case 1: y = $E; break; case 2: if ($C) s++; break; case 3: c[i] = $E; break; "
    "default: y = b[i]; } s += y > x;",
    "for (int i = 0; i + n < n * n; i += $K) { int k = 0; while (k < n && (unsigned)a[i + k] % 2 "
    "== (unsigned)b[k] % 2) k++; s += k; }",
    "Stack stack = {c, 0, 4000}; for (int i = 0; i < n * n; i++) { T x = a[i], y = b[i]; if ($C) "
    "push(&stack, $E); else if (stack.count) s += pop(&stack) > y; }",
    "Bits bits = {c}; for (int i = 0; i < $L * 16; i++) put_bits(&bits, (unsigned)a[i], 1 + "
    "(unsigned)b[i] % $K); s += bits.count;",
    "for (int i = 0; i < n * 16; i++) nodes[i] = (Node){a[i], b[i], i ? &nodes[i - 1] : 0}; for "
    "(Node *p = &nodes[n * 16 - 1]; p; p = p->next) { T x = p->x, y = p->y; if ($C) p->y = $E; s "
    "+= p->y > x; }",
    "for (int i = 0; i < n * n; i += 16) { T w[16]; for (int k = 0; k < 16; k++) w[k] = a[i + k]; "
    "for (int r = 0; r < $K; r++) for (int k = 0; k < 4; k++) { T x = w[k], y = w[(k + r + 4) % "
    "16]; w[k] = $E; } for (int k = 0; k < 16; k++) c[i + k] = w[k]; }",
    "int flag = n % $K; for (int i = 0; i < n; i++) for (int j = 0; j < $L; j++) { T x = a[j * n + "
    "i], y = b[i]; if (flag) c[j] = $E; else if ($C) c[i] = $E; }",
    "for (int i = 0; i < n * 8; i++) for (unsigned k = 0, m = (unsigned)a[i] % $K; k < m; k++) { T "
    "x = b[i], y = a[k]; c[i + k] = $E; }",
    "s += fold(a, $L * 16, larger) > fold(b, $L * 8, mix);",
    "s += descend(a, 0, $L * 16) > $K;",
    "for (int i = 0; i < 512; i++) c[i] = 0; for (int i = 0; i < n * 4; i++) { unsigned h = "
    "(unsigned)a[i] * 2654435761U % 512; while (c[h] && c[h] != a[i]) h = (h + 1) % 512; c[h] = "
    "a[i]; }",
    "T x = a[0], y = a[0]; for (int i = 0; i < $L * n; i++) { x = larger(x, a[i]); if (less(b[i], "
    "y)) { y = b[i]; s = i; } } c[0] = $E;",
};

static const char *const helpers =
    "typedef struct { T *items; int count, room; } Stack;\n"
    "typedef struct { T *out; unsigned word, used; int count; } Bits;\n"
    "typedef struct Node { T x, y; struct Node *next; } Node;\n"
    "static Node nodes[1024];\n"
    "static int less(T x, T y) { return x < y; }\n"
    "static T larger(T x, T y) { return less(x, y) ? y : x; }\n"
    "static T mix(T x, T y) { return $E; }\n"
    "static void push(Stack *s, T x) { if (s->count < s->room) s->items[s->count++] = x; }\n"
    "static T pop(Stack *s) { return s->items[--s->count]; }\n"
    "static void put_bits(Bits *b, unsigned v, unsigned n) { b->word = b->word << n | (v & ((1U << "
    "n) - 1));\n"
    "  for (b->used += n; b->used >= 8; b->used -= 8) b->out[b->count++] = b->word >> (b->used - "
    "8) & 255; }\n"
    "static T fold(const T *a, int n, T (*f)(T, T)) { T x = 0; for (int i = 0; i < n; i++) x = "
    "f(x, a[i]); return x; }\n"
    "static T descend(const T *a, int low, int high) { if (high - low < $K) return a[low];\n"
    "  T x = descend(a, low, (low + high) / 2), y = descend(a, (low + high) / 2, high); return $E; "
    "}\n";

static const char *const driver =
    "static T as[4096], bs[4096], cs[4096];\n"
    "static volatile int size = 64;\n"
    "int main(void) { unsigned state = 1; double sum = 0;\n"
    "  for (int i = 0; i < 4096; i++) { state = state * 1664525 + 1013904223; as[i] = state >> 24; "
    "bs[i] = state >> 12 & 127; }\n"
    "  for (int round = 0; round < 100; round++) { as[round] = round; sum += first(as, bs, cs, "
    "size) + second(bs, as, cs, size); }\n"
    "  for (int i = 0; i < 4096; i++) sum += cs[i];\n"
    "  printf(\"%g\\n\", sum == sum ? sum : 0); }\n";

static const char *const types[] = {"unsigned",      "unsigned", "unsigned char", "unsigned short",
                                    "unsigned long", "float",    "double"};
enum { FIRST_FLOATING = 5 };

static const char *const conditions[] = {"x < y", "x > 16 * $K", "x < y && y > $K",
                                         "x == y || x > 20 * $K", "less($E, y)"};
static const char *const leaves[] = {"x", "y", "x", "y", "$KU"};
// The operations that are valid on floating-point numbers come first.
static const char *const operations[] = {
    "($E + $E)", "($E - $E)",  "($E * 1U * $E)", "larger($E, $E)",  "($E / $K)",  "($C ? $E : $E)",
    "($E ^ $E)", "($E >> $K)", "($E & $E)",      "($E * 1U << $K)", "($E % 1$KU)"};
enum { FLOATING_OPERATIONS = 6, DEEPEST = 4 };

static uint64_t state;
static int type;

static int below(int bound) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)bound);
}

static const char *random_length(void) {
    if (below(3))
        return "n";
    return below(2) ? "64" : "12";
}

static const char *random_expression(int depth, int *next_depth) {
    if (depth > below(DEEPEST)) {
        *next_depth = depth;
        return leaves[below(COUNT(leaves))];
    }
    *next_depth = depth + 1;
    return operations[below(type < FIRST_FLOATING ? COUNT(operations) : FLOATING_OPERATIONS)];
}

// Prints a template, with a random replacement for each placeholder.
static void expand(const char *text, int depth) {
    for (; *text; text++) {
        if (*text != '$') {
            putchar(*text);
            continue;
        }
        text++;
        if (*text == 'K') {
            printf("%d", 2 + below(8));
        } else if (*text == 'L') {
            fputs(random_length(), stdout);
        } else if (*text == 'C') {
            expand(conditions[below(COUNT(conditions))], depth + 2);
        } else {
            int next_depth = 0;
            const char *expression = random_expression(depth, &next_depth);
            expand(expression, next_depth);
        }
    }
}

static void add_routine(const char *name, const char *body) {
    const char *qualifier = below(3) ? "" : "restrict ";
    printf("%sdouble %s(T *%sa, T *%sb, T *%sc, int n) { T s = 0;\n  ",
           below(2) ? "static " : "__attribute__((noinline)) ", name, qualifier, qualifier,
           qualifier);
    expand(body, 0);
    puts("\n  return s; }");
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: programs SEED\n", stderr);
        return 2;
    }
    state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15U;
    type = below(COUNT(types));
    printf("int printf(const char *, ...);\ntypedef %s T;\n", types[type]);
    expand(helpers, 0);
    add_routine("first", routines[below(COUNT(routines))]);
    add_routine("second", below(2) ? routines[below(COUNT(routines))] : "");
    expand(driver, 0);
    return 0;
}
