# shellcheck shell=bash disable=SC2154,SC2016 # project.sh shares these, and make expands its own variables
# Features that decide which members of archives are linked.

# GNU ld and gold search on from the archive that needs a symbol, and lld takes the first that has it.
feature_archive_order() {
    local caller name
    pick_sources caller
    member early.c 'const char *provider(void) { return "early"; }'
    member middle.c 'const char *provider(void);' 'const char *ask_provider(void) { return provider(); }'
    member late.c 'const char *provider(void) { return "late"; }'
    for name in early middle late; do
        archive "lib$name.a" "$name.o"
        link_with "lib$name.a"
    done
    put "$caller" 'const char *ask_provider(void);'
    probe "$caller" 'puts(ask_provider());'
}

feature_archive_group() {
    local caller
    pick_sources caller
    member ping.c 'int pong(void);' 'int ping(void) { return pong() + 1; }'
    member pong.c 'int echo(void);' 'int pong(void) { return echo() + 10; }'
    member echo.c 'int echo(void) { return 100; }'
    member other-echo.c 'int echo(void) { return 200; }'
    archive libping.a 'echo.o ping.o'
    archive libpong.a pong.o
    archive libecho.a other-echo.o
    link_with -Wl,--start-group libping.a libpong.a -Wl,--end-group libecho.a
    put "$caller" 'int ping(void);'
    probe "$caller" 'printf("%d\n", ping());'
}

feature_thin_archive() {
    local caller
    pick_sources caller
    member thin-first.c 'int thin_value(void) { return 1; }'
    member thin-second.c 'int thin_value(void) { return 2; }'
    archive libthin.a 'thin-first.o thin-second.o' rcsT
    link_with libthin.a
    put "$caller" 'int thin_value(void);'
    probe "$caller" 'printf("%d\n", thin_value());'
}

feature_whole_archive() {
    local caller number
    pick_sources caller
    for number in 1 2; do
        member "plugin$number.c" 'extern int plugins;' \
            "__attribute__((constructor)) static void register_plugin(void) { plugins = plugins * 10 + $number; }"
    done
    archive libplugins.a 'plugin2.o plugin1.o'
    link_with -Wl,--whole-archive libplugins.a -Wl,--no-whole-archive
    put "$caller" 'int plugins;'
    probe "$caller" 'printf("%d\n", plugins);'
}

# One member is fetched by -u and one by a function that nothing calls. A weak reference fetches none.
feature_constructor_members() {
    local caller name
    pick_sources caller
    for name in forced referenced unfetched; do
        member "$name.c" "extern int ran_$name;" "int anchor_$name(void) { return 1; }" \
            "__attribute__((constructor)) static void announce(void) { ran_$name = 1; }"
    done
    archive libanchors.a 'forced.o referenced.o unfetched.o'
    link_with libanchors.a
    link_flag -Wl,-u,anchor_forced
    put "$caller" 'int ran_forced, ran_referenced, ran_unfetched;' 'int anchor_referenced(void);' \
        '__attribute__((weak)) int anchor_unfetched(void);' 'int never_called(void) { return anchor_referenced(); }'
    probe "$caller" 'printf("%d %d %d %d\n", ran_forced, ran_referenced, ran_unfetched, anchor_unfetched != 0);'
}

feature_duplicate_members() {
    local caller folder
    pick_sources caller
    for folder in north south; do
        mkdir "$folder"
        member "$folder/util.c" "const char *${folder}_name(void) { return \"$folder\"; }" \
            "__attribute__((weak)) const char *any_name(void) { return \"$folder\"; }"
    done
    archive libutils.a 'north/util.o south/util.o' qcs
    link_with libutils.a
    put "$caller" 'const char *north_name(void), *south_name(void), *any_name(void);'
    probe "$caller" 'printf("%s %s %s\n", south_name(), north_name(), any_name());'
}

feature_stripped_archive() {
    local caller option
    pick_sources caller
    compile stripped.c -g
    put stripped.c 'static volatile int stripped_state = 6;' 'int stripped_value(void) { return stripped_state * 7; }'
    choose option --strip-debug --strip-unneeded
    rule libstripped.a stripped.o 'rm -f $@' 'ar rcs $@ $^' "strip $option \$@"
    link_with libstripped.a
    put "$caller" 'int stripped_value(void);'
    probe "$caller" 'printf("%d\n", stripped_value());'
}
