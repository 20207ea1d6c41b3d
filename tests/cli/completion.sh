# shellcheck shell=bash
# The manual page, and completion in real shells on a terminal.
# default labels: plain quick

subcommands() { honecc --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p'; }

# Each line is what is typed before a tab, and what then stands there.
CASES='honecc veri|honecc verify
honecc help simu|honecc help simulate
honecc --vers|honecc --version
honecc cl dev|honecc cl devices
honecc experience imp|honecc experience import
honecc experience import spac|honecc experience import space.csv
honecc tune --bud|honecc tune --budget
honecc tune --goal comp|honecc tune --goal compile-time
honecc tune --goal=wor|honecc tune --goal=worst-case
honecc tune --allow native,fa|honecc tune --allow native,fast-math
honecc tune --json main.|honecc tune --json main.c
honecc tune --evals main.|honecc tune --evals main.
honecc tune --run a --ru|honecc tune --run a --run
honecc tune main.c -- spac|honecc tune main.c -- space.csv
honecc explain --recipe sp|honecc explain --recipe spare
honecc explain --bud|honecc explain --bud
honecc train spare -o spac|honecc train spare -o space.csv
honecc simulate two|honecc simulate two\ words.csv
honecc omp fix --app|honecc omp fix --apply
honecc exec -- autorec|honecc exec -- autoreconf
honecc cl run -- autorec|honecc cl run -- autoreconf
honecc ccach|honecc ccache
honecc gcc -c main.|honecc gcc -c main.c'

# completes SETUP SHELL...: types each case into the shell, which then only notes the line.
completes() {
    mkdir spare
    touch main.c space.csv 'two words.csv'
    cut -d'|' -f1 <<<"$CASES" >"$TOP/typed"
    # shellcheck disable=SC2016 # this is zsh
    HOME=$TOP TERM=vt100 timeout 200 zsh -fc 'zmodload zsh/zpty
        zpty shell ${@[3,-1]}
        ready() { zpty -r shell screen "*ready>*" || exit }
        zpty -w shell "$1; PS1=read'\'\''y\\>"
        while ready; IFS= read -r line; do
            zpty -n -w shell "$line"$'\''\t\C-aprintf "%s\\n" >>~/completed \x27\C-e\x27\n'\''
        done <$2' - "$1" "$TOP/typed" "${@:2}"
    assert_same <(sed 's|[ /=,]*$||' "$TOP/completed") <(cut -d'|' -f2 <<<"$CASES")
}

test_bash_completes() {
    export SHARE=$BUILD/share
    # shellcheck disable=SC2016 # for that shell
    completes 'XDG_DATA_DIRS=$SHARE:/usr/share; . /usr/share/bash-completion/bash_completion' bash --norc -i
}

test_bash_completes_without_the_package_bash_completion() {
    export SHARE=$BUILD/share
    # shellcheck disable=SC2016 # for that shell
    completes '. "$SHARE/bash-completion/completions/honecc"' bash --norc -i
}

test_zsh_completes() {
    export SHARE=$BUILD/share
    # shellcheck disable=SC2016 # for that shell
    completes 'bindkey -e; fpath+=($SHARE/zsh/site-functions); autoload compinit; compinit -u -D' zsh -f -i
}

# The values are read from the prose of --help, and a refusal lists them from the real table.
test_the_values_offered_are_those_that_are_accepted() {
    copy_counter
    local -A arguments=([tune]='main.c' [compare]='true true' [features]=main.c [train]='. -o model' [eval]='. --leave-one-out'
        [simulate]=space.csv [cl]='tune')
    local command option takes checked=0
    while IFS='|' read -r command _ option takes _; do
        [[ ${arguments[$command]-} && $takes =~ ^(one|some)\  && $option != --device ]] || continue
        # shellcheck disable=SC2046,SC2086 # several words
        expect 2 honecc "$command" ${arguments[$command]} "$option" '?' $([[ $command != cl ]] || echo -- true)
        assert_same <(sed -n 's/.*but must be \(some of \)\?//p' "$ERR" | sed -E 's/, | or | and /\n/g' | sort) \
            <(tr ' ' '\n' <<<"${takes#* }" | sort)
        checked=$((checked + 1))
    done < <("$TESTS/../packaging/describe" honecc)
    ((checked >= 15))
}

test_the_manual_page_has_every_option_and_troubles_no_formatter() {
    MANWIDTH=200 expect 0 man --warnings -l "$BUILD/share/man/man1/honecc.1"
    assert_stderr_lacks .
    local command option
    for command in $(subcommands); do
        sed -n "/^   honecc $command\$/,/^ \{0,3\}[A-Za-z]/p" "$OUT" >part
        grep -q "^ *honecc $command " part || fail "no usage of $command"
        for option in $(honecc "$command" --help | grep -oE '^  --[a-z-]+'); do
            grep -qE "^ +$option( |$)" part || fail "$command lacks $option"
        done
    done
}
