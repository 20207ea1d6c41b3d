# shellcheck shell=bash disable=SC2034,SC2154,SC2317 # the other scripts set and call these
# Lists the programs of bench/run. Each has a function that names its Debian source package, how it is
# built at -O3, and its two workloads. `inputs` runs in the unpacked source. A compressor also has
# `untuned`, which unpacks the output of its tuned workload from the file `packed`.

C_PROGRAMS=(lua mujs picosat bzip2 zopfli zlib lz4 libgsm)
WIDER_PROGRAMS=("${C_PROGRAMS[@]}" jq libyaml xz sqlite astyle ninja)
PROGRAMS=("${WIDER_PROGRAMS[@]}" probcons stencil matmul nbody align)

# describe PROGRAM clang|gcc [FLAG...]: sets package, binary, status, build, tuned, unseen, inputs.
# The flags go with the compiler's name, which every build uses both to compile and to link.
describe() {
    local cc cxx
    case $2 in
    clang) cc=$CLANG cxx=${CLANG/clang/clang++} ;;
    gcc) cc=gcc cxx=g++ ;;
    esac
    cc+=${3:+ ${*:3}} cxx+=${3:+ ${*:3}}
    untuned=
    "describe_$1"
}

describe_lua() {
    package=lua5.4 binary=src/lua status=0
    # A fixed hash seed, so that every run does the same work.
    build="make -B -j2 -C src lua CC='$cc -std=gnu99' \
CFLAGS='-O3 -DLUA_USE_POSIX \"-Dluai_makeseed(L)=0\"'"
    tuned='tuned.lua' unseen='unseen.lua'
    inputs() { cp "$bench"/workloads/*.lua .; }
}

describe_mujs() {
    package=mujs binary=build/release/mujs status=0
    build="make -B -j2 $binary CC='$cc' XCFLAGS=-O3 HAVE_READLINE=no"
    tuned='tuned.js' unseen='unseen.js'
    inputs() { cp "$bench"/workloads/*.js .; }
}

describe_picosat() {
    package=picosat binary=picosat status=20
    build="make -B -j2 picosat CC='$cc'"
    tuned='tuned.cnf' unseen='unseen.cnf'
    inputs() {
        CC=$CLANG CFLAGS='-O3 -DNDEBUG' ./configure.sh >/dev/null
        "$work/generate" sat 3 240 >tuned.cnf
        "$work/generate" colour 2 130 >unseen.cnf
    }
}

describe_bzip2() {
    package=bzip2 binary=bzip2 status=0
    build="make -B -j2 bzip2 CC='$cc' CFLAGS='-O3 -D_FILE_OFFSET_BITS=64'"
    tuned='-c tuned.txt' unseen='-c unseen.txt' untuned='-d -c packed'
    inputs() { text_inputs 5000000; }
}

describe_zopfli() {
    package=zopfli binary=zopfli status=0
    build="make -B -j2 zopfli CC='$cc' CFLAGS=-O3"
    tuned='-c tuned.txt' unseen='-c unseen.txt'
    inputs() { text_inputs 200000; }
}

describe_zlib() {
    package=zlib binary=minigzip status=0
    build="make -B -j2 minigzip CC='$cc'"
    tuned='-c tuned.txt' unseen='-c unseen.txt' untuned='-d -c packed packed packed packed packed'
    inputs() {
        CC=$CLANG CFLAGS=-O3 ./configure --static >/dev/null
        text_inputs 7000000
    }
}

# The default level is so fast that the run would mostly read and write.
describe_lz4() {
    package=lz4 binary=programs/lz4 status=0
    build="make -B -j2 -C programs lz4-release CC='$cc'"
    tuned='-9 -c tuned.txt' unseen='-9 -c unseen.txt' untuned='-d -c -m packed packed packed packed packed packed packed packed'
    inputs() { text_inputs 10000000; }
}

describe_libgsm() {
    package=libgsm binary=bin/toast status=0
    build="make -B -j2 $binary CC='$cc -ansi' CCFLAGS='-c -O3 -DNeedFunctionPrototypes=1'"
    tuned='-l -c tuned.raw' unseen='-l -c unseen.raw' untuned='-d -l -c packed'
    inputs() {
        "$work/generate" voice 1 10000000 >tuned.raw
        "$work/generate" chords 2 10000000 >unseen.raw
    }
}

describe_jq() {
    package=jq binary=jq status=0
    build="make -s mostlyclean && make -j2 jq CC='$cc'"
    tuned='-c -f tuned.jq tuned.json' unseen='-R -s -c -f unseen.jq unseen.txt'
    inputs() {
        configure_static --without-oniguruma --disable-maintainer-mode --disable-docs --disable-valgrind
        make src/builtin.inc src/version.h >>configure.log 2>&1
        cp "$bench"/workloads/*.jq .
        requests json 1 4000000 >tuned.json
        "$work/generate" prose 2 600000 >unseen.txt
    }
}

# The unseen input is in flow style, and has many small documents in place of a large one.
describe_libyaml() {
    package=libyaml binary=tests/run-loader status=0
    build="make -s mostlyclean && make -j2 -C src CC='$cc' && make -C tests run-loader CC='$cc'"
    tuned='tuned.yaml' unseen='unseen.yaml'
    inputs() {
        configure_static
        requests yaml 1 8000000 >tuned.yaml
        requests flow 2 10000000 >unseen.yaml
    }
}

describe_xz() {
    package=xz-utils binary=src/xz/xz status=0
    build="make -s -C src clean && make -j2 -C src/liblzma CC='$cc' && make -j2 -C src/xz CC='$cc'"
    tuned='-c tuned.txt' unseen='-c unseen.txt' untuned='-d -c packed packed packed packed packed packed packed packed'
    inputs() {
        configure_static --disable-nls
        text_inputs 1500000
    }
}

# Its authors' way to build it is one call of the compiler, on the amalgamation.
describe_sqlite() {
    package=sqlite3 binary=sqlite3 status=0
    build="$cc -O3 -DSQLITE_THREADSAFE=0 shell.c sqlite3.c -ldl -lm -o sqlite3"
    tuned='-init tuned.sql :memory: .quit' unseen='-init unseen.sql :memory: .quit'
    inputs() {
        { ./configure && make sqlite3.c shell.c; } >configure.log 2>&1
        cp "$bench"/workloads/*.sql .
    }
}

# C++. It formats its own source, and then generated code in another style.
describe_astyle() {
    package=astyle binary=build/gcc/bin/astyle status=0
    build="make -B -j2 -C build/gcc CXX='$cxx -include limits.h'"
    tuned='--options=none --style=kr --pad-oper --stdin=tuned.cpp'
    unseen='--options=none --style=allman --add-braces --max-code-length=60 --stdin=unseen.c'
    inputs() {
        cat src/*.cpp src/*.cpp src/*.cpp src/*.cpp >tuned.cpp
        requests c 2 1000000 >unseen.c
    }
}

# C++. It reads a large manifest, and lists the commands or writes a compilation database.
describe_ninja() {
    package=ninja-build binary=ninja status=0
    build="CXX='$cxx' CXXFLAGS=-O3 python3 configure.py && ninja -t clean && ninja -j2 ninja"
    tuned='-f tuned.ninja -t commands all' unseen='-f unseen.ninja -t compdb'
    inputs() {
        requests ninja 1 8000000 >tuned.ninja
        requests ninja-variables 2 4000000 >unseen.ninja
    }
}

# C++. It aligns proteins, and relies on headers that once brought in <cstring>.
describe_probcons() {
    package=probcons binary=probcons status=0
    build="make -B probcons CXX='$cxx -std=gnu++98 -include cstring'"
    tuned='tuned.fasta' unseen='unseen.fasta'
    inputs() {
        "$work/generate" family 1 280 >tuned.fasta
        "$work/generate" peptides 2 22 >unseen.fasta
    }
}

describe_stencil() { kernel stencil '300 300 6000' '2000 1000 100'; }
describe_matmul() { kernel matmul '200 200' '900 2'; }
describe_nbody() { kernel nbody '500 600' '8 2000000'; }
describe_align() { kernel align '3000 3000 25' '200000 60 15'; }

# kernel NAME TUNED UNSEEN. Without fused multiply-add, both compilers round alike on any processor.
kernel() {
    package='' binary=$1 status=0
    build="$cc -O3 -ffp-contract=off $1.c -lm -o $1"
    tuned=$2 unseen=$3
    inputs() { :; }
}

text_inputs() {
    "$work/generate" prose 1 "$1" >tuned.txt
    "$work/generate" records 2 "$1" >unseen.txt
}

# configure_static [OPTION...]: configures with autotools, so that the program holds its library.
configure_static() {
    {
        [[ -x configure ]] || autoreconf -fi
        CC=$CLANG CFLAGS=-O3 ./configure --disable-shared "$@"
    } >configure.log 2>&1
}

# requests FORMAT SEED BYTES: writes that many bytes of generated log lines in another format.
requests() {
    "$work/generate" records "$2" "$3" | awk -v format="$1" -f "$bench/workloads/requests.awk"
}
