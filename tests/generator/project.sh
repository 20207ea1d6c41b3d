# shellcheck shell=bash disable=SC2154,SC2016 # generate-project sets these, and make expands its own variables
# The sources and the Makefile that features add to.
#
# A project has the targets `app` and perhaps `lib`, which is libcore.so. Whatever a feature adds goes
# to the one in $target. Features share files, so each name in C must belong to one feature alone.

declare -A objects=([app]='' [lib]='') libraries=([app]='' [lib]='') link_flags=([app]='' [lib]='')
declare -A shared_sources=([app]='' [lib]='') link_driver=([app]='$(CC)' [lib]='$(CC)')
declare -A prerequisites=([app]='' [lib]='')
rules='' programs=app source_count=0 unit_test_inputs='' touches=()

# put FILE LINE...: appends to a file.
put() { printf '%s\n' "${@:2}" >>"$1"; }

# rule TARGET PREREQUISITES COMMAND...
rule() {
    local commands
    printf -v commands '\t%s\n' "${@:3}"
    rules+="$1: $2"$'\n'$commands
}

# compile SOURCE [FLAGS]: makes an object that no link takes yet.
compile() {
    local driver='$(CC)' position=$pie_flag
    [[ $1 != *.cpp ]] || driver='$(CXX)' link_driver[$target]='$(CXX)'
    [[ $target == app ]] || position=-fPIC
    if [[ $1 == *.s ]]; then
        rule "${1%.*}.o" "$1" '$(CC) -c $< -o $@'
        return
    fi
    put "$1" '#include <stdio.h>'
    rule "${1%.*}.o" "$1" "$driver \$(CFLAGS) $position ${2-} -c $1 -o \$@"
}

add_object() { objects[$target]+=" $1"; }

# c_linkage SOURCE: what a function that C calls must begin with.
c_linkage() { [[ $1 != *.cpp ]] || echo 'extern "C" '; }

# add_source SOURCE [FLAGS]: a file that the target links and no other feature uses.
add_source() {
    compile "$@"
    add_object "${1%.*}.o"
    # A tuning may pass over files that the workload never enters, so it enters most of them.
    if [[ $1 != *.s ]] && chance 85; then
        touches+=("api_touch${#touches[@]}")
        put "$1" "$(c_linkage "$1")int ${touches[-1]}(int x) { return x + ${#touches[@]}; }"
    fi
}

# add_assembly SOURCE FUNCTION INSTRUCTION...
add_assembly() {
    add_source "$1"
    put "$1" '.section .note.GNU-stack,"",@progbits' .text ".globl $2" ".hidden $2" ".type $2, @function" "$2:" "${@:3}"
}

# pick_sources VARIABLE...: sets each to another C file of the target, which other features may use too.
pick_sources() {
    local variable pick picked=' ' candidates
    for variable; do
        read -ra candidates <<<"${shared_sources[$target]}"
        pick=
        if ((${#candidates[@]} > 0)) && chance 70; then
            choose pick "${candidates[@]}"
        fi
        if [[ ! $pick || $picked == *" $pick "* ]]; then
            pick=$target$((++source_count)).c
            add_source "$pick"
            shared_sources[$target]+=" $pick"
        fi
        picked+="$pick "
        printf -v "$variable" %s "$pick"
    done
}

# member SOURCE LINE...: a source for an archive or another tool.
member() {
    compile "$1"
    put "$@"
}

# archive NAME MEMBERS [AR_OPERATION]
archive() { rule "$1" "$2" 'rm -f $@' "ar ${3:-rcs} \$@ \$^"; }

# link_with WORD...: files and options that follow the objects, in this order.
link_with() {
    local word
    for word; do
        libraries[$target]+=" $word"
        [[ $word == -* ]] || prerequisites[$target]+=" $word"
    done
}

link_flag() { link_flags[$target]+=" $*"; }

# probe FILE STATEMENT...: what `./app FEATURE` runs.
probe() { put "$1" "$(c_linkage "$1")void probe_$feature(void) {" "${@:2}" '}'; }

use_library() {
    target=lib
    [[ ${objects[lib]} ]] || targets+=(lib)
}

# The call of hot_step vanishes only under LTO, and the division only once a profile names the callee.
write_hot_code() {
    target=$hot_target
    add_source work.c
    if chance 25; then
        compile step.c
        archive libstep.a step.o
        link_with libstep.a
    else
        add_source step.c
        if chance 40; then shared_sources[$target]='work.c step.c'; fi
    fi
    put step.c '__attribute__((visibility("hidden"))) long hot_step(long count) { return count + 7919; }'
    put work.c '__attribute__((visibility("hidden"))) long hot_step(long);' \
        'static unsigned long divide(unsigned long x, unsigned long by) { return x / by + x * 40503 + 1; }' \
        'static unsigned long (*volatile operation)(unsigned long, unsigned long) = divide;' \
        'unsigned long api_work(long steps) {' \
        'long count = 0;' \
        'for (long i = 0; i < steps; i++) count = hot_step(count);' \
        'unsigned long x = (unsigned long)count;' \
        'for (long i = 0; i < steps / 8; i++) x = operation(x, 8);' \
        'return x;' '}'
}

start_project() {
    local level
    choose linker bfd bfd gold lld
    choose level -O1 -O2 -O2 -O3 -Os
    choose pie_flag -fPIE -fPIE -fno-pie
    choose hot_target app app lib
    cflags=("$level")
    if chance 30; then cflags+=(-g); fi
    if chance 25; then cflags+=(-ffunction-sections -fdata-sections); fi
    targets=(app)
    [[ $hot_target == app ]] || use_library
    write_hot_code
}

# write_main FEATURE...
write_main() {
    local name
    target=app
    compile main.c
    put main.c '#include <stdlib.h>' '#include <string.h>' 'unsigned long api_work(long);'
    for name; do
        put main.c "void probe_$name(void);" "static void (*volatile run_$name)(void) = probe_$name;"
    done
    put main.c 'int main(int argc, char **argv) {' 'const char *mode = argc > 1 ? argv[1] : "30000000";'
    for name; do
        put main.c "if (strcmp(mode, \"$name\") == 0) return run_$name(), 0;"
        put commands "./app $name"
    done
    put main.c 'int touched = 0;'
    for name in "${touches[@]}"; do
        put main.c "int $name(int);" "touched = $name(touched);"
    done
    put main.c 'printf("%d %lu\n", touched, api_work(atol(mode)));' 'return 0;' '}'
    put commands './app 1000'
}

# link_rule TARGET OUTPUT FIRST_INPUTS FLAGS
link_rule() {
    rule "$2" "$3 ${objects[$1]} ${prerequisites[$1]}" \
        "${link_driver[$1]} -fuse-ld=$linker $4 ${link_flags[$1]} $3 ${objects[$1]} ${libraries[$1]} -o \$@"
}

write_makefile() {
    local order position=-pie
    for target in "${targets[@]}"; do
        read -ra order <<<"${objects[$target]}"
        shuffle order
        objects[$target]=${order[*]}
    done
    target=app
    if [[ ${objects[lib]} ]]; then
        link_rule lib libcore.so '' '-shared -Wl,-soname,libcore.so'
        link_with libcore.so
    fi
    [[ ${libraries[app]} != *.so* ]] || link_flag "-Wl,-rpath,'\$\$ORIGIN'"
    [[ $pie_flag == -fPIE ]] || position=-no-pie
    link_rule app app main.o "$position"
    if [[ $unit_test_inputs ]]; then
        link_rule app unit-test "$unit_test_inputs" "$position -Wl,--wrap=mock_clock"
        programs+=' unit-test'
    fi
    put Makefile "CC = $cc" "CXX = $cxx" "CFLAGS = ${cflags[*]}" "all: $programs" "$rules"
}
