# shellcheck shell=bash disable=SC2154,SC2034,SC2016 # project.sh shares these, and make expands its own variables
# Features of shared libraries and of the dynamic linker. The version script exports the names that
# begin with api_ or probe_.

# lookup_probe NAME...: prints what each function returns if dlsym finds it.
lookup_probe() {
    local caller name statements=()
    target=app
    pick_sources caller
    put "$caller" '#include <dlfcn.h>'
    for name; do
        statements+=("{ int (*found)(void) = (int (*)(void))dlsym(dlopen(NULL, RTLD_NOW), \"$name\");"
            "printf(\"$name %d\\n\", found ? found() : -1); }")
    done
    probe "$caller" "${statements[@]}"
}

use_version_script() {
    [[ ! -f core.map ]] || return 0
    put core.map 'V1 { global: api_*; probe_*; local: *; };' 'V2 { global: newer_*; } V1;'
    link_flag -Wl,--version-script=core.map
}

feature_version_script() {
    local source
    use_library
    use_version_script
    pick_sources source
    put "$source" 'int api_listed(void) { return 1; }' 'int newer_listed(void) { return 2; }' 'int unlisted(void) { return 3; }'
    lookup_probe api_listed newer_listed unlisted
}

feature_symver() {
    local source caller
    use_library
    use_version_script
    pick_sources source
    put "$source" 'int answer_old(void) { return 1; }' '__asm__(".symver answer_old,api_answer@V1");' \
        'int answer_new(void) { return 2; }' '__asm__(".symver answer_new,newer_answer@@V2");'
    target=app
    pick_sources caller
    put "$caller" '#include <dlfcn.h>' 'void *dlvsym(void *, const char *, const char *);' 'int newer_answer(void);'
    probe "$caller" 'int (*old)(void) = (int (*)(void))dlvsym(dlopen(NULL, RTLD_NOW), "api_answer", "V1");' \
        'printf("%d %d\n", old ? old() : -1, newer_answer());'
}

# The program defines both names too, which must not reach the library's calls.
feature_visibility() {
    local callee caller program
    use_library
    pick_sources callee caller
    put "$callee" '__attribute__((visibility("hidden"))) int api_hidden(void) { return 1; }' \
        '__attribute__((visibility("protected"))) int api_protected(void) { return 2; }'
    put "$caller" 'int api_hidden(void), api_protected(void);'
    probe "$caller" 'printf("%d %d\n", api_hidden(), api_protected());'
    target=app
    pick_sources program
    put "$program" 'int api_hidden(void) { return 10; }' 'int api_protected(void) { return 20; }'
}

feature_symbolic() {
    local callee caller program option
    use_library
    choose option -Bsymbolic -Bsymbolic-functions
    link_flag "-Wl,$option"
    pick_sources callee caller
    put "$callee" 'int api_bound(void) { return 1; }' 'int api_bound_data = 2;'
    put "$caller" 'int api_bound(void);' 'extern int api_bound_data;'
    probe "$caller" 'printf("%d %d\n", api_bound(), api_bound_data);'
    target=app
    pick_sources program
    put "$program" 'int api_bound(void) { return 10; }' 'int api_bound_data = 20;'
}

feature_exclude_libs() {
    local caller
    use_library
    pick_sources caller
    member bundled.c 'int api_bundled(void) { return 3; }'
    archive libbundled.a bundled.o
    link_with libbundled.a
    link_flag -Wl,--exclude-libs,libbundled.a
    put "$caller" 'int api_bundled(void);' 'int api_bundle_user(void) { return api_bundled() + 1; }'
    lookup_probe api_bundled api_bundle_user
}

feature_interpose_across_files() {
    local callee caller program
    use_library
    pick_sources callee caller
    put "$callee" 'int api_handler(void) { return 1; }' 'int api_setting = 2;'
    put "$caller" 'int api_handler(void);' 'extern int api_setting;'
    probe "$caller" 'printf("%d %d\n", api_handler(), api_setting);'
    target=app
    pick_sources program
    put "$program" 'int api_handler(void) { return 10; }' 'int api_setting = 20;'
}

# Clang inlines the small hook and calls the large one through the PLT. The caller keeps many values
# alive across a call whose interposer overwrites every register that it may.
feature_interpose_within_file() {
    local source program body='' i
    use_library
    pick_sources source
    for i in {1..40}; do body+="hook_state = hook_state * $((2 * i + 1)) + x; "; done
    put "$source" 'static volatile unsigned hook_state;' 'static volatile long live[8] = {1, 2, 3, 4, 5, 6, 7, 8};' \
        'int api_small_hook(void) { return 1; }' "int api_large_hook(unsigned x) { $body return (int)(hook_state & 1); }" \
        '__attribute__((noinline)) long api_leaf_hook(long x) { return x + 1; }'
    probe "$source" 'printf("%d %d\n", api_small_hook(), api_large_hook(hook_state));' \
        'long a = live[0], b = live[1], c = live[2], d = live[3], e = live[4], f = live[5], g = live[6];' \
        'long sum = api_leaf_hook(live[7]);' \
        'printf("%ld\n", ((((((sum ^ a) * 3 ^ b) * 5 ^ c) * 7 ^ d) * 9 ^ e) * 11 ^ f) * 13 ^ g);'
    target=app
    pick_sources program
    put "$program" 'int api_small_hook(void) { return 10; }' 'int api_large_hook(unsigned x) { return (int)x + 20; }' \
        'long api_leaf_hook(long x) {' \
        '__asm__ volatile("xor %%ecx, %%ecx; xor %%edx, %%edx; xor %%esi, %%esi; xor %%r8d, %%r8d; xor %%r9d, %%r9d;"' \
        '"xor %%r10d, %%r10d; xor %%r11d, %%r11d" ::: "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "cc");' \
        'return x + 30;' '}'
}

feature_export_dynamic() {
    local source option
    target=app
    pick_sources source
    put "$source" 'int found_by_name(void) { return 1; }' 'int also_found_by_name(void) { return 2; }'
    put exported.list '{ found_by_name; };'
    choose option -rdynamic -Wl,--export-dynamic -Wl,--dynamic-list=exported.list
    link_flag "$option"
    lookup_probe found_by_name also_found_by_name
}

# side_library NAME: a library whose constructor sets the environment variable NAME.
side_library() {
    target=lib
    member "$1.c" '#include <stdlib.h>' "int ${1}_function(void) { return 1; }" \
        "__attribute__((constructor)) static void announce(void) { setenv(\"$1\", \"loaded\", 1); }"
    rule "lib$1.so" "$1.o" "\$(CC) -shared -Wl,-soname,\$@ \$^ -o \$@"
    target=app
}

# One library is never referred to, and the other only by a function that nothing calls.
feature_as_needed() {
    local caller option
    side_library unreferenced
    side_library uncalled
    pick_sources caller
    choose option --as-needed --as-needed --no-as-needed
    link_with "-Wl,--push-state,$option" libunreferenced.so libuncalled.so -Wl,--pop-state
    put "$caller" '#include <stdlib.h>' 'int uncalled_function(void);' 'int dead_caller(void) { return uncalled_function(); }'
    probe "$caller" 'printf("%d %d\n", getenv("unreferenced") != NULL, getenv("uncalled") != NULL);'
}

feature_run_path() {
    local caller option
    side_library loadable
    rule modules/libmodule.so libloadable.so 'mkdir -p modules' 'cp $< $@'
    programs+=' modules/libmodule.so'
    pick_sources caller
    choose option --enable-new-dtags --disable-new-dtags
    link_flag "-Wl,$option,-rpath,'\$\$ORIGIN/modules'"
    put "$caller" '#include <dlfcn.h>'
    probe "$caller" 'printf("%d\n", dlopen("libmodule.so", RTLD_NOW) != NULL);'
}

# The marks are in the ELF headers, so the probe has nothing to add. An assembly file without a note
# makes the stack executable under GNU ld and gold, but not under lld.
feature_hardening_marks() {
    local caller option
    pick_sources caller
    choose option -Wl,-z,relro,-z,now -Wl,-z,norelro -Wl,-z,noexecstack
    link_flag "$option"
    if chance 50 && [[ $linker != gold ]]; then link_flag -Wl,-z,shstk; fi
    if chance 50 && [[ $target == app ]]; then
        add_source unmarked.s
        put unmarked.s .text 'unmarked: ret'
    fi
    probe "$caller" 'puts("marked");'
}
