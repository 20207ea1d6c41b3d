# shellcheck shell=bash disable=SC2034,SC2154,SC2317 # the other scripts set and call these
# Lists the programs of bench/run. Each has a function that names its Debian source package, how it is
# built at -O3, and its two workloads. `inputs` runs in the unpacked source. A compressor also has
# `untuned`, which unpacks the output of its tuned workload from the file `packed`.

C_PROGRAMS=(lua mujs picosat bzip2 zopfli zlib lz4 libgsm)
PROGRAMS=("${C_PROGRAMS[@]}" probcons stencil matmul nbody align)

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
