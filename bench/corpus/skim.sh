# shellcheck shell=bash disable=SC2154 # bench/models sets these
# The corpus for `skim`: a few modules of each project of the corpus for size, at -O3.

skim_projects() {
    size_projects | grep -E '\|(box2d|byacc|cjson|erfa|glpk|libtommath|libwebp|mbedtls|sgt-puzzles|giflib|libyaml|speex|yaml-cpp)(\||$)'
}

add_skim_project() {
    MOST_MODULES=20 add_size_project "$1" "-O3 $2" "$3"
}
