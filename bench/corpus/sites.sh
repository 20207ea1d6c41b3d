# shellcheck shell=bash disable=SC2154 # bench/common.sh sets these
# Lists the programs that the model of sites and the inlining policy learn from. Each builds in seconds,
# and runs for about a quarter of a second. None comes from a project that bench/run or bench/trial tunes.

# The columns are name, Debian's source package, a command that writes what the build and the workload
# need (see site-inputs.sh), what to compile, and the workload's arguments. Every workload gets the file
# `input` on its standard input. The part of a name before its dot is the program's family, whose members
# share code or an author.
site_programs() {
    local gif='dgif_lib.c egif_lib.c gifalloc.c gif_err.c gif_hash.c openbsd-reallocarray.c getarg.c qprintf.c quantize.c'
    local lzip='-DPROGVERSION=\"1\" *.c' compress='-DDIRENT -DUTIME_H -DLSTAT compress42.c'
    local puzzle='driver.c nullfe.c misc.c malloc.c random.c tree234.c dsf.c'
    local deflate='programs/gzip.c programs/prog_util.c programs/tgetopt.c lib/*.c lib/x86/*.c'
    local trace='-Isrc -include stdint.h -DPOTRACE=\"p\" -DMKBITMAP=\"m\" -DVERSION=\"1\"'
    cat <<END
compress.pack|ncompress|prose 15000000|$compress|-c
lzip.clzip|clzip|records 600000|$lzip|-c
lzip.clzip-fast|clzip|prose 9000000|$lzip|-0 -c
lzip.clzip-unpack|clzip|prose 10000000; encode -0 -c|$lzip|-dc
lzip.pdlzip|pdlzip|prose 700000|$lzip|-c
jbig.pack85|jbigkit|bitmap 6000|-Ilibjbig pbmtools/pbmtojbg85.c libjbig/jbig85.c libjbig/jbig_ar.c
jbig.pack|jbigkit|bitmap 6000|-Ilibjbig pbmtools/pbmtojbg.c libjbig/jbig.c libjbig/jbig_ar.c
tinyscheme.fib|tinyscheme|echo '(define (f n) (if (< n 2) n (+ (f (- n 1)) (f (- n 2))))) (display (f 25))' >input|-DUSE_DL=0 -DUSE_MATH=1 scheme.c|-1 input
shine.mp3|shine|sound 6000000|-Isrc/lib src/bin/*.c src/lib/*.c|-q input -
twolame.mp2|twolame|sound 9000000|-Ilibtwolame -DPACKAGE_VERSION=\\"1\\" -DPACKAGE_BUGREPORT=\\"\\" -DPACKAGE_URL=\\"\\" -include stdlib.h libtwolame/*.c simplefrontend/*.c|input output
ent.bytes|ent|prose 50000000|*.c|input
byacc.tables|byacc|grammar 300|closure.c error.c graph.c lalr.c lr0.c main.c mkpar.c mstring.c output.c reader.c symtab.c verbose.c warshall.c yaccpar.c|-o output input
libdeflate.pack|libdeflate|prose 14000000|$deflate|-c -f -6 input
libdeflate.best|libdeflate|records 2200000|$deflate|-c -f -11 input
speex.narrow|speex|write_speex_types; samples 1200000; rm libspeex/testenc_*.c libspeex/kiss_*.c|-Iinclude -DFLOATING_POINT -DUSE_SMALLFT -DEXPORT= -include stdint.h libspeex/*.c|input output
lzo.best|lzo2|prose 1500000|-Iinclude examples/lzopack.c src/lzo1x_1.c src/lzo1x_9x.c src/lzo1x_d2.c src/lzo_init.c src/lzo_util.c src/lzo_ptr.c src/lzo_str.c|-9 input output
lzo.ucl|ucl|records 800000; rm src/n2?_to.c|-Iinclude examples/uclpack.c src/*.c|--nrv2e -8 input output
giflib.quantise|giflib|colours 3600|gif2rgb.c $gif|-1 -s 3600 3600
fairymax.chess|fairymax|sed -i 's/printf(.# times/if (0) &/' fairymax.c; cp data/fmax.ini .; printf 'new\\nsd 7\\nst 900\\ngo\\nquit\\n' >input|-std=gnu89 fairymax.c
puzzles.solo|sgt-puzzles||$puzzle solo.c divvy.c|3x3de 16
puzzles.keen|sgt-puzzles||$puzzle keen.c latin.c matching.c|7dx 5
puzzles.pattern|sgt-puzzles||$puzzle pattern.c|30x30 70
puzzles.lightup|sgt-puzzles||$puzzle lightup.c combi.c|10x10b20s2d2 13
puzzles.slant|sgt-puzzles||$puzzle slant.c findloop.c|12x10dh 90
puzzles.bridges|sgt-puzzles||$puzzle bridges.c findloop.c|15x15i30e10m2d2 90
puzzles.unequal|sgt-puzzles||$puzzle unequal.c latin.c matching.c|6dx 50
puzzles.towers|sgt-puzzles||$puzzle towers.c latin.c matching.c|6dh 30
awk.original|original-awk|make proctab.c; records 50000000|awkgram.tab.c b.c lex.c lib.c main.c parse.c proctab.c run.c tran.c|'/status=2.*0\$/ { n[\$2] += length(\$4) } END { print n["node-01"] }'
potrace.trace|potrace|bitmap 3600; rm src/mkbitmap.c src/getopt*.c src/*demo.c|$trace src/*.c|-s
potrace.mkbitmap|potrace|greys 2600|$trace src/mkbitmap.c src/bitmap_io.c src/greymap.c
cmark.html|cmark|markdown 6000000; rm config.h; cmake -B made -DCMARK_TESTS=OFF|-Isrc -Imade/src src/*.c
expat.outline|expat|xml 40000000; touch expat_config.h|-Iexpat/lib -DXML_POOR_ENTROPY -DXML_DTD -DXML_NS -DBYTEORDER=1234 expat/lib/xmlparse.c expat/lib/xmlrole.c expat/lib/xmltok.c expat/examples/elements.c
yajl.verify|yajl|json 80000000; ln -s src/api yajl; rm src/yajl_version.c src/yajl_tree.c|src/*.c verify/json_verify.c
divsufsort.bwt|libdivsufsort|prose 4000000; cmake -B made -DCMAKE_POLICY_VERSION_MINIMUM=3.5|-Iinclude -Imade/include -include made/include/config.h -DHAVE_CONFIG_H lib/*.c examples/bwt.c|input output 2>/dev/null
bsdiff.diff|bsdiff|records 2000000; sed 's/node-1/node-2/' input >edited|bsdiff.c -lbz2|input edited output
wordplay.anagrams|wordplay||wordplay.c|'compiler tuning arts' -f words721.txt -d3
soundtouch.tempo|soundtouch|sound 8000000; touch include/soundtouch_config.h; rm source/SoundTouch/*_optimized.cpp|-Iinclude -DSOUNDTOUCH_DISABLE_X86_OPTIMIZATIONS source/SoundStretch/*.cpp source/SoundTouch/*.cpp|input output -tempo=20 -pitch=2
kissfft.transform|kissfft|samples 40000000|-DFIXED_POINT=16 kiss_fft*.c tools/fftutil.c|-n 4800
fasttree.proteins|fasttree|alignment 30|-DNO_SSE fasttree.c|-quiet -nosupport input
prodigal.genes|prodigal|genome 200000|*.c|-q -i input
tre.approximate|tre|prose 4000000; ./configure --disable-nls|-Ilib -DHAVE_CONFIG_H -DLOCALEDIR=\\"\\" lib/reg*.c lib/tre-*.c src/agrep.c|-2 -c 'ma[a-e]+lirow'
ssdeep.hash|ssdeep|prose 60000000|-include inttypes.h fuzzy.c edit_dist.c driver.c
qhull.delaunay|qhull|points 12000|-Isrc src/qhull/unix.c src/libqhull/*.c|d Qt i
imagequant.palette|libimagequant|colours 500|driver.c blur.c kmeans.c libimagequant.c mediancut.c mempool.c nearest.c pam.c|500
stb.jpeg|libstb|colours 2300|driver.c|2300
stb.png|libstb|colours 1100|driver.c|1100
stb.resize|libstb|colours 4500|driver.c|4500
utf8proc.normalise|utf8proc|prose 15000000|driver.c utf8proc.c
tommath.power|libtommath||driver.c all.c|7700
cjson.print|cjson|json 14000000|driver.c cJSON.c
tinyxml2.print|tinyxml2|xml 16000000|driver.cpp tinyxml2.cpp
END
}

download_site_programs() {
    "$root/scripts/setup" sites >&2
    build_tool generate
    mkdir -p "$work/sites/programs"
    while IFS='|' read -r _ package _; do
        download_package
    done < <(site_programs)
}

# enter_site_program NAME PACKAGE PREPARATION SOURCES: enters the program's folder, makes that first if it is
# missing, and sets `build`.
# shellcheck disable=SC2034 # the caller reads `build`
enter_site_program() {
    local name=$1 package=$2 folder=$work/sites/programs/$1 compiler=$CLANG
    [[ $4 != *.c[cp]* ]] || compiler=${CLANG/clang/clang++}
    build="$compiler -O2 -w -I. $4 -lm -o program"
    if [[ ! -f $folder/.prepared ]]; then
        rm -rf "$folder"
        unpack_package "$folder" 2>/dev/null
        (cd "$folder" && touch input config.h && write_driver && eval "$3" >/dev/null 2>&1 && touch .prepared)
    fi
    cd "$folder" || exit
}
