# shellcheck shell=bash disable=SC2154,SC2034 # generate-offload and random.sh share these
# Writes one small offload program as the function pNUMBER(n, steps, option), with its helpers.
#
# It is right for any n and steps from 0 on, and prints all that it computes. Bits 1, 2 and 4 of the
# option switch branches on, and bit 8 lets it exit. Nothing here knows how honecc analyses it.

KERNEL='#pragma omp target teams distribute parallel for'

line() { printf '%*s%s\n' $((4 * depth)) '' "$*"; }
pragma() { echo "$*"; }
open() {
    line "$* {"
    depth=$((depth + 1))
}
close() {
    depth=$((depth - 1))
    line "}${1-}"
}

# Sets x and y to the two arrays, in either order.
pick() {
    x=${arrays[0]} y=${arrays[1]}
    if chance 35; then x=${arrays[1]} y=${arrays[0]}; fi
    draw 9
    k=$((drawn + 2))
}

pick_condition() {
    choose condition 'option & 1' 'option & 2' 'option & 4' 'option & 1 && t == 1' 't % 2' 't == 2' 'n > 40' 'option & 2 && t > 0'
}

# kernel MAPS BOUNDS BODY
kernel() {
    local names=$1 bounds=$2 body=$3
    # A kernel reaches a member through a pointer of its own.
    if [[ $x == *[.\>]* ]]; then
        open ''
        line "word *px = $x, *py = $y;"
        [[ $x != *'()' && $names != *'n / 2'* ]] || names=${names//"$x"/px} names=${names//"$y"/py}
        body=${body//"$x"/px} body=${body//"$y"/py}
    fi
    pragma "$KERNEL $names"
    line "for (int i = $bounds; i++)"
    line "    $body"
    [[ $x != *[.\>]* ]] || close
}

any_kernel() {
    pick
    local to=to from=from
    [[ $storage != alias ]] || to=tofrom from=tofrom
    draw 14
    case $drawn in
    0 | 1 | 2) kernel "map(tofrom: ${x}[0:n])" '0; i < n' "${x}[i] = ${x}[i] * $k + i;" ;;
    3 | 4) kernel "map($to: ${x}[0:n]) map(tofrom: ${y}[0:n])" '0; i < n' "${y}[i] += ${x}[i] * $k;" ;;
    5) kernel "map(tofrom: ${x}[0:n], ${y}[0:n])" '0; i < n' "${y}[i] = ${x}[i] + $k;" ;;
    6) kernel "map($to: ${x}[0:n]) map($from: ${y}[0:n])" '0; i < n' "${y}[i] = ${x}[i] ^ $k;" ;;
    7) kernel "map(tofrom: ${x}[0:n])" '0; i < n' "${x}[i] = i * $k;" ;;
    8) kernel "map(tofrom: ${x}[0:n])" '0; i < n' "if (i < 50) ${x}[i] = $k;" ;;
    9) kernel "map(tofrom: ${x}[0:n]) map(tofrom: sum) reduction(+: sum)" '0; i < n' "sum += ${x}[i];" ;;
    10) rare_kernel ;;
    *) line "${p}_step($x, n, $k);" ;;
    esac
}

rare_kernel() {
    draw 4
    case $drawn in
    0) kernel "map(to: ${x}[0:n])" '0; i < n' "if (i == 60) ${x}[i] += $k;" ;;
    1) kernel "map(tofrom: ${x}[n / 2:n - n / 2])" 'n / 2; i < n' "${x}[i] += $k;" ;;
    2)
        open 'for (int width = 1; width < n; width *= 4)'
        kernel "map(tofrom: ${x}[0:n - 1])" '0; i < n - width' "${x}[i] += width;"
        close
        ;;
    3)
        pragma "#pragma omp target data map(tofrom: ${arrays[0]%%.data()}[0:n])" | grep -v '[.>]' || true
        open ''
        [[ $storage != member && $storage != vector ]] && line "${p}_step(${arrays[0]}, n, $k);"
        line "${p}_step(${arrays[0]}, n, 3);"
        close
        ;;
    esac
}

# Sets `access` to one statement of the host.
pick_access() {
    pick
    choose access "sum += ${p}_total($x, n);" "${p}_fill($x, n, t + $k);" "sum += n ? ${x}[n - 1] : 0;" \
        "for (int i = 0; i < n; i++) ${x}[i] += ${y}[i] + 1;" "${p}_report($x, n, option & 1 ? t : 0);" \
        "if (n > $k) ${x}[$k] = t;" "if (n > $k) ${x}[$k] += ${y}[t % n];" "if (n && option & 2 && ${x}[0] % 2) sum++;" \
        "memcpy($x, scratch, n * sizeof(word));" "sum += ${p}_total(view, n);" "${p}_fill(view, n, $k);"
}

omitted_access() {
    pick_access
    draw 6
    case $drawn in
    0) line "assert(!n || seen(${x}[0]));" ;;
    1) line "TRACE(\"$p trace %lu\\n\", n ? ${x}[n - 1] : 0);" ;;
    2) line "if (VERBOSE) { $access }" ;;
    3) line "${p}_check($x, n);" ;;
    4) printf '#ifdef EXTRA\n%s\n#endif\n' "$(line "for (int i = 0; i < n; i++) ${x}[i] += $k;")" ;;
    5) printf '#ifdef EXTRA\n%s\n#endif\n' "$(line "$access")" ;;
    esac
}

change_pointers() {
    pick
    draw 4
    case $storage:$drawn in
    vector:*) line 'std::swap(a.v, b.v);' ;;
    static:* | *:3) line 'n -= n > 0;' ;;
    heap:0) line "{ word *old = $x; $x = ${p}_new(n, $k); view = view == old ? scratch : view; free(old); }" ;;
    *) line "{ word *held = $x; $x = $y; $y = held; }" ;;
    esac
}

jump() {
    pick_condition
    pick
    draw 5
    case $drawn in
    0) line "if ($condition) break;" ;;
    1) line "if ($condition) continue;" ;;
    2) line "if (option & 4 && t == 1) { printf(\"$p left %lu\\n\", ${p}_total($x, n)); return; }" ;;
    3) line "if (option & 8 && (n < 1 || t == 1)) exit(3);" ;;
    4) line "if (n && option & 4 && ${x}[0] % 3 == 0) break;" ;;
    esac
}

statement() {
    draw 100
    if ((drawn < 40)); then
        any_kernel
    elif ((drawn < 48)); then
        pick_access
        line "$access"
    elif ((drawn < 66)); then
        pick_access
        pick_condition
        draw 3
        case $drawn in
        0) line "if ($condition) { $access }" ;;
        1) line "if ($condition)" && line "    $access" ;;
        2) open "if ($condition)" && line "$access" && close ;;
        esac
    elif ((drawn < 74)); then
        omitted_access
    elif ((drawn < 81)); then
        pick_condition
        if chance 60; then change_pointers; else open "if ($condition)" && change_pointers && close; fi
    elif ((drawn < 88 && in_loop)); then
        jump
    elif ((drawn < 96 && depth < 3)); then
        pick_condition
        open "if ($condition)"
        statement
        if chance 40; then close ' else {' && depth=$((depth + 1)) && statement; fi
        close
    else
        any_kernel
    fi
}

time_loop() {
    draw 6
    case $drawn in
    0) open 'for (t = 0; t < 3; t++)' ;;
    1) open 'for (t = 0; t < steps && n > 1; t++)' ;;
    2) line 't = -1;' && open 'while (t + 1 < steps)' && line 't++;' ;;
    *) open 'for (t = 0; t < steps; t++)' ;;
    esac
    local count in_loop=1
    ! chance 60 || any_kernel
    draw 3
    for ((count = drawn; count >= 0; count--)); do statement; done
    ! chance 40 || any_kernel
    close
}

array_helpers() {
    cat <<END
static word *${p}_new(int n, word seed) {
    word *u = (word *)malloc((n + 1) * sizeof *u);
    for (int i = 0; i < n; i++)
        u[i] = seed * i + start;
    return u;
}
static void ${p}_step(word *u, int n, int k) {
$KERNEL map(tofrom: u[0:n])
    for (int i = 0; i < n; i++)
        u[i] = u[i] * 3 + k;
}
static word ${p}_total(const word *u, int n) {
    word sum = 0;
    for (int i = 0; i < n; i++)
        sum = sum * 31 + u[i];
    return sum;
}
static void ${p}_fill(word *u, int n, word value) {
    for (int i = 0; i < n; i += 2)
        u[i] = value;
}
static void ${p}_report(const word *u, int n, int t) {
    if (t % 2)
        printf("$p at %d %lu\\n", t, ${p}_total(u, n));
}
static void ${p}_check(const word *u, int n) {
#ifdef EXTRA
    printf("$p check %lu\\n", n ? u[n - 1] : 0);
#endif
}
END
}

declare_arrays() {
    arrays=(a b)
    case $storage in
    heap) line "word *a = ${p}_new(n, 3), *b = ${p}_new(n, 5);" ;;
    alias) line "word *a = ${p}_new(n, 3), *b = option & 2 ? a : ${p}_new(n, 5);" ;;
    slab) line "word *a = ${p}_new(2 * n, 3), *b = a + n;" ;;
    static) line 'static word a[MOST], b[MOST];' && line "${p}_fill(a, n, start);" ;;
    member)
        arrays=(a.data b.data)
        line "Grid a = {${p}_new(n, 3), n}, b = {${p}_new(n, 5), n};"
        ;;
    vector)
        arrays=('a.v.data()' 'b.v.data()')
        line 'Field a, b;' && line 'a.v.resize(n + 1, start);' && line 'b.v.assign(n + 1, 7);'
        ;;
    esac
    line "word *scratch = ${p}_new(n, 11), *view = option & 4 ? ${arrays[0]} : scratch, sum = 0;"
    line 'int t = 0;'
}

array_program() {
    local count in_loop=0 depth=1
    array_helpers
    echo "static void $p(int n, int steps, int option) {"
    declare_arrays
    draw 3
    for ((count = drawn; count > 0; count--)); do statement; done
    ! chance 85 || time_loop
    draw 4
    for ((count = drawn; count > 0; count--)); do statement; done
    line "printf(\"$p %lu %lu\\n\", sum, ${p}_total(${arrays[0]}, n));"
    choose condition 1 'option & 1' 0
    line "if ($condition) printf(\"$p %lu\\n\", ${p}_total(${arrays[1]}, n));"
    echo '}'
}
