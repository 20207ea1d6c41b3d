# shellcheck shell=bash
# ccache never serves an object that was made under another recipe, or under none.
# default labels: sanitized quick

export CCACHE_DIR=$TOP/ccache CCACHE_CONFIGPATH=/dev/null

# use_recipe LEVEL|none: the recipe from now on.
use_recipe() {
    rm -rf honecc-recipe
    [[ $1 == none ]] || cp -R "$TOP/recipe-$1" honecc-recipe
}

# Three objects of work.c that differ, each made with no ccache. Files as new as these are not cached.
three_objects() {
    copy_counter
    touch -d yesterday ./*
    local level
    for level in 1 s; do
        blank_recipe gcc -O2 work.c
        edit_recipe ".build.opt = \"$level\""
        honecc gcc -O2 -c work.c
        mv work.o "$TOP/$level.o"
        mv honecc-recipe "$TOP/recipe-$level"
    done
    gcc -O2 -c work.c -o "$TOP/none.o"
    assert_different "$TOP/1.o" "$TOP/s.o" && assert_different "$TOP/1.o" "$TOP/none.o" && assert_different "$TOP/s.o" "$TOP/none.o"
}

# follows_the_recipe COMPILER...: as it comes, changes and goes; and plain builds get nothing of it.
follows_the_recipe() {
    local level
    for level in none 1 s none; do
        use_recipe $level
        expect 0 "$@" -O2 -MD -c work.c -o work.o
        cmp -s work.o "$TOP/$level.o" || fail "not the object of recipe $level: $*"
        grep -q counter.h work.d
        rm work.d
        expect 0 ccache cc -O2 -MD -c work.c -o work.o
        cmp -s work.o "$TOP/none.o" || fail "a plain build got another object after: $*"
    done
}

cache_hits() { ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { sum += $2 } END { print sum }'; }

test_every_order_of_wrapping_follows_the_recipe() {
    three_objects
    printf '#!/bin/sh\nhonecc cc "$@"\nexit\n' >"$TOP/script" && chmod +x "$TOP/script"
    follows_the_recipe ccache honecc cc
    follows_the_recipe env CCACHE_DEPEND=1 CCACHE_HARDLINK=1 ccache honecc cc
    follows_the_recipe ccache "$TOP/script"
    follows_the_recipe honecc ccache cc
    follows_the_recipe honecc ccache /usr/bin/cc
    follows_the_recipe honecc exec -- ccache cc
    local masked=(env PATH="/usr/lib/ccache:$PATH")
    follows_the_recipe "${masked[@]}" honecc cc
    follows_the_recipe "${masked[@]}" ccache honecc cc
    follows_the_recipe "${masked[@]}" honecc exec -- cc
    (($(cache_hits) > 0))
}

test_as_its_prefix_honecc_fails_and_leaves_nothing_in_the_cache() {
    three_objects
    use_recipe 1
    CCACHE_PREFIX=honecc expect 1 ccache cc -O2 -c work.c
    assert_stderr 'Put honecc first'
    expect 0 ccache cc -O2 -c work.c
    assert_same work.o "$TOP/none.o"
}

test_a_build_folder_elsewhere_gets_the_recipe_of_its_sources() {
    three_objects
    local source=$PWD/work.c
    use_recipe 1
    mkdir "$TOP/out" && cd "$TOP/out" || exit
    ccache cc -O2 -c "$source"
    expect 0 honecc ccache cc -O2 -c "$source"
    assert_same <(unstamped work.o) <(unstamped "$TOP/1.o")
}

test_what_the_recipe_does_not_know_is_still_cached() {
    three_objects
    use_recipe 1
    for _ in 1 2; do
        honecc ccache cc -O0 -g -c work.c
        honecc ccache cc -O2 -c step.c
    done
    (($(cache_hits) == 2))
}
