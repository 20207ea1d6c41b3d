# shellcheck shell=bash disable=SC2034,SC2154,SC2317 # bench/trial sets and calls these
# Lists ten Debian packages that had no part in honecc's models, presets or knob priorities. Each is
# configured, built and tested as its authors say, with the default compiler and flags.
#
# describe_NAME sets package, build, clean, tests, and the workload: program and arguments. `prepare`
# configures the unpacked source and writes the inputs. `threads` is set if the workload has several.

TRIAL_PACKAGES=(xz zstd busybox gawk jq pcre2 fribidi cadical gperf hunspell)

describe() {
    package=$1 build='make -j2' clean='make clean' tests='make -j2 check' status=0 threads=
    "describe_$1"
}

describe_xz() {
    package=xz-utils program=src/xz/xz arguments='-c prose.txt'
    prepare() { ./configure && prose 1000000; }
}

describe_zstd() {
    package=libzstd program=programs/zstd arguments='-T2 -12 -B2M -c prose.txt' threads=2
    build='make -j2 zstd' tests='make -j2 check'
    prepare() { prose 24000000; }
}

# Its traffic control does not compile with today's kernel headers.
describe_busybox() {
    program=busybox arguments='awk -f count.awk prose.txt' tests='SKIP_INTERNET_TESTS=1 make check'
    prepare() {
        make defconfig && sed -i 's/^CONFIG_TC=y/# CONFIG_TC is not set/' .config && prose 5000000 && write_awk
    }
}

# Debian ships it without its manual.
describe_gawk() {
    program=gawk arguments='-f count.awk prose.txt' tests='make check'
    prepare() {
        touch -d 2000-01-01 doc/gawktexi.in doc/gawkinet.texi
        ./configure && echo 'all check clean:' >doc/Makefile && prose 12000000 && write_awk
    }
}

describe_jq() {
    program=jq arguments='-R -s -c -f count.jq prose.txt'
    prepare() {
        autoreconf -fi && ./configure --disable-maintainer-mode --disable-docs --disable-valgrind &&
            prose 1000000
        echo 'split(" ") | map({word: ., size: length}) | group_by(.word) | map({(.[0].word): map(.size) | add}) | add' >count.jq
    }
}

describe_pcre2() {
    program=out/pcre2grep arguments='-n -o -f patterns.txt prose.txt'
    build='cmake --build out -j2' clean='cmake --build out --target clean' tests='ctest --test-dir out'
    prepare() {
        cmake -S . -B out -DCMAKE_BUILD_TYPE=Release && prose 6000000
        printf '%s\n' '\b(\w+) \1\b' '(?i)\b[a-f]\w*(?:ta|ro|ne)\b.{0,20}\.' '(\w)(\w)\2\1' >patterns.txt
    }
}

describe_fribidi() {
    program=out/bin/fribidi arguments='mixed.txt'
    build='ninja -j2 -C out' clean='ninja -C out clean' tests='meson test -t 10 -C out'
    prepare() {
        meson setup out --buildtype=release -Ddocs=false && prose 14000000
        sed 's/ta/אב/g; s/ro/مر/g; s/ne/(12)/g' prose.txt >mixed.txt
    }
}

describe_cadical() {
    program=build/cadical arguments='-q formula.cnf' status=20
    clean='rm -f build/*.o build/*.a' tests='make test'
    prepare() { ./configure && "$work/generate" sat 3 210 >formula.cnf; }
}

describe_gperf() {
    program=src/gperf arguments='words.gperf' tests='make check'
    prepare() { ./configure && prose 400000 && words | head -n 2200 >words.gperf; }
}

describe_hunspell() {
    program=src/tools/hunspell arguments='-i utf-8 -a -d ./words text.txt'
    prepare() {
        ./configure && prose 400000
        printf '%s\n' 'SET UTF-8' 'TRY aeiotnrsldbcfghkmpuvwy' 'SFX S Y 2' 'SFX S 0 s .' 'SFX S 0 ne .' >words.aff
        { echo 4000 && words | sed '0~12d; s,$,/S,'; } >words.dic
        head -c 12000 prose.txt >text.txt
    }
}
