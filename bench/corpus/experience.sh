# shellcheck shell=bash disable=SC2154 # bench/experience sets these
# Lists the programs of the starting experience. They are small, so that each gets many candidates in a
# minute. None comes from a project that bench/run tunes.

# The columns are name, goal, compiler, Debian's source package, what to compile, and the workload's arguments.
experience_programs() {
    local shared='-shared -fPIC' gif='dgif_lib.c egif_lib.c gifalloc.c gif_err.c gif_hash.c openbsd-reallocarray.c getarg.c qprintf.c'
    cat <<END
ent|size|clang|ent|*.c
pwgen|size|clang|pwgen|*.c
compress|time|clang|ncompress|-DDIRENT -DUTIME_H -DLSTAT compress42.c|-c <prose.txt
flip|size|clang|sgt-puzzles|$shared flip.c
chkfont|size|clang|figlet|chkfont.c
clzip|time|clang|clzip|-DPROGVERSION=\\"1\\" *.c|-c <short.txt
jbig85|size|clang|jbigkit|-Ilibjbig pbmtools/jbgtopbm85.c libjbig/jbig85.c libjbig/jbig_ar.c
twiddle|size|clang|sgt-puzzles|$shared twiddle.c
tinyscheme|time|clang|tinyscheme|-DUSE_DL=0 -DUSE_MATH=1 scheme.c|-1 fib.scm
maxqi|size|clang|fairymax|-std=gnu89 maxqi.c
cjson|size|clang|cjson|$shared cJSON.c
pbmtojbg|time|clang|jbigkit|-Ilibjbig pbmtools/pbmtojbg85.c libjbig/jbig85.c libjbig/jbig_ar.c|<noise.pbm
pegs|size|clang|sgt-puzzles|$shared pegs.c
sysvbanner|size|gcc|sysvbanner|sysvbanner.c
figlet|time|clang|figlet|-DDEFAULTFONTDIR=\\"fonts\\" -DDEFAULTFONTFILE=\\"standard\\" figlet.c zipio.c crc.c inflate.c utf8.c|<shorter.txt
crunch|size|clang|crunch|crunch.c
inertia|size|clang|sgt-puzzles|$shared inertia.c
pdlzip|time|clang|pdlzip|-DPROGVERSION=\\"1\\" *.c|-c <short.txt
dos2unix|size|clang|dos2unix|-DVER_REVISION=\\"1\\" -DVER_DATE=\\"1\\" -DPACKAGE=\\"dos2unix\\" dos2unix.c common.c querycp.c
fifteen|size|gcc|sgt-puzzles|$shared fifteen.c
yaml-scanner|time|clang|libyaml|-Iinclude -DYAML_VERSION_STRING=\\"\\" -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 -DYAML_VERSION_PATCH=0 tests/run-scanner.c src/api.c src/reader.c src/scanner.c|list.yaml
giftext|size|clang|giflib|giftext.c $gif
cjson-utils|size|clang|cjson|$shared cJSON_Utils.c
shineenc|time|clang|shine|-Isrc/lib src/bin/*.c src/lib/*.c|-q voice.wav -
untangle|size|clang|sgt-puzzles|$shared untangle.c
fairymax|size|gcc|fairymax|-std=gnu89 fairymax.c
randomness|time|gcc|ent|*.c|prose.txt
tree|size|clang|tree|-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 color.c file.c filter.c hash.c html.c info.c json.c list.c tree.c unix.c xml.c
samegame|size|clang|sgt-puzzles|$shared samegame.c
passwords|time|clang|pwgen|-DHAVE_GETOPT_H -DHAVE_GETOPT_LONG *.c|-H pwgen.1 -1 12 20000
minilzo|size|clang|lzo2|$shared -Iinclude/lzo minilzo/minilzo.c
tree234|size|gcc|sgt-puzzles|$shared tree234.c findloop.c dsf.c
qqwing|size|clang++|qqwing|-std=gnu++11 -DVERSION=\\"1\\" -DPACKAGE_STRING=\\"1\\" -I. qqwing.cpp main.cpp
jbig|time|gcc|jbigkit|-Ilibjbig pbmtools/pbmtojbg.c libjbig/jbig.c libjbig/jbig_ar.c|<noise.pbm
libshine|size|clang|shine|$shared src/lib/*.c
yaml-parser|size|clang|libyaml|$shared -Iinclude src/parser.c src/loader.c
yaml-events|compile-time|clang|libyaml|-Iinclude -DYAML_VERSION_STRING=\\"\\" -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 -DYAML_VERSION_PATCH=0 tests/run-parser.c src/api.c src/reader.c src/scanner.c src/parser.c|list.yaml
clzip-fast|compile-time|clang|clzip|-DPROGVERSION=\\"1\\" *.c|-0 -c <prose.txt
pdlzip-fast|compile-time|clang|pdlzip|-DPROGVERSION=\\"1\\" *.c|-1 -c <short.txt
gifecho|size|clang|giflib|gifecho.c gif_font.c $gif
latin|size|clang|sgt-puzzles|$shared latin.c
sixteen|size|clang|sgt-puzzles|$shared sixteen.c
guess|size|clang|sgt-puzzles|$shared guess.c
END
}

write_workloads() {
    "$work/generate" prose 4 6000000 >prose.txt
    "$work/generate" records 4 400000 >short.txt
    head -c 100000 short.txt >shorter.txt
    sed 's/[^a-z ]//g; s/.*/- {text: "&", words: [a, b]}/' prose.txt >list.yaml
    { printf 'P4\n2400 2400\n' && head -c 720000 prose.txt; } >noise.pbm
    # Two million samples of one channel, at 44.1 kHz.
    printf 'RIFF\x24\x09\x3d\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x44\xac\0\0\x88\x58\x01\0\x02\0\x10\0data\0\x09\x3d\0' >voice.wav
    "$work/generate" voice 4 2000000 >>voice.wav
    echo '(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))) (display (fib 23))' >fib.scm
}
