# shellcheck shell=bash disable=SC2034,SC2154,SC2317 # bench/run sets and calls these
# The benchmark's programs: for each, a function that names its Debian source package, how
# it is built with `clang -O3`, and its two workloads. `inputs` runs in the unpacked source.

PROGRAMS=(lua mujs picosat bzip2 zopfli zlib)

describe_lua() {
    package=lua5.4 binary=src/lua status=0
    # A fixed hash seed, so that every run does the same work.
    build="make -B -j2 -C src lua CC='$CLANG -std=gnu99' \
CFLAGS='-O3 -DLUA_USE_POSIX \"-Dluai_makeseed(L)=0\"'"
    tuned='tuned.lua' unseen='unseen.lua'
    inputs() { cp "$bench"/workloads/*.lua .; }
}

describe_mujs() {
    package=mujs binary=build/release/mujs status=0
    build="make -B -j2 $binary CC=$CLANG XCFLAGS=-O3 HAVE_READLINE=no"
    tuned='tuned.js' unseen='unseen.js'
    inputs() { cp "$bench"/workloads/*.js .; }
}

describe_picosat() {
    package=picosat binary=picosat status=20
    build="make -B -j2 picosat"
    tuned='tuned.cnf' unseen='unseen.cnf'
    inputs() {
        CC=$CLANG CFLAGS='-O3 -DNDEBUG' ./configure.sh >/dev/null
        "$generate" sat 3 240 >tuned.cnf
        "$generate" colour 2 130 >unseen.cnf
    }
}

describe_bzip2() {
    package=bzip2 binary=bzip2 status=0
    build="make -B -j2 bzip2 CC=$CLANG CFLAGS='-O3 -D_FILE_OFFSET_BITS=64'"
    tuned='-c tuned.txt' unseen='-c unseen.txt'
    inputs() { text_inputs 5000000; }
}

describe_zopfli() {
    package=zopfli binary=zopfli status=0
    build="make -B -j2 zopfli CC=$CLANG CFLAGS=-O3"
    tuned='-c tuned.txt' unseen='-c unseen.txt'
    inputs() { text_inputs 200000; }
}

describe_zlib() {
    package=zlib binary=minigzip status=0
    build="make -B -j2 minigzip"
    tuned='-c tuned.txt' unseen='-c unseen.txt'
    inputs() {
        CC=$CLANG CFLAGS=-O3 ./configure --static >/dev/null
        text_inputs 7000000
    }
}

text_inputs() {
    "$generate" prose 1 "$1" >tuned.txt
    "$generate" records 2 "$1" >unseen.txt
}
