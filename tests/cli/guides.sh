# shellcheck shell=bash
# The commands of docs/guides.md, as they stand there.
# default labels: plain

export CCACHE_DIR=$TOP/ccache HONECC_SAMPLING=off

# code_blocks HEADING LANGUAGE
code_blocks() {
    awk -v heading="## $1" -v fence="\`\`\`$2" '/^## / { within = $0 == heading }
        /^```/ { inside = $0 == fence; next } within && inside' "$TESTS/../docs/guides.md"
}

# run_guide HEADING TUNED BUILT: the guide's last build gives the very program that its tuning confirmed.
# One candidate is enough, since the earlier recipe has the gain.
run_guide() {
    earlier_recipe '{"lto": "full"}'
    [[ $(code_blocks "$1" sh) == *clang* ]] || edit_recipe '.compiler = "gcc 1"'
    printf '[tune]\nevals = 1\nstrategy = random\njobs = 1\n' >>honecc.ini
    code_blocks "$1" sh | sed "/^honecc tune/a mv $2 '$TOP/tuned'" >"$TOP/guide"
    expect 0 sh -e "$TOP/guide"
    assert_stdout '× (faster|better)'
    assert_stderr_lacks 'without the recipe|your whole build'
    assert_same "$3" "$TOP/tuned"
}

test_the_guide_for_make_builds_the_tuned_program() {
    copy_counter
    run_guide Make app app
}

test_the_guide_for_cmake_builds_the_tuned_program() {
    copy_counter
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(counter C)\nadd_executable(app main.c work.c step.c)\n' >CMakeLists.txt
    run_guide CMake build/app build/app
}

test_the_guide_for_meson_builds_the_tuned_program() {
    copy_counter
    cat >meson.build <<'END'
project('counter', 'c')
executable('app', 'main.c', link_with: static_library('counter', 'work.c', 'step.c'))
END
    run_guide Meson build/app tuned/app
}

test_the_guide_for_autotools_builds_the_tuned_program() {
    mkdir "$TOP/plain" && cd "$TOP/plain" || exit
    copy_counter
    printf '%s\n' 'AC_INIT([counter], [1])' 'AM_INIT_AUTOMAKE([foreign no-dependencies])' \
        AC_PROG_CC 'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >configure.ac
    printf 'bin_PROGRAMS = app\napp_SOURCES = main.c work.c step.c\n' >Makefile.am
    autoreconf -i >/dev/null 2>&1
    run_guide Autotools app app
}

test_the_guide_for_ccache_builds_the_tuned_program() {
    copy_counter
    touch -d yesterday ./*
    make -s CC='ccache cc'
    run_guide ccache app app
}

test_the_guide_for_a_server_builds_the_tuned_program() {
    copy_server
    run_guide 'A server' server server
}

test_the_guide_for_a_shared_library_builds_the_tuned_library() {
    copy_counter
    sed -i 's/^long step/__attribute__((visibility("hidden"))) &/' counter.h
    cat >Makefile <<'END'
CFLAGS = -O2 -fPIC
app: main.o libcounter.so.1
	$(CC) -o $@ $^ -Wl,-rpath,'$$ORIGIN'
libcounter.so.1: work.o step.o
	$(CC) -shared -Wl,-soname,$@ -o $@ $^
END
    run_guide 'A shared library' libcounter.so.1 libcounter.so.1
}

test_the_guide_for_a_python_extension_builds_the_tuned_module() {
    copy_counter
    sed -i 's/^long step/__attribute__((visibility("hidden"))) &/' counter.h
    cat >module.c <<'END'
#include <Python.h>
#include "counter.h"
static PyObject *run(PyObject *self, PyObject *steps) { return PyLong_FromLong(work(PyLong_AsLong(steps))); }
static PyMethodDef methods[] = {{"run", run, METH_O}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "counter", NULL, -1, methods};
PyMODINIT_FUNC PyInit_counter(void) { return PyModule_Create(&module); }
END
    echo 'from setuptools import *; setup(name="counter", py_modules=[], ext_modules=[Extension("counter", ["module.c", "work.c", "step.c"])])' >setup.py
    echo 'import counter; print(counter.run(30000000))' >bench.py
    local module
    module=counter$(/usr/bin/python3-config --extension-suffix)
    PATH=$BUILD/bin:/usr/bin:/bin run_guide 'A Python extension' "$module" "$module"
}

test_the_guide_for_a_benchmark_suite_builds_the_tuned_program() {
    copy_counter
    cat >bench.cpp <<'END'
#include <benchmark/benchmark.h>
extern "C" long work(long steps);
static void BM_work(benchmark::State &state) {
    for (auto _ : state)
        for (int i = 0; i < 50; i++) benchmark::DoNotOptimize(work(state.range(0)));
}
BENCHMARK(BM_work)->Arg(100)->MinTime(0.01);
BENCHMARK(BM_work)->Arg(10000)->MinTime(0.01)->Unit(benchmark::kMicrosecond);
BENCHMARK_MAIN();
END
    # shellcheck disable=SC2016 # make expands them
    printf 'CFLAGS = -O2\nCXXFLAGS = -O2\nbench: bench.o work.o step.o\n\t$(CXX) -o $@ $^ -lbenchmark\n' >Makefile
    run_guide 'A benchmark suite' bench bench
    assert_stdout '× .*BM_work/10000'
}

test_the_guide_for_a_debian_package_ships_a_tuned_program() {
    mkdir -p "$TOP/counter/debian" && cd "$TOP/counter" || exit
    copy_counter
    printf 'Source: counter\nMaintainer: root <root@localhost>\nRules-Requires-Root: no\n\nPackage: counter\nArchitecture: any\nDescription: counts\n' >debian/control
    printf 'counter (1.0) unstable; urgency=low\n\n  * First.\n\n -- root <root@localhost>  Mon, 01 Jan 2024 00:00:00 +0000\n' >debian/changelog
    cat >debian/rules <<'END'
#!/usr/bin/make -f
include /usr/share/dpkg/buildflags.mk
clean:
	$(MAKE) clean
build:
	$(MAKE) CFLAGS='$(CFLAGS) $(CPPFLAGS)' LDFLAGS='$(LDFLAGS)'
binary: build
	install -D app debian/tmp/usr/bin/app
	mkdir -p debian/tmp/DEBIAN
	dpkg-gencontrol
	dpkg-deb --root-owner-group --build debian/tmp ..
END
    chmod +x debian/rules
    run_guide 'A Debian package' app "$TOP/tuned"
    dpkg-deb -x ../counter_1.0_*.deb unpacked
    [[ $(code_of unpacked/usr/bin/app main) != *'<work>'* && $(unpacked/usr/bin/app 5) == 15 ]]
}

test_the_guide_for_shipping_without_honecc_builds_a_tuned_program() {
    copy_counter
    run_guide 'Shipping without honecc' app "$TOP/tuned"
    [[ $(code_of app main) != *'<work>'* ]]
}

test_the_guide_for_ci_verifies_the_recipe() {
    copy_counter
    code_blocks 'verify in CI' ini >honecc.ini
    run_guide 'verify in CI' app app
    assert_stdout '^true$'
}
