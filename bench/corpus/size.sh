# shellcheck shell=bash disable=SC2154 # bench/models sets these
# The corpus for size: the modules of Debian's source packages, as clang's front end makes them at -Oz.
# A file that does not compile, holds no function or is large is left out.

MOST_SOURCE_KB=32 MOST_BITCODE_KB=48 MOST_MODULES=${MOST_MODULES:-1000}

# The columns are split, package, flags, and a command that writes the headers which it lacks.
size_projects() {
    cat <<'END'
train|9base|-Ilib9 -DPLAN9PORT
train|box2d|-Iinclude -Isrc
train|byacc
train|cjson
train|erfa
train|glpk
train|gsl|-Iheaders -DHAVE_INLINE -DRETURN_IF_NULL(x)=if(!x)return|mkdir -p headers/gsl && cp gsl_*.h ./*/gsl_*.h headers/gsl
train|libf2c2|-DNON_UNIX_STDIO|for h in *.h0; do cp "$h" "${h%0}"; done
train|libgd2
train|libsodium|-Isrc/libsodium/include
train|libtomcrypt|-DLTC_SOURCE -DLTM_DESC
train|libtommath
train|libuv1|-D_GNU_SOURCE
train|libwebp|-I.
train|lzo2|-Iinclude
train|mbedtls|-Iinclude
train|meschach
train|musl|-nostdinc -ffreestanding -D_XOPEN_SOURCE=700 -Iarch/x86_64 -Iarch/generic -Isrc/include -Isrc/internal -Iobj/include -Iinclude|make ARCH=x86_64 obj/include/bits/alltypes.h obj/include/bits/syscall.h
train|nettle|-DWORDS_BIGENDIAN=0
train|sgt-puzzles
test|brotli|-Ic/include
test|giflib
test|libyaml
test|lsof
test|opus|-DOPUS_BUILD -DVAR_ARRAYS
test|qhull|-Isrc
test|speex|-Iinclude -DFLOATING_POINT -DUSE_SMALLFT -DEXPORT= -include stdint.h|write_speex_types
test|wavpack
test|yaml-cpp|-Iinclude
END
}

# add_module FOLDER SOURCE FLAG...
add_module() {
    local name=${2#./} dialect=(-std=gnu17 -Wno-error={implicit-int,implicit-function-declaration,int-conversion,incompatible-pointer-types})
    local bitcode=$1/${name//\//-}.bc
    [[ $2 == *.c ]] || dialect=()
    front_end -Oz "${dialect[@]}" "${@:3}" "$2" -o "$bitcode" 2>/dev/null || return 1
    (($(stat -c %s "$bitcode") <= MOST_BITCODE_KB * 1024)) && has_function "$bitcode" && return
    rm "$bitcode"
    return 1
}

# add_size_project FOLDER FLAGS COMMAND, in the unpacked package.
add_size_project() {
    local flags headers source count=0
    read -ra flags <<<"$2"
    eval "$3" >/dev/null
    mkdir blank && touch blank/config.h
    mapfile -t headers < <(header_flags)
    [[ $2 != *-nostdinc* ]] || headers=()
    # The order is shuffled but repeatable, so that the limit keeps some files of each folder.
    while ((count < MOST_MODULES)) && read -r _ source; do
        if add_module "$1" "$source" "${flags[@]}" "${headers[@]}"; then ((++count)); fi
    done < <(find . -type f \( -name '*.c' -o -name '*.cpp' \) -size "-${MOST_SOURCE_KB}k" | grep -viE "$FOREIGN|/(testbed|extern|test)/" |
        xargs -d '\n' cksum | sort -n | cut -d' ' -f1,3-)
}
