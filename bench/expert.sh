# shellcheck shell=bash disable=SC2154 # the other scripts set these
# Makes the expert's build without honecc: the fastest on the tuned input of clang and GCC at -O3,
# each also with PGO, LTO and both. The candidates stay in $work/expert/PROGRAM, as NAME.exe.

# train PROGRAM COMPILER: leaves the profile of the tuned input in ./COMPILER-profile.
train() {
    local profile=$PWD/$2-profile
    describe "$1" "$2" "-fprofile-generate=$profile"
    build_as training.exe
    output_digest ./training.exe "$tuned" >/dev/null || fail "$1 failed while making its profile"
    rm training.exe
    [[ -d $profile ]] || fail "$1 wrote no profile when built by $2"
    [[ $2 == gcc ]] ||
        "${CLANG/clang/llvm-profdata}" merge -o "$profile/default.profdata" "$profile"/*.profraw
}

# build_candidate PROGRAM NAME COMPILER [FLAG...]: adds NAME to `candidates` if it behaves properly.
build_candidate() {
    describe "$1" "${@:3}"
    build_as "$2.exe"
    if behaves_like_plain "./$2.exe"; then
        candidates+=("$2")
    else
        echo "bench: $1 behaves differently as $2, which is left out" >&2
    fi
}

build_candidates() {
    local compiler pgo lto
    build_candidate "$1" gcc gcc
    for compiler in clang gcc; do
        pgo=-fprofile-use=$PWD/$compiler-profile
        # Some builds link without -O3, which is where LTO optimises.
        if [[ $compiler == clang ]]; then lto=(-O3 -flto -fuse-ld=lld); else lto=(-O3 -flto=auto); fi
        train "$1" "$compiler"
        build_candidate "$1" "$compiler+PGO" "$compiler" "$pgo"
        build_candidate "$1" "$compiler+LTO" "$compiler" "${lto[@]}"
        build_candidate "$1" "$compiler+PGO+LTO" "$compiler" "$pgo" "${lto[@]}"
    done
}

# time_candidates CORE FIRST: times every second candidate in a few pairs, so that two cores share the work.
time_candidates() {
    local i line
    for ((i = $2; i < ${#candidates[@]}; i += 2)); do
        line=$(time_against_plain paired 0 "$1" "./${candidates[i]}.exe" "$tuned")
        echo "${candidates[i]} $line"
    done
}

# Prints the candidates with their gains, the best first. The plain build is one of them.
rank_candidates() {
    {
        echo clang 1 1 1 0
        time_candidates "$first_core" 0 &
        time_candidates "$last_core" 1
        wait $!
    } | LC_ALL=C sort -k 2,2gr
}

# make_expert PROGRAM FOLDER. The winner is timed again, because the best of several timings is biased.
make_expert() {
    local candidates=() best
    describe "$1" clang
    enter_fresh_copy "$work/expert/$1"
    build_plain
    cp plain.exe clang.exe
    build_candidates "$1"
    rank_candidates >"$2/candidates"
    read -r best _ <"$2/candidates"
    echo "$best" >"$2/build"
    cp "$best.exe" expert.exe
    score ./expert.exe "$2"
}
