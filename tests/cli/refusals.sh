# shellcheck shell=bash
# What cannot be tuned is refused before any search, with its cause and a remedy.

# refused STATUS CAUSE REMEDY TUNE_ARGS...
refused() {
    expect "$1" honecc tune "${@:4}"
    assert_stderr "$2"
    assert_stderr "$3"
    assert_stderr_lacks searching
    [[ ! -s $OUT ]] || fail "it printed a result"
    assert_absent honecc-recipe
}

# labels: sanitized quick
test_a_failing_build_is_refused_with_the_compilers_error() {
    copy_counter
    echo 'syntax error' >>work.c
    refused 1 'work.c:.*error' 'Fix it' --build "$MAKE" --run "$RUN"
}

# labels: plain
test_a_build_that_compiles_nothing_is_refused_until_it_is_cleaned() {
    copy_counter
    make -s CC="$CLANG"
    refused 1 'compiles nothing' 'make -B' --build "make CC=$CLANG" --run "$RUN"
    expect 0 honecc tune --build "make CC=$CLANG" --clean 'make clean' --run "$RUN" --evals 1
}

test_a_build_with_another_compiler_or_a_sanitizer_is_refused() {
    copy_counter
    refused 1 'compiles with tcc, which passes through' "CC=$CLANG" --build 'make -B CC=tcc' --run "$RUN"
    refused 1 'fsanitize=undefined' 'release build' --run "$RUN" \
        --build "$MAKE CFLAGS=-fsanitize=undefined LDFLAGS=-fsanitize=undefined"
}

# labels: plain
test_a_workload_whose_output_varies_is_refused_until_the_line_is_ignored() {
    copy_counter
    local run="$RUN; date '+elapsed %N ns'"
    refused 1 'line 2, first run: +elapsed' "--ignore '\\^elapsed'" --build "$MAKE" --run "$run"
    RUN=$run tune_counter --ignore '^elapsed \d+' --evals 1
    assert_json '.verdict == "gain"'
}

test_a_workload_that_does_not_run_what_was_built_is_refused() {
    copy_counter
    make -s CC="$CLANG"
    cp app "$TOP/installed"
    refused 1 'does not run what the build makes' 'built: .*/app' --build "$MAKE" --run "$TOP/installed 5"
    refused 1 'does not run what the build makes' 'links no program' --build "$MAKE work.o" --run './app 5'
}

test_a_workload_or_check_that_fails_is_refused() {
    copy_counter
    refused 1 'status 127' './NAME' --build "$MAKE" --run app
    refused 1 'status 10' '--expect-status 10' --build "$MAKE" --run './app; exit 10'
    refused 1 'no workload writes the file result' '--output names' --build "$MAKE" --run ./app --output result
    refused 1 'check fails on your own build' 'leave out --check' --build "$MAKE" --run ./app --check false
    refused 1 'used up the whole budget' 'ends by itself' --build 'make -B CC=gcc' --run 'sleep 1000' --budget 6s
    nothing_left_running
}

# labels: plain
test_a_budget_that_is_too_small_names_one_that_would_do() {
    copy_counter
    MAKE="sleep 0.5; $MAKE"
    refused 2 'budget of 2 s is too small' 'This would do: --budget' --build "$MAKE" --run "$RUN" --budget 2s
    tune_counter --budget "$(sed -n 's/.*This would do: --budget //p' "$ERR")" --evals 1
    assert_json '.verdict == "gain"'
}

# labels: sanitized quick
test_a_wrong_honecc_ini_is_refused_with_its_line() {
    printf '[tune]\nbuild = make\nbugdet = 1m\n' >honecc.ini
    refused 2 'honecc.ini, line 3: there is no option bugdet' 'Did you mean budget'
    printf 'build = make\n' >honecc.ini
    refused 2 'line 1: build stands before any section' '\[tune\]'
    printf '[tune]\nbuild make\n' >honecc.ini
    refused 2 'line 2: this is neither' 'one line'
    printf '[tune]\nbuild = a\nbuild = b\n' >honecc.ini
    refused 2 'line 3: build is given twice' 'keep one'
    printf '[tune]\nbuild =\xC2\xA0make\n' >honecc.ini
    refused 2 'line 2: it has a no-break space' 'retype its spaces'
    printf '[tune]\n' | iconv -t UTF-16 >honecc.ini
    refused 2 'UTF-16' 'save it as UTF-8'
    printf '[tune]\nbuild = %070000d\n' 0 >honecc.ini
    refused 2 'limit of 64 KiB' 'script'
    assert_absent .honecc
}

# labels: sanitized quick
test_a_wrong_option_is_refused_by_name() {
    local given=(--build make --run ./app)
    refused 2 'no option --budgt' 'Did you mean --budget' --budgt 1m
    refused 2 'no --run' 'As in' --build make
    refused 2 "--budget is 'soon'" '90s' "${given[@]}" --budget soon
    refused 2 "--budget is '-5m'" '90s' "${given[@]}" --budget -5m
    refused 2 "--evals is '0'" 'whole number' "${given[@]}" --evals 0
    refused 2 "--tolerance is 'nan'" '1e-6' "${given[@]}" --tolerance nan
    refused 2 "--strategy is 'best'" 'random' "${given[@]}" --strategy best
    refused 2 'not a regular expression' 'ignore' "${given[@]}" --ignore '('
    refused 2 'does not go with input' 'in quotes' "${given[@]}" input
    refused 2 'no source file main.c' 'after --' main.c
    refused 2 '--seed needs a value' 'help' "${given[@]}" --seed
    expect 2 honecc explain
    assert_stderr 'there is no recipe'
    assert_absent .honecc
}
