# shellcheck shell=bash disable=SC2016,SC2034,SC2154,SC2317 # bench/packages sets, runs and calls these
# Twenty-five small Debian packages with tests of their own, fifteen of them shared libraries.
#
# describe_NAME sets the same variables as in trial-packages.sh, and also:
#   libraries   the libraries that the workload loads; none for a program
#   driver      the compiler and arguments for a workload of our own, if the library has no suitable tool
#   outcomes    a pattern for the lines in which the tests give their results
# `build` makes only what the workload needs, since a tuning runs it several times, and `tests` the rest.

PACKAGES=(zlib libyaml jansson expat cmark tinyxml2 uchardet double-conversion libxcrypt json-c fribidi libmd
    utf8proc libdeflate tinycdb bzip2 lzip lzlib ed mawk byacc gperf dos2unix diffstat figlet)

describe() {
    package=$1 about='C, Make' goal=time libraries='' driver='' program=driver status=0
    build="make -j$jobs" clean='make clean' tests='make -s check' outcomes=.
    export CC=gcc CXX=g++
    "describe_${1//-/_}"
}

with_clang() { CC=$CLANG CXX=${CLANG/clang/clang++}; }

with_libtool() {
    about='C, libtool' tests="make -j$jobs check" outcomes='^(X?PASS|X?FAIL|SKIP|ERROR):'
}

# with_ninja TARGET
with_ninja() { build="ninja -j$jobs -C out $1" clean='ninja -C out clean'; }

# with_cmake LANGUAGE TARGET
with_cmake() {
    with_ninja "$2"
    about="$1, CMake" tests="ninja -j$jobs -C out && ctest --test-dir out" outcomes='Test +#[0-9]+:'
}

# with_meson LANGUAGE TARGET
with_meson() {
    with_ninja "$2"
    about="$1, Meson" tests="ninja -j$jobs -C out && meson test -t 10 --num-processes $jobs -C out"
    outcomes='^ *[0-9]+/[0-9]+ '
}

configure_cmake() { cmake -S . -B out -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo -DBUILD_SHARED_LIBS=ON "$@"; }
configure_meson() { meson setup out --buildtype=debugoptimized "$@"; }

# write_json BYTES
write_json() {
    records "$1" && awk 'BEGIN { print "[" } END { print "null]" }
        { printf "{\"time\": %d, \"node\": \"%s\", \"path\": [\"%s\", %.2f]},\n", $1, $2, $4, NR / 8 }' \
        records.txt >records.json
}

# write_xml BYTES
write_xml() {
    records "$1" && awk 'BEGIN { print "<log>" } END { print "</log>" }
        { printf "<request time=\"%d\"><node>%s</node>%s &amp; %s</request>\n", $1, $2, $4, $6 }' \
        records.txt >records.xml
}

describe_zlib() {
    about='C, Make, version script' libraries=libz.so.1 program=minigzipsh arguments='<prose.txt'
    build+=' minigzipsh' tests='make -s test' outcomes='^[^acr]|^compress'
    prepare() { CFLAGS='-O3 -g' LDFLAGS="-Wl,-rpath,$PWD" ./configure && prose 3000000; }
}

describe_libyaml() {
    with_clang
    with_libtool
    libraries=src/.libs/libyaml-0.so.2 program=tests/run-parser arguments=records.json
    build+=' -C src && make -C tests run-parser'
    tests+=' && for tool in scanner loader emitter dumper; do tests/run-$tool examples/*.yaml; done'
    outcomes+='|PASSED|FAILED|SUCCESS|FAILURE'
    prepare() { autoreconf -fi && ./configure --disable-static && write_json 5000000; }
}

describe_jansson() {
    with_cmake C json_process
    libraries=out/lib/libjansson.so program=out/bin/json_process arguments='--env <records.json'
    prepare() { configure_cmake -DJANSSON_BUILD_SHARED_LIBS=ON -DJANSSON_BUILD_DOCS=OFF && write_json 3000000; }
}

describe_expat() {
    with_libtool
    libraries=expat/lib/.libs/libexpat.so.1 program=expat/xmlwf/xmlwf arguments='-d out records.xml && cksum out/records.xml'
    build="make -j$jobs -C expat/lib && make -j$jobs -C expat/xmlwf" clean='make -C expat clean'
    tests="make -j$jobs -C expat/tests runtests && expat/tests/runtests -v" outcomes+='|Checks:'
    prepare() {
        (cd expat && ./buildconf.sh && ./configure --disable-static --without-docbook) && mkdir out && write_xml 10000000
    }
}

# Its pathological tests have a time limit, so their result depends on the load of the machine.
describe_cmark() {
    with_clang
    with_cmake C cmark_exe
    libraries=out/src/libcmark.so program=out/src/cmark arguments=prose.md tests+=' -E pathological'
    prepare() {
        configure_cmake -DCMARK_STATIC=OFF && prose 6000000 && sed 's/ \(t[a-z]*\) / *\1* /g; 0~4G' prose.txt >prose.md
    }
}

describe_tinyxml2() {
    with_meson C++ libtinyxml2.so.9.0.0
    libraries=out/libtinyxml2.so.9.0.0 driver="$CXX driver.cc" arguments=records.xml
    tests="ninja -j$jobs -C out && cd out && ./xmltest" outcomes='^\[(pass|fail)\]|^Pass '
    prepare() {
        configure_meson && write_xml 8000000 && cat >driver.cc <<'C'
#include "tinyxml2.h"
int main(int, char **argv) {
    tinyxml2::XMLDocument document;
    document.LoadFile(argv[1]);
    document.Print();
    return document.Error();
}
C
    }
}

describe_uchardet() {
    with_clang
    with_cmake C++ uchardet
    libraries=out/src/libuchardet.so program=out/src/tools/uchardet arguments=latin.txt
    prepare() {
        configure_cmake -DBUILD_STATIC=OFF && prose 1500000 && LC_ALL=C sed 's/e /\xe9 /g' prose.txt >latin.txt
    }
}

describe_double_conversion() {
    with_cmake C++ double-conversion
    libraries=out/libdouble-conversion.so driver="$CXX -I. driver.cc" arguments=1000000
    prepare() {
        configure_cmake -DBUILD_TESTING=ON && cat >driver.cc <<'C'
#include "double-conversion/double-conversion.h"
#include <cstdio>
#include <cstdlib>
using namespace double_conversion;
int main(int, char **argv) {
    for (int i = atoi(argv[1]); i > 0; i--) {
        char text[64];
        StringBuilder builder(text, sizeof text);
        DoubleToStringConverter::EcmaScriptConverter().ToShortest(i / 7.0, &builder);
        puts(builder.Finalize());
    }
}
C
    }
}

# With all of its hashes, its tests take minutes. The hashes of glibc bring the older versions of symbols.
describe_libxcrypt() {
    with_libtool
    about+=', .symver' libraries=.libs/libcrypt.so.1 driver="$CC -I. driver.c" arguments="'\$6\$rounds=400000\$salt'"
    prepare() {
        ./autogen.sh && ./configure --disable-static --enable-hashes=glibc && cat >driver.c <<'C'
#include <crypt.h>
#include <stdio.h>
int main(int argc, char **argv) { return puts(crypt("phrase", argv[1])) < 0; }
C
    }
}

describe_json_c() {
    with_clang
    with_cmake C json-c
    about+=', version script' libraries=out/libjson-c.so driver="$CC -I. -Iout driver.c" arguments=records.json
    tests="export USE_VALGRIND=0; $tests"
    prepare() {
        configure_cmake -DBUILD_STATIC_LIBS=OFF -DDISABLE_WERROR=ON && write_json 3000000 && cat >driver.c <<'C'
#include "json.h"
#include <stdio.h>
int main(int argc, char **argv) { return puts(json_object_to_json_string(json_object_from_file(argv[1]))) < 0; }
C
    }
}

describe_fribidi() {
    with_meson C bin/fribidi
    libraries=out/lib/libfribidi.so.0 program=out/bin/fribidi arguments=mixed.txt
    prepare() {
        configure_meson -Ddocs=false && prose 2000000 && sed 's/ta/אב/g; s/ro/مر/g; s/ne/(12)/g' prose.txt >mixed.txt
    }
}

describe_libmd() {
    with_libtool
    about+=', version script' goal=size libraries=src/.libs/libmd.so.0 driver="$CC -Iinclude driver.c" arguments=prose.txt
    prepare() {
        ./configure --disable-static && prose 20000000 && cat >driver.c <<'C'
#include <sha2.h>
#include <stdio.h>
int main(int argc, char **argv) { return puts(SHA256File(argv[1], NULL)) < 0; }
C
    }
}

# Its other tests download their data.
describe_utf8proc() {
    with_clang
    libraries=libutf8proc.so.2 driver="$CC driver.c" arguments='<accents.txt'
    build+=" CFLAGS='-O2 -g' libutf8proc.so" outcomes='^(PASS|FAIL):|SUCCEEDED'
    tests="for name in charwidth misc valid iterate case custom; do make -s CFLAGS='-O2 -g' test/\$name &&
        test/\$name && echo PASS: \$name || echo FAIL: \$name; done"
    prepare() {
        prose 4000000 && sed 's/e /é /g' prose.txt >accents.txt && cat >driver.c <<'C'
#include "utf8proc.h"
#include <stdio.h>
int main(void) {
    for (char line[999]; fgets(line, sizeof line, stdin);) {
        char *normal = (char *)utf8proc_NFD((utf8proc_uint8_t *)line);
        fputs(normal, stdout);
        free(normal);
    }
}
C
    }
}

describe_libdeflate() {
    local make="make -j$jobs USE_SHARED_LIB=1 CFLAGS=-g LDFLAGS=-Wl,-rpath,$trees/libdeflate"
    libraries=libdeflate.so.0 program=gzip arguments='-c <prose.txt' build="$make gzip"
    tests="$make test_programs && "'for test in ./test_*; do $test && echo PASS: $test || echo FAIL: $test; done'
    outcomes='^(PASS|FAIL):'
    prepare() { prose 8000000; }
}

describe_tinycdb() {
    about='C, Make, version script' libraries=libcdb.so.1 program=cdb-shared
    arguments='-c -m -t words.tmp words.cdb records.txt && cksum words.cdb'
    build+=" CC=$CC CFLAGS='-O2 -g' LDFLAGS=-Wl,-rpath,$trees/tinycdb shared" clean='make distclean'
    tests='make -s test-shared; status=$?; cat tests.out; exit $status'
    prepare() { records 30000000; }
}

describe_bzip2() {
    with_clang
    program=bzip2 arguments='-c prose.txt' build+=" CC=$CC bzip2" tests="make CC=$CC test" outcomes='^cmp |differ'
    prepare() { prose 2000000; }
}

describe_lzip() {
    about='C++, Make' program=lzip arguments='-c prose.txt'
    prepare() { ./configure && prose 400000; }
}

describe_lzlib() {
    with_clang
    about='C, Make, archive' program=minilzip arguments='-c prose.txt'
    prepare() { ./configure CC="$CC" && prose 400000; }
}

describe_ed() {
    goal=size program=ed arguments='-s prose.txt <script.ed'
    prepare() { ./configure && prose 700000 && printf '%s\n' 'g/ta/s/r[aeo]/<&>/g' ,p Q >script.ed; }
}

describe_mawk() {
    about='C, autoconf' program=mawk arguments='-f count.awk prose.txt'
    prepare() { ./configure && prose 3000000 && write_awk; }
}

# Root fails the tests that expect a file to be unwritable.
describe_byacc() {
    about='C, autoconf' program=yacc arguments='-o words.c words.y && cksum words.c' outcomes='^\.\.\.(ok|diff)'
    prepare() {
        ./configure && prose 100000 && words | awk 'NR <= 1000 { word[NR] = $0; print "%token T_" $0 }
            END { print "%%\ntext: | text phrase;"
                  for (i = 1; i < 1000; i++) print "phrase: T_" word[i] " T_" word[i + 1] " \047;\047;" }' >words.y
    }
}

describe_gperf() {
    about='C++, autoconf' program=src/gperf arguments=words.gperf tests='make check' outcomes='^diff |^[<>] |Error'
    prepare() { ./configure && prose 400000 && words | sed -n 1,1300p >words.gperf; }
}

# Its other tests need locales that a machine may lack.
describe_dos2unix() {
    with_clang
    goal=size program=dos2unix arguments='<dos.txt'
    build+=' ENABLE_NLS= dos2unix' clean='make mostlyclean' outcomes='^(not )?ok '
    tests='make ENABLE_NLS= mac2unix unix2dos unix2mac && cd test && prove -v ascii.t bom.t iso.t misc.t symlink.t'
    prepare() { prose 15000000 && sed 's/$/\r/' prose.txt >dos.txt; }
}

describe_diffstat() {
    about='C, autoconf' program=diffstat arguments=prose.diff outcomes='^(\*\* ok|\?\? )'
    prepare() {
        ./configure && prose 50000000 && awk 'NR % 500 == 1 { print "--- a/" $1 "\n+++ b/" $1 "\n@@ -1,250 +1,250 @@" }
            { print (NR % 2 ? "-" : "+") $0 }' prose.txt >prose.diff
    }
}

describe_figlet() {
    program=figlet arguments='-d fonts <prose.txt' outcomes='^Run test'
    prepare() { prose 60000; }
}
