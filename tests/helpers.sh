# shellcheck shell=bash
# What the black-box tests share. `expect` leaves a command's streams in $OUT and $ERR.

OUT=$TOP/stdout ERR=$TOP/stderr

fail() {
    echo "FAILED: $*" >&2
    tail -n 30 "$OUT" "$ERR" >&2 || true
    exit 1
}

skip() {
    echo "SKIPPED: $*" >&2
    exit 77
}

# expect STATUS COMMAND...
expect() {
    local status=0
    "${@:2}" >"$OUT" 2>"$ERR" || status=$?
    ((status == $1)) || fail "status $status instead of $1: ${*:2}"
}

# assert_stdout REGEX, and the like: these check the streams of the last `expect`.
assert_stdout() { grep -qE -- "$1" "$OUT" || fail "standard output lacks: $1"; }
assert_stderr() { grep -qE -- "$1" "$ERR" || fail "standard error lacks: $1"; }
assert_stderr_lacks() { ! grep -qE -- "$1" "$ERR" || fail "standard error has: $1"; }
assert_one_warning() { [[ $(grep -c 'honecc: warning' "$ERR") == 1 ]] || fail "not exactly one warning"; }

# assert_json JQ_FILTER: standard output is one JSON value, of which the filter is true.
assert_json() { jq -es "length == 1 and (.[0] | $1)" "$OUT" >/dev/null || fail "not true of the JSON: $1"; }

# assert_same FILE FILE
assert_same() {
    diff -a "$1" "$2" >"$TOP/differences" && return
    head -c 600 "$TOP/differences" >&2
    fail "$1 and $2 differ"
}

# Objects from two recipes always differ in their stamps.
unstamped() { "$BUILD/tests/remove-stamp" <"$1"; }

# The subshell keeps the caller's $!.
assert_different() { (! cmp -s <(unstamped "$1") <(unstamped "$2")) || fail "$1 and $2 are the same"; }
assert_absent() { [[ ! -e $1 ]] || fail "$1 exists"; }

# query_store SQL
query_store() { sqlite3 -cmd '.timeout 5000' .honecc/store.sqlite "$1"; }

# assert_output_file FILE COMMAND...: the command succeeds, and prints just what the file holds.
assert_output_file() {
    "${@:2}" >"$TOP/output" || fail "status $?: ${*:2}"
    assert_same "$TOP/output" "$1"
}

# wait_until COMMAND...
wait_until() {
    for _ in {1..1200}; do
        "$@" 2>/dev/null && return
        sleep 0.1
    done
    fail "never came true: $*"
}

need_mounts() {
    unshare -Urm true 2>/dev/null || skip "this machine allows no user namespaces"
}

# A program whose whole work vanishes under LTO, so that finding a gain hangs on no timing.
copy_counter() { cp "$TESTS"/fixtures/counter/* .; }

# The counter behind a server, with its client.
copy_server() {
    copy_counter
    rm main.c
    cp "$TESTS"/fixtures/server/* .
    sed -i 's|\.\./counter/||' server.c
}

MAKE="make -B CC=$CLANG"
RUN='./app 10000000'

# `local` begins with the same stock builds as the default strategy, and spares the asking of the model.
tune_counter() { expect 0 honecc tune --build "$MAKE" --run "$RUN" --strategy "${STRATEGY:-local}" --json "$@"; }

# The counter as tuned in another folder, once for each build of honecc: PGO and LTO, not yet built.
tuned_counter() {
    local cache=$BUILD/tests/tuned-counter
    (
        flock 9
        if [[ ! -f $cache/honecc-recipe/recipe.json ||
            $(find "$BUILD/bin" "$BUILD/libexec" "$TESTS/fixtures" -newer "$cache") ]]; then
            mkdir "$TOP/first" && cd "$TOP/first" || exit
            copy_counter
            earlier_recipe '{"lto": "full"}'
            tune_counter --evals 1
            cp .honecc/profiles/*.profdata profile
            rm -rf "$cache" && mkdir "$cache" && cp -R honecc-recipe profile "$cache"
        fi
    ) 9>"$cache.lock"
    copy_counter
    cp -R "$cache/honecc-recipe" .
    use_profile "$cache/profile"
}

# A recipe of PGO and LTO for the counter under GCC.
recipe_with_gcc_profile() {
    blank_recipe gcc -O2 main.c work.c step.c
    echo none >"$TOP/profile"
    use_profile "$TOP/profile" gcdas
    edit_recipe '.build.lto = "full"'
    expect 0 honecc refresh --build 'make -B CC=gcc' --run "$RUN"
}

needs_sampling() { (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "this machine allows no sampling"; }

# edit_recipe JQ_FILTER
edit_recipe() {
    jq "$1" honecc-recipe/recipe.json >"$TOP/edited"
    mv "$TOP/edited" honecc-recipe/recipe.json
}

# knob_bundles TABLE SIZE: each value of each knob once, in objects of up to SIZE decisions, one a line.
knob_bundles() {
    "$BUILD/tests/list-knobs" "$1" | jq -Rnc --argjson size "$2" '[inputs | split(" ") | {(.[0]): .[1]}]
        | (length / $size | ceil) as $stride | range($stride) as $first | [.[range($first; length; $stride)]] | add'
}

# use_profile FILE [EXTENSION]
use_profile() {
    local name
    name=$(xxhsum -H3 <"$1" | grep -oE '[0-9a-f]{16}')
    cp "$1" "honecc-recipe/$name.${2:-profdata}"
    edit_recipe ".profile = \"$name\" | .build += {pgo: \"on\", opt: \"3\"}"
}

# earlier_recipe BUILD_DECISIONS [FILE_DECISIONS]: makes these the first candidate of the next tuning.
earlier_recipe() {
    mkdir -p honecc-recipe
    jq -n --argjson build "$1" --argjson files "${2:-null}" '{version: 1, compiler: "clang 1", target: "none",
        $build, files: ($files // {}), sources: {}, links: []}' >honecc-recipe/recipe.json
}

# The program that the last tuning confirmed is, byte for byte, one that it had raced.
assert_shipped_was_measured() {
    [[ $(query_store "SELECT count(*) > 0 FROM pairs WHERE purpose = 'claim' AND binary_b IN
        (SELECT binary_a FROM pairs WHERE purpose = 'race' UNION
         SELECT binary_b FROM pairs WHERE purpose = 'race')") == 1 ]] ||
        fail "the user's build made another program than the replay"
}

# processes_named NAME: their folders in /proc.
processes_named() { grep -slx "$1" /proc/[0-9]*/comm | sed 's|/comm$||' || true; }

# Whether a process still runs whose working folder is this test's.
has_stragglers() {
    local process
    for process in /proc/[0-9]*; do
        [[ $(readlink "$process/cwd") == "$TOP"* && $(<"$process/comm") =~ ^(app|keeper|cleaner|sleep|clang.*|ld.lld|make)$ ]] &&
            return 0
    done 2>/dev/null
    return 1
}

nothing_left_running() { ! has_stragglers; }

# blank_recipe COMPILER FLAGS SOURCE...: a recipe without decisions, for the program `app`, whose
# compiles and link all have these flags.
blank_recipe() {
    local banner flags
    banner=$("$1" -v 2>&1)
    read -ra flags <<<"$2"
    mkdir -p honecc-recipe
    jq -n --arg compiler "$(grep -oE '(clang|^gcc) version [0-9.]+' <<<"$banner" | sed 's/ version//')" \
        --arg target "$(sed -n 's/^Target: //p' <<<"$banner")" \
        --arg flags "$("$BUILD/tests/fingerprint" "$1" "${flags[@]}" some.c)" \
        '{version: 2, $compiler, $target, build: {}, files: {}, sources: {($flags): $ARGS.positional},
          links: [{$flags, level: "3", name: "app"}]}' --args "${@:3}" >honecc-recipe/recipe.json
}

# set_function_decisions SOURCE SYMBOL DECISIONS [APART]: replaces the decisions of the function whose
# symbol matches the pattern SYMBOL.
set_function_decisions() {
    local checksum symbol
    "$CLANG" -O3 -fopenmp-simd -Xclang -disable-llvm-passes -emit-llvm -c "$1" -o "$TOP/raw.bc"
    read -r checksum symbol < <("$BUILD/libexec/honecc/${PASSES:-honecc-passes}" "$TOP/raw.bc" /dev/null "--tag=$1" --list |
        awk -F'\t' -v pattern="^($2)\$" '$3 ~ pattern && $4 == "function" { print $1, $3 }')
    edit_recipe ".functions[\"$1\"][\"$symbol\"] = {apart: ${4:-true}, checksum: \"$checksum\", decisions: $3}"
}

# code_of FILE SYMBOL: the instructions of a function, without addresses.
code_of() {
    objdump -d --no-show-raw-insn --no-addresses "$1" | awk -v pattern="^<$2(\\\\.llvm\\\\.[0-9]+)?>:" '
        /^</ { inside = $0 ~ pattern; next }
        inside && !/nop|int3|^$/ {
            sub(/ *#.*/, "")
            gsub(/\.llvm\.[0-9]+/, "")
            gsub(/-?0x[0-9a-f]+\(%rip\)/, "")
            print
        }'
}

# For the tests of the guards, which write a script build.sh that runs $CC, and sometimes $CXX.

# with_compiler gcc|clang: sets and exports both.
with_compiler() {
    export CC=$CLANG CXX=$CLANGXX
    [[ $1 == clang ]] || CC=gcc CXX=g++
}

# recipe_for_build DECISIONS: a recipe for all that build.sh compiles, and for its `app` and libraries.
recipe_for_build() {
    local words flags word
    # shellcheck disable=SC2016 # the script expands them
    printf '#!/bin/sh\necho "$*" >>"%s"\nexec "$@"\n' "$TOP/calls" >"$TOP/tmp/logged"
    chmod +x "$TOP/tmp/logged"
    rm -f "$TOP/calls"
    CC="$TOP/tmp/logged $CC" CXX="$TOP/tmp/logged $CXX" sh -e build.sh
    blank_recipe "$CC" -O2
    while read -ra words; do
        flags=$("$BUILD/tests/fingerprint" "${words[@]}")
        for word in "${words[@]}"; do
            [[ $word != *.c && $word != *.cpp ]] || echo "source $word $flags"
        done
        [[ ${words[-1]} != app && ${words[-1]} != *.so ]] || echo "link ${words[-1]} $flags"
    done <"$TOP/calls" | jq -Rn '[inputs | split(" ")]' >"$TOP/steps"
    edit_recipe "$(<"$TOP/steps") as \$steps | .version = 6 | .build = $1
        | .sources = reduce (\$steps[] | select(.[0] == \"source\")) as \$step ({}; .[\$step[2]] += [\$step[1]])
        | .links = [\$steps[] | select(.[0] == \"link\") | {flags: .[2], level: \"2\", name: .[1]}]"
}

# No guard may get by through a step that fails and is run again without the recipe.
build_with_recipe() {
    rm -f ./*.o ./*.a
    CC="honecc $CC" CXX="honecc $CXX" expect 0 sh -e build.sh
    assert_stderr_lacks 'without (it|the recipe)'
}

# assert_output_words TEXT COMMAND...: the command succeeds, and its lines are the words of TEXT.
assert_output_words() {
    local found
    found=$("${@:2}") || fail "status $?: ${*:2}"
    [[ $(xargs <<<"$found") == "$1" ]] || fail "'$found' instead of '$1': ${*:2}"
}

THP=/sys/kernel/mm/transparent_hugepage/enabled

need_huge_pages() {
    [[ $(uname -m) == x86_64 ]] || skip "the heap is tuned only on x86-64"
    grep -qs '\[madvise\]' $THP || skip "huge pages are not given on request alone, so their use would prove nothing"
    [[ $(printf '6.1\n%s\n' "$(uname -r)" | sort -V | head -n 1) == 6.1 ]] || skip "Linux is older than 6.1"
}
