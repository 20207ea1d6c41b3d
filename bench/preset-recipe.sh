# shellcheck shell=bash disable=SC2154 # the other scripts set these
# Writes a preset recipe for the package that `describe` last selected: -O3, PGO and LTO on all its files.

# list_steps FOLDER COMMAND...: prints `source` or `link`, the fingerprint and the name, for each step.
list_steps() {
    local flags word previous='' output=a.out links=true
    flags=$("$fingerprint" "${@:2}")
    for word in "${@:3}"; do
        case $previous:$word in
        -o:*) output=$word ;;
        *:-E | *:-S | *:-M | *:-MM | *:--version | *:-print-* | *:-dump*) return 0 ;;
        *:-c) links=false ;;
        *:[!-]*.c | *:[!-]*.cc | *:[!-]*.cpp)
            printf 'source\t%s\t%s\n' "$flags" "$(cd "$1" && realpath -m --relative-to "$OLDPWD" "$word")"
            ;;
        esac
        previous=$word
    done
    ! $links || printf 'link\t%s\t%s\n' "$flags" "${output##*/}"
}

# list_build FOLDER: builds once, in a tree that is only configured.
list_build() {
    local file command
    mkdir "$1/commands"
    COMMANDS=$1/commands honecc exec -- env HONECC_LAUNCHER="$bench/log-compiler" sh -c "$build" \
        >"$1/commands.log" 2>&1 || fail "the build failed; see $1/commands.log"
    for file in "$1"/commands/*; do
        mapfile -d '' command <"$file"
        list_steps "${command[@]}"
    done | sort -u
}

# write_preset_recipe RECIPE_FOLDER STEPS [PROFILE]. A tuning for size may leave no profile.
write_preset_recipe() {
    local banner hash='' lto=whole
    banner=$("$CC" -v 2>&1)
    [[ $CC != gcc ]] || lto=full
    mkdir "$1"
    if [[ ${3-} ]]; then
        hash=$(xxhsum -H3 <"$3" | grep -oE '[0-9a-f]{16}')
        cp "$3" "$1/$hash.${3##*.}"
    fi
    jq -Rn --arg compiler "$(grep -oE '(clang|^gcc) version [0-9.]+' <<<"$banner" | sed 's/ version//')" \
        --arg target "$(sed -n 's/^Target: //p' <<<"$banner")" --arg lto "$lto" --arg profile "$hash" '
        [inputs | split("\t") | {kind: .[0], flags: .[1], name: .[2]}] as $steps
        | {version: 2, $compiler, $target, build: {opt: "3", $lto}, files: {},
           sources: (reduce ($steps[] | select(.kind == "source")) as $step ({}; .[$step.flags] += [$step.name])),
           links: [$steps[] | select(.kind == "link") | {flags, level: "3", name}]}
        | if $profile != "" then .profile = $profile | .build.pgo = "on" else . end' "$2" >"$1/recipe.json"
}
