# shellcheck shell=bash disable=SC2154 # bench/models sets these
# The corpus for time: generated programs, and each hot file of real ones. Such a file is linked with
# an archive of the rest of its program, and run on the workload in which it is hot.

GENERATED=60 LEAST_INSTRUCTIONS=100000

# The limit on a file's bitcode, for each split. An episode on a larger file takes seconds.
declare -A MOST_HOT_KB=([train]=40 [test]=100)

# The columns are split, package, sources, flags, and the arguments of each workload.
time_projects() {
    cat <<'END'
train|brotli|c/*/*.c|-Ic/include|-c -q 5 prose.txt|-c -q 10 short.txt
train|glpk|examples/glpsol.c still.c src/*/*.c||-m examples/sudoku.mod|-m examples/egypt.mod|-m examples/color.mod|--interior examples/murtagh.mps --max
train|libwebp|examples/cwebp.c examples/example_util.c imageio/*.c src/*/*.c sharpyuv/*.c|-I. -Isrc|-quiet -noasm examples/test_ref.ppm -o -|-quiet -noasm -lossless -m 1 examples/test_ref.ppm -o -
train|mbedtls|programs/test/selftest.c library/*.c|-Iinclude|md5 ripemd160 sha1 sha256 sha512 base64 chacha20 poly1305 hmac_drbg|des camellia gcm ccm cmac mpi xtea arc4
train|opus|src/opus_demo.c src/opus.c src/opus_??coder.c src/analysis.c src/mlp*.c src/repacketizer.c celt/*.c silk/*.c silk/float/*.c|-DOPUS_BUILD -DVAR_ARRAYS|voip 16000 1 16000 voice.raw /dev/stdout|audio 48000 2 96000 chords.raw /dev/stdout
train|qhull|src/qhull/unix.c src/libqhull/*.c|-Isrc|i TI points.txt|d Qt i TI points.txt
train|byacc|closure.c error.c graph.c lalr.c lr0.c main.c mkpar.c mstring.c output.c reader.c symtab.c verbose.c warshall.c yaccpar.c|-w|-o /dev/stdout test/calc1.y
test|libdeflate|programs/gzip.c programs/prog_util.c programs/tgetopt.c lib/*.c lib/x86/*.c|-I.|-c -f -6 prose.txt
test|libgsm|src/*.c|-Iinc -DNeedFunctionPrototypes=1 -ansi -w|-l -c voice.raw
test|libyaml|tests/run-parser-test-suite.c src/*.c|-Iinclude -DYAML_VERSION_STRING="" -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 -DYAML_VERSION_PATCH=0|list.yaml
test|bzip2|bzip2.c blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c|-w|-c prose.txt
test|speex|libspeex/testenc.c libspeex/*.c|-Iinclude -DFLOATING_POINT -DUSE_SMALLFT -DEXPORT= -include stdint.h|voice.raw /dev/stdout
test|zopfli|src/zopfli/*.c|-w|-c --i2 short.txt
END
}

write_inputs() {
    "$work/generate" prose 3 100000 >prose.txt
    "$work/generate" records 3 8000 >short.txt
    "$work/generate" voice 3 24000 >voice.raw
    "$work/generate" chords 3 40000 >chords.raw
    sed 's/[^a-z ]//g; s/.*/- {text: "&", words: [a, b]}/' prose.txt >list.yaml
    awk 'BEGIN { print 3, 400; for (i = 1; i <= 400; i++) print sin(i), sin(i * i), cos(3 * i) }' >points.txt
    # This serves a program that prints how long it took.
    echo 'long time(long *now) { return now ? *now = 0 : 0; }' >still.c
    [[ ! -d include/speex ]] || write_speex_types
}

# build_parts SOURCES FLAGS: leaves each file's bitcode and object in parts/, and parts/all.a, whose first
# member has main().
build_parts() {
    local flags headers source name objects=()
    read -ra flags <<<"$2"
    mapfile -t headers < <(header_flags)
    mkdir parts
    for source in $1; do
        name=parts/${source//\//-}
        [[ -f $name.o ]] && continue
        front_end -O3 "${flags[@]}" "${headers[@]}" "$source" -o "$name.bc" 2>/dev/null || continue
        # Only the file that is trained on counts, so the rest need not be fast. Nothing is inlined here,
        # because Callgrind would not see an inlined function.
        "$CLANG" -O1 -Xclang -disable-llvm-passes -c "$name.bc" -o "$name.o"
        objects+=("$name.o")
    done
    ar rcs parts/all.a "${objects[@]}"
    "$CLANG" -no-pie parts/all.a -lm -o parts/program
}

# hot_files ARGUMENT...
hot_files() {
    valgrind -q --tool=callgrind --callgrind-out-file=parts/counts parts/program "$@" >/dev/null 2>&1
    awk -v least="$LEAST_INSTRUCTIONS" '
        FILENAME != "-" { if ($2 ~ /^[tT]$/) { sub(/\.o:.*/, "", $1); home[$3] = $1 }; next }
        match($0, /\?\?\?:[A-Za-z_0-9]+/) { name = substr($0, RSTART + 4, RLENGTH - 4); gsub(/,/, "", $1); counts[name] += $1 }
        END {
            for (name in counts) if (name in home) files[home[name]] += counts[name]
            for (file in files) if (files[file] >= least) print file
        }' <(nm -A --defined-only parts/*.o) - < <(callgrind_annotate --threshold=100 --show-percs=no parts/counts) |
        sort
}

# add_time_project FOLDER SOURCES FLAGS WORKLOAD..., in the unpacked package.
add_time_project() {
    local workload words word file
    write_inputs
    build_parts "$2" "$3"
    cp parts/all.a "$1"
    for workload in "${@:4}"; do
        read -ra words <<<"$workload"
        for word in "${words[@]}"; do
            [[ $word == /* || ! -f $word ]] || cp --parents "$word" "$1"
        done
        while read -r file; do
            [[ $file =~ $FOREIGN && $split == train || -f $1/${file#parts/}.bc ]] && continue
            (($(stat -c %s "$file.bc") <= MOST_HOT_KB[$split] * 1024)) || continue
            cp "$file.bc" "$1"
            echo all.a >"$1/${file#parts/}.bc.link"
            echo "$workload" >"$1/${file#parts/}.bc.args"
        done < <(hot_files "${words[@]}")
    done
}

# add_generated FOLDER
add_generated() {
    local seed
    for ((seed = 1; seed <= GENERATED; seed++)); do
        "$work/programs" "$seed" >"$1/$seed.c"
    done
}
