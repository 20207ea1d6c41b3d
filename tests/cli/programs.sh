# shellcheck shell=bash
# Several programs in one recipe, and the user's own files in its folder.

BOTH='sh -e build.sh'

two_programs() {
    copy_counter
    mkdir other
    cp ./*.[ch] other
    printf '%s\n' 'gcc -O2 -c ./*.c && gcc ./*.o -o one' "cd other && $CLANG -O2 -DSTRIDE=5 ./*.c -o ../two" >build.sh
}

is_tuned() { [[ $(code_of "$1" main) != *'<work>'* || $(code_of "$1" work) != *'<step>'* ]]; }

# labels: plain
test_tuning_a_second_program_keeps_the_first() {
    two_programs
    MAKE=$BOTH RUN='./one 10000000' tune_counter --evals 2
    cp one "$TOP/one"
    jq 'del(.version)' honecc-recipe/recipe.json >"$TOP/first"
    MAKE=$BOTH RUN='./two 10000000' tune_counter --evals 2
    assert_stderr_lacks 'earlier|shares [0-9]'
    assert_output_file "$TOP/first" jq '.programs[1]' honecc-recipe/recipe.json
    assert_same one "$TOP/one"
    cp two "$TOP/two"
    sh -e build.sh
    assert_different two "$TOP/two"
    expect 0 honecc exec -- sh -e build.sh
    assert_stderr_lacks .
    assert_same one "$TOP/one"
    assert_same two "$TOP/two"

    expect 0 honecc explain --json
    assert_json '[.programs[] | .name, .compiler[:3]] == ["two", "cla", "one", "gcc"] and .gain == .programs[0].gain'
    expect 0 honecc report -o -
    assert_stdout 'Recipe for one'
    expect 0 honecc verify --run './one 10000000' --json
    assert_json '.verdict == "gain"'
    assert_stderr 'also has two'
    MAKE=$BOTH RUN='./one 10000000' tune_counter --evals 1
    expect 0 honecc explain --json
    assert_json '[.programs[].name] == ["one", "two"]'
}

# labels: plain
test_programs_that_share_a_source_are_told_so_and_both_gain() {
    copy_counter
    sed 's/: 10)/: 20)/' main.c >second.c
    echo 'gcc -O2 -c ./*.c && gcc main.o work.o step.o -o one && gcc second.o work.o step.o -o two' >build.sh
    MAKE=$BOTH RUN='./one 10000000' tune_counter --evals 2
    MAKE=$BOTH RUN='./two 10000000' tune_counter --evals 2
    assert_stderr 'warning: one shares 2 of its 3 sources'
    is_tuned one
    is_tuned two
    assert_output_words '30 60' sh -c './one && ./two'
}

# labels: plain
test_one_program_under_two_sets_of_flags_has_a_recipe_for_each() {
    copy_counter
    echo 'mkdir -p a b && gcc -O2 ./*.c -o a/app && gcc -O3 ./*.c -o b/app' >build.sh
    MAKE=$BOTH RUN='a/app 10000000' tune_counter --evals 2
    MAKE=$BOTH RUN='b/app 10000000' tune_counter --evals 2
    expect 0 honecc exec -- sh -e build.sh
    is_tuned a/app
    is_tuned b/app
}

test_saving_a_recipe_removes_only_what_honecc_has_written() {
    copy_counter
    mkdir -p config/site.new
    local own=(config/settings.new config/site.new/notes config/notes.12.new config/0123456789abcdef.profdata)
    echo mine | tee "${own[@]}" config/recipe.json.12.new >/dev/null
    echo '{"flour": "200 g"}' >config/recipe.json
    expect 2 honecc tune --build "$MAKE" --run "$RUN" --recipe config
    assert_stderr 'is not a honecc recipe'
    grep -q flour config/recipe.json
    echo '<<<<<<< HEAD' >config/recipe.json
    MAKE='make -B CC=gcc' tune_counter --evals 1 --recipe config
    assert_output_words 'mine mine mine mine <<<<<<< HEAD' cat "${own[@]}" config/recipe.json.damaged-*
    assert_absent config/recipe.json.12.new
}
