# shellcheck shell=bash
# The limits in docs/usage.md, each tried just past it, and where that is cheap just at it.
# default labels: plain

# expect_capped STATUS HONECC_ARGS...: within 1 GiB and 20 s of CPU.
expect_capped() {
    ! ldd "$BUILD/libexec/honecc/honecc-main" | grep -q libasan || skip "ASan cannot start under a cap on memory"
    expect "$1" bash -c 'ulimit -v 1048576 -t 20 && exec timeout 120 honecc "$@"' capped "${@:2}"
}

# assert_refused MESSAGE HONECC_ARGS...
assert_refused() {
    expect_capped 2 "${@:2}"
    assert_stderr "$1"
}

# assert_too_large FILE MEBIBYTES HONECC_ARGS...
assert_too_large() {
    truncate -s $((($2 << 20) + 1)) "$1"
    assert_refused "$1 is larger than the limit of $(($2 << 10)) KiB" "${@:3}"
    rm "$1"
}

# repeat COUNT TEXT
repeat() { jq -jn --arg text "$2" "\$text * $1"; }

test_too_many_or_too_long_options_are_refused() {
    local key value most
    while read -r key value most; do
        printf '[tune]\nbuild = false\n' >honecc.ini
        [[ $key == run ]] || echo 'run = true' >>honecc.ini
        repeat "$most" "$key = $value"$'\n' >>honecc.ini
        expect_capped 1 tune
        echo "$key = $value" >>honecc.ini
        assert_refused "more than $most (of )?--$key" tune
    done <<'END'
run true 16
output file 64
limit size<=1M 8
ignore x 256
END
    assert_too_large honecc.ini 1 tune
    printf '[tune]\nrun = true\nbuild = false #%065521d\n' 0 >honecc.ini
    expect_capped 1 tune
    sed -i 's/#/##/' honecc.ini
    assert_refused 'limit of 64 KiB' tune
    rm honecc.ini
    expect_capped 1 tune --build false --run true --ignore "$(repeat 250 '(')$(repeat 3596 a)$(repeat 250 ')')"
    assert_refused '250 brackets deep' tune --build false --run true --ignore "$(repeat 251 '(')$(repeat 251 ')')"
    assert_refused 'limit is 64 KiB once compiled' compare true true --ignore '(((a{99}){99}){99}){99}'
    assert_refused 'ignore: .* limit of 4096' tune --build false --run true --ignore "$(repeat 4097 '(')"
    assert_refused 'metric: .* limit of 4096' compare true true --metric "$(repeat 4097 '(')"
}

# recipe_limit MOST MESSAGE JQ_FILTER: the filter makes $n of something.
recipe_limit() {
    blank_recipe "$CLANG" -O2 && edit_recipe "$1 as \$n | $3"
    expect_capped 0 explain
    blank_recipe "$CLANG" -O2 && edit_recipe "($1 + 1) as \$n | $3"
    assert_refused "$2" explain
}

# shellcheck disable=SC2016 # for jq
test_an_oversized_recipe_or_result_is_refused() {
    recipe_limit 4096 'more than 4096 decisions' '.files = ([range($n) | {key: "\(.).c", value: {opt: "2"}}] | from_entries)'
    recipe_limit 1024 'more than 1024 functions' \
        '.functions["a.c"] = ([range($n)
            | {key: "f\(.)", value: {apart: true, checksum: "0123456789abcdef", decisions: {}}}] | from_entries)'
    recipe_limit 16 'order=.* is not a decision' '.build.order = "all" + " all" * ($n - 1)'
    recipe_limit 64 'order=.* is not a decision' '.build.order = "gvn.1" + ",gvn.1" * ($n - 1)'
    recipe_limit 24 'formula.inline=.* is not a decision' '.build["formula.inline"] = "1" + " + 1" * ($n - 1)'
    recipe_limit 48 'formula.inline=.* is not a decision' '.build["formula.inline"] = "(" * $n + "1" + ")" * $n'
    repeat 2049 '[' >honecc-recipe/recipe.json
    assert_refused 'maximum parsing depth' explain
    assert_too_large honecc-recipe/recipe.json 16 explain
    assert_too_large honecc-recipe/kernels.json 64 explain
    mkdir -p .honecc/results && truncate -s $(((64 << 20) + 1)) .honecc/results/tune.json
    assert_refused 'tune.json cannot be read' report
}

# write_space KNOBS VALUES [EMPTY_COLUMNS]
write_space() {
    jq -rn --argjson knobs "$1" --argjson values "$2" --argjson empty "${3:-0}" '
        def header: [range($knobs) | "k\(.)"] + ["time_ms"];
        def rows: range($values) as $row | [range($knobs) | $row] + [1];
        (header, rows) + [range($empty) | null] | @csv' >space.csv
}

test_an_oversized_recorded_space_is_refused() {
    local try=(simulate space.csv --evals 2 --repeats 1)
    write_space 64 2
    expect_capped 0 "${try[@]}"
    write_space 65 2
    assert_refused '65 columns of knobs' "${try[@]}"
    write_space 1 4096
    expect_capped 0 "${try[@]}"
    write_space 1 4097
    assert_refused 'line 4098: k0 has more than 4096 values' "${try[@]}"
    write_space 1 2 1022
    expect_capped 0 "${try[@]}"
    write_space 1 2 1023
    assert_refused 'more than 1024 fields' "${try[@]}"
    assert_too_large space.csv 256 "${try[@]}"
}

# write_problem JQ_FILTER: one that is read whole, and then refused for its device.
write_problem() {
    echo 'kernel void k(global int *out) {}' >k.cl
    jq -n '{ConfigurationSpace: {TuningParameters: [{Name: "x", Values: [1, 2]}]},
        KernelSpecification: {Language: "OpenCL", KernelName: "k", KernelFile: "k.cl", Device: {Name: "abacus"},
            GlobalSize: {X: 8}, LocalSize: {X: 1}, Arguments: [{Type: "int8", MemoryType: "Local", Size: 1}]}} | '"$1" >problem.json
}

# problem_limit MOST MESSAGE JQ_FILTER: the filter makes $n of something.
problem_limit() {
    write_problem "$1 as \$n | $3"
    assert_refused 'names none of these' cl tune problem.json
    write_problem "($1 + 1) as \$n | $3"
    assert_refused "$2" cl tune problem.json
}

# shellcheck disable=SC2016 # for jq
test_an_oversized_t1_problem_is_refused() {
    local parameters=.ConfigurationSpace.TuningParameters conditions=.ConfigurationSpace.Conditions
    problem_limit 64 '1 to 64 TuningParameters' "$parameters"' = [range($n) | {Name: "p\(.)", Values: [1]}]'
    problem_limit 4096 'not a list of 1 to 4096' "$parameters"'[0].Values = "range(\($n))"'
    problem_limit 1024 'not a list of up to 1024' "$conditions"' = [range($n) | {Expression: "x"}]'
    problem_limit 64 'nests more than 64 deep' "$conditions"' = [{Expression: ("(" * $n + "x" + ")" * $n)}]'
    problem_limit 4095 'more than 4,096 parts' "$conditions"' = [{Expression: ("[" + "x," * $n + "]")}]'
    problem_limit 65535 'longer than 64 KiB' "$conditions"' = [{Expression: (" " * $n + "x")}]'
    problem_limit 256 '1 to 256 Arguments' '.KernelSpecification.Arguments |= [.[range($n) * 0]]'
    problem_limit $((512 << 20)) 'more than 512 MiB' '.KernelSpecification.Arguments[0].Size = $n'
    # Each is within a million steps, and the two are not.
    write_problem "$conditions"' = [range(2) | {Expression: "sum(range(300000))"}]'
    assert_refused 'condition 2: .* million' cl tune problem.json
    # No draw meets it, and all 20,000 would take many minutes.
    write_problem "$parameters"'[0].Values = "range(4000)" | '"$conditions"' = [{Expression: "len(range(900000)) < x"}]'
    assert_refused 'do not meet condition 1' cl tune problem.json
    assert_too_large k.cl 16 cl tune problem.json
    assert_too_large problem.json 16 cl tune problem.json
}

test_an_oversized_model_or_experience_file_is_refused() {
    mkdir programs && echo 'int main(void) {}' >programs/a.c
    assert_too_large model 256 eval programs --model model
    assert_too_large vocabulary.json 16 features programs/a.c --vocabulary vocabulary.json
    jq -n '{Opcodes: {Add: [range(513)]}}' >vocabulary.json
    assert_refused '1 to 512 numbers' features programs/a.c --vocabulary vocabulary.json
    printf '\0\0\x40\0\0\0\0\0{}%4194302s' '' >model
    assert_refused 'is not a honecc model' eval programs --model model
    printf '\1\0\x40\0\0\0\0\0{}%4194303s' '' >model
    assert_refused 'is not a safetensors file' eval programs --model model
    assert_too_large tunings.json 128 experience import tunings.json
    jq '.tunings = [range(10001) | {}]' "$TESTS/fixtures/released/experience-1.json" >tunings.json
    assert_refused 'not a list of up to 10000' experience import tunings.json
}

test_a_folder_of_programs_that_is_too_deep_or_too_full_is_refused() {
    mkdir -p "deep/$(repeat 33 d/)" many
    assert_refused 'more than 32 folders deep' eval deep
    # Ten folders that are one.
    mkdir many/0 && (cd many/0 && touch {1..10000}.c)
    for link in {1..9}; do ln -s 0 "many/$link"; done
    touch many/last.c
    assert_refused 'more than 100000 programs' eval many
    mkdir loud && printf '#include <unistd.h>\nint main(void) { ftruncate(1, (256 << 20) + 1); return pause(); }\n' >loud/a.c
    expect_capped 1 eval loud --cost time --jobs 1
    assert_stderr 'a.c: .* limit of output'
}

test_a_workloads_output_and_its_folder_are_bounded() {
    expect_capped 1 compare 'truncate -s 4294967297 /dev/stdout; sleep 100' true
    assert_stderr 'writes more than 4 GiB'
    truncate -s 4294967297 data
    echo 'int main(void) {}' >main.c
    HONECC_VIEWS=copy expect_capped 3 tune main.c --evals 1
    assert_stderr 'too large to copy'
}

test_the_files_that_a_workload_writes_are_bounded() {
    expect 1 honecc compare 'seq 100001 | xargs touch' true --budget 4m
    assert_stderr 'writes or deletes 100001 files, and honecc compares at most 100000'
}

test_a_workload_that_uses_too_many_programs_is_refused() {
    echo 'void f(void) {}' >f.c
    local many_links="gcc -O2 -c f.c && for i in \$(seq 257); do gcc -shared -nostdlib f.o -o \$i.so; done"
    # Reading them is the cheapest way to use them.
    assert_refused '257 programs and libraries .* limit is 256' tune --build "$many_links" --run 'head -qc 4 ./*.so'
    assert_stderr 'Have --run use only'
    assert_refused '257 programs and libraries .* limit is 256' omp fix --build "$many_links" --run true
    assert_stderr 'Have --build make only'
}

# assert_response_file understood|untouched: the compiler is a stand-in that tells whether the launcher changed the call.
assert_response_file() {
    expect_capped 0 ./clang @r0
    assert_stdout "$1"
}

test_a_call_with_oversized_response_files_passes_through() {
    blank_recipe "$CLANG" -O2 a.c && edit_recipe '.build.opt = "1"'
    touch a.c empty
    cat >clang <<END
#!/bin/sh
case \$1 in -v) exec $CLANG -v ;; @r0) echo untouched ;; *) echo understood ;; esac
END
    chmod +x clang
    local call='-O2 -c a.c -o a.o' i
    for i in {0..30}; do echo "@r$((i + 1))" >"r$i"; done
    echo "$call" >r31 && assert_response_file understood
    echo @r32 >r31 && echo "$call" >r32 && assert_response_file untouched
    { echo "$call" && repeat 4095 '@empty '; } >r0 && assert_response_file understood
    echo @empty >>r0 && assert_response_file untouched
    { echo "$call" && repeat 999996 '-w '; } >r0 && assert_response_file untouched
    { echo "$call" && head -c $(((64 << 20) - ${#call})) /dev/zero | tr '\0' ' '; } >r0 && assert_response_file untouched
    echo "$call -D ''" >r0 && assert_response_file untouched
}
